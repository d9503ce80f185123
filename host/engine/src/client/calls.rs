//! Calls a provider with values, and gives back values that fit its schema.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;
use std::sync::Arc;

use gabion_contract::{
    Access, Advice, Call, Confidences, Failure, Json, Object, Provider, Reply, Subject,
};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::inputs::{self, summary};
use gabion_lang::schema::{KindSchema, LibrarySchema};
use gabion_lang::types::Declaration;
use gabion_lang::value::{Entries, Fields, Map, Value, json};
use gabion_lang::{Category, LibraryPath, Name};
use gabion_state::{Entry, Platform};

use super::exchange::{CallError, Exchange, Occasion, masked};
use super::reply::{self, inherit_sensitivity};
use super::secrets::Secrets;
use super::{Host, Shared};

const MOST_PAGES: usize = 1_000_000;

pub struct Client {
    pub library: LibraryPath,
    pub(super) provider: Rc<dyn Provider>,
    pub schema: Arc<LibrarySchema>,
    /// That of the run under way.
    pub(super) shared: Rc<Shared>,
    /// The questions that it has answered `unsupported`, each for a kind.
    pub(super) unanswered: RefCell<HashSet<(&'static str, Name)>>,
    granted_secrets: Secrets,
    private: Secrets,
}

/// What a call is about.
#[derive(Clone, Copy)]
pub struct About<'a> {
    pub kind: &'a Arc<KindSchema>,
    pub config: &'a Value,
    pub inputs: &'a Value,
}

/// The inputs and outputs of a resource, as recorded or as found.
#[derive(Clone)]
pub struct Attributes {
    pub inputs: Value,
    pub outputs: Value,
}

pub(super) type Outcome<T> = Result<T, CallError>;

impl Client {
    /// For calls that are no part of a run.
    pub fn alone(
        library: &LibraryPath,
        host: Rc<dyn Host>,
        platform: Rc<dyn Platform>,
    ) -> Result<Self, String> {
        let provider = host.open(library)?;
        let schema = Arc::new(gabion_contract::schema_of(provider.description())?);
        let shared = Shared::new(host, platform, &Value::NULL);
        Ok(Self::new(library.clone(), provider, schema, Rc::new(shared)))
    }

    pub(crate) fn new(
        library: LibraryPath,
        provider: Rc<dyn Provider>,
        schema: Arc<LibrarySchema>,
        shared: Rc<Shared>,
    ) -> Self {
        let Confidences { secret, private } = provider.confidences();
        let [granted_secrets, private] = [secret, private].map(|texts| Secrets::of_texts(&texts));
        let unanswered = RefCell::default();
        Self { library, provider, schema, shared, unanswered, granted_secrets, private }
    }

    pub(crate) fn kind(
        &self,
        category: Category,
        name: &Name,
    ) -> Result<&Arc<KindSchema>, Diagnostic> {
        let found = self.schema.kinds.get(category, name).map_err(|reason| {
            let message = format!("cannot open '{}': {reason}", self.library);
            Diagnostic::error("gabion.provider.unavailable", message)
        });
        found?.ok_or_else(|| {
            let message = format!("'{}' no longer has the {category} `{name}`", self.library);
            Diagnostic::error("gabion.provider.unknown-kind", message).with_hint(
                "go back to a version of the provider that has it, and remove the object with that",
            )
        })
    }

    /// The fields of the configuration that say where the objects of `kind` live.
    pub(crate) fn location_fields(&self, kind: &KindSchema) -> impl Iterator<Item = &Name> {
        self.schema.location_fields.iter().filter(|it| !kind.traits.global.contains(it))
    }

    pub async fn create(&self, occasion: &Occasion, about: About<'_>) -> Outcome<Value> {
        let mut exchange = self.exchange("create", occasion, about, []);
        let kind = about.kind.clone();
        exchange.read_checkpoint =
            Some(Box::new(move |text, secrets| reply::partial(&kind.outputs, text, secrets)));
        about.outputs_of(exchange, async |call, it| self.provider.create(call, it).await).await
    }

    /// With no `outputs`, looks for the object by its inputs.
    pub async fn read(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        outputs: Option<&Value>,
    ) -> Outcome<Option<Attributes>> {
        let occasion = occasion.with_access(Access::ReadOnly);
        let attempt = async |call, secrets: &Secrets| {
            let found = self
                .provider
                .read(call, about.subject()?, outputs.map(encode).transpose()?)
                .await?;
            let Some(found) = found else { return Ok(None) };
            let found = about.attributes(&found, &occasion, secrets)?;
            let live = inherit_sensitivity(&found.outputs, outputs.unwrap_or(&Value::NULL));
            // A plan keeps both, and most are the same.
            let outputs = outputs.filter(|it| **it == live).map_or(live, Value::clone);
            let inputs = sharing_fields(found.inputs, about.inputs);
            self.shared.remember([&inputs, &outputs]);
            Ok(Some(Attributes { inputs, outputs }))
        };
        self.exchange("read", &occasion, about, outputs).run(attempt).await
    }

    /// Every page of the objects that carry all of `tags`.
    pub async fn find(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        tags: Vec<(String, String)>,
    ) -> Outcome<Vec<Attributes>> {
        let occasion = occasion.with_access(Access::ReadOnly);
        let (mut all, mut cursor, mut seen) = (Vec::new(), None::<String>, HashSet::new());
        loop {
            let attempt = async |call, secrets: &Secrets| {
                let Subject { kind, config, .. } = about.subject()?;
                let page =
                    self.provider.find(call, kind, config, tags.clone(), cursor.clone()).await?;
                if page.next.as_ref().is_some_and(|next| seen.contains(next))
                    || seen.len() > MOST_PAGES
                {
                    return Err(reply::breach("its pages never end"));
                }
                let found = page.objects.iter().map(|it| about.attributes(it, &occasion, secrets));
                Ok((found.collect::<Reply<Vec<_>>>()?, page.next))
            };
            let (found, next) = self.exchange("find", &occasion, about, []).run(attempt).await?;
            all.extend(found);
            let Some(next) = next else { return Ok(all) };
            seen.insert(next.clone());
            cursor = Some(next);
        }
    }

    pub async fn lookup(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        id: &str,
    ) -> Outcome<Option<Attributes>> {
        let occasion = occasion.with_access(Access::ReadOnly);
        let attempt = async |call, secrets: &Secrets| {
            let Subject { kind, config, .. } = about.subject()?;
            let found = self.provider.lookup(call, kind, config, id.to_owned()).await?;
            found.map(|it| about.attributes(&it, &occasion, secrets)).transpose()
        };
        self.exchange("look up", &occasion, about, []).run(attempt).await
    }

    pub async fn update(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        prior: &Attributes,
        observed: Option<&Attributes>,
    ) -> Outcome<Value> {
        let send = async |call, subject| {
            let observed = observed.map(Attributes::encode).transpose()?;
            self.provider.update(call, subject, prior.encode()?, observed).await
        };
        about
            .outputs_of(self.exchange("update", occasion, about, values(prior, observed)), send)
            .await
    }

    pub async fn delete(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        outputs: &Value,
    ) -> Outcome<()> {
        let attempt = async |call, _: &Secrets| {
            self.provider.delete(call, about.subject()?, encode(outputs)?).await
        };
        self.exchange("delete", occasion, about, [outputs]).run(attempt).await
    }

    pub async fn validate(&self, occasion: &Occasion, about: About<'_>) -> Outcome<()> {
        let access = if occasion.access == Access::Pure { Access::Pure } else { Access::ReadOnly };
        let occasion = occasion.with_access(access);
        let attempt = async |call, _: &Secrets| {
            optional(match about.kind.category {
                Category::Action => self.provider.validate_action(call, about.subject()?).await,
                _ => self.provider.validate(call, about.subject()?).await,
            })
        };
        self.exchange("accept the inputs of", &occasion, about, []).run(attempt).await
    }

    /// While other steps `may_help`, a refusal counts only if it needed no look outside.
    pub(crate) async fn validate_so_far(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        may_help: bool,
    ) -> Outcome<()> {
        let Err(refusal) = self.validate(occasion, about).await else { return Ok(()) };
        let may_relent = may_help
            && !refusal.is_denied()
            && self.validate(&self.pure(), about).await.is_err_and(|it| it.is_denied());
        if may_relent { Ok(()) } else { Err(refusal) }
    }

    pub async fn advise(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        prior: &Attributes,
        observed: Option<&Attributes>,
    ) -> Outcome<Advice> {
        let occasion = occasion.with_access(Access::ReadOnly);
        let (known, unknown) = about.inputs.known_fields();
        let attempt = async |call, _: &Secrets| {
            let subject = About { inputs: &known, ..about }.subject()?;
            let observed = observed.map(Attributes::encode).transpose()?;
            optional(
                self.provider
                    .advise(call, subject, prior.encode()?, observed, unknown.clone())
                    .await,
            )
        };
        self.exchange("plan", &occasion, about, values(prior, observed)).run(attempt).await
    }

    /// `about` holds the inputs as they were recorded at `version`.
    pub async fn migrate(
        &self,
        occasion: &Occasion,
        about: About<'_>,
        version: u32,
        outputs: &Value,
    ) -> Outcome<Attributes> {
        let prior = Attributes { inputs: about.inputs.clone(), outputs: outputs.clone() };
        let attempt = async |call, secrets: &Secrets| {
            let new = self
                .provider
                .migrate(call, about.kind.name.to_string(), version, prior.encode()?)
                .await?;
            let inputs = reply::complete(&about.kind.inputs.fields, &new.inputs, secrets)?;
            Ok(Attributes {
                inputs: inherit_sensitivity(&inputs, about.inputs),
                outputs: inherit_sensitivity(
                    &about.outputs(&new.outputs, occasion, secrets)?,
                    outputs,
                ),
            })
        };
        self.exchange(&format!("migrate version {version} of"), occasion, about, [outputs])
            .run(attempt)
            .await
    }

    pub(crate) async fn read_data_source(
        &self,
        occasion: &Occasion,
        about: About<'_>,
    ) -> Outcome<Value> {
        let exchange = self.exchange("read", &occasion.with_access(Access::ReadOnly), about, []);
        about
            .outputs_of(exchange, async |call, it| self.provider.read_data_source(call, it).await)
            .await
    }

    pub(crate) async fn run_action(&self, occasion: &Occasion, about: About<'_>) -> Outcome<Value> {
        let exchange = self.exchange("run", occasion, about, []);
        about.outputs_of(exchange, async |call, it| self.provider.run_action(call, it).await).await
    }

    pub(crate) fn call_function(&self, name: &str, arguments: &[Value]) -> Result<Value, String> {
        let function = self
            .schema
            .functions
            .get(name)
            .ok_or_else(|| format!("'{}' has no function `{name}`", self.library))?;
        let required = function.parameters.len() - usize::from(function.variadic);
        if arguments.len() < required || (!function.variadic && arguments.len() > required) {
            let least = if function.variadic { "at least " } else { "" };
            return Err(format!(
                "`{name}` takes {least}{required} arguments, not {}",
                arguments.len()
            ));
        }
        let parameters =
            function.parameters.iter().chain(function.parameters.last().into_iter().cycle());
        let arguments: Vec<Value> = parameters.zip(arguments).map(fit).collect::<Result<_, _>>()?;
        let result = (|| {
            let text = self
                .provider
                .call_function(name, arguments.iter().map(encode).collect::<Reply<_>>()?)?;
            let secret = arguments.iter().any(Value::has_sensitive);
            let value = json::parse(&text).map_err(reply::breach)?.sensitive_if(secret);
            fit((&Declaration::new("result", function.returns.clone()), &value))
                .map_err(reply::breach)
        })();
        result.map_err(|failure| {
            let secrets = Secrets::of(&arguments).and(&self.shared.seen());
            format!("'{}' could not call `{name}`: {}", self.library, masked(failure, &secrets))
        })
    }

    pub(super) fn exchange<'a>(
        &self,
        verb: &str,
        occasion: &Occasion,
        about: About<'a>,
        also_sent: impl IntoIterator<Item = &'a Value>,
    ) -> Exchange {
        let sent = Vec::from_iter([about.config, about.inputs].into_iter().chain(also_sent));
        self.shared.remember(sent.iter().copied());
        self.exchange_with([verb, " ", &about.kind.name].concat(), occasion, Secrets::of(sent))
    }

    pub(super) fn exchange_with(
        &self,
        operation: String,
        occasion: &Occasion,
        secrets: Secrets,
    ) -> Exchange {
        let shared = self.shared.clone();
        let others = if occasion.reads_secret { &shared.all_secrets } else { &shared.secrets };
        Exchange {
            library: self.library.clone(),
            operation,
            occasion: occasion.clone(),
            secrets: secrets.and(others).and(&self.granted_secrets),
            private: self.private.clone(),
            shared,
            read_checkpoint: None,
        }
    }
}

impl<'a> About<'a> {
    pub(crate) fn entry(kind: &'a Arc<KindSchema>, entry: &'a Entry) -> Self {
        Self { kind, config: &entry.config, inputs: &entry.inputs }
    }

    pub(super) fn subject(self) -> Reply<Subject> {
        Ok(Subject {
            kind: self.kind.name.to_string(),
            config: encode(self.config)?,
            inputs: encode(self.inputs)?,
        })
    }

    async fn outputs_of(
        self,
        exchange: Exchange,
        send: impl AsyncFn(Call, Subject) -> Reply<Json>,
    ) -> Outcome<Value> {
        let occasion = exchange.occasion.clone();
        let attempt = async |call, secrets: &Secrets| {
            self.outputs(&send(call, self.subject()?).await?, &occasion, secrets)
        };
        exchange.run(attempt).await
    }

    fn attributes(
        self,
        found: &Object,
        occasion: &Occasion,
        secrets: &Secrets,
    ) -> Reply<Attributes> {
        let inputs = reply::partial(&self.kind.inputs.fields, &found.inputs, secrets)?;
        let outputs = self.outputs(&found.outputs, occasion, secrets)?;
        Ok(Attributes { inputs: inherit_sensitivity(&inputs, self.inputs), outputs })
    }

    fn outputs(self, text: &str, occasion: &Occasion, secrets: &Secrets) -> Reply<Value> {
        let outputs =
            inherit_sensitivity(&reply::complete(&self.kind.outputs, text, secrets)?, self.inputs);
        Ok(reply::derive_secrecy(self.kind, outputs, self.inputs, occasion.reads_secret))
    }
}

impl Attributes {
    pub(super) fn encode(&self) -> Reply<Object> {
        Ok(Object { inputs: encode(&self.inputs)?, outputs: encode(&self.outputs)? })
    }
}

/// `live`, with each large field that equals the recorded one in that one's place.
fn sharing_fields(live: Value, recorded: &Value) -> Value {
    if !live.is_large() || live.is_sensitive() {
        return live;
    }
    let shared = |(name, field): (&Name, &Value)| {
        let recorded = recorded.field(name);
        (name.clone(), if recorded == *field { recorded } else { field.clone() })
    };
    live.fields().map(shared).collect::<Entries>().into()
}

fn values<'a>(
    prior: &'a Attributes,
    observed: Option<&'a Attributes>,
) -> impl Iterator<Item = &'a Value> {
    [prior]
        .into_iter()
        .chain(observed)
        .flat_map(|attributes| [&attributes.inputs, &attributes.outputs])
}

pub(super) fn encode(value: &Value) -> Reply<Json> {
    json::to_string(value)
        .map_err(|error| Failure::Invalid { field: None, message: error.to_string() })
}

/// A hook that a provider lacks has nothing to say.
fn optional<T: Default>(reply: Reply<T>) -> Reply<T> {
    match reply {
        Err(Failure::Unsupported(_)) => Ok(T::default()),
        reply => reply,
    }
}

fn fit((declaration, value): (&Declaration, &Value)) -> Result<Value, String> {
    let given = Map::from([(declaration.name.clone(), value.clone())]);
    let resolved = inputs::resolve(std::slice::from_ref(declaration), &given)
        .map_err(|errors| summary(&errors))?;
    Ok(resolved.into_values().next().unwrap_or(Value::NULL))
}
