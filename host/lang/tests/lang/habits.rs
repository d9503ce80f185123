//! What someone who comes from HCL, JSON or YAML writes first, and what they are told.

use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::misreadings::misreadings;
use gabion_lang::program::load;
use gabion_lang::source::SourceFile;
use gabion_lang::stack::Stack;
use gabion_lang::syntax::parse;

use crate::memory::MemoryFiles;
use crate::support::render;

fn faults(source: &str) -> String {
    render(&parse(&SourceFile::new("factory.ub", source)).diagnostics)
}

#[test]
fn each_habit_gets_its_own_hint() {
    let cases = [
        ("a: \"{{ x }}\"", "$'text {{ input.name }}'"),
        ("a: \"\"\"\n  x\n  \"\"\"", "starts with '''|"),
        ("\"a\": 1", "needs no quotes"),
        ("{ a: 1 }", "no outer braces"),
        ("a: 0o644", "this one is `420`"),
        ("a: 0xff", "this one is `255`"),
        ("a: 30s", "a duration is a string: '30s'"),
        ("a: <<EOT\nx\nEOT", "starts with '''|"),
        ("a: |\n  x", "starts with '''|"),
        ("a: >\n  x", "starts with '''|"),
        ("a: ~", "`null`"),
        ("---\na: 1", "no `---`"),
        ("a:\n  b: 1", "Indentation makes no block"),
        ("a: ./x", "needs single quotes"),
        ("a: /tmp/x", "needs single quotes"),
        ("a: xs.*.id", "`xs[*].name`"),
        ("a: $name", "has no `$`"),
        ("a:\u{a0}1", "no-break space"),
        ("a\u{a0}: 1", "no-break space"),
        ("\u{200b}a: 1", "invisible character"),
        ("a: 1\n\x1a", "remove this control character"),
        ("a: { QUEUE_URL: 'a' }", "hint: a map key needs quotes, as in `{ 'QUEUE_URL': … }`"),
        ("a: 1,000", "no exponent, radix, separator"),
        ("a: +1", "takes no `+`"),
        ("a: { b: }", "needs a value"),
        ("a: ['x' 'y']", "comma missing"),
        ("a: 'it''s'", "is written \\'"),
        ("output \"x\" {}", "`outputs: {"),
        ("provider \"aws\" {}", "`library-configs`"),
        ("backend \"s3\" {}", "`state: local"),
        ("dynamic \"rule\" {}", "comprehension"),
    ];
    let missed: Vec<_> = (cases.iter().map(|(source, hint)| (source, hint, faults(source))))
        .filter(|(_, hint, said)| !said.lines().nth(1).is_some_and(|line| line.contains(**hint)))
        .collect();
    assert!(missed.is_empty(), "{missed:#?}");
}

#[test]
fn text_of_another_form_is_refused() {
    for source in ["a: &base 1", "a: *base", "\0a\0:", "```ub\na: 1\n```"] {
        assert_ne!(faults(source), "", "{source}");
    }
}

#[test]
fn lines_that_end_in_cr_alone_are_refused_when_they_matter() {
    let read = |source: &str| load(&mut MemoryFiles::from_iter([("factory.ub", source)]));
    for source in [
        "# note\rfactory: {}\r",
        "factory: {\r  # note\r}\r",
        "factory: {}\r# note\rmore: 1\r",
        "factory: { description: '''|\r  x\r  '''\r}\r\n",
    ] {
        let faults = read(source).unwrap_err();
        assert!(faults[0].hint.as_ref().unwrap().contains("line ends"), "{faults:?}");
    }
    let program = read("factory: { locals: {\ra: 1\rb: 2\r} } # note\r").unwrap();
    assert_eq!(program.root.body.locals.len(), 2);
}

fn misread(source: &str) -> Vec<Diagnostic> {
    let file = SourceFile::new("factory.ub", source);
    misreadings(&file, &parse(&file).file.pairs)
}

#[test]
fn a_leading_zero_is_refused() {
    let source = "a: 0644\nb: [0, 08901, 0.10, 10644, '0644'] # 0644\nc: $'{{ 010 }}'";
    insta::assert_snapshot!(render(&misread(source)), @"
    1:4 a number cannot start with a zero
      hint: write `420` for the octal number, or `644` for the decimal one
    2:8 a number cannot start with a zero
      hint: a number is decimal and has no separator, like `10000`; text needs quotes
    3:9 a number cannot start with a zero
      hint: write `8` for the octal number, or `10` for the decimal one
    ");
}

#[test]
fn a_date_a_range_a_fraction_and_plain_braces_are_refused() {
    let codes = |value: &str| -> Vec<_> {
        misread(&format!("a: {value}")).iter().map(|error| error.code).collect()
    };
    let with_minus = ["2024-12-25", "[80, 8000-8080]", "[80,8000-8080]", "1.5-2.5", "1.2-3"];
    let with_slash = ["1/2", "-1/2", "1/2*100", "12/4/2024", "1/0"];
    for value in with_minus.into_iter().chain(with_slash) {
        assert_eq!(codes(value), ["gabion.syntax.unspaced-arithmetic"], "{value}");
    }
    for value in ["'{{ input.x }}'", "'a-${var.x}'", "$'${local.x}'", "'{{@each.key}}'"] {
        assert_eq!(codes(value), ["gabion.syntax.plain-braces"], "{value}");
    }
    assert_eq!(codes("[10,000, 20, 000]"), ["gabion.syntax.leading-zero"; 2]);
    assert_eq!(codes("[1,050, 1,050.5]"), ["gabion.syntax.leading-zero"; 2]);
    assert_eq!(
        codes("[0.12345678901234567891, 9007199254740993.0]"),
        ["gabion.syntax.number-range"; 2]
    );
    let meant = "[00, 007, 1--1, 0.1, 1.50, 0.30000000000000004, 5 - 1, 1 / 2, 4/2, 1024*3/4, 60*60-1, 1.0/2, local.n-1, \
        '2024-12-25', '${HOME}', '{{ .Name }}', \
        $'{{ input.x }}', $'\\{{ input.x }}', '''${input.x}''']";
    assert_eq!(faults(&format!("a: {meant}")), "");
    assert_eq!(codes(meant), [""; 0]);
}

#[test]
fn a_word_of_another_language_leads_to_ours() {
    for (body, hint) in [
        ("variables: {}", "did you mean `inputs`?"),
        ("inputs: { a: { type: bool } }", "did you mean `boolean`?"),
        ("inputs: { a: { type: set(string) } }", "did you mean `list`?"),
        ("inputs: { a: { type: 'string' } }", "without quotes"),
        ("locals: { a: yes }", "write `true` or `false`"),
        ("locals: { a: None }", "write `null`"),
        ("locals: { a: env.HOME }", "`UB_INPUT_name`"),
    ] {
        let source = format!("factory: {{ {body} }}");
        let said =
            render(&load(&mut MemoryFiles::from_iter([("factory.ub", source)])).unwrap_err());
        assert!(said.contains(hint), "{said}");
    }
    let stack = SourceFile::new("dev.ub", "stack: { inputs: {}, encryption: noop {} }");
    assert!(render(&Stack::check(&stack).unwrap_err()).contains("`factory: { inputs: {"));
}

#[test]
fn columns_count_characters_on_a_line_of_any_length() {
    let file = SourceFile::new("long.ub", format!("日\n{}", "é日x".repeat(2000)));
    for (column, (offset, _)) in file.text().char_indices().skip(2).enumerate() {
        assert_eq!(file.line_column(offset as u32), (2, column + 1));
    }
    assert_eq!(file.line_column(u32::MAX), (2, 6001));
}
