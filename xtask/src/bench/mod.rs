//! Benchmarks of the `gabion` program. `docs/performance.md` has their figures.
//!
//! A wrong result fails the run. A missed target is only reported.

// The benchmarks.
mod check;
mod editor;
mod files;
mod kcl;
mod large;
mod npm;
mod queues;
mod reads;
mod s3;
mod scale;
mod select;
mod serve;
mod shapes;
mod sweep;

// What they run.
mod http;
mod moto;
mod process;
mod project;
mod server;
mod shape;
mod tofu;

// How they measure.
mod figure;
mod measure;
mod memory;
mod watch;

// How they report.
mod chart;
mod cycles;
mod hardware;
mod summary;
mod table;

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result};
use clap::{Args, ValueEnum};

use self::project::Tool;
use self::shape::Shape;
use self::summary::Summary;
use crate::workspace;

#[derive(Args)]
pub(crate) struct Bench {
    /// The program to measure [default: a new release build]
    #[arg(long, value_name = "PATH")]
    gabion: Option<PathBuf>,

    /// An earlier `gabion`, such as the last release, for `large` and `sweep` to measure beside it.
    #[arg(long, value_name = "PATH")]
    baseline: Option<PathBuf>,

    /// The directory of an earlier npm package, for `npm`.
    #[arg(long, value_name = "PATH")]
    baseline_package: Option<PathBuf>,

    /// How many runs each median is taken from.
    #[arg(long, value_name = "N", default_value = "3")]
    runs: NonZeroUsize,

    /// The runs of each form of OpenTofu on 1,000 files [default: as --runs]
    #[arg(long, value_name = "N")]
    peer_runs: Option<NonZeroUsize>,

    /// The runs of what takes minutes: Gabion on 100,000 files, and OpenTofu on the queues.
    #[arg(long, value_name = "N", default_value = "1")]
    long_runs: NonZeroUsize,

    /// Where to draw the comparisons with peers [default: target/bench/performance.svg]
    #[arg(long, value_name = "PATH")]
    chart: Option<PathBuf>,

    /// [default: those from `one-file` to `scale`]
    benchmarks: Vec<Benchmark>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Benchmark {
    /// Compare with OpenTofu on one file: plan, apply, and plan again.
    OneFile,
    /// Compare with OpenTofu on 1,000 files.
    Files,
    /// Compare `gabion eval` with `kcl-lib` on 5,000 schema instances.
    Kcl,
    /// Compare `gabion select` with `jq` on a 50 MB file.
    Select,
    /// Time each entry of the npm package.
    Npm,
    /// Time an apply of 1,000 files with the state in a MinIO that is 20 ms away.
    S3,
    /// Time every command, route and call of the library, on 10 objects and on 5,000.
    Sweep,
    /// Time the language server's answers, on factories of 20, 2,000 and 20,000 nodes.
    Editor,
    /// Compare the cost of 3,000 instances with that of 300, in shapes that share much.
    Shapes,
    /// Time a chain of 1,000 and a stack of 20,000, and weigh the history of that.
    Large,
    /// Compare the cost of 10,000 nodes in a chain with that of 1,000.
    Chain,
    /// Compare the cost of 10,000 nodes in layers of 100 with that of 1,000.
    Layers,
    /// Compare the cost of 100,000 files with that of 10,000.
    Scale,
    /// Compare with OpenTofu's AWS provider on 200 SQS queues in moto.
    Queues,
    /// Time `gabion check` on factories of 1,000, 10,000 and 100,000 nodes.
    Check,
    /// Time a plan of 1,000 resources whose reads take 50 ms each.
    Reads,
    /// Watch a server while 20 clients apply 200 stacks and one tenant loops forever.
    Serve,
}

/// What the benchmarks of one run share.
struct Suite {
    gabion: Tool,
    /// Rather than built here.
    is_given: bool,
    baseline: Option<Tool>,
    baseline_package: Option<PathBuf>,
    runs: usize,
    peer_runs: usize,
    long_runs: usize,
    summary: Summary,
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        // Each run starts in a project of its own, where a relative path would lead astray.
        let tool = |path: PathBuf| {
            Tool::gabion(
                path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
            )
        };
        let mut suite = Suite {
            is_given: self.gabion.is_some(),
            gabion: tool(self.gabion.map_or_else(workspace::build_release, Ok)?)?,
            baseline: self.baseline.map(tool).transpose()?,
            baseline_package: self.baseline_package,
            runs: self.runs.get(),
            peer_runs: self.peer_runs.unwrap_or(self.runs).get(),
            long_runs: self.long_runs.get(),
            summary: Summary::default(),
        };

        println!("Medians, on: {}.", hardware::describe());
        let chosen =
            if self.benchmarks.is_empty() { &Benchmark::USUAL[..] } else { &self.benchmarks };
        for benchmark in chosen {
            let start = Instant::now();
            benchmark.run(&mut suite)?;
            eprintln!("{benchmark:?} took {:.0?}", start.elapsed());
        }
        suite.summary.print();
        if !suite.summary.comparisons.is_empty() {
            let usual = workspace::root().join("target/bench/performance.svg");
            let path = self.chart.unwrap_or(usual);
            crate::files::write(&path, chart::draw(&suite.summary.comparisons)?)?;
            eprintln!("Drew {}", path.display());
        }
        Ok(())
    }
}

impl Benchmark {
    /// The shortest come first, before the others have left the disk any work.
    const USUAL: [Self; 13] = [
        Self::OneFile,
        Self::Files,
        Self::Kcl,
        Self::Select,
        Self::Npm,
        Self::S3,
        Self::Sweep,
        Self::Editor,
        Self::Shapes,
        Self::Large,
        Self::Chain,
        Self::Layers,
        Self::Scale,
    ];

    fn run(self, suite: &mut Suite) -> Result<()> {
        match self {
            Self::OneFile => files::one(suite),
            Self::Files => files::many(suite),
            Self::Kcl => kcl::run(suite),
            Self::Select => select::run(suite),
            Self::Chain => scale::run(suite, Shape::Chain),
            Self::Layers => scale::run(suite, Shape::Layers),
            Self::Scale => scale::run(suite, Shape::ForEach),
            Self::Queues => queues::run(suite),
            Self::Check => check::run(suite),
            Self::Editor => editor::run(suite),
            Self::Reads => reads::run(suite),
            Self::Npm => npm::run(suite),
            Self::Sweep => sweep::run(suite),
            Self::Shapes => shapes::run(suite),
            Self::Large => large::run(suite),
            Self::S3 => s3::run(suite),
            Self::Serve => serve::run(suite),
        }
    }
}
