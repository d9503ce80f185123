//! Asks a server for a stack's outputs.

use gabion_driver::Result;
use gabion_render::json::terminal_safe;
use gabion_render::state;
use gabion_render::text::escape_rendered;
use gabion_render::view::View;
use gabion_server::client::{ServerUrl, StackName};
use gabion_server::protocol::{OutputsQuery, hosted_location};

use super::route;
use crate::flags::{Format, StackFlag};
use crate::session::Session;

/// What `gabion output` prints.
pub(crate) async fn outputs(
    session: &Session,
    url: &ServerUrl,
    stack: &StackFlag,
    name: Option<&str>,
    view: View<'_>,
) -> Result<String> {
    let client = super::connect(session, url)?;
    let project = session.project()?;
    let stack = StackName::of(
        &project.driver.written_stack(&project.find_stack(stack.config.as_deref())?)?,
    )?;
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
