use std::sync::Arc;

use gabion_lang::eval::{Evaluator, Limits};
use gabion_lang::value::{Data, Stored, Value, json};

use crate::support::on_small_stack;
use crate::world::World;

/// Locals `l0` to `l{last}`, each made from the one before by `rule`, where `#` stands for it.
fn chain(first: &str, rule: &str, last: usize) -> World {
    let link = |n: usize| format!("l{n}: {}\n", rule.replace('#', &format!("local.l{}", n - 1)));
    World::new(&format!("l0: {first}\n{}", (1..=last).map(link).collect::<String>()))
}

#[test]
fn runaway_values_end_in_an_error_that_names_the_limit() {
    World::new("").check(&[
        ("@core.range(9999999999)", "! memory limit of 1024 MiB"),
        ("$'{{ 1:%99999999999999999999d }}'", "! limit of 1000000"),
        ("$'{{ 1.0:%.2000000f }}'", "! limit of 1000000"),
    ]);
    chain("'ab'", "# + #", 64).check(&[("local.l64", "! limit of 256 MiB")]);
    chain("1", "[#, #]", 64).check(&[("local.l64 == local.l64", "! limit of 256 MiB")]);
    chain("1", "[#]", 300).check(&[("local.l257", "! limit of 256 levels")]);
}

#[test]
fn steps_and_memory_are_budgeted() {
    let mut world =
        World::new("n: @core.range(1000), a: @core.range(20000), b: @core.range(20000)");
    let mut limits = Limits::default();
    (limits.steps, limits.memory) = (100_000, 1 << 20);
    world.evaluator = Evaluator::with_limits(limits);
    world.check(&[
        ("[for a in local.n : [for b in local.n : 1 when a < 0]]", "! limit of 100000 steps"),
        ("@core.length([for a in local.n : [for b in local.n : 1 when false]])", "1000"),
        ("[for a in local.n : $'{{ a:%9999d }}']", "! memory limit of 1 MiB"),
        ("local.a[1]", "1"),
        ("local.b[1]", "! memory limit of 1 MiB"),
    ]);
}

#[test]
fn a_comprehension_takes_a_million_elements() {
    World::new("").check(&[("@core.length([for n in @core.range(1000000) : n])", "1000000")]);
}

#[test]
fn long_chains_of_locals_need_no_stack() {
    on_small_stack(|| {
        chain("0", "# + 1", 100_000).check(&[("local.l100000", "100000")]);
        let failing = chain("p.fail()", "#", 1000);
        failing.check(&[("local.l1000", "! refused"), ("local.l500", "! refused")]);
        assert_eq!(failing.calls.get(), 1);
    });
}

#[test]
fn the_deepest_value_fits_a_small_stack() {
    on_small_stack(|| {
        let mut world = chain("input.secret", "{ k: # }", 256);
        world.inputs.insert("secret".into(), Value::from(1).into_sensitive());
        let deepest = world.evaluate("local.l256").unwrap();
        let text = serde_json::to_string(&Stored(deepest.clone())).unwrap();
        assert_eq!(serde_json::from_str::<Stored>(&text).unwrap().0, deepest);
        assert!(json::parse(&json::to_string(&deepest).unwrap()).unwrap().same(&deepest));
        assert!(deepest.to_string().contains("{ k: <sensitive> }"));
        assert!(world.evaluate("@core.to-json(local.l256)").unwrap().is_sensitive());
        let nested = format!("{}1{}", "[".repeat(256), "]".repeat(256));
        world.check(&[(&nested, &nested)]);
    });
}

#[test]
fn reading_a_member_copies_nothing() {
    let world = World::new("big: { rows: @core.range(1000) }");
    let read = || world.evaluate("local.big['rows']").unwrap();
    assert!(
        matches!((read().data(), read().data()), (Data::List(a), Data::List(b)) if Arc::ptr_eq(a, b))
    );
}
