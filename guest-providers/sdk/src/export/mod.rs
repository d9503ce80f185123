//! What [`provider!`](crate::provider) expands to. No part of the public interface.

mod calls;
mod describe;
mod functions;
mod places;
mod resources;

use std::fmt::{self, Write};
use std::marker::PhantomData;
use std::sync::Once;

use serde_json::Value;

pub use self::calls::CallEntry;
pub use self::functions::{Arguments, Function, FunctionEntry, Returned};
pub use self::resources::ResourceEntry;
use crate::bindings::types::Subject;
use crate::{Error, Place, Result, Shape};

/// Exports a provider. Use it once, in a crate whose `crate-type` is `cdylib`.
///
/// `name` and `description` are required. They may be followed, in this order, by `config: TYPE`,
/// `locate: FUNCTION`, `around: FUNCTION` and the lists `resources`, `data_sources`, `actions` and
/// `functions`. `locate` takes the configuration and a kind's name, and gives the [`Place`] that they
/// lead to now. `around` takes each create, update and delete as a closure, and gives its result. The
/// provider's version is the crate's. The [crate's page](crate) has an example.
#[macro_export]
macro_rules! provider {
    (
        name: $name:expr,
        description: $description:expr
        $(, config: $config:ty)?
        $(, locate: $locate:path)?
        $(, around: $around:path)?
        $(, resources: [$($resource:ty),+ $(,)?])?
        $(, data_sources: [$($data_source:ty),+ $(,)?])?
        $(, actions: [$($action:ty),+ $(,)?])?
        $(, functions: [$($function:ty),+ $(,)?])?
        $(,)?
    ) => {
        // A native build exports nothing, which would leave all the kinds unused.
        #[allow(dead_code)]
        struct GabionProvider;

        #[allow(dead_code)]
        impl $crate::export::Provider for GabionProvider {
            const NAME: &str = $name;
            const VERSION: &str = env!("CARGO_PKG_VERSION");
            const DESCRIPTION: &str = $description;
            type Config = $crate::provider!(@config $($config)?);
            $(const LOCATE: Option<$crate::export::Locate<Self::Config>> = Some($locate);)?
            $(fn around<T>(change: impl FnOnce() -> $crate::Result<T>) -> $crate::Result<T> {
                $around(change)
            })?
            const RESOURCES: &[$crate::export::ResourceEntry] =
                &[$($($crate::export::ResourceEntry::of::<Self, $resource>()),+)?];
            const DATA_SOURCES: &[$crate::export::CallEntry] =
                &[$($($crate::export::CallEntry::data_source::<Self, $data_source>()),+)?];
            const ACTIONS: &[$crate::export::CallEntry] =
                &[$($($crate::export::CallEntry::action::<Self, $action>()),+)?];
            const FUNCTIONS: &[$crate::export::FunctionEntry] =
                &[$($($crate::export::FunctionEntry::of::<$function>()),+)?];
        }

        const _: () = {
            $($crate::export::check_config::<$config>();)?
            $($($crate::export::check_inputs::<$resource>();)+)?
            $($($crate::export::check_inputs::<$data_source>();)+)?
            $($($crate::export::check_inputs::<$action>();)+)?
        };

        $crate::provider!(@export schema);
        $($crate::provider!(@export places $locate);)?
        $($crate::provider!(@export resources $($resource),+);)?
        $($crate::provider!(@export data_sources $($data_source),+);)?
        $($crate::provider!(@export actions $($action),+);)?
        $($crate::provider!(@export functions $($function),+);)?
    };
    (@config) => { () };
    (@config $config:ty) => { $config };
    // The kinds are passed only so that a group is exported just when it is listed.
    (@export $group:ident $($kind:ty),*) => {
        #[cfg(target_family = "wasm")]
        const _: () = {
            type Component = $crate::export::Exports<GabionProvider>;
            $crate::bindings::$group::export!(Component with_types_in $crate::bindings::$group);
        };
    };
    ($($other:tt)*) => {
        compile_error!(
            "provider! takes, in this order: `name`, `description`, and any of `config: TYPE`, \
                `locate: FUNCTION`, `around: FUNCTION`, `resources: […]`, `data_sources: […]`, \
                `actions: […]` and `functions: […]`; leave out a list that would be empty"
        );
    };
}

/// A provider's kinds, with their types erased.
pub trait Provider {
    const NAME: &str;
    const VERSION: &str;
    const DESCRIPTION: &str;
    type Config: Shape;
    const LOCATE: Option<Locate<Self::Config>> = None;
    const RESOURCES: &[ResourceEntry];
    const DATA_SOURCES: &[CallEntry];
    const ACTIONS: &[CallEntry];
    const FUNCTIONS: &[FunctionEntry];

    fn around<T>(change: impl FnOnce() -> Result<T>) -> Result<T> {
        change()
    }
}

pub type Locate<Config> = fn(&Config, &str) -> Result<Place>;

pub const fn check_config<Config: Shape>() {
    assert!(
        !Config::MARKED_FOR_RESOURCE,
        "`replace`, `identity` and `marker` are for a resource's inputs; \
            a configuration field that says where objects live is a `location`"
    );
}

pub const fn check_inputs<Inputs: Shape>() {
    assert!(!Inputs::MARKED_FOR_CONFIG, "only the configuration has `location` fields");
}

/// Implements every exported interface for a [`Provider`].
pub struct Exports<P>(PhantomData<P>);

/// On `wasm32-unknown-unknown` the default hook prints nothing, and a panic is a bare trap.
fn report_panics() {
    static INSTALL: Once = Once::new();
    if crate::IN_SANDBOX {
        INSTALL.call_once(|| std::panic::set_hook(Box::new(|panic| crate::log::line(panic))));
    }
}

/// Every call but `describe` starts here.
fn begin_call() {
    report_panics();
    crate::http::begin_call();
}

fn find<'a, T>(entries: &'a [T], name: &str, name_of: fn(&T) -> &str) -> Result<&'a T> {
    begin_call();
    let entry = entries.iter().find(|entry| name_of(entry) == name);
    entry.ok_or_else(|| Error::Unsupported(format!("this provider has no `{name}`")))
}

fn open<Inputs: Shape, Config: Shape>(subject: &Subject) -> Result<(Inputs, Config)> {
    Ok((Inputs::decode(parse(&subject.inputs)?)?, decode("configuration", &subject.config)?))
}

/// Opens desired inputs. Recorded ones are not checked: a new rule must not block a delete.
fn accept<Inputs: Shape, Config: Shape>(subject: &Subject) -> Result<(Inputs, Config)> {
    let (inputs, config) = (parse(&subject.inputs)?, parse(&subject.config)?);
    Inputs::check(&inputs)?;
    let config = Config::check(&config).and_then(|()| Config::decode(config));
    Ok((Inputs::decode(inputs)?, config.map_err(|error| error.about("configuration"))?))
}

fn parse(json: &str) -> Result<Value> {
    let mut reader = serde_json::Deserializer::from_str(json);
    // The host bounds the depth, at more than the library would. What it has recorded must be readable.
    reader.disable_recursion_limit();
    let value = reader.into_iter().next().unwrap_or_else(|| serde_json::from_str(json));
    value.map_err(|error| Error::Invalid {
        field: None,
        message: format!("cannot read what the host sent: {error}"),
    })
}

fn decode<S: Shape>(what: &str, json: &str) -> Result<S> {
    S::decode(parse(json)?).map_err(|error| error.about(what))
}

fn encode(shape: impl Shape) -> String {
    let value = shape.encode();
    drop(shape);
    print(&value)
}

/// Measures a large reply first, since a buffer that doubles could take it over the memory limit.
fn print(value: &Value) -> String {
    let mut buffer = [0; 1024];
    let mut room = &mut buffer[..];
    if serde_json::to_writer(&mut room, value).is_ok() {
        let unused = room.len();
        return String::from_utf8_lossy(&buffer[..buffer.len() - unused]).into_owned();
    }

    struct Length(usize);
    impl Write for Length {
        fn write_str(&mut self, text: &str) -> fmt::Result {
            self.0 += text.len();
            Ok(())
        }
    }
    // Neither writer can fail.
    let mut length = Length(0);
    let _ = write!(length, "{value}");
    let mut json = String::with_capacity(length.0);
    let _ = write!(json, "{value}");
    json
}

#[cfg(test)]
mod tests;
