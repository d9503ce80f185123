//! Carries one call from the engine's thread to a worker and back.

use std::cell::RefCell;
use std::path::PathBuf;
use std::pin::pin;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::StreamExt;
use futures::channel::{mpsc, oneshot};
use futures::future::{AbortHandle, Abortable, select};
use gabion_contract::component::panic_message;
use gabion_contract::function::Function;
use gabion_contract::grants::{Grant, memory_text};
use gabion_contract::{Access, Call, Failure, Reply};
use gabion_lang::LibraryPath;
use rustc_hash::FxHashMap;
use wasmtime::{Store, Trap};

use crate::bindings::types;
use crate::instance::aws;
use crate::instance::exports::{Interface, Template};
use crate::instance::files::FilePolicy;
use crate::instance::process::ChildSlot;
use crate::instance::step::Step;
use crate::instance::{Host, Instance, Policy};
use crate::limits::{Cargo, LIGHT, MAX_HANDLES, MAX_IDLE_MEMORY, OutOfMemory};
use crate::sandbox::Sandbox;
use crate::workers::{self, Workers};

/// How long a call that ran out of time is given to stop, so that it does nothing after it is reported.
/// Only a system call that hangs takes this long.
const TIME_TO_STOP: Duration = Duration::from_secs(2);

/// What a guest's function gave: a trap, a failure or a result.
pub(crate) type Answer<T> = wasmtime::Result<Result<T, types::Failure>>;

/// Runs the calls of one provider.
pub(crate) struct Runner {
    library: LibraryPath,
    template: Arc<Template>,
    pub(crate) policy: Arc<Policy>,
    workers: Arc<Workers>,
    /// Instances whose last call ended well. A fresh one costs many times as much as a short call.
    idle: RefCell<FxHashMap<Access, Vec<Instance>>>,
}

impl Runner {
    pub(crate) fn new(
        sandbox: &Sandbox,
        library: &LibraryPath,
        template: &Arc<Template>,
        grant: Grant,
        protected: &[PathBuf],
    ) -> Self {
        let settings = match template.imports().iter().any(|it| it.starts_with(aws::INTERFACE)) {
            true => Arc::new(aws::without_credentials(&sandbox.settings)),
            false => sandbox.settings.clone(),
        };
        let lender = Arc::downgrade(&sandbox.lender);
        let files = FilePolicy::new(&settings, &grant, protected);
        Self {
            library: library.clone(),
            template: template.clone(),
            policy: Arc::new(Policy {
                settings,
                grant,
                files,
                last_directory: Default::default(),
                unsynced: sandbox.unsynced.clone(),
                clients: Default::default(),
                signer: sandbox.signer.clone(),
                lender,
            }),
            workers: sandbox.workers.clone(),
            idle: RefCell::default(),
        }
    }

    pub(crate) async fn call<G: 'static, T: Send + 'static, R: Into<T>>(
        &self,
        function: Function<T>,
        interface: Interface<G>,
        call: Call,
        cargo: Cargo,
        invoke: impl AsyncFnOnce(&G, &mut Store<Host>) -> Answer<R> + Send + 'static,
    ) -> Reply<T> {
        if !self.template.exports(&interface) {
            return Err(function.unexported(&self.library));
        }
        let Call { access, time_limit, finishes_create, ref listener, .. } = call;
        let (abort, registration) = AbortHandle::new_pair();
        let ending = Ending { abort, child: ChildSlot::default() };
        let (checkpoint_sender, mut checkpoints) = mpsc::unbounded();
        let (finish, mut finished) = oneshot::channel();

        let mut instance = self.instance(access);
        let log = instance.store.data().log.clone();
        instance.store.data_mut().conduct = function.begin(&call);
        instance.store.data_mut().step = Step {
            idempotency_token: call.idempotency_token.clone(),
            finishes_create,
            kept_inputs: call.kept_inputs.clone(),
            deadline: time_limit.and_then(|limit| Instant::now().checked_add(limit)),
            checkpoints: Some(checkpoint_sender),
            child: ending.child.clone(),
        };
        let (template, policy) = (self.template.clone(), self.policy.clone());
        self.workers.spawn(async move || {
            let work = async {
                if access == Access::Full {
                    policy.files.make_write_directories();
                }
                let (exports, store) = instance.enter(&template, cargo).await?;
                let Some(guest) = (interface.of)(exports) else {
                    wasmtime::bail!("no such export")
                };
                Ok(invoke(guest, store).await?.map(Into::into))
            };
            let answer = Abortable::new(work, registration).await;
            instance.store.data_mut().hand_over_changes();
            if let Ok(answer) = answer {
                let _ = finish.send((answer, instance));
            }
        });

        let mut out_of_time = pin!(self.workers.sleep(time_limit));
        let mut watch = pin!(self.workers.stay_awake());
        let end = loop {
            tokio::select! {
                biased;
                end = &mut finished => break Some(end),
                () = &mut out_of_time => break None,
                never = &mut watch => match never {},
                // A checkpoint is never cut short, so the journal sees whole writes.
                Some((outputs, stored)) = checkpoints.next() => {
                    let _ = stored.send(listener.checkpoint(outputs).await);
                }
            }
        };
        drop(ending);
        let exceeded = time_limit.filter(|_| end.is_none());
        let end = match end {
            Some(end) => end.ok(),
            None => {
                // A guest that answers now may only be reporting that its child was killed.
                select(finished, pin!(self.workers.sleep(Some(TIME_TO_STOP)))).await;
                None
            }
        };

        let log = log.take();
        if !log.is_empty() {
            listener.log(&log);
        }
        match (end, exceeded) {
            (Some((answer, mut instance)), _) => {
                let conduct = std::mem::take(&mut instance.store.data_mut().conduct);
                let reply = self.reply(&function, answer, instance, &log);
                function.conclude(&self.library, &call, conduct, reply)
            }
            (None, Some(limit)) => Err(Failure::TimedOut(limit)),
            (None, _) => Err(function.crashed(&self.library, "its thread stopped unexpectedly")),
        }
    }

    pub(crate) async fn sync(&self) -> Result<(), String> {
        let ((finish, finished), unsynced) = (oneshot::channel(), self.policy.unsynced.clone());
        self.workers.spawn_slow(move || _ = finish.send(unsynced.sync()));
        finished.await.map_err(|_| "its thread stopped unexpectedly")?
    }

    /// Blocks until a call with no grants has ended.
    pub(crate) fn call_pure<G: 'static, T: Send + 'static>(
        &self,
        function: Function<T>,
        interface: Interface<G>,
        invoke: impl AsyncFnOnce(&G, &mut Store<Host>) -> Answer<T> + Send + 'static,
    ) -> Reply<T> {
        workers::block_on(self.call(function, interface, Call::pure(), LIGHT, invoke))
    }

    fn instance(&self, access: Access) -> Instance {
        let idle = self.idle.borrow_mut().get_mut(&access).and_then(Vec::pop);
        idle.unwrap_or_else(|| Instance::new(self.template.engine(), self.policy.clone(), access))
    }

    fn reply<T>(
        &self,
        function: &Function<T>,
        answer: Answer<T>,
        mut instance: Instance,
        log: &str,
    ) -> Reply<T> {
        let host = instance.store.data_mut();
        match answer {
            Ok(reply) => {
                if host.memory.used <= MAX_IDLE_MEMORY.min(self.policy.grant.memory_limit()) {
                    self.idle.borrow_mut().entry(host.access).or_default().push(instance);
                }
                reply.map_err(Failure::from)
            }
            Err(error) if error.is::<OutOfMemory>() => Err(self.out_of_memory()),
            Err(error) => Err(function.crashed(&self.library, &self.cause(&error, log))),
        }
    }

    fn out_of_memory(&self) -> Failure {
        let granted = self.policy.grant.memory_limit();
        let more = Grant { memory: Some(granted.saturating_mul(2)), ..Grant::default() };
        Failure::OutOfMemory {
            message: format!("it needed more than its `memory` grant of {}", memory_text(granted)),
            remedy: more.stack_file_text(&self.library),
        }
    }

    fn cause(&self, error: &wasmtime::Error, log: &str) -> String {
        if let Some(wasmtime::component::ResourceTableError::Full) = error.downcast_ref() {
            return format!("it held more than {MAX_HANDLES} files and streams open");
        }
        match (error.downcast_ref::<Trap>(), panic_message(log)) {
            (Some(Trap::StackOverflow), _) => "stack overflow".to_owned(),
            (Some(Trap::UnreachableCodeReached), Some(panic)) => panic,
            (Some(trap), _) => trap.to_string(),
            (None, _) => format!("{error:#}"),
        }
    }
}

/// Ends a call when it is dropped, with the future that waited for it.
struct Ending {
    abort: AbortHandle,
    child: ChildSlot,
}

impl Drop for Ending {
    fn drop(&mut self) {
        self.abort.abort();
        // The worker is not left to do this, because the process may exit before it wakes.
        self.child.close();
    }
}
