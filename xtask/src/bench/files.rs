//! Compares Gabion with OpenTofu and its local provider: plan some files, apply, and plan again.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::thread;
use std::time::Instant;

use anyhow::Result;

use super::figure::WALL;
use super::project::{Cycle, Project};
use super::shape::Shape;
use super::summary::{Comparison, Finding, Goal};
use super::tofu::{self, Tofu};
use super::{Suite, cycles, measure, table};

const MANY: usize = 1_000;
/// Short runs are made this many times as often, since a single sample is mostly noise.
const REPEATS: usize = 3;
const SYNCING_THREADS: usize = 32;

/// How OpenTofu is told to repeat a resource.
#[derive(Clone, Copy)]
enum Form {
    /// With the keys written in place, as Gabion's are.
    ForEach,
    /// Its fastest.
    Count,
}

pub(super) fn one(suite: &mut Suite) -> Result<()> {
    let runs = suite.runs * REPEATS;
    let forms = [(Form::ForEach, Some(Goal::AtLeast(15.0)))];
    compare(suite, "One file", 1, [runs, runs], &forms).map(drop)
}

pub(super) fn many(suite: &mut Suite) -> Result<()> {
    let (work, our_runs) = (format!("{} files", table::count(MANY)), suite.runs * REPEATS);
    let forms = [(Form::ForEach, None), (Form::Count, Some(Goal::AtLeast(50.0)))];
    // It comes first, and its files stay, since ext4 is slow to make files just after many were deleted.
    let floor = measure::repeat(our_runs, || bare(suite.gabion.project(&[])?.root(), MANY))?;
    let floor = measure::median(floor.into_iter());
    let ours = compare(suite, &work, MANY, [our_runs, suite.peer_runs], &forms)?;

    println!(
        "\nThe bare writes, renames, grouped syncs and reads of these files take {}.",
        WALL.show(floor)
    );
    let (figure, goal) = ("Times the bare I/O", Goal::AtMost(2.5));
    suite.summary.findings.push(Finding { work, figure, value: ours / floor, goal });
    Ok(())
}

/// Gives Gabion's seconds.
fn compare(
    suite: &mut Suite,
    work: &str,
    count: usize,
    [our_runs, their_runs]: [usize; 2],
    forms: &[(Form, Option<Goal>)],
) -> Result<f64> {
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
    Ok(WALL.median(&ours))
}

fn cycle(project: &Project<'_>, count: usize) -> Result<Cycle> {
    let cycle = project.cycle(measure::usage)?;
    Shape::ForEach.verify(project.root(), count)?;
    Ok(cycle)
}

/// The seconds that the disk alone needs: to write and rename all, sync them together, and read them.
fn bare(directory: &Path, count: usize) -> Result<f64> {
    let paths = Vec::from_iter((0..count).map(|number| directory.join(format!("{number}.txt"))));
    let start = Instant::now();
    for (number, path) in paths.iter().enumerate() {
        let temporary = path.with_extension("tmp");
        fs::write(&temporary, format!("File {number}"))?;
        fs::rename(temporary, path)?;
    }
    thread::scope(|scope| {
        let sync = |share: &[_]| share.iter().try_for_each(|path| File::open(path)?.sync_all());
        let shares = paths.chunks(count.div_ceil(SYNCING_THREADS));
        let threads = Vec::from_iter(shares.map(|share| scope.spawn(move || sync(share))));
        threads.into_iter().try_for_each(|it| it.join().unwrap_or(Err(io::ErrorKind::Other.into())))
    })?;
    File::open(directory)?.sync_all()?;
    paths.iter().try_for_each(|path| fs::read(path).map(drop))?;
    Ok(start.elapsed().as_secs_f64())
}

impl Form {
    fn name(self) -> &'static str {
        match self {
            Self::ForEach => "for_each",
            Self::Count => "count",
        }
    }

    fn configuration(self, count: usize) -> String {
        let (repeat, key) = match self {
            Self::ForEach => {
                (format!("for_each = {{ for n in range({count}) : n => n }}"), "each.key")
            }
            Self::Count => (format!("count = {count}"), "count.index"),
        };
        format!(
            r#"resource "local_file" "file" {{
                 {repeat}
                 filename = "out/${{{key}}}.txt"
                 content  = "File ${{{key}}}"
               }}"#
        )
    }
}
