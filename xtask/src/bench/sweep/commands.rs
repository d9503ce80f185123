//! One stack's life through the commands. Those that need a cloud, a compiler or a second run are left out.

use std::fs;

use anyhow::{Result, ensure};

use super::{Laps, PAGES_PER_SITE, project};
use crate::bench::measure;
use crate::bench::project::Tool;

/// What comes before a command, and is not timed.
enum Before {
    Nothing,
    /// In a file, one text takes the place of another.
    Edit(&'static str, &'static str, &'static str),
}
use Before::{Edit, Nothing};

const LIFE: [(Before, &str); 37] = [
    (Nothing, "check"),
    (Nothing, "validate"),
    (Nothing, "version"),
    (Nothing, "schema show"),
    (Nothing, "schema template"),
    (Nothing, "print-graph"),
    (Nothing, "fmt"),
    (Nothing, "plan -o saved"),
    (Nothing, "plan --format json"),
    (Nothing, "plan --format markdown"),
    (Nothing, "show saved"),
    (Nothing, "apply saved"),
    (Nothing, "plan --detailed-exitcode"),
    (Nothing, "up --yes"),
    (Nothing, "refresh"),
    (Nothing, "output"),
    (Nothing, "console resource.site-0.id"),
    (Nothing, "state list"),
    (Nothing, "state show resource.site-0"),
    (Nothing, "state pull"),
    (Nothing, "select pulled.json -S entries.0.address"),
    (Nothing, "state push pulled.json"),
    (Edit("factory.ub", "'Page ", "'Leaf "), "up --yes --target resource.site-0"),
    (Nothing, "up --yes --format json"),
    (Edit("factory.ub", "site-0", "site-first"), "state move resource.site-0 resource.site-first"),
    (Nothing, "state snapshots list"),
    (Nothing, "state verify"),
    (Nothing, "state restore"),
    (Edit("bench.ub", "key-file {}", "key-file { path: 'new.key' }"), "state rekey"),
    (Nothing, "state snapshots gc --keep 2"),
    (Nothing, "state remove resource.site-first/resource.id"),
    (Nothing, "destroy --yes"),
    (Nothing, "compile -o compiled"),
    (Nothing, "provider inspect gabion:std"),
    (Nothing, "provider new provider"),
    (Nothing, "init fresh"),
    (Nothing, "marker encode a(b)"),
];

pub(super) fn time(gabion: &Tool, sites: usize, is_baseline: bool) -> Result<Laps> {
    let (project, mut laps) = (project(gabion, sites)?, Laps::new());
    let files = || measure::file_sizes(&project.root().join("out")).map(|it| it.len());
    // This fills the compile cache.
    project.run(&["check"])?;
    for (before, command) in LIFE {
        if let Edit(file, old, new) = before {
            let path = project.root().join(file);
            fs::write(&path, fs::read_to_string(&path)?.replace(old, new))?;
        }
        let words = Vec::from_iter(command.split(' '));
        // A baseline may be older than the command.
        if is_baseline && !project.command(&words).arg("--help").output()?.status.success() {
            continue;
        }
        let (usage, printed) = measure::output(&mut project.command(&words))?;
        match command {
            "apply saved" => ensure!(files()? == sites * PAGES_PER_SITE, "files are missing"),
            "destroy --yes" => ensure!(files()? == 0, "files are left"),
            "state pull" => fs::write(project.root().join("pulled.json"), printed)?,
            _ => {}
        }
        laps.push((format!("`{command}`"), usage.wall.as_secs_f64()));
    }
    Ok(laps)
}
