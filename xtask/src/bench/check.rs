//! Shows whether the static checks grow in step with the number of nodes.

use std::fs;
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::measure;

const SIZES: [usize; 3] = [1_000, 10_000, 100_000];
const MEBIBYTE: f64 = 1024.0 * 1024.0;

pub(super) fn run(gabion: &Path, runs: NonZeroUsize) -> Result<()> {
    let project = tempfile::tempdir()?;
    let root = project.path();
    let check = || {
        let mut command = Command::new(gabion);
        measure::usage(command.arg("check").current_dir(root).env_clear().env("HOME", root))
    };
    // Compiling the provider costs the same at any size, and would flatter the ratios.
    fs::write(root.join("factory.ub"), factory(1))?;
    check()?;

    println!("| Nodes | CPU (s) | Times the row above | Peak memory (MiB) |");
    println!("| ---: | ---: | ---: | ---: |");
    let mut previous = None;
    for nodes in SIZES {
        fs::write(root.join("factory.ub"), factory(nodes))?;
        let samples = (0..runs.get()).map(|_| check()).collect::<Result<Vec<_>>>()?;
        let cpu = measure::median(samples.iter().map(|usage| usage.cpu.as_secs_f64()));
        let memory = measure::median(samples.iter().map(|usage| usage.peak_memory_bytes as f64));
        let ratio = previous.replace(cpu).map(|previous| format!("{:.1}", cpu / previous));
        let (ratio, memory) = (ratio.unwrap_or_default(), memory / MEBIBYTE);
        println!("| {nodes} | {cpu:.3} | {ratio} | {memory:.0} |");
    }
    Ok(())
}

/// One chain of files, each of which reads an input and the file before it.
fn factory(nodes: usize) -> String {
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
