//! `wasi:http`, under the `net` and `net-query` grants.
//!
//! The host never follows a redirect, so each one comes back here as a request of its own.

mod clients;
mod exchange;
mod policy;

use std::future::ready;

use gabion_contract::Access;
use gabion_contract::guard::Conduct;
use http::{Request, Response};
use wasmtime::StoreContextMut;
use wasmtime::component::{Linker, Resource};
use wasmtime_wasi_http::p2::bindings::LinkOptions;
use wasmtime_wasi_http::p2::bindings::http::outgoing_handler::Host as _;
use wasmtime_wasi_http::p2::bindings::http::types;
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttp, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks,
};

use crate::instance::{Host, Policy};

pub(crate) use self::clients::Clients;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;
type Answer = Pending<(Response<WasiBody>, Pending<()>)>;

/// One instance's share of `wasi:http`.
#[derive(Default)]
pub(crate) struct HttpState {
    context: WasiHttpCtx,
    closed: Closed,
}

pub(crate) fn add_to_linker(linker: &mut Linker<Host>) -> wasmtime::Result<()> {
    types::add_to_linker::<_, WasiHttp>(linker, &LinkOptions::default().into(), |host| {
        let HttpState { context, closed } = &mut host.http;
        WasiHttpCtxView { hooks: closed, table: &mut host.table, ctx: context }
    })?;
    // Linked by hand, because only a gate made for one request can borrow the call's conduct.
    // The linker matches it to a guest's import of any 0.2 version.
    linker.instance("wasi:http/outgoing-handler@0.2.0")?.func_wrap("handle", handle)
}

fn handle(
    mut store: StoreContextMut<Host>,
    (request, options): (Resource<types::OutgoingRequest>, Option<Resource<RequestOptions>>),
) -> wasmtime::Result<(Result<Resource<types::FutureIncomingResponse>, types::ErrorCode>,)> {
    let Host { policy, access, conduct, table, http, .. } = store.data_mut();
    let mut gate = Gate { policy, access: *access, conduct };
    let mut view = WasiHttpCtxView { hooks: &mut gate, table, ctx: &mut http.context };
    match view.handle(request, options) {
        Ok(answer) => Ok((Ok(answer),)),
        Err(error) => Ok((Err(error.downcast()?),)),
    }
}

/// The one way out.
struct Gate<'a> {
    policy: &'a Policy,
    access: Access,
    conduct: &'a mut Conduct,
}

impl Gate<'_> {
    fn admit(&mut self, request: &Request<WasiBody>) -> Result<(clients::Client, url::Url), Error> {
        let (url, origin) = policy::target(request.uri()).ok_or(Error::HttpRequestUriInvalid)?;
        let method = request.method();
        if let Err(denial) = policy::judge(&self.policy.grant, self.access, method, &origin) {
            self.conduct.deny(denial);
            return Err(Error::HttpRequestDenied);
        }
        let client = self.policy.clients.get(&url, &self.policy.settings);
        let client = client.map_err(|reason| Error::InternalError(Some(reason)))?;
        if self.access == Access::Full && !policy::only_reads(method) {
            self.conduct.note_action();
        }
        Ok((client, url))
    }
}

impl WasiHttpHooks for Gate<'_> {
    /// The client derives it from the URL that was judged, and a guest cannot set it.
    fn set_host_header(&mut self) -> bool {
        false
    }

    fn send_request(
        &mut self,
        request: Request<WasiBody>,
        options: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Answer {
        let admitted = self.admit(&request);
        Box::new(async move {
            let (client, url) = admitted?;
            let response =
                exchange::send(client, url, request, options.unwrap_or_default()).await?;
            Ok((response, Box::new(ready(Ok(()))) as Pending<()>))
        })
    }
}

/// The hooks of `wasi:http/types`, which sends nothing.
#[derive(Default)]
struct Closed;

impl WasiHttpHooks for Closed {
    fn send_request(
        &mut self,
        _: Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Answer {
        Box::new(ready(Err(Error::HttpRequestDenied)))
    }
}
