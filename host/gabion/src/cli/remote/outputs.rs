//! Asks a server for a stack's outputs.

use super::client::Client;
use super::{ServerUrl, route};
use crate::cli::flags::{Format, StackFlag};
use crate::cli::session::Session;
use crate::project::{Result, hosted_location};
use crate::protocol::OutputsQuery;
use crate::render::json::terminal_safe;
use crate::render::state;
use crate::render::text::escape_rendered;
use crate::render::view::View;

/// What `gabion output` prints.
pub(in crate::cli) async fn outputs(
    session: &Session,
    url: &ServerUrl,
    stack: &StackFlag,
    name: Option<&str>,
    view: View<'_>,
) -> Result<String> {
    let client = Client::new(session, url)?;
    let stack = session.project()?.stack_name(stack.config.as_deref())?;
    let query = OutputsQuery {
        name: name.map(str::to_owned),
        select: view.selectors.to_vec(),
        format: view.form,
        reveal: view.reveal,
    };
    let answer = client.get(&format!("{}/outputs", route(&stack)), &query).await?;
    if !answer.has_state {
        let location = hosted_location(&stack.factory, &stack.stack);
        session.terminal.note(&state::absence(&location));
    }
    Ok(match (view.bare_format(), session.format) {
        (Some(_), _) => answer.text,
        (None, Format::Json) => terminal_safe(&answer.text),
        (None, Format::Text) => escape_rendered(&answer.text),
    })
}
