//! Compares Gabion with OpenTofu and its local provider: plan some files, apply, and plan again.

use std::fs::{self, File};
use std::io::Write;
use std::time::Instant;

use anyhow::Result;

use super::figure::WALL;
use super::project::{Cycle, Project};
use super::shape::Shape;
use super::summary::{Comparison, Goal};
use super::tofu::{self, Tofu};
use super::{Suite, cycles, measure, table};

const MANY: usize = 1_000;
/// One file takes so little time that a single sample is mostly noise.
const ONE_FILE_REPEATS: usize = 3;

/// How OpenTofu is told to repeat a resource.
#[derive(Clone, Copy)]
enum Form {
    /// With the keys written in place, as Gabion's are.
    ForEach,
    /// With the keys in a local value, which OpenTofu plans faster.
    ForEachLocal,
    Count,
}

pub(super) fn one(suite: &mut Suite) -> Result<()> {
    let runs = suite.runs * ONE_FILE_REPEATS;
    let forms = [(Form::ForEach, Some(Goal::AtLeast(15.0)))];
    compare(suite, "One file", 1, [runs, runs], &forms)
}

pub(super) fn many(suite: &mut Suite) -> Result<()> {
    let (work, runs) = (format!("{} files", table::count(MANY)), [suite.runs, suite.peer_runs]);
    let forms = [
        (Form::ForEach, Some(Goal::AtLeast(60.0))),
        (Form::ForEachLocal, None),
        (Form::Count, None),
    ];
    compare(suite, &work, MANY, runs, &forms)?;

    let floor = measure::repeat(suite.runs, || write_sync_and_read(MANY))?;
    let floor = WALL.show(measure::median(floor.into_iter()));
    println!("\nThe bare writes, syncs and reads of these files, one after another, take {floor}.");
    Ok(())
}

fn compare(
    suite: &mut Suite,
    work: &str,
    count: usize,
    [our_runs, their_runs]: [usize; 2],
    forms: &[(Form, Option<Goal>)],
) -> Result<()> {
    let tofu = Tofu::fetch(tofu::LOCAL)?;
    let ours = |count| cycle(&Shape::ForEach.project(&suite.gabion, count)?, count);
    let theirs = |form: Form, count| cycle(&tofu.project(&form.configuration(count))?, count);
    // This fills Gabion's compile cache, and brings both programs into the page cache.
    ours(1)?;
    theirs(Form::ForEach, 1)?;

    table::title(work);
    let provider = tofu::LOCAL.version;
    println!("The local provider is {provider}. Memory is that of the largest process.\n");
    cycles::head();
    let ours = cycles::row("Gabion", &measure::repeat(our_runs, || ours(count))?);
    for &(form, goal) in forms {
        let peer = format!("OpenTofu {}, {}", tofu::VERSION, form.name());
        let theirs = cycles::row(&peer, &measure::repeat(their_runs, || theirs(form, count))?);
        suite.summary.comparisons.push(Comparison::of(work, WALL, &ours, (&peer, &theirs), goal));
    }
    Ok(())
}

fn cycle(project: &Project<'_>, count: usize) -> Result<Cycle> {
    let cycle = project.cycle(measure::usage)?;
    Shape::ForEach.verify(project.root(), count)?;
    Ok(cycle)
}

/// In seconds.
fn write_sync_and_read(count: usize) -> Result<f64> {
    let directory = tempfile::tempdir()?;
    let path = |number| directory.path().join(format!("{number}.txt"));
    let start = Instant::now();
    for number in 0..count {
        let mut file = File::create(path(number))?;
        file.write_all(format!("File {number}").as_bytes())?;
        file.sync_all()?;
    }
    (0..count).try_for_each(|number| fs::read(path(number)).map(drop))?;
    Ok(start.elapsed().as_secs_f64())
}

impl Form {
    fn name(self) -> &'static str {
        match self {
            Self::ForEach => "for_each",
            Self::ForEachLocal => "for_each of a local",
            Self::Count => "count",
        }
    }

    fn configuration(self, count: usize) -> String {
        let keys = format!("{{ for n in range({count}) : n => n }}");
        let (locals, repeat, key) = match self {
            Self::ForEach => (String::new(), format!("for_each = {keys}"), "each.key"),
            Self::ForEachLocal => {
                (format!("locals {{ keys = {keys} }}"), "for_each = local.keys".into(), "each.key")
            }
            Self::Count => (String::new(), format!("count = {count}"), "count.index"),
        };
        format!(
            r#"{locals}
               resource "local_file" "file" {{
                 {repeat}
                 filename = "out/${{{key}}}.txt"
                 content  = "File ${{{key}}}"
               }}"#
        )
    }
}
