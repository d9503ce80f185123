//! Factories that would cost the square of their size, if what their instances share were not shared.

use std::fs;

use anyhow::Result;

use super::figure::{CPU, rounded};
use super::measure::{self, Usage};
use super::summary::{Finding, Goal};
use super::{Suite, table};

const SIZES: [usize; 2] = [300, 3_000];
/// Ten would be linear, and a hundred quadratic.
const MOST_GROWTH: Goal = Goal::AtMost(15.0);

const LIBRARY: &str = "entry: resource {
  inputs: { key: { type: string }, all: { type: map(string) } }
  imports: { std: 'gabion:std' }
  resources: { file: std.fs-file { path: 'out/' + input.key, content: input.all[input.key] } }
  outputs: { sha256: { value: resource.file.sha256 } }
}
checked: resource {
  inputs: { key: { type: string }, all: { type: map(string) } }
  constraints: [{ kind: predicate, when: true, require: @core.length([for it in input.all: it]) > 0 }]
  imports: { std: 'gabion:std' }
  resources: { file: std.fs-file { path: 'out/' + input.key, content: @core.substring(@core.to-json(input.all), 0, 9) } }
}";

/// Each has resources. `local.all` is a map of the size. A line with `#` is written that many times, with its
/// number there, and the one before at `^`. After the apply, `old` becomes `new`.
const SHAPES: [(&str, &str); 11] = [
    (
        "A large input for each call of a composite",
        "a: lib.entry { @for-each: local.all, key: @each.key, all: local.all }",
    ),
    (
        "A loop over many written nodes",
        "b: std.fs-file { path: 'out/b' + @each.key, content: @each.value, @for-each: {
           k#: resource.a#.sha256
         } }
         a#: std.fs-file { path: 'out/a#', content: 'x' }",
    ),
    (
        "Many secrets",
        "a: std.fs-file { @for-each: local.all, path: 'out/' + @each.key, content: input.secrets[@each.key] }",
    ),
    (
        "A renamed chain",
        "old0: std.fs-file { path: 'out/0', content: '0' }
         old#: std.fs-file { path: 'out/' + resource.old^.sha256, content: '#' }",
    ),
    (
        "A renamed loop",
        "old: std.fs-file { @for-each: local.all, path: 'out/' + @each.key, content: @each.value }",
    ),
    (
        "All of a node, read by each instance",
        "a: std.fs-file { @for-each: local.all, path: 'out/a' + @each.key, content: 'x' }
         b: std.fs-file { @for-each: local.all, path: 'out/b' + @each.key
           content: $'{{ @core.length([for it in resource.a: it.sha256]) }}' }",
    ),
    (
        "One instance of a composite, read by each instance",
        "a: lib.entry { @for-each: local.all, key: @each.key, all: { for k in [@each.key]: k => 'x' } }
         b: std.fs-file { @for-each: local.all, path: 'out/b' + @each.key, content: resource.a[@each.key].sha256 }",
    ),
    (
        "Written nodes that each wait for a loop",
        "a: std.fs-file { @for-each: local.all, path: 'out/a' + @each.key, content: 'x' }
         b#: std.fs-file { @depends-on: [resource.a], path: 'out/b#', content: local.all.k# }",
    ),
    (
        "A large map for each call of a template",
        "a: std.fs-file { @for-each: local.all, path: 'out/' + @each.key
           content: @core.template('{{ all[key] }}', { all: local.all, key: @each.key }) }",
    ),
    (
        "Written calls with a constraint on a large input",
        "a#: lib.checked { key: 'k#', all: local.all }",
    ),
    (
        "One lock for all",
        "a: std.fs-file { @for-each: local.all, @lock: 'one', path: 'out/' + @each.key, content: 'x' }",
    ),
];

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    table::title("Shapes");
    let [few, many] = SIZES.map(|size| format!("CPU for {}", table::count(size)));
    table::head(&["Shape"], &[&few, &many, "Ratio", "Ratio of state"]);
    life(suite, SHAPES[0].1, 1)?;
    let mut steepest = [0.0_f64; 2];
    for (name, resources) in SHAPES {
        let [small, large] = SIZES.map(|size| life(suite, resources, size));
        let (small, large) = (small?, large?);
        let ratios = [large.0 / small.0, large.1 / small.1];
        table::row(&[
            name,
            &CPU.show(small.0),
            &CPU.show(large.0),
            &rounded(ratios[0]),
            &rounded(ratios[1]),
        ]);
        steepest = [steepest[0].max(ratios[0]), steepest[1].max(ratios[1])];
    }
    for (figure, value) in ["Ratio of CPU", "Ratio of state bytes"].into_iter().zip(steepest) {
        let work = "The steepest shape".to_owned();
        suite.summary.findings.push(Finding { work, figure, value, goal: MOST_GROWTH });
    }
    Ok(())
}

/// The CPU seconds of an `up`, another and a `destroy`, and the bytes of state between them.
fn life(suite: &Suite, resources: &str, size: usize) -> Result<(f64, f64)> {
    let expand = |line: &str| match line.contains('#') {
        true => (1..=size)
            .map(|n| line.replace('#', &n.to_string()).replace('^', &(n - 1).to_string()) + "\n")
            .collect(),
        false => format!("{line}\n"),
    };
    let factory = format!(
        "factory: {{
           inputs: {{ secrets: {{ type: map(string), @sensitive: true }} }}
           imports: {{ std: 'gabion:std', lib: './lib' }}
           locals: {{ all: {{ for n in @core.range({size} + 1): $'k{{{{ n }}}}' => $'value {{{{ n }}}}' }} }}
           resources: {{\n{}}}\n}}",
        resources.lines().map(expand).collect::<String>()
    );
    let secrets = if resources.contains("input.secrets") { 0..size + 1 } else { 0..0 };
    let secrets = secrets.map(|n| (format!("k{n}"), format!("secret-{:012}", n * 7919).into()));
    let inputs = serde_json::json!({ "secrets": serde_json::Map::from_iter(secrets) }).to_string();
    let project = suite.gabion.stack(&factory, "'gabion:std': { write: ['out'] }")?;
    super::project::write(
        project.root(),
        &[("lib/library.ub", LIBRARY), ("inputs.json", &inputs)],
    )?;

    let run = |command| project.run(&[command, "--yes", "--inputs", "inputs.json"]);
    let first = run("up")?;
    let state: u64 = measure::file_sizes(&project.root().join("state"))?.iter().sum();
    fs::write(project.root().join("factory.ub"), factory.replace("old", "new"))?;
    let total = Usage::total(&[first, run("up")?, run("destroy")?]);
    anyhow::ensure!(measure::file_sizes(&project.root().join("out"))?.is_empty(), "files are left");
    Ok((total.cpu.as_secs_f64(), state as f64))
}
