//! A long chain and a large stack, beside a baseline, and the room that the stack's history takes.

use std::fs;

use anyhow::{Result, ensure};

use super::figure::WALL;
use super::measure::{self, Usage};
use super::project::{Project, Tool};
use super::shape::Shape;
use super::summary::{Comparison, Finding, Goal};
use super::{Suite, table};

const LINKS: usize = 1_000;
const FILES: usize = 20_000;
const CHANGES: usize = 30;
const WORKS: [&str; 3] = [
    "A chain of 1,000: plan, apply, plan again",
    "20,000 files: up with no change",
    "20,000 files: destroy",
];

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    let tools = Vec::from_iter([&suite.gabion].into_iter().chain(&suite.baseline));
    let mut samples = vec![[const { Vec::new() }; WORKS.len()]; tools.len()];
    let mut projects = Vec::new();
    // The programs take turns. The destroys come last, since ext4 is slow to make files just after many were deleted.
    for (number, tool) in (0..suite.runs).flat_map(|_| tools.iter().enumerate()) {
        Shape::Chain.project(tool, 1)?.run(&["check"])?;
        let chain = Shape::Chain.project(tool, LINKS)?;
        samples[number][0].push(Usage::total(&chain.cycle(measure::usage)?));
        Shape::Chain.verify(chain.root(), LINKS)?;
        let project = applied(tool)?;
        samples[number][1].push(project.run(&["up", "--yes"])?);
        projects.push((number, project));
    }
    let per_change = room_per_change(&suite.gabion)?;
    for (number, project) in projects {
        samples[number][2].push(project.run(&["destroy", "--yes"])?);
        Shape::ForEach.verify(project.root(), 0)?;
    }

    table::title("Large stacks");
    table::head(&["Work"], &["Gabion", "The baseline"][..tools.len()]);
    for (position, work) in WORKS.into_iter().enumerate() {
        let times = samples.iter().map(|it| WALL.show(WALL.median(&it[position])));
        table::row(&Vec::from_iter([work.to_owned()].into_iter().chain(times)));
        if let [ours, theirs] = &samples[..] {
            let (peer, goal) = (("Gabion's baseline", &theirs[position][..]), Goal::AtLeast(3.0));
            suite.summary.comparisons.push(Comparison::of(
                work,
                WALL,
                &ours[position],
                peer,
                Some(goal),
            ));
        }
    }
    suite.summary.findings.push(Finding {
        work: format!("{CHANGES} changes of one file among 20,000"),
        figure: "KB of state for each",
        value: per_change / 1e3,
        goal: Goal::Under(100.0),
    });
    Ok(())
}

fn applied(tool: &Tool) -> Result<Project<'_>> {
    let project = Shape::ForEach.project(tool, FILES)?;
    project.run(&["up", "--yes"])?;
    Shape::ForEach.verify(project.root(), FILES)?;
    Ok(project)
}

/// In bytes. It fails unless the history can then be verified, and its start restored.
fn room_per_change(gabion: &Tool) -> Result<f64> {
    let project = applied(gabion)?;
    let printed =
        |arguments: &[&str]| measure::output(&mut project.command(arguments)).map(|it| it.1);
    let room =
        || measure::file_sizes(&project.root().join("state")).map(|it| it.iter().sum::<u64>());
    let change = |number: usize| {
        let file = format!("one: std.fs-file {{ path: 'out/one', content: 'Change {number}' }}");
        let factory =
            Shape::ForEach.factory(FILES).replace("resources: {", &format!("resources: {{ {file}"));
        fs::write(project.root().join("factory.ub"), factory)?;
        project.run(&["up", "--yes", "--no-refresh"])
    };
    // The first snapshot's batches go with the second.
    change(0)?;
    let (before, listed) = (room()?, printed(&["state", "snapshots", "list"])?);
    (1..=CHANGES).try_for_each(|number| change(number).map(drop))?;
    let added = room()? as f64 - before as f64;

    project.run(&["state", "verify"])?;
    let revision = listed.split_whitespace().find(|it| it.len() >= 12).unwrap_or_default();
    project.run(&["state", "restore", revision])?;
    ensure!(
        printed(&["state", "show", "resource.one"])?.contains("Change 0"),
        "the restore is wrong"
    );
    Ok(added / CHANGES as f64)
}
