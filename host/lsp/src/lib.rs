//! `gabion lsp`: the Language Server Protocol, over `gabion-editor` and the projects on this machine.
//!
//! One thread answers messages in order, and checks the open files whenever none is waiting.
//!
//! This crate is internal to Gabion. Its tests are in `tests/e2e/editing`.

mod components;
mod positions;
mod publishing;
mod requests;
mod watching;
mod workspace;

use std::rc::Rc;
use std::time::Duration;

use gabion_driver::{Error, Result};
use gabion_project::Surroundings;
use gen_lsp_types as lsp;
use lsp_server::{Connection, Message, Notification};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::publishing::Publisher;
use self::workspace::Workspace;

/// How long the editor must have been silent.
const LOOK_AT_DISK: Duration = Duration::from_millis(500);

/// Serves standard input and output until the editor says to exit, or goes away.
pub fn serve(surroundings: Surroundings) -> Result<()> {
    let (connection, threads) = Connection::stdio();
    let outcome = run(&connection, Rc::new(surroundings));
    // While it is open, the thread that reads would never end.
    let has_ended = connection.receiver.try_recv().is_err_and(|it| it.is_disconnected());
    drop(connection);
    if outcome.is_ok() || has_ended {
        threads.join().map_err(failure)?;
    }
    outcome
}

fn failure(reason: impl std::fmt::Display) -> Error {
    Error::new("gabion.lsp", format!("cannot talk to the editor: {reason}"))
        .with_hint("an editor starts this command, and speaks the Language Server Protocol to it")
}

fn run(connection: &Connection, surroundings: Rc<Surroundings>) -> Result<()> {
    let (id, client) = connection.initialize_start().map_err(failure)?;
    let about = json!({ "name": "gabion", "version": env!("CARGO_PKG_VERSION") });
    let answer = json!({ "capabilities": requests::capabilities(), "serverInfo": about });
    connection.initialize_finish(id, answer).map_err(failure)?;
    let send = |message: Message| connection.sender.send(message).map_err(failure);
    let takes_snippets = client["capabilities"]["textDocument"]["completion"]["completionItem"]["snippetSupport"]
        == true;
    let (mut workspace, mut publisher) = (Workspace::new(surroundings), Publisher::default());
    loop {
        let message = match connection.receiver.try_recv() {
            Ok(message) => message,
            Err(_) if let Some(news) = publisher.advance(&workspace) => {
                news.into_iter().try_for_each(|it| send(it.into()))?;
                continue;
            }
            Err(_) => match connection.receiver.recv_timeout(LOOK_AT_DISK) {
                Ok(message) => message,
                Err(error) if error.is_disconnected() => return Ok(()),
                Err(_) => {
                    if workspace.watch.has_news() {
                        workspace.forget_analyses();
                        publisher.restart(&workspace, None);
                    }
                    continue;
                }
            },
        };
        match message {
            Message::Request(it) if connection.handle_shutdown(&it).map_err(failure)? => {
                return Ok(());
            }
            Message::Request(it) => send(requests::answer(&workspace, it, takes_snippets).into())?,
            Message::Notification(it) if it.method == "exit" => {
                return Err(failure("it said `exit` before `shutdown`"));
            }
            Message::Notification(it) => _ = hear(&mut workspace, &mut publisher, it),
            Message::Response(_) => {}
        }
    }
}

/// The protocol has no way to answer a notification that is malformed or unknown.
fn hear(workspace: &mut Workspace, publisher: &mut Publisher, news: Notification) -> Option<()> {
    fn read<T: DeserializeOwned>(params: Value) -> Option<T> {
        serde_json::from_value(params).ok()
    }
    let changed = match &*news.method {
        "textDocument/didOpen" => {
            let it = read::<lsp::DidOpenTextDocumentParams>(news.params)?.text_document;
            workspace.open(it.uri, it.version, it.text)
        }
        "textDocument/didChange" => {
            let mut it: lsp::DidChangeTextDocumentParams = read(news.params)?;
            let lsp::TextDocumentContentChangeEvent::TextDocumentContentChangeWholeDocument(whole) =
                it.content_changes.pop()?
            else {
                return None;
            };
            let document = it.text_document;
            workspace.open(document.text_document_identifier.uri, document.version, whole.text)
        }
        "textDocument/didClose" => workspace
            .close(&read::<lsp::DidCloseTextDocumentParams>(news.params)?.text_document.uri),
        "textDocument/didSave" => None,
        _ => return None,
    };
    workspace.forget_analyses();
    publisher.restart(workspace, changed.as_deref());
    Some(())
}
