//! Shows whether a plan's reads overlap.

use std::fs;

use anyhow::Result;

use super::figure::WALL;
use super::{Suite, measure, table};
use crate::{components, workspace};

const FACTORY: &str = "factory: {
  imports: { slow: './slow.wasm' }
  resources: {
    object: slow.attempt {
      @for-each: { for n in @core.range(1000): $'{{ n }}' => n }
      operation: 'sleep', during: 'read', amount: 50
    }
  }
}";

pub(super) fn run(suite: &Suite) -> Result<()> {
    components::write_for_tests()?;
    let project = suite.gabion.stack(FACTORY, "")?;
    let component = workspace::root().join("target/test-components/misbehaving.wasm");
    fs::copy(component, project.root().join("slow.wasm"))?;

    project.run(&["up", "--yes", "--parallelism", "50"])?;
    // With this flag, a plan that finds changes counts as a failure.
    let plan = || project.run(&["plan", "--detailed-exitcode", "--parallelism", "50"]);
    let median = WALL.median(&measure::repeat(suite.runs, plan)?);
    table::title("Slow reads");
    println!("1000 reads of 50 ms at parallelism 50: {median:.2} s, of which 1.00 s is waiting");
    Ok(())
}
