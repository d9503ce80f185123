//! The workspace's chores, run as `cargo xtask CHORE`, one file for each.
//!
//! Tools are fetched into `target/tools`. System packages are left to `.ci/run`.

mod archive;
mod bench;
mod borders;
mod components;
mod conda;
mod crates;
mod differential;
mod dist;
mod files;
mod installed;
mod js;
mod lint;
mod notices;
mod python;
mod servers;
mod test;
mod toolchain;
mod workspace;

use std::process::ExitCode;

use clap::Parser;

/// Chores of the Gabion workspace.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    /// Measure the `gabion` program.
    Bench(bench::Bench),
    /// Build the built-in provider components, and those that the tests use.
    Components {
        /// Write nothing, and fail unless the committed components match their source.
        #[arg(long)]
        check: bool,
    },
    /// Package the crates, then build the program from the packages alone and try it.
    Crates,
    /// Compare the KCL evaluator with `kcl-lib` on generated programs.
    #[command(disable_help_flag = true)]
    Differential {
        /// Passed on to the comparison, which lists them with `--help`.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        options: Vec<String>,
    },
    /// Build the release archive, the npm tarball, the playground and the VS Code extension in `target/dist`, and try each.
    Dist(dist::Dist),
    /// Build the npm package, and print the path of its tarball.
    Js {
        /// Run its tests too, with those of the pages and the VS Code extension, and no others.
        #[arg(long)]
        test: bool,
    },
    /// Build the page of `--ui`, which the program embeds.
    Live {
        /// Write nothing, and fail unless the committed page matches its source.
        #[arg(long)]
        check: bool,
    },
    /// Build the playground, and serve it on this machine.
    Playground {
        /// Only build it, and print its directory.
        #[arg(long)]
        build: bool,
    },
    /// Fetch and build what the tests need, and run them all.
    Test {
        /// Passed on to `cargo test --workspace`. With any, only Cargo's tests run.
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Run the formatters' checks and the linters, and check that the crates are portable and package whole.
    Lint,
}

fn main() -> ExitCode {
    let result = match Chore::parse() {
        Chore::Bench(bench) => bench.run(),
        Chore::Components { check: true } => components::check(),
        Chore::Components { check: false } => components::write(),
        Chore::Crates => crates::check(),
        Chore::Differential { options } => differential::run(&options),
        Chore::Dist(dist) => dist.run(),
        Chore::Js { test: true } => test::run_js(),
        Chore::Js { test: false } => js::pack().map(|tarball| println!("{}", tarball.display())),
        Chore::Live { check: true } => js::live::check(),
        Chore::Live { check: false } => js::live::write(),
        Chore::Playground { build: true } => {
            js::playground::build().map(|site| println!("{}", site.display()))
        }
        Chore::Playground { build: false } => js::playground::serve(),
        Chore::Test { arguments } => test::run(&arguments),
        Chore::Lint => lint::run(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
