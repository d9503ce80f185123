//! Compares `gabion-kcl` with `kcl-lib` on generated programs. The work is in `host/kcl/differential`.

use anyhow::{Context, Result};
use clap::Args;

use crate::{python, workspace};

#[derive(Args)]
pub(crate) struct Differential {
    /// How many programs to run.
    #[arg(long, value_name = "N", default_value = "5000")]
    count: u64,

    /// The seed of the first program. Each next program has the next seed.
    #[arg(long, value_name = "N", default_value = "0")]
    seed: u64,

    /// How many of the programs that differ to shrink and print.
    #[arg(long, value_name = "N", default_value = "5")]
    show: u64,

    /// Also generate the forms on which the two are known to differ.
    #[arg(long)]
    wild: bool,
}

impl Differential {
    /// The part that runs with the tests.
    pub(crate) const SLICE: Self = Self { count: 300, seed: 0, show: 3, wild: false };

    pub(crate) fn run(self) -> Result<()> {
        let python = python::with_kcl()?;
        // Naming the directory keeps Cargo's configuration from putting the program elsewhere.
        let target = workspace::root().join("target");
        let mut cargo = workspace::cargo();
        cargo.args(["build", "--locked", "--package", "gabion-kcl", "--example", "batch"]);
        workspace::run(cargo.arg("--target-dir").arg(&target))?;

        let mut runner = workspace::command(python);
        runner.env("PYTHONPATH", "host/kcl").args(["-m", "differential"]);
        runner.arg(target.join("debug/examples/batch"));
        let options = [("count", self.count), ("seed", self.seed), ("show", self.show)];
        runner.args(options.map(|(name, value)| format!("--{name}={value}")));
        runner.args(self.wild.then_some("--wild"));
        workspace::run(&mut runner).context("the comparison with kcl-lib did not pass")
    }
}
