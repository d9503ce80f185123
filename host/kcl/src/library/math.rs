//! The modules `math` and `units`. `libm` gives the same digits on every platform.

use super::{Module, NUMBER};
use crate::error::Result;
use crate::value::{Call, Parameter, Unit, Value, native, optional, required};

const X: &[Parameter] = &[required("x", NUMBER)];
const AMOUNT: &[Parameter] = &[required("num", NUMBER)];

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("math", &[
    native("ceil", X, "int", |call| whole(call, f64::ceil)),
    native("floor", X, "int", |call| whole(call, f64::floor)),
    native("factorial", X, "int", factorial),
    native("gcd", &[required("a", "int"), required("b", "int")], "int", gcd),
    native("isfinite", X, "bool", |call| Ok(Value::Bool(call.number(0)?.is_finite()))),
    native("isinf", X, "bool", |call| Ok(Value::Bool(call.number(0)?.is_infinite()))),
    native("isnan", X, "bool", |call| Ok(Value::Bool(call.number(0)?.is_nan()))),
    native("modf", X, "[float]", modf),
    native("exp", X, "float", |call| apply(call, exp)),
    native("expm1", X, "float", |call| apply(call, libm::expm1)),
    native("log", &[required("x", NUMBER), optional("e", "float")], "float", log),
    native("log1p", X, "float", log1p),
    native("log2", X, "float", |call| Ok(like_argument(call, libm::log2(call.number(0)?)))),
    native("log10", X, "float", |call| apply(call, libm::log10)),
    native("pow", &[required("x", NUMBER), required("y", NUMBER)], "float", pow).ignoring_keywords(),
    native("sqrt", X, "float", |call| apply(call, f64::sqrt)),
]);

#[rustfmt::skip]
pub(super) const UNITS: Module = Module {
    name: "units",
    constants: &[
        ("n", || factor("n")), ("u", || factor("u")), ("m", || factor("m")), ("k", || factor("k")),
        ("K", || factor("K")), ("M", || factor("M")), ("G", || factor("G")), ("T", || factor("T")),
        ("P", || factor("P")), ("Ki", || factor("Ki")), ("Mi", || factor("Mi")), ("Gi", || factor("Gi")),
        ("Ti", || factor("Ti")), ("Pi", || factor("Pi")),
    ],
    functions: &[
        native("to_n", AMOUNT, "str", |call| in_unit(call, "n")),
        native("to_u", AMOUNT, "str", |call| in_unit(call, "u")),
        native("to_m", AMOUNT, "str", |call| in_unit(call, "m")),
        native("to_K", AMOUNT, "str", |call| in_unit(call, "K")),
        native("to_M", AMOUNT, "str", |call| in_unit(call, "M")),
        native("to_G", AMOUNT, "str", |call| in_unit(call, "G")),
        native("to_T", AMOUNT, "str", |call| in_unit(call, "T")),
        native("to_P", AMOUNT, "str", |call| in_unit(call, "P")),
        native("to_Ki", AMOUNT, "str", |call| in_unit(call, "Ki")),
        native("to_Mi", AMOUNT, "str", |call| in_unit(call, "Mi")),
        native("to_Gi", AMOUNT, "str", |call| in_unit(call, "Gi")),
        native("to_Ti", AMOUNT, "str", |call| in_unit(call, "Ti")),
        native("to_Pi", AMOUNT, "str", |call| in_unit(call, "Pi")),
    ],
};

fn factor(suffix: &'static str) -> Value {
    let amount = Unit { count: 1, suffix }.amount();
    if amount < 1.0 { Value::Float(amount) } else { Value::Int(amount as i64) }
}

fn in_unit(call: &Call, suffix: &'static str) -> Result<Value> {
    let count = call.number(0)? / Unit { count: 1, suffix }.amount();
    Ok(format!("{}{suffix}", count as i64).into())
}

fn apply(call: &Call, function: fn(f64) -> f64) -> Result<Value> {
    Ok(Value::Float(function(call.number(0)?)))
}

/// `libm` is one bit off at 1, where everyone knows the answer.
fn exp(x: f64) -> f64 {
    if x == 1.0 { std::f64::consts::E } else { libm::exp(x) }
}

/// KCL cuts the fraction off some results if the argument is an integer.
fn like_argument(call: &Call, result: f64) -> Value {
    if matches!(call.get(0), Some(Value::Int(_))) {
        if result.fract() != 0.0 {
            call.warn("of an integer drops the fraction of its result", "pass a float");
        }
        Value::Int(result as i64)
    } else {
        Value::Float(result)
    }
}

fn whole(call: &Call, round: fn(f64) -> f64) -> Result<Value> {
    call.int(0).map(Value::Int).or_else(|_| Ok(call.truncated(round(call.number(0)?))))
}

fn factorial(call: &Call) -> Result<Value> {
    let number = call.number(0)?;
    if number.fract() != 0.0 || !(0.0..=20.0).contains(&number) {
        return Err(call.fail("takes a whole number from 0 to 20"));
    }
    let product: i64 = (1..=number as i64).product();
    Ok(if call.int(0).is_ok() { Value::Int(product) } else { Value::Float(product as f64) })
}

fn gcd(call: &Call) -> Result<Value> {
    let (mut a, mut b) = (call.int(0)?.unsigned_abs(), call.int(1)?.unsigned_abs());
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a.try_into().map(Value::Int).map_err(|_| call.fail("overflows a 64-bit integer"))
}

fn modf(call: &Call) -> Result<Value> {
    let number = call.number(0)?;
    Ok(vec![Value::Float(number - number.trunc()), Value::Float(number.trunc())].into())
}

fn log1p(call: &Call) -> Result<Value> {
    call.warn("adds 1 twice", "write `math.log(1.0 + x)`");
    apply(call, |x| libm::log1p(x + 1.0))
}

fn log(call: &Call) -> Result<Value> {
    if let Some(Value::Int(_)) = call.get(1) {
        call.warn("takes no notice of a base that is an integer", "pass a float");
    }
    let divisor = if let Some(Value::Float(base)) = call.get(1) { libm::log(*base) } else { 1.0 };
    Ok(like_argument(call, libm::log(call.number(0)?) / divisor))
}

fn pow(call: &Call) -> Result<Value> {
    Ok(match (call.value(0)?, call.value(1)?) {
        (Value::Int(base), Value::Int(exponent @ 0..)) => {
            let power = u32::try_from(*exponent).ok().and_then(|it| base.checked_pow(it));
            Value::Int(
                power
                    .ok_or_else(|| call.fail("overflows a 64-bit integer").hint("pass a float"))?,
            )
        }
        _ => Value::Float(libm::pow(call.number(0)?, call.number(1)?)),
    })
}
