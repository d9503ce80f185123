//! Benchmarks of the `gabion` program, one file for each. `docs/performance.md` has their figures.

mod check;
mod kcl;
mod measure;
mod reads;
mod s3;
mod scale;
mod select;
mod serve;

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use crate::workspace;

#[derive(Args)]
pub(crate) struct Bench {
    /// The program to measure [default: a new release build]
    #[arg(long, value_name = "PATH", global = true)]
    gabion: Option<PathBuf>,

    /// How many runs each median is taken from.
    #[arg(long, value_name = "N", default_value = "3", global = true)]
    runs: NonZeroUsize,

    #[command(subcommand)]
    benchmark: Benchmark,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Time `gabion check` on factories of 1,000, 10,000 and 100,000 nodes.
    Check,
    /// Compare `gabion eval` with `kcl-lib` on 5,000 schema instances.
    Kcl,
    /// Time a plan of 1,000 resources whose reads take 50 ms each.
    Reads,
    /// Time an apply of 1,000 files with the state in a MinIO that is 20 ms away.
    S3,
    /// Compare the cost of 1,000 files with that of 10,000.
    Scale,
    /// Compare `gabion select` with `jq` on a 50 MB file.
    Select,
    /// Watch a server while 20 clients apply 200 stacks and one tenant loops forever.
    Serve,
}

impl Bench {
    pub(crate) fn run(self) -> Result<()> {
        let gabion = self.gabion.map_or_else(build_release, Ok)?;
        // Each run starts in a project of its own, where a relative path would lead astray.
        let gabion =
            gabion.canonicalize().with_context(|| format!("cannot find {}", gabion.display()))?;
        match self.benchmark {
            Benchmark::Check => check::run(&gabion, self.runs),
            Benchmark::Kcl => kcl::run(&gabion, self.runs),
            Benchmark::Reads => reads::run(&gabion, self.runs),
            Benchmark::S3 => s3::run(&gabion, self.runs),
            Benchmark::Select => select::run(&gabion, self.runs),
            Benchmark::Serve => serve::run(&gabion, self.runs),
            Benchmark::Scale => scale::run(&gabion, self.runs),
        }
    }
}

fn build_release() -> Result<PathBuf> {
    // Naming the directory keeps Cargo's configuration from putting the program elsewhere.
    let target = workspace::root().join("target");
    let arguments = ["build", "--release", "--locked", "--bin", "gabion", "--target-dir"];
    workspace::run(workspace::cargo().args(arguments).arg(&target))?;
    Ok(target.join("release/gabion"))
}
