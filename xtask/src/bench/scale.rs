//! Shows whether cost grows in step with the number of resources.

use anyhow::Result;

use super::figure::{CPU, Figure, MEMORY, WALL, rounded};
use super::measure::{self, Usage};
use super::project::{Cycle, Project, STEPS, Tool};
use super::shape::Shape;
use super::summary::{Finding, Goal};
use super::{Suite, table};

const FACTOR: usize = 10;
const MOST_GROWTH: Goal = Goal::AtMost(12.0);
const MOST_MEBIBYTES: Goal = Goal::AtMost(350.0);

const COMMANDS: [&str; 5] = [STEPS[0], STEPS[1], STEPS[2], "Destroy", "All four"];
const TOTAL: usize = COMMANDS.len() - 1;

/// What one project cost, from its first plan to its end.
struct Life {
    count: usize,
    /// In the order of [`COMMANDS`].
    usages: [Usage; COMMANDS.len()],
    /// While the files exist.
    state_bytes: u64,
}

pub(super) fn run(suite: &mut Suite, shape: Shape) -> Result<()> {
    let (things, few, large_runs) = match shape {
        Shape::ForEach => ("files", 10_000, suite.long_runs),
        Shape::Chain => ("nodes in a chain", 1_000, suite.runs),
        Shape::Layers => ("nodes in layers", 1_000, suite.runs),
    };
    let [few_text, many_text] = [few, few * FACTOR].map(table::count);
    let work = format!("{many_text} {things}, against {few_text}");
    table::title(&work);

    let apply = |count| Applied::new(&suite.gabion, shape, count);
    // Compiling the provider costs the same at any size, and would flatter the ratios.
    apply(1)?;
    // The sizes take turns, so that a machine whose speed drifts slows both alike.
    let sizes = [(few, suite.runs), (few * FACTOR, large_runs)];
    let turns = (0..suite.runs.max(large_runs))
        .flat_map(|run| sizes.into_iter().filter(move |(_, runs)| run < *runs));
    let applied = turns.map(|(count, _)| apply(count)).collect::<Result<Vec<_>>>()?;
    // The destroys come last, since ext4 is slow to make files just after many were deleted.
    let lives = applied.into_iter().map(Applied::destroy).collect::<Result<Vec<_>>>()?;
    let (small, large): (Vec<_>, Vec<_>) = lives.into_iter().partition(|it| it.count == few);

    table::head(&["Figure", "Command"], &[&few_text, &many_text, "Ratio"]);
    table::row(&["Runs", "", &small.len().to_string(), &large.len().to_string(), ""]);
    let medians = |figure: Figure, command: usize| {
        [&small, &large].map(|lives| figure.median(lives.iter().map(|it| &it.usages[command])))
    };
    let ratio = |[small, large]: [f64; 2]| large / small;
    for figure in [CPU, WALL, MEMORY] {
        for (command, name) in COMMANDS.into_iter().enumerate() {
            let both = medians(figure, command);
            let [small, large] = both.map(|value| figure.show(value));
            table::row(&[figure.name, name, &small, &large, &rounded(ratio(both))]);
        }
    }
    let state =
        [&small, &large].map(|lives| measure::median(lives.iter().map(|it| it.state_bytes as f64)));
    let [less, more] = state.map(|bytes| table::count(bytes as usize));
    table::row(&["State bytes", STEPS[1], &less, &more, &rounded(ratio(state))]);

    let steepest = (0..TOTAL).map(|command| ratio(medians(CPU, command))).fold(0.0, f64::max);
    let findings = [
        ("Ratio of CPU, all four commands", ratio(medians(CPU, TOTAL)), MOST_GROWTH),
        ("Ratio of CPU, the steepest command", steepest, MOST_GROWTH),
        ("Ratio of state bytes", ratio(state), MOST_GROWTH),
        ("Peak memory in MiB", medians(MEMORY, TOTAL)[1], MOST_MEBIBYTES),
    ];
    let finding = |(figure, value, goal)| Finding { work: work.clone(), figure, value, goal };
    suite.summary.findings.extend(findings.map(finding));
    Ok(())
}

struct Applied<'a> {
    project: Project<'a>,
    shape: Shape,
    count: usize,
    cycle: Cycle,
}

impl<'a> Applied<'a> {
    fn new(gabion: &'a Tool, shape: Shape, count: usize) -> Result<Self> {
        let project = shape.project(gabion, count)?;
        let cycle = project.cycle(measure::usage)?;
        shape.verify(project.root(), count)?;
        Ok(Self { project, shape, count, cycle })
    }

    fn destroy(self) -> Result<Life> {
        let Self { project, shape, count, cycle: [plan, apply, again] } = self;
        let state_bytes = measure::file_sizes(&project.root().join("state"))?.iter().sum();
        let destroy = project.run(&["destroy", "--yes"])?;
        shape.verify(project.root(), 0)?;
        let total = Usage::total(&[plan, apply, again, destroy]);
        Ok(Life { count, usages: [plan, apply, again, destroy, total], state_bytes })
    }
}
