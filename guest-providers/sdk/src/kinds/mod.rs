//! The traits that a provider's kinds implement. In each, `self` is the kind's inputs.

mod change;
mod footprint;
mod found;

use std::collections::BTreeMap;

use serde_json::Value;

pub use self::change::{Advice, Prior};
pub use self::footprint::Footprint;
pub use self::found::{Found, Page, Recorded};
use crate::{Error, Partial, Place, Result, Shape};

/// An object that Gabion creates, keeps as declared, and deletes.
///
/// A run can be killed at any moment, so every method must be safe to repeat.
pub trait Resource: Shape {
    /// By default, the struct's name in kebab-case.
    const KIND: &'static str = Self::SHAPE_NAME;
    /// By default, the struct's doc comment.
    const DESCRIPTION: &'static str = Self::SHAPE_DESCRIPTION;
    /// Raise it when recorded entries need [`Resource::migrate`].
    const SCHEMA_VERSION: u32 = 1;
    /// The `location` fields, and the parts of a [`Place`], that do not apply to this kind.
    const GLOBAL: &'static [&'static str] = &[];
    /// When a replacement can create the new object before it deletes the old one.
    const COEXISTS: Coexistence = Coexistence::Never;
    /// Whether its calls are quick, and a [`read`](Self::read) with no outputs and a create's token finds only
    /// what that create has made. Gabion then journals many calls at once, ahead of their start.
    const REPEATABLE: bool = false;
    /// With this, [`advise`](Self::advise) is not asked about an object in which nothing differs, if
    /// [`read`](Self::read) has given these inputs. That saves a call for most objects of most plans.
    const SETTLED_BY: Option<&'static [&'static str]> = None;

    /// The provider's configuration, or `()`.
    type Config: Shape;
    type Outputs: Shape;

    fn create(&self, config: &Self::Config) -> Result<Self::Outputs>;

    /// The live object: `None` only when it is gone, never when it could not be reached.
    ///
    /// With no `outputs`, look for it by the inputs, or answer [`Error::Unsupported`].
    fn read(
        &self,
        config: &Self::Config,
        outputs: Option<Self::Outputs>,
    ) -> Result<Option<Found<Self>>>;

    fn update(&self, config: &Self::Config, prior: Prior<Self>) -> Result<Self::Outputs>;

    /// Succeeds when the object is already gone.
    ///
    /// A create that was cut off may leave remains and no outputs. To be called for those too,
    /// mark the outputs `#[gabion(lenient)]`.
    fn delete(&self, config: &Self::Config, outputs: Self::Outputs) -> Result<()>;

    /// Runs at plan once the inputs are known, and again before `create` and `update`, and before
    /// a replacement deletes anything. Its refusal of a [kept](Prior::keeps) input is passed over.
    fn validate(&self, _config: &Self::Config) -> Result<()> {
        Ok(())
    }

    /// Refuses a create that would overwrite or collide with an object which state does not have.
    /// It lets a plan fail before anything is deleted, so `create` must still check for itself.
    fn check_create(&self, _config: &Self::Config) -> Result<()> {
        Err(Error::Unsupported(format!("{} checks nothing before a create", Self::KIND)))
    }

    /// Gives each input its one canonical spelling. Values that come out equal are equivalent: their
    /// difference is neither a change nor drift. The result serves only for comparing.
    fn normalize(self, _config: &Self::Config) -> Result<Self> {
        Ok(self)
    }

    /// Refines the plan for an existing object. An input that is [unknown](Prior::is_unknown)
    /// holds its prior value.
    fn advise(&self, _config: &Self::Config, _prior: &Prior<Self>) -> Result<Advice<Self>> {
        Ok(Advice::new())
    }

    /// Upgrades an entry that was recorded at an older [`Resource::SCHEMA_VERSION`].
    fn migrate(old: Recorded) -> Result<(Self, Self::Outputs)> {
        Err(Error::Unsupported(format!(
            "{} cannot upgrade an entry from schema version {} to {}",
            Self::KIND,
            old.version(),
            Self::SCHEMA_VERSION
        )))
    }

    /// One canonical text for the object, comparable across the provider's kinds, so that two
    /// nodes never manage it. `None` when the remote side picks the name, or when a needed input
    /// is not among the `known` ones. It runs with no grants.
    ///
    /// By default, the kind and the fields marked `identity`, as they are written.
    fn identity(_config: &Self::Config, known: &Partial<Self>) -> Result<Option<String>> {
        let marked = Self::declarations().into_iter().filter(|field| field.flags.identity);
        let parts: Option<Vec<String>> =
            marked.map(|field| identity_part(known.fields.get(field.name)?)).collect();
        let parts = parts.filter(|parts| !parts.is_empty());
        Ok(parts.map(|parts| format!("{}/{}", Self::KIND, parts.join("/"))))
    }

    /// What the object occupies and lives inside, as far as the `known` inputs tell. It runs with no grants.
    fn footprint(_config: &Self::Config, _known: &Partial<Self>) -> Result<Footprint> {
        Err(Error::Unsupported(format!("{} has no footprint", Self::KIND)))
    }

    /// The parts of its place that an entry reveals, for one that was recorded before the provider had
    /// a `locate`. It runs with no grants.
    fn recall(&self, _outputs: &Self::Outputs) -> Place {
        Place::new()
    }

    /// The objects that carry every one of `tags`. `cursor` is the last page's [`Page::next`].
    fn find(
        _config: &Self::Config,
        _tags: &BTreeMap<String, String>,
        _cursor: Option<&str>,
    ) -> Result<Page<Self>> {
        Err(Error::Unsupported(format!("{} cannot be found by its tags", Self::KIND)))
    }

    /// The object with the identifier that its own service uses.
    fn lookup(_config: &Self::Config, _id: &str) -> Result<Option<Found<Self>>> {
        Err(Error::Unsupported(format!("{} cannot be looked up by an identifier", Self::KIND)))
    }
}

/// When two objects of a kind can exist at once, so that neither the create of one nor the delete of
/// the other harms its fellow. `gabion provider test` tries the claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Coexistence {
    /// A replacement deletes first.
    Never,
    /// When their [identities](Resource::identity) differ, and what they [occupy](Footprint::occupies)
    /// does not overlap. Those two, and its `file`, must name all that an object holds exclusively.
    Apart,
    /// Even with equal inputs, as when the service picks each one's name.
    Always,
}

/// State records identities, so this spelling must never change.
fn identity_part(value: &Value) -> Option<String> {
    let text = match value {
        Value::Null => return None,
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    Some(text.replace('%', "%25").replace('/', "%2F"))
}

/// Something that is looked up and never changed.
pub trait DataSource: Shape {
    /// By default, the struct's name in kebab-case.
    const KIND: &'static str = Self::SHAPE_NAME;
    /// By default, the struct's doc comment.
    const DESCRIPTION: &'static str = Self::SHAPE_DESCRIPTION;

    /// The provider's configuration, or `()`.
    type Config: Shape;
    type Outputs: Shape;

    fn read(&self, config: &Self::Config) -> Result<Self::Outputs>;

    /// Names the objects that it reads with [`Footprint::copies`], so that an apply which changes one of
    /// them reads it afterwards. It runs with no grants.
    fn footprint(_config: &Self::Config, _known: &Partial<Self>) -> Result<Footprint> {
        Err(Error::Unsupported(format!("{} has no footprint", Self::KIND)))
    }

    /// Runs before `read`.
    fn validate(&self, _config: &Self::Config) -> Result<()> {
        Ok(())
    }
}

/// Something that is done at apply, and again whenever its trigger changes.
pub trait Action: Shape {
    /// By default, the struct's name in kebab-case.
    const KIND: &'static str = Self::SHAPE_NAME;
    /// By default, the struct's doc comment.
    const DESCRIPTION: &'static str = Self::SHAPE_DESCRIPTION;

    /// The provider's configuration, or `()`.
    type Config: Shape;
    type Outputs: Shape;

    fn run(&self, config: &Self::Config) -> Result<Self::Outputs>;

    /// Runs at plan once the inputs are known, and again before `run`.
    fn validate(&self, _config: &Self::Config) -> Result<()> {
        Ok(())
    }
}
