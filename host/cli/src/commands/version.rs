use gabion_contract::grants::Grants;
use gabion_driver::Result;
use gabion_project::Project;
use gabion_render::json;
use gabion_render::text::escape;
use gabion_state::FactoryInfo;

use super::as_warnings;
use crate::session::Session;

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Never fails: the program's version is what a report about a broken project needs.
pub(super) fn run(session: &Session) {
    let described = session.project().ok().map(|project| describe(session, &project)).transpose();
    let (found, warnings) = match described {
        Ok(found) => (found, Vec::new()),
        Err(error) => (None, as_warnings(error.problems().to_vec())),
    };
    let text = || {
        let factory = found.as_ref().map(|(_, info)| {
            let FactoryInfo { name, version, content_revision } = info;
            format!("{} {version} (content-revision {content_revision})\n", escape(name))
        });
        format!("gabion {VERSION}\n{}", factory.unwrap_or_default())
    };
    let factory = (found.as_ref())
        .map(|(path, info)| json::Factory::new(&info.name, Some(info), path.as_deref()));
    session.answer(text, || json::version(VERSION, factory.as_ref(), &warnings));
    session.report_as_text(&warnings);
}

/// With the library path that goes with it. A compiled factory is itself without any stack.
fn describe(session: &Session, project: &Project) -> Result<(Option<String>, FactoryInfo)> {
    let (driver, own_path) = (&project.driver, project.driver.library_path().map(str::to_owned));
    if driver.packed.is_some() && session.stack_file().is_none() {
        return Ok((own_path, driver.engine_alone(driver.own_name())?.factory().clone()));
    }
    let stack = project.stack(session.stack_file())?;
    let info = stack.engine(Grants::default())?.factory().clone();
    Ok((own_path.or(stack.library_path().map(str::to_owned)), info))
}
