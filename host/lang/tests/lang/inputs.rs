use std::time::Duration;

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::duration;
use gabion_lang::inputs::{InputError, resolve};
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::parse;
use gabion_lang::types::{Declaration, Type, read_declarations};
use gabion_lang::value::{Map, Value};

use crate::support::{on_small_stack, render};
use crate::world::value;

fn read(source: &str) -> (Vec<Declaration>, Vec<Diagnostic>) {
    let file = SourceFile::new("inputs.ub", source);
    let mut parsed = parse(&file);
    (read_declarations(&file, &parsed.file.pairs, &mut parsed.diagnostics), parsed.diagnostics)
}

/// The resolved inputs as displayed, or the errors, one to a line.
fn resolved(source: &str, given: &str) -> String {
    let (declarations, faults) = read(source);
    assert_eq!(faults, []);
    match resolve(&declarations, &value(given).as_map().unwrap().to_map()) {
        Ok(inputs) => Value::from(inputs).to_string(),
        Err(errors) => errors.iter().map(|error| format!("{error}\n")).collect(),
    }
}

fn resolve_value(ty: &Type, value: &Value) -> Result<Value, Vec<InputError>> {
    let given = Map::from([("x".into(), value.clone())]);
    Ok(resolve(&[Declaration::new("x", ty.clone())], &given)?["x"].clone())
}

#[test]
fn defaults_fill_what_is_absent_but_not_what_is_null() {
    let source = "
        a: { type: optional(integer), default: 1 }
        b: { type: optional(integer), default: 1 }
        c: { type: list(object({ x: optional(string), y: { type: number, default: 2.0 } })) }
        d: { type: open(object({ x: opaque, y: null })) }
        e: { type: list(integer), default: [for n in @core.range(2) : n] }
        f: { type: integer, default: 1 / 0 }
        g: { type: string, default: 'key', @sensitive: true }";
    assert_eq!(
        resolved(source, "{ b: null, c: [{}], d: { x: null, y: null, z: 1 }, f: 3 }"),
        "{ a: 1, b: null, c: [{ x: null, y: 2.0 }], d: { x: null, y: null, z: 1 }, e: [0, 1], \
         f: 3, g: <sensitive> }"
    );
}

#[test]
fn every_fault_is_reported_at_its_path() {
    let source = "
        a: { type: integer }
        b: { type: map(object({ size: { type: integer, minimum: 8 } })) }
        c: { type: tuple(string, string) }
        d: { type: string, max-length: 1, pattern: '^x', enum: ['x'], format: date-time }
        e: { type: list(string), min-items: 1 }
        f: { type: integer, default: 1 / 0 }
        g: { type: string }
        secret: { type: map(object({ n: { type: integer, maximum: 1 } })), @sensitive: true }";
    let given = "{ a: 2.0, b: { 'x y': { size: 1, sise: 9 } }, c: ['x'], d: 'éé', e: [], h: 1,
        secret: { hunter2: { n: 4242, hunter3: 1 }, hunter4: 'hunter5' } }";
    insta::assert_snapshot!(resolved(source, given));
}

#[test]
fn faulty_declarations_are_reported_before_any_value_meets_them() {
    let (_, faults) = read(
        "a: { type: strng }
b: { type: string, minimum: 1, pattern: '(', format: nope, @sensitive: 'yes', defualt: 1 }
c: { type: map(string), min-items: 1, description: 1 }
d: { type: object({ x: { type: string, @sensitive: true }, x: bytes }) }
e: { type: list(library-config('gabion:aws')) }
f: { type: integer, minimum: 1, default: 0 }
g: { type: string, default: input.a + word + p.f() + @core.nope() }
h: { type: tuple(string), enum: [[]], min-length: -1 }
i: string
'j': {}
k: {}",
    );
    insta::assert_snapshot!(render(&faults));
}

#[test]
fn patterns_have_the_meaning_that_re2_gives_them() {
    for (pattern, matching, other) in [
        (r"^\d\w\s$", "1a ", "١a "),
        (r"^[^\W\d]$", "a", "é"),
        (r"\bb\B", "ébc", "abc"),
        (r"^[\w-.]+$", "a-.", "a,"),
        (r"^[]a[&&-]+$", "]a[&-", "b"),
        (r"^[[:upper:]\x41-\x{43}]\p{^Greek}$", "Za", "Zα"),
        (r"^\Q.*\E{a}x{2}\<$", ".*{a}xx<", "ab{a}xx<"),
    ] {
        let source = format!("s: {{ type: string, pattern: '''{pattern}''' }}");
        let accepts = |text| resolved(&source, &format!("{{ s: '{text}' }}")).starts_with('{');
        assert!(accepts(matching) && !accepts(other), "{pattern}");
    }
    for pattern in [r"(a)\1", "[a", "(?=a)"] {
        assert_eq!(read(&format!("s: {{ type: string, pattern: '''{pattern}''' }}")).1.len(), 1);
    }
}

#[test]
fn providers_also_declare_bytes_and_durations() {
    let text = "open(object({ 'a_b': tuple(bytes, bytes), wait: optional(list(duration)) }))";
    let ty = Type::parse(text).unwrap();
    assert_eq!(ty.to_string(), text);
    let given = value("{ 'a_b': ['AQI=', [7]], wait: ['1.5s', 3] }");
    assert_eq!(
        resolve_value(&ty, &given).unwrap().to_string(),
        "{ 'a_b': [<2 bytes a12871fee210>, <1 byte ca358758f6d2>], wait: [1500000000, 3] }"
    );
    let bad = value("{ 'a_b': ['!', [256]], wait: ['soon', -1] }");
    assert_eq!(resolve_value(&ty, &bad).unwrap_err().len(), 4);
    assert_eq!(Type::parse("list").unwrap_err(), "`list` is written like `list(string)`");
    assert!(Type::parse("list(").is_err());
}

#[test]
fn unknown_parts_pass_and_marks_stay() {
    let (declarations, _) =
        read("a: { type: integer, minimum: 1 }, b: { type: object({ x: optional(string) }) }");
    let given = Map::from([
        ("a".into(), Value::unknown("resource.r.n")),
        ("b".into(), value("{}").into_sensitive()),
    ]);
    let inputs = resolve(&declarations, &given).unwrap();
    assert_eq!(inputs["a"], given["a"]);
    assert_eq!(inputs["b"], value("{ x: null }").into_sensitive());
    let secret_byte = Value::from(vec![Value::from(1).into_sensitive()]);
    assert!(resolve_value(&Type::Bytes, &secret_byte).unwrap().is_sensitive());
}

#[test]
fn the_deepest_type_fits_a_small_stack() {
    on_small_stack(|| {
        let nest = |open: &str, inner, close: &str, n| {
            format!("{}{inner}{}", open.repeat(n), close.repeat(n))
        };
        let lists = Type::parse(&nest("list(", "integer", ")", 256)).unwrap();
        assert!(resolve_value(&lists, &value(&nest("[", "1", "]", 256))).is_ok());
        let objects = Type::parse(&nest("object({ k: ", "integer", "})", 128)).unwrap();
        assert!(resolve_value(&objects, &value(&nest("{ k: ", "1", "}", 128))).is_ok());
        let default = nest("[", "1 + 1", "]", 250);
        assert_eq!(read(&format!("x: {{ type: opaque, default: {default} }}")).1, []);
    });
}

#[test]
fn durations_add_up_their_groups() {
    assert_eq!(duration::parse("1h30m"), Ok(Duration::from_secs(5400)));
    assert_eq!(duration::parse("1.5s2µs"), Ok(Duration::from_micros(1_500_002)));
    assert_eq!(duration::parse("0"), Ok(Duration::ZERO));
    for text in ["", "5", "s", "-1s", "1d", "1.2.3s", "1 s", "2562048h", "99999999999999999999ns"] {
        assert!(duration::parse(text).is_err(), "{text}");
    }
}
