//! Functions of lists.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::{Function, Gives, Invocation, Outcome, Reads, Takes, USUAL, failure};
use crate::diagnostic::Diagnostic;
use crate::eval::operators::overflow;
use crate::eval::wrong_kind;
use crate::value::{Data, Value};

pub(super) const FUNCTIONS: &[Function] = &[
    Function {
        name: "length",
        foreign_names: &["len", "size", "count"],
        parameters: &[("value", Takes::Sized)],
        gives: Gives::Integer,
        summary: "The number of a list's elements, a map's keys or a string's code points.",
        examples: &[("@core.length('héé')", "3"), ("@core.length({ a: 1, b: null })", "2")],
        reads: Reads::TopLevel,
        run: length,
        ..USUAL
    },
    Function {
        name: "range",
        parameters: &[("count", Takes::Integer)],
        gives: Gives::Integers,
        summary: "The integers from 0 to one less than `count`.",
        examples: &[("@core.range(3)", "[0, 1, 2]"), ("@core.range(-1)", "error: negative")],
        run: |it| {
            let count = it.count(0)?;
            it.budget.list(count, (0..).map(Value::from).take(count))
        },
        ..USUAL
    },
    Function {
        name: "concat",
        foreign_names: &["append"],
        parameters: &[("list", Takes::List)],
        is_variadic: true,
        gives: Gives::Members,
        summary: "The elements of all the lists, in order.",
        examples: &[("@core.concat(['a'], [], ['b', 'a'])", "['a', 'b', 'a']")],
        reads: Reads::TopLevel,
        run: concat,
        ..USUAL
    },
    Function {
        name: "flatten",
        parameters: &[("list", Takes::List)],
        gives: Gives::Leaves,
        summary: "The list with each list inside it, at any depth, replaced by its elements.",
        details: "Nulls stay, and so do the lists inside a map.",
        examples: &[(
            "@core.flatten([[1, [2]], [], null, { a: [3] }])",
            "[1, 2, null, { a: [3] }]",
        )],
        reads: Reads::TopLevel,
        run: flatten,
        ..USUAL
    },
    Function {
        name: "distinct",
        foreign_names: &["unique", "uniq", "toset"],
        parameters: &[("list", Takes::List)],
        gives: Gives::Members,
        summary: "The list without the elements that equal an earlier one.",
        examples: &[
            ("@core.distinct(['b', 'a', 'b'])", "['b', 'a']"),
            ("@core.distinct([[1], [1.0]])", "[[1]]"),
        ],
        run: distinct,
        ..USUAL
    },
    Function {
        name: "sort",
        foreign_names: &["sorted"],
        parameters: &[("list", Takes::Ordered)],
        gives: Gives::Members,
        summary: "The numbers or the strings in ascending order.",
        details: "Strings go by code point, so capitals come first and `'10'` is before `'9'`.",
        examples: &[
            ("@core.sort([10, 9, 2.5])", "[2.5, 9, 10]"),
            ("@core.sort(['a', 'B', '9', '10'])", "['10', '9', 'B', 'a']"),
        ],
        run: sort,
        ..USUAL
    },
    Function {
        name: "reverse",
        parameters: &[("list", Takes::List)],
        gives: Gives::Members,
        summary: "The list from its last element to its first.",
        examples: &[("@core.reverse([1, 2, 3])", "[3, 2, 1]")],
        reads: Reads::TopLevel,
        run: |it| {
            let items = it.list(0)?;
            it.budget.list(items.len(), items.iter().rev().cloned())
        },
        ..USUAL
    },
    Function {
        name: "slice",
        parameters: &[("list", Takes::List), ("from", Takes::Integer), ("to", Takes::Integer)],
        gives: Gives::Members,
        summary: "The elements from the index `from` up to, but without, the index `to`.",
        details: "A negative index counts from the end, and one beyond either end stands for that end. \
            The result is empty unless `from` lies before `to`.",
        examples: &[
            ("@core.slice(['a', 'b', 'c'], 1, 2)", "['b']"),
            ("@core.slice(['a', 'b', 'c'], -2, 10)", "['b', 'c']"),
            ("@core.slice(['a', 'b', 'c'], 2, 1)", "[]"),
        ],
        reads: Reads::TopLevel,
        run: |it| {
            let items = it.list(0)?;
            let part = &items[it.range(items.len())?];
            it.budget.list(part.len(), part.iter().cloned())
        },
        ..USUAL
    },
    Function {
        name: "contains",
        foreign_names: &["includes"],
        parameters: &[("list", Takes::List), ("value", Takes::Element)],
        gives: Gives::Boolean,
        summary: "Whether an element equals `value`, as `==` judges it.",
        details: "To search a string, use `matches`.",
        examples: &[("@core.contains(['eu', 'us'], 'eu')", "true")],
        reads: Reads::Some,
        run: contains,
        ..USUAL
    },
    Function {
        name: "all",
        foreign_names: &["alltrue"],
        parameters: &[("list", Takes::Booleans)],
        gives: Gives::Boolean,
        summary: "Whether no element is false.",
        examples: &[("@core.all([true, false])", "false"), ("@core.all([])", "true")],
        run: |it| Ok((!has_truth(it, false)?).into()),
        ..USUAL
    },
    Function {
        name: "any",
        foreign_names: &["anytrue"],
        parameters: &[("list", Takes::Booleans)],
        gives: Gives::Boolean,
        summary: "Whether some element is true.",
        examples: &[("@core.any([true, false])", "true"), ("@core.any([])", "false")],
        run: |it| Ok(has_truth(it, true)?.into()),
        ..USUAL
    },
    Function {
        name: "sum",
        parameters: &[("list", Takes::Numbers)],
        gives: Gives::Sum,
        summary: "The total of the numbers, which is an integer if they all are.",
        examples: &[
            ("@core.sum([1, 2, 3])", "6"),
            ("@core.sum([1, 0.5])", "1.5"),
            ("@core.sum([])", "0"),
            ("@core.sum([9223372036854775807, 1])", "error: does not fit"),
        ],
        run: sum,
        ..USUAL
    },
    Function {
        name: "min",
        parameters: &[("list", Takes::Ordered)],
        gives: Gives::Member,
        summary: "The element that `sort` puts first.",
        examples: &[("@core.min([3, 1, 2])", "1"), ("@core.min([])", "error: the list is empty")],
        run: |it| ordered(it)?.iter().min_by(|a, b| order(a, b)).cloned().ok_or_else(is_empty),
        ..USUAL
    },
    Function {
        name: "max",
        parameters: &[("list", Takes::Ordered)],
        gives: Gives::Member,
        summary: "The element that `sort` puts last.",
        examples: &[("@core.max([3, 1, 2])", "3"), ("@core.max([])", "error: the list is empty")],
        run: |it| ordered(it)?.iter().max_by(|a, b| order(a, b)).cloned().ok_or_else(is_empty),
        ..USUAL
    },
];

fn length(it: &mut Invocation<'_>) -> Outcome {
    let length = match it.arguments[0].data() {
        Data::String(text) => {
            it.budget.scan(text.len())?;
            text.chars().count()
        }
        Data::List(items) => items.len(),
        Data::Map(entries) => entries.len(),
        _ => return Err(it.unfit(0)),
    };
    Ok((length as i64).into())
}

fn concat(it: &mut Invocation<'_>) -> Outcome {
    let lists: Vec<_> = (0..it.arguments.len()).map(|at| it.list(at)).collect::<Result<_, _>>()?;
    let length = lists.iter().map(|list| list.len()).fold(0, usize::saturating_add);
    it.budget.list(length, lists.into_iter().flatten().cloned())
}

fn flatten(it: &mut Invocation<'_>) -> Outcome {
    let (mut open, mut leaves, mut is_secret) = (vec![it.list(0)?.iter()], Vec::new(), false);
    while let Some(innermost) = open.last_mut() {
        it.budget.step(1)?;
        match innermost.next() {
            None => _ = open.pop(),
            // It may turn out to be a list.
            Some(item) if item.is_unknown() => return it.pending(),
            Some(item) if let Some(items) = item.as_list() => {
                is_secret |= item.is_sensitive();
                open.push(items.iter());
            }
            Some(item) => {
                it.budget.allocate_list(1)?;
                leaves.push(item);
            }
        }
    }
    Ok(Value::from(Data::List(leaves.into_iter().cloned().collect())).sensitive_if(is_secret))
}

fn distinct(it: &mut Invocation<'_>) -> Outcome {
    const BYTES_PER_ELEMENT: usize = 128;
    let items = it.list(0)?;
    it.budget.step(items.len())?;
    let has_floats = items.iter().any(has_float);
    let (mut seen, mut kept) = (HashMap::<u64, Vec<&Value>>::new(), Vec::new());
    for item in items {
        let mut hasher = DefaultHasher::new();
        hash(item, has_floats, &mut hasher);
        let alike = seen.entry(hasher.finish()).or_default();
        it.budget.scan(item.size().saturating_mul(alike.len()))?;
        if !alike.iter().any(|earlier| earlier.same(item)) {
            it.budget.allocate(BYTES_PER_ELEMENT)?;
            alike.push(item);
            kept.push(item);
        }
    }
    it.budget.list(kept.len(), kept.into_iter().cloned())
}

fn has_float(value: &Value) -> bool {
    matches!(value.data(), Data::Float(_)) || value.members().any(has_float)
}

/// Values that are the [same](Value::same) hash alike. An integer is rounded only where it may meet
/// a float, since long ones that are close together would all collide.
fn hash(value: &Value, has_floats: bool, hasher: &mut DefaultHasher) {
    match value.data() {
        Data::Integer(number) if !has_floats => number.hash(hasher),
        // The sum makes -0 into 0.
        Data::Integer(_) | Data::Float(_) => {
            value.as_number().map(|number| (number + 0.0).to_bits()).hash(hasher)
        }
        Data::String(text) | Data::AssetPath(text) => text.hash(hasher),
        Data::Bytes(bytes) => bytes.hash(hasher),
        Data::Bool(truth) => truth.hash(hasher),
        Data::List(items) => items.len().hash(hasher),
        Data::Map(entries) => entries.keys().for_each(|key| key.hash(hasher)),
        Data::Null | Data::Unknown(_) => {}
    }
    value.members().for_each(|member| hash(member, has_floats, hasher));
    hasher.write(if value.depth() > 0 { b"]" } else { b"," });
}

fn sort(it: &mut Invocation<'_>) -> Outcome {
    let items = ordered(it)?;
    let rounds = items.len().checked_ilog2().unwrap_or(0) as usize;
    it.budget.scan(it.arguments[0].size().saturating_mul(rounds))?;
    it.budget.allocate(size_of::<&Value>() * 2 * items.len())?;
    let mut sorted = Vec::from_iter(items);
    sorted.sort_by(|a, b| order(a, b));
    it.budget.list(items.len(), sorted.into_iter().cloned())
}

/// The elements, if they are all strings or all numbers.
fn ordered<'a>(it: &mut Invocation<'a>) -> Result<&'a [Value], Diagnostic> {
    let items = it.list(0)?;
    let Some(stray) = items.iter().find(|item| items[0].order(item).is_none()) else {
        return Ok(items);
    };
    let expected = match items[0].data() {
        Data::String(_) => "a string, like the first",
        Data::Integer(_) | Data::Float(_) => "a number, like the first",
        _ => "a string or a number",
    };
    Err(wrong_kind("each element", expected, stray))
}

/// Unlike `<`, it tells a long integer from the float that it rounds to, and so is transitive.
fn order(a: &Value, b: &Value) -> Ordering {
    let whole =
        |it: &Value| it.as_integer().map(i128::from).or(it.as_number().map(|it| it as i128));
    a.order(b).unwrap_or(Ordering::Equal).then_with(|| whole(a).cmp(&whole(b)))
}

fn is_empty() -> Diagnostic {
    failure("the list is empty").with_hint("give it a fallback: `@core.concat(list, [0])`")
}

fn contains(it: &mut Invocation<'_>) -> Outcome {
    let (list, wanted) = (&it.arguments[0], &it.arguments[1]);
    if list.is_unknown() {
        return it.pending();
    }
    let items = it.list(0)?;
    let is_found = match it.memo.searched.has(list, wanted) {
        Some(is_found) => is_found,
        None => it.budget.scan(list.size()).map(|()| items.iter().any(|item| item.same(wanted)))?,
    };
    if !is_found && !items.is_empty() && (list.has_unknown() || wanted.has_unknown()) {
        return it.pending();
    }
    Ok(Value::from(is_found).sensitive_if(list.has_sensitive() || wanted.has_sensitive()))
}

/// Every element must be a boolean, even after the answer is known.
fn has_truth(it: &Invocation<'_>, wanted: bool) -> Result<bool, Diagnostic> {
    it.list(0)?.iter().try_fold(false, |is_found, item| {
        let truth = item.as_bool().ok_or_else(|| wrong_kind("each element", "a boolean", item))?;
        Ok(is_found || truth == wanted)
    })
}

fn sum(it: &mut Invocation<'_>) -> Outcome {
    let (mut whole, mut floats) = (0_i128, None);
    for item in it.list(0)? {
        match item.data() {
            Data::Integer(number) => whole += i128::from(*number),
            Data::Float(number) => *floats.get_or_insert(0.0) += number,
            _ => return Err(wrong_kind("each element", "a number", item)),
        }
    }
    match floats {
        None => i64::try_from(whole).map(Value::from).map_err(|_| overflow("sum", "integer")),
        Some(floats) => Value::float(floats + whole as f64).ok_or_else(|| overflow("sum", "float")),
    }
}
