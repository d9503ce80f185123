//! Built-in functions, string methods and system modules.

use gabion_kcl::ErrorKind;

use crate::harness::{assert_fails, json, json_of, run};

/// A program that imports what `expression` needs on line 1, and evaluates it on line 2.
fn program(module: &str, expression: &str) -> String {
    let import = if module.is_empty() { String::new() } else { format!("import {module}") };
    format!("{import}\nx = {expression}\n")
}

#[track_caller]
fn assert_values(cases: &[(&str, &str, &str)]) {
    for (module, expression, expected) in cases {
        assert_eq!(
            json(&program(module, expression)),
            format!("{{\"x\": {expected}}}"),
            "{expression}"
        );
    }
}

#[test]
#[rustfmt::skip]
fn built_in_functions_and_methods() {
    assert_values(&[
        ("", "[1e21, 1.5e-7, 0.00001, 1Ki, 1e15]", "[1e+21, 1.5e-7, 0.00001, 1024.0, 1000000000000000.0]"),
        ("", "[Undefined, len, None, {_a = 1}]", "[null, {}]"),
        ("", "str([1.0, 'a', {k = 'v'}, 2Mi])", r#""[1.0, a, {'k': 'v'}, 2Mi]""#),
        ("", "[int('-2K'), int('0x1f', 16), round(-2.5), pow(-2, 3, 5), len('é')]", "[-2000, 31, -3, -3, 2]"),
        ("", "range(7, 0, -3)", "[7, 4, 1]"),
        ("", "sorted([1, 1.0, 0], reverse=True)", "[1, 1.0, 0]"),
        ("", "reduce(lambda a, b { a * b }, [2, 3], 7)", "42"),
        ("", "option('absent', type='int', default='12')", "12"),
        ("", "' a  b c '.rsplit(None, 1)", r#"[" a  b", "c"]"#),
        ("", "'{:*^6}|{:,.2f}|{n:#x}'.format('é', 1234.5, n=255)", r#""**é***|1,234.50|0xff""#),
    ]);
}

#[test]
#[rustfmt::skip]
fn system_modules() {
    assert_values(&[
        ("regex", r"regex.replace('ab ab', '(?<= )(a)', '[$1]')", r#""ab [a]b""#),
        ("regex", "regex.split('a,b,c', ',', 2)", r#"["a", "b"]"#),
        ("json", "json.encode({b = [None], a = 1}, sort_keys=True, ignore_none=True)", r#""{\"a\": 1, \"b\": []}""#),
        ("yaml", r"yaml.encode({a = ['5m', 'x\ny'], b = 1e20})", r#""a:\n- '5m'\n- |-\n  x\n  y\nb: 1e20\n""#),
        ("yaml", "yaml.decode('[no, 0755, 0x1F, .5]')", r#"["no", "0755", 31, 0.5]"#),
        ("yaml", r"yaml.decode('é: |\n  x')", r#"{"é": "x"}"#),
        ("math", "[math.log2(8), math.log(8.0, 2.0), math.gcd(-4, 6)]", "[3, 3.0, 2]"),
        ("units", "units.to_Mi(3 * units.Gi)", r#""3072Mi""#),
        ("base32", "base32.encode('é')", r#""YOUQ====""#),
        ("crypto", "crypto.md5('a')", r#""0cc175b9c0f1b6a831c399e269772661""#),
        ("net", "net.CIDR_subnets('10.0.0.0/8', [8, 4, 8])", r#"["10.0.0.0/16", "10.16.0.0/12", "10.1.0.0/16"]"#),
        ("datetime", "datetime.now('%F %T%.3f', 86400.5)", r#""1970-01-02 00:00:00.500""#),
        ("template", "template.execute('{{#each a}}{{this}}{{/each}}', {a = ['<', 1]})", r#""&lt;1""#),
        ("runtime", "runtime.catch(lambda {\n    assert False, 'no'\n})", r#""no""#),
    ]);
}

#[test]
#[rustfmt::skip]
fn the_gabion_module_makes_markers() {
    assert_values(&[
        ("gabion", "gabion.version", concat!('"', env!("CARGO_PKG_VERSION"), '"')),
        ("gabion", "[gabion.is_valid_key(it) for it in ['a.b', '50%']]", "[true, false]"),
        ("gabion", "[gabion.encode_key('c+'), gabion.decode_key('c++')]", r#"["c++", "c+"]"#),
        ("gabion", r#"gabion.marker('t.n["a.b"]')"#, r#""t.n:a@db""#),
        ("gabion", "gabion.address('t.n:a@db')", r#""t.n[\"a.b\"]""#),
        ("gabion", "gabion.tags('prod', 't.n')", r#"{"tofu-estate": "prod", "tofu-address": "t.n"}"#),
    ]);
}

#[test]
fn an_empty_list_reduces_to_none_unless_the_accumulator_has_a_type() {
    assert_values(&[
        ("", "reduce(lambda a, b: int { a }, [])", "null"),
        ("", "reduce(lambda a: any, b { a }, [])", "null"),
        ("", "reduce(lambda a: int, b { a }, [], 1)", "1"),
    ]);
    let source = program("", "reduce(lambda a: int, b { a }, [])");
    assert_fails(&source, ErrorKind::Evaluation, 2, "an initial value");
}

#[test]
fn a_call_warns_when_it_changes_digits_or_drops_a_part() {
    for (module, surprising, plain) in [
        ("", "0.12345678901234567890123", "0.1"),
        ("", "1e-400", "1e-300"),
        ("", "float('9007199254740993')", "float('1.10')"),
        ("", "float(9007199254740993)", "float(3)"),
        ("", "int(1e30)", "int(2.5)"),
        ("", "pow(3, 39)", "pow(2, 62)"),
        ("", "'aa'.replace('a', 'b', count=1)", "'aa'.replace('a', 'b', 1)"),
        ("json", "json.decode('[17000000000000000123]')", "json.validate('17000000000000000123')"),
        ("yaml", "yaml.decode('17000000000000000123')", "yaml.validate('17000000000000000123')"),
        ("yaml", "yaml.decode('<<: {a: 1}')", "yaml.decode('a: 1.50')"),
        ("math", "math.log2(9)", "math.log2(8)"),
        ("math", "math.log(8.0, 2)", "math.log(8.0, 2.0)"),
        ("regex", "regex.split('a,b,c', ',', 2)", "regex.split('a,b', ',', 2)"),
    ] {
        let counts = [surprising, plain].map(|expression| {
            let outcome = run(&[("main.k", &program(module, expression))], "main.k", &[]);
            outcome.json.map(|_| outcome.warnings.len()).unwrap()
        });
        assert_eq!(counts, [1, 0], "{surprising}");
    }
}

#[test]
fn files_are_read_through_the_host() {
    let main = program("file", "[file.read(it) for it in file.glob('**/*.txt')]");
    let files = [("main.k", &*main), ("b/c.txt", "second"), ("a.txt", "first")];
    assert_eq!(json_of(&files), r#"{"x": ["first", "second"]}"#);
}

#[test]
fn effects_are_refused_by_name() {
    for (module, expression, name) in [
        ("file", "file.write('a', 'b')", "write"),
        ("file", "file.read_env('A')", "read_env"),
        ("yaml", "yaml.dump_to_file(1, 'a')", "dump_to_file"),
        ("template", "template.execute('{{> a}}')", "partials"),
    ] {
        assert_fails(&program(module, expression), ErrorKind::Unsupported, 2, name);
    }
}

#[test]
fn what_would_not_end_reaches_a_limit() {
    let doubling: String =
        (0..40).map(|at| format!("- &a{} [*a{at}, *a{at}]\\n", at + 1)).collect();
    let aliases = format!("yaml.decode('- &a0 x\\n{doubling}')");
    let loops = "template.execute('{{#each @root.a}}' * 9 + '{{/each}}' * 9, {a = range(50000)})";
    for (module, expression) in [
        ("", "range(1000000000000)"),
        ("", "'{:9999999999}'.format(1)"),
        ("", "('a' * 99999).replace('a', 'b' * 99999)"),
        ("json", "json.encode([1], indent=9999999999)"),
        ("yaml", &aliases),
        ("template", loops),
        ("template", "template.execute('{{#if a}}' * 500 + '{{/if}}' * 500)"),
        ("runtime", "runtime.catch(lambda { range(1000000000000) })"),
    ] {
        assert_fails(&program(module, expression), ErrorKind::Limit, 2, "limit");
    }
}
