//! The service that the provider manages, on a loopback port, for tests.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::extract::{Path, Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::Value;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};

pub const TOKEN: &str = "dummy-token";

#[derive(Default)]
pub struct Store {
    pub notes: BTreeMap<String, Value>,
    ids_by_key: BTreeMap<String, String>,
}

type Shared = Arc<Mutex<Store>>;
type Reply = Result<Json<Value>, StatusCode>;

/// Stops when it is dropped.
pub struct Service {
    pub url: String,
    store: Shared,
    _runtime: Runtime,
}

impl Service {
    pub fn start() -> Self {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let store = Shared::default();
        let routes = Router::new()
            .route("/notes", post(create))
            .route("/notes/{id}", get(read).put(update).delete(delete))
            .layer(from_fn(authorize))
            .with_state(store.clone());
        runtime.spawn(async { axum::serve(listener, routes).await });
        Self { url, store, _runtime: runtime }
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }
}

async fn authorize(request: Request, next: Next) -> Result<Response, StatusCode> {
    match request.headers().get("authorization") {
        Some(given) if *given == format!("Bearer {TOKEN}") => Ok(next.run(request).await),
        _ => Err(StatusCode::UNAUTHORIZED),
    }
}

async fn create(store: State<Shared>, headers: HeaderMap, mut note: Json<Value>) -> Reply {
    let key = headers.get("idempotency-key").and_then(|key| key.to_str().ok());
    let key = key.ok_or(StatusCode::BAD_REQUEST)?;
    let mut store = store.lock().unwrap();
    let next = format!("n{}", store.ids_by_key.len() + 1);
    let id = store.ids_by_key.entry(key.to_owned()).or_insert(next).clone();
    note["id"] = id.as_str().into();
    Ok(Json(store.notes.entry(id).or_insert(note.0).clone()))
}

async fn read(store: State<Shared>, Path(id): Path<String>) -> Reply {
    store.lock().unwrap().notes.get(&id).cloned().map(Json).ok_or(StatusCode::NOT_FOUND)
}

async fn update(store: State<Shared>, Path(id): Path<String>, mut new: Json<Value>) -> Reply {
    let mut store = store.lock().unwrap();
    let note = store.notes.get_mut(&id).ok_or(StatusCode::NOT_FOUND)?;
    if new["board"] != note["board"] {
        return Err(StatusCode::CONFLICT);
    }
    new["id"] = id.into();
    note.clone_from(&new);
    Ok(new)
}

async fn delete(store: State<Shared>, Path(id): Path<String>) -> Reply {
    store.lock().unwrap().notes.remove(&id).map(Json).ok_or(StatusCode::NOT_FOUND)
}
