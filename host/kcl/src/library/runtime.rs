//! The modules `runtime` and `collection`.

use super::Module;
use crate::error::{Fault, Result};
use crate::value::{Arguments, Call, Value, native, required};

pub(super) const MODULE: Module =
    Module::new("runtime", &[native("catch", &[required("func", "() -> any")], "str", catch)]);

pub(super) const COLLECTION: Module = Module::new(
    "collection",
    &[native("union_all", &[required("list", "[any]")], "any", union_all)],
);

fn catch(call: &Call) -> Result<Value> {
    let function @ Value::Function(_) = call.value(0)? else { return Ok(Value::Undefined) };
    match call.runtime.call(function, Arguments::default()) {
        Ok(_) => Ok(Value::Undefined),
        Err(fault) if fault.is_fatal() => Err(fault),
        Err(Fault(fault)) => Ok(fault.caught.unwrap_or(fault.message).into()),
    }
}

/// `kcl-lib` declares it too, and fails on every call.
fn union_all(call: &Call) -> Result<Value> {
    Err(call.refuse("is not supported").hint("write `reduce(lambda a, b { a | b }, items)`"))
}
