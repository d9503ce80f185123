//! Shows whether the static checks grow in step with the number of nodes.

use anyhow::Result;

use super::figure::{CPU, MEMORY};
use super::{Suite, measure, table};

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];

pub(super) fn run(suite: &Suite) -> Result<()> {
    let project = |nodes| suite.gabion.project(&[("factory.ub", &factory(nodes))]);
    // Compiling the provider costs the same at any size, and would flatter the ratios.
    project(1)?.run(&["check"])?;

    table::title("Static checks");
    table::head(&[], &["Nodes", CPU.name, "Times the row above", MEMORY.name]);
    let mut previous = None;
    for nodes in SIZES {
        let project = project(nodes)?;
        let samples = measure::repeat(suite.runs, || project.run(&["check"]))?;
        let (cpu, memory) = (CPU.median(&samples), MEMORY.median(&samples));
        let ratio = previous.replace(cpu).map(|previous| format!("{:.1}", cpu / previous));
        let ratio = ratio.unwrap_or_default();
        table::row(&[table::count(nodes), CPU.show(cpu), ratio, MEMORY.show(memory)]);
    }
    Ok(())
}

/// One chain of files, each of which reads an input and the file before it.
pub(super) fn factory(nodes: usize) -> String {
    let node = |number: usize| {
        let content = match number.checked_sub(1) {
            Some(previous) => format!("resource.file-{previous}.sha256"),
            None => "'first'".to_owned(),
        };
        format!(
            "    file-{number}: std.fs-file {{
      path:    $'{{{{ input.directory }}}}/{number}.txt'
      content: {content}
    }}\n"
        )
    };
    format!(
        "factory: {{
  inputs: {{ directory: {{ type: string }} }}
  imports: {{ std: 'gabion:std' }}
  resources: {{\n{}  }}\n}}\n",
        (0..nodes).map(node).collect::<String>()
    )
}
