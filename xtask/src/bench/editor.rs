//! Times `gabion lsp` from an edit to each answer, as an editor sees it.

use std::io::BufReader;
use std::process::{ChildStdout, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use super::figure::rounded;
use super::process::Process;
use super::summary::{Finding, Goal};
use super::{Suite, check, measure, table};

const SIZES: [usize; 3] = [20, 2_000, 20_000];
const SIZE_WITH_GOALS: usize = 2_000;
const EDITS_PER_RUN: usize = 7;

/// A name, the method, what is typed as the last node's content, a part of the right answer, and the
/// goal in milliseconds. The cursor is at the end of what is typed.
const WORK: [(&str, &str, &str, &str, Option<f64>); 10] = [
    ("Diagnostics", DIAGNOSTICS, "input.directori", "did you mean", Some(100.0)),
    ("Complete a member", "completion", "resource.file-0.", "sha256", Some(50.0)),
    ("Complete among all nodes", "completion", "resource.", "file-1", Some(50.0)),
    ("Complete among all names", "completion", "res", "resource.file-1", Some(50.0)),
    (
        "Complete in open brackets",
        "completion",
        "[{ a: { b: resource.file-0.",
        "sha256",
        Some(50.0),
    ),
    ("Hover", "hover", "resource.file-0.sha256", "sha256: string", None),
    ("Quick fix", "codeAction", "input.directori", "to `directory`", None),
    ("References to an input of every node", "references", "input.directory", "range", None),
    ("Rename a node", "rename", "resource.file-0", "state-moves", None),
    ("Format", "formatting", "  'a'", "newText", None),
];
const DIAGNOSTICS: &str = "publishDiagnostics";

pub(super) fn run(suite: &mut Suite) -> Result<()> {
    let mut columns = Vec::new();
    for nodes in SIZES {
        let factory = check::factory(nodes);
        let project = suite.gabion.stack(&factory, "")?;
        let mut command = project.command(&["lsp"]);
        let mut server = Process(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?);
        let output = BufReader::new(server.0.stdout.take().context("no output")?);
        let uri = format!("file://{}/factory.ub", project.root().display());
        let mut editor = Editor { server, output, uri, count: 0 };
        editor.open(&factory)?;

        let (before, after) = factory.rsplit_once("content: ").context("no node")?;
        let after = &after[after.find('\n').context("no line end")?..];
        let mut column = Vec::new();
        for (work, method, typed, expected, goal) in WORK {
            let before = format!("{before}content: {typed}");
            let samples = measure::repeat(suite.runs * EDITS_PER_RUN, || {
                let (milliseconds, answer) = editor.time(&before, after, method)?;
                ensure!(answer.to_string().contains(expected), "{work} gave {answer:.200}");
                Ok(milliseconds)
            })?;
            let value = measure::median(samples.into_iter());
            suite.summary.findings.extend(goal.filter(|_| nodes == SIZE_WITH_GOALS).map(|goal| {
                Finding {
                    work: format!("{work}, {} nodes", table::count(nodes)),
                    figure: "Milliseconds from an edit",
                    value,
                    goal: Goal::AtMost(goal),
                }
            }));
            column.push(format!("{} ms", rounded(value)));
        }
        columns.push(column);
    }
    table::title("From an edit to the language server's answer");
    let heads = SIZES.map(|nodes| format!("{} nodes", table::count(nodes)));
    table::head(&["Work"], &heads.each_ref().map(String::as_str));
    for (row, (work, ..)) in WORK.into_iter().enumerate() {
        table::row(&Vec::from_iter([work].into_iter().chain(columns.iter().map(|it| &*it[row]))));
    }
    Ok(())
}

struct Editor {
    server: Process,
    output: BufReader<ChildStdout>,
    uri: String,
    count: i32,
}

impl Editor {
    fn send(&mut self, message: impl Into<Message>) -> Result<()> {
        Ok(message.into().write(self.server.0.stdin.as_mut().context("no input")?)?)
    }

    fn request(&mut self, method: &str, params: Value) -> Result<()> {
        self.send(Request::new(self.count.into(), method.into(), params))
    }

    /// Waits for the answer to the request and for the diagnostics of the latest text, whichever are
    /// wanted. Gives each with when it came.
    fn receive(&mut self, wanted: [bool; 2]) -> Result<[Option<(Instant, Value)>; 2]> {
        let mut came = [None, None];
        while came.iter().zip(wanted).any(|(it, is_wanted)| is_wanted && it.is_none()) {
            match Message::read(&mut self.output)?.context("the server has ended")? {
                Message::Response(it) => {
                    came[0] = Some((
                        Instant::now(),
                        it.response_result.map_err(|it| anyhow!(it.message))?,
                    ));
                }
                Message::Notification(it) if it.params["version"] == self.count => {
                    came[1] = Some((Instant::now(), it.params));
                }
                _ => {}
            }
        }
        Ok(came)
    }

    fn open(&mut self, text: &str) -> Result<()> {
        self.request("initialize", json!({ "capabilities": {} }))?;
        self.receive([true, false])?;
        self.send(Notification::new("initialized".into(), json!({})))?;
        let document =
            json!({ "uri": self.uri, "version": 0, "languageId": "gabion", "text": text });
        self.send(Notification::new(
            "textDocument/didOpen".into(),
            json!({ "textDocument": document }),
        ))?;
        self.receive([false, true]).map(drop)
    }

    /// Sends the whole text and then the request, with the cursor between the two parts.
    fn time(&mut self, before: &str, after: &str, method: &str) -> Result<(f64, Value)> {
        self.count += 1;
        let document = json!({ "uri": self.uri, "version": self.count });
        let change = json!({ "textDocument": document, "contentChanges": [{ "text": format!("{before}{after}") }] });
        let column = before.rsplit('\n').next().map_or(0, str::len);
        let position = json!({ "line": before.matches('\n').count(), "character": column });
        let range = json!({ "start": position, "end": position });
        let params = json!({ "textDocument": document, "position": position, "range": range, "newName": "first" });

        let (start, is_request) = (Instant::now(), method != DIAGNOSTICS);
        self.send(Notification::new("textDocument/didChange".into(), change))?;
        if is_request {
            self.request(&format!("textDocument/{method}"), params)?;
        }
        let [answer, diagnostics] = self.receive([is_request, true])?;
        let (end, value) = answer.or(diagnostics).context("nothing came")?;
        Ok(((end - start).as_secs_f64() * 1000.0, value))
    }
}
