//! Evaluates many programs in one process, for the comparison with `kcl-lib`.
//!
//! Each line of standard input is `{"files": {PATH: TEXT}, "entry": PATH, "options": ["a=1"]}`. Its
//! answer is a line too: `{"json", "log"}`, or `{"error", "kind", "line"}`.

#[path = "../tests/kcl/outcome.rs"]
mod outcome;

use std::io::{self, Write};

use serde_json::json;

fn main() -> io::Result<()> {
    for line in io::stdin().lines() {
        let outcome = outcome::run_case(&serde_json::from_str(&line?)?);
        let answer = match outcome.json {
            Ok(json) => json!({ "json": json, "log": outcome.log }),
            Err(error) => {
                let first = error.problems.first();
                json!({
                    "error": error.to_string(),
                    "kind": first.map(|problem| problem.kind.code()),
                    "line": first.and_then(|problem| Some(problem.place.as_ref()?.line())),
                })
            }
        };
        writeln!(io::stdout(), "{answer}")?;
    }
    Ok(())
}
