//! What a browser is sent. `web-demo/live/frames.ts` has the same types, and the two ship together.
//!
//! Times are in milliseconds, from 1970 where they are moments.

use gabion_lang::diagnostic::Diagnostic;
use gabion_render::text::{escape, escape_lines};
use gabion_state::Address;
use serde::Serialize;

const LONGEST_MESSAGE: usize = 4000;

/// What is new to one browser.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Frame<'a> {
    pub now: i64,
    pub graph: Option<&'a Graph>,
    pub steps: Vec<&'a Step>,
    pub lines: Vec<&'a Line>,
    /// Only when all that came before it has been sent.
    pub status: Option<&'a Status>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Graph {
    pub factory: String,
    pub stack: String,
    pub nodes: Vec<Node>,
    /// Positions in `nodes`: one that waits, and one that it waits for.
    pub edges: Vec<(usize, usize)>,
    pub omits_edges: bool,
}

/// All the instances of one node of the source.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Node {
    pub address: String,
    pub category: &'static str,
    pub composite: bool,
    pub is_deferred: bool,
    /// None of its instances stays in state.
    pub is_leaving: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Step {
    pub id: usize,
    pub node: usize,
    pub address: String,
    pub decision: &'static str,
    #[serde(rename = "letGo")]
    pub lets_go: bool,
    /// None until it starts.
    pub stage: Option<&'static str>,
    pub started_at: Option<i64>,
    pub elapsed: Option<u128>,
    pub fault: Option<Box<Fault>>,
}

#[derive(Serialize)]
pub(crate) struct Line {
    /// From 0, so a gap shows what was dropped.
    pub number: usize,
    pub node: Option<usize>,
    pub address: Option<String>,
    pub text: String,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Status {
    pub phase: Phase,
    pub round: usize,
    /// Of the latest round.
    pub started_at: Option<i64>,
    /// One for each round that has ended.
    pub conclusions: Vec<String>,
    pub faults: Vec<Fault>,
    /// The objects that a replacement deleted and did not make again.
    pub lost: Vec<String>,
    /// Nothing follows.
    pub is_last: bool,
}

#[derive(Default, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Phase {
    #[default]
    Planning,
    Planned,
    Applying,
    Stopping,
    Succeeded,
    Failed,
    Interrupted,
    /// A plan failed, or was not approved.
    Refused,
}

#[derive(Serialize)]
pub(crate) struct Fault {
    address: Option<String>,
    code: &'static str,
    message: String,
    hint: Option<String>,
}

impl Fault {
    /// It leaves out the excerpt of the source, where a secret may stand as a literal.
    pub(crate) fn of(address: Option<&Address>, diagnostic: &Diagnostic) -> Self {
        let text = |text: &str| escape_lines(&cut(text, LONGEST_MESSAGE));
        Self {
            address: address.map(spell),
            code: diagnostic.code,
            message: text(&diagnostic.message),
            hint: diagnostic.hint.as_deref().map(text),
        }
    }
}

/// A key may hold characters that would reorder the text around it.
pub(crate) fn spell(address: &Address) -> String {
    escape(&address.to_string()).into_owned()
}

/// Keeps both ends, since a program's last words often say why it failed.
pub(crate) fn cut(text: &str, most_bytes: usize) -> String {
    if text.len() <= most_bytes {
        return text.to_owned();
    }
    let (head, tail) = (most_bytes / 2, text.len() - most_bytes / 2);
    format!(
        "{} … {}",
        &text[..text.floor_char_boundary(head)],
        &text[text.ceil_char_boundary(tail)..]
    )
}
