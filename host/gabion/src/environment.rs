use std::collections::BTreeMap;
use std::ffi::OsString;
use std::rc::Rc;

use gabion_driver::host::Observer;
use gabion_engine::Problem;
use gabion_lang::LibraryPath;
use gabion_project::Surroundings;
use gabion_state::Address;

use super::Diagnostic;

/// All that Gabion may know of the process that embeds it. It reads no variable for itself.
///
/// The default key file is under `XDG_CONFIG_HOME` or `HOME`, and the compile cache under
/// `XDG_CACHE_HOME` or `HOME`. Providers see only the variables that they are granted.
#[derive(Clone, Default)]
pub struct Environment {
    variables: BTreeMap<OsString, OsString>,
    listener: Option<Listener>,
}

type Listener = Rc<dyn Fn(Message)>;

/// What is neither a result nor an error. Secrets are masked, but the texts may hold any character.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Message {
    /// Such as that a key was made, or that another run has the lock.
    Notice(String),
    /// Something in the sources that is allowed, and probably not meant.
    Warning(Diagnostic),
    /// What a provider wrote to its log during one call.
    #[non_exhaustive]
    Log {
        /// The provider's import path.
        library: String,
        /// The node that the call was about.
        address: Option<String>,
        /// One or more lines.
        text: String,
    },
}

impl Environment {
    /// No variables at all.
    pub fn empty() -> Self {
        Self::default()
    }

    /// The variables of this process, as the `gabion` program has them.
    pub fn from_process() -> Self {
        Self { variables: std::env::vars_os().collect(), listener: None }
    }

    /// Sets one variable.
    #[must_use]
    pub fn with_variable(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.insert(name.into(), value.into());
        self
    }

    /// Without a listener, messages are dropped.
    #[must_use]
    pub fn on_message(mut self, listener: impl Fn(Message) + 'static) -> Self {
        self.listener = Some(Rc::new(listener));
        self
    }

    pub(super) fn into_surroundings(self) -> Rc<Surroundings> {
        let listener = self.listener.unwrap_or_else(|| Rc::new(drop));
        Rc::new(Surroundings::new(self.variables, Rc::new(Relay(listener))))
    }
}

struct Relay(Listener);

impl Observer for Relay {
    fn notice(&self, message: &str) {
        self.0(Message::Notice(message.to_owned()));
    }

    fn warn(&self, warnings: &[Problem]) {
        warnings.iter().for_each(|warning| self.0(Message::Warning(Diagnostic::of(warning))));
    }

    fn provider_log(&self, library: &LibraryPath, address: Option<&Address>, text: &str) {
        let (library, address) = (library.to_string(), address.map(ToString::to_string));
        self.0(Message::Log { library, address, text: text.to_owned() });
    }
}
