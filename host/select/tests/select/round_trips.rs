use fastrand::Rng;
use gabion_select::{Format, Syntax, Value, parse, select};

const PIECES: &[&str] = &[
    " ", "\n", "\n", "\t", "\r", "\0", "a", "é", "😀", "\u{85}", "\u{a0}", "\u{2028}", "\u{feff}",
    "-", "---", "...", ".", ":", "#", "?", "'", "\"", "\\", "[", "}", ",", "|", "&", "%", "<<",
    "=", "~", "null", "no", "0", "1", "e", "_", "+", "0x",
];
const NUMBERS: &[&str] = &["0", "-0", "1.0", "1e+20", "-2.50E-7", "123456789012345678901234567890"];

fn string(rng: &mut Rng) -> String {
    let text: String = (0..rng.usize(..5)).map(|_| PIECES[rng.usize(..PIECES.len())]).collect();
    text.repeat(if rng.u8(..) == 0 { 600 } else { 1 })
}

fn value(rng: &mut Rng, depth: usize) -> Value {
    let size = rng.usize(..4);
    match rng.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => Value::Null,
        1 => Value::Bool(rng.bool()),
        2 => Value::Number(NUMBERS[rng.usize(..NUMBERS.len())].parse().unwrap()),
        3..6 => Value::String(string(rng)),
        6..9 => Value::List((0..size).map(|_| value(rng, depth - 1)).collect()),
        _ => Value::Object((0..size).map(|_| (string(rng), value(rng, depth - 1))).collect()),
    }
}

#[test]
fn rendered_documents_read_back() {
    for seed in 0..10_000 {
        let document = value(&mut Rng::with_seed(seed), 3);
        for (format, syntax) in [(Format::Json, Syntax::Json), (Format::Yaml, Syntax::Yaml)] {
            let text = document.render(format).unwrap();
            for syntax in [syntax, Syntax::Detect] {
                assert_eq!(parse(&text, syntax).as_ref(), Ok(&document), "seed {seed}: {text:?}");
            }
        }
    }
}

#[test]
fn damaged_text_selects_as_it_parses() {
    for seed in 0..10_000 {
        let rng = &mut Rng::with_seed(seed);
        let mut text = value(rng, 3).render(Format::ALL[rng.usize(..2)]).unwrap();
        text.insert_str(text.floor_char_boundary(rng.usize(..=text.len())), &string(rng));
        let selectors = [["1", "1.0", "a", "['']", &string(rng)][rng.usize(..5)].to_owned()];
        let expected = parse(&text, Syntax::Detect).and_then(|it| it.select(&selectors));
        assert_eq!(select(&text, Syntax::Detect, &selectors), expected, "seed {seed}");
    }
}
