use crate::Value;
use crate::literal::write_quoted;

pub(crate) fn write(value: &Value) -> String {
    // Enough for most scalars, which then take one allocation.
    let mut out = String::with_capacity(64);
    node(&mut out, value, 0);
    out + "\n"
}

fn node(out: &mut String, value: &Value, depth: usize) {
    match value {
        Value::Null => *out += "null",
        Value::Bool(_) | Value::Number(_) => out.extend(value.raw()),
        Value::String(text) => write_quoted(out, text),
        Value::List(items) => children(out, ['[', ']'], items.iter().map(|it| (None, it)), depth),
        Value::Object(object) => {
            children(out, ['{', '}'], object.iter().map(|(key, it)| (Some(key), it)), depth);
        }
    }
}

fn children<'a>(
    out: &mut String,
    [opener, closer]: [char; 2],
    children: impl ExactSizeIterator<Item = (Option<&'a str>, &'a Value)>,
    depth: usize,
) {
    let count = children.len();
    out.push(opener);
    for (index, (key, value)) in children.enumerate() {
        new_line(out, depth + 1);
        if let Some(key) = key {
            write_quoted(out, key);
            *out += ": ";
        }
        node(out, value, depth + 1);
        if index + 1 < count { out.push(',') } else { new_line(out, depth) }
    }
    out.push(closer);
}

fn new_line(out: &mut String, depth: usize) {
    out.push('\n');
    (0..depth).for_each(|_| *out += "    ");
}
