//! Times each entry of the npm package, with the scripts in `js/bench`.

use std::path::Path;
use std::process::Command;

use anyhow::Result;
use serde::Deserialize;

use super::figure::{WALL, rounded};
use super::summary::{Comparison, Goal};
use super::{Suite, measure, table};
use crate::{js, workspace};

/// With the least that the peer's time over Gabion's should be.
const GOALS: [(&str, f64); 2] =
    [("encode, short keys", 0.67), ("plan, apply and plan again, 10,000 files", 3.0)];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    entry: String,
    work: String,
    calls: usize,
    seconds: f64,
    peer: Option<String>,
    peer_seconds: Option<f64>,
}

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    let package = js::pack()?.with_file_name("package");
    let mut engine = rows("engine.js", &package)?;
    if let Some(baseline) = &suite.baseline_package {
        for before in rows("engine.js", baseline)? {
            for row in engine.iter_mut().filter(|it| it.work == before.work) {
                (row.peer, row.peer_seconds) =
                    (Some("Gabion's baseline".into()), Some(before.seconds));
            }
        }
    }

    table::title("The npm package");
    table::head(&["Entry", "Work", "Peer"], &["Calls", "Gabion", "The peer", "Ratio"]);
    for row in rows("small-entries.js", &package)?.into_iter().chain(engine) {
        let Row { entry, work, calls, seconds: ours, peer, peer_seconds } = row;
        let peer = peer.unwrap_or_default();
        let [theirs, ratio] =
            peer_seconds.map(|it| [WALL.show(it), rounded(it / ours)]).unwrap_or_default();
        table::row(&[
            &*entry,
            &work,
            &peer,
            &table::count(calls),
            &WALL.show(ours),
            &theirs,
            &ratio,
        ]);
        if let Some(((_, least), theirs)) =
            GOALS.into_iter().find(|it| it.0 == work).zip(peer_seconds)
        {
            let (work, goal) = (format!("npm: {work}"), Some(Goal::AtLeast(least)));
            suite.summary.comparisons.push(Comparison {
                work,
                figure: WALL,
                peer,
                ours,
                theirs,
                goal,
            });
        }
    }
    Ok(())
}

fn rows(script: &str, package: &Path) -> Result<Vec<Row>> {
    let script = workspace::root().join("js/bench").join(script);
    let (_, printed) = measure::output(Command::new("node").arg(script).arg(package))?;
    Ok(printed.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}
