//! Uploading bundles.

use axum::Json;
use axum::body::Body;
use axum::http::StatusCode;
use gabion_lang::Digest;
use utoipa::ToSchema;

use super::caller::Caller;
use super::extract::{Path, read_body};
use super::openapi;
use super::problem::{Problem, Result};
use crate::archive;
use crate::protocol::{BundleDigest, StoredBundle};
use crate::tokens::Scope;

/// A tar archive, gzipped or not, of files and directories with relative paths.
#[derive(ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Archive(());

/// Upload a factory's sources, assets, components and stack files
///
/// Needs the scope `plan`. The same bytes give the same digest, so a repeat is harmless.
#[utoipa::path(post, path = "/v1/bundles", operation_id = "uploadBundle",
    request_body(content = inline(Archive), content_type = "application/x-tar"),
    responses(
        (status = 201, description = "The bundle is stored.", body = StoredBundle, links(("read" = (
            operation_id = "getBundle", parameters(("digest" = "$response.body#/digest")))))),
        (status = 422, response = openapi::Problem)))]
pub(super) async fn upload(caller: Caller, body: Body) -> Result<(StatusCode, Json<StoredBundle>)> {
    let body = caller.may_send(Scope::Plan, body).await?;
    // A task of its own keeps its turn even if the client goes, since the unpacking goes on too.
    let task = tokio::spawn(async move {
        let _turn = caller.share.uploads.acquire().await;
        let limit = caller.share.tenant.policy.bundle_size;
        let archive = read_body(body, limit, "the bundle").await?;
        let checked = tokio::task::spawn_blocking(move || {
            archive::unpack(&archive, limit).map(|_| (BundleDigest(Digest::of(&archive)), archive))
        });
        let (digest, archive) = checked.await.map_err(Problem::unavailable)??;
        let bundle = StoredBundle { digest, size: archive.len() };
        caller.app.server.records.add_bundle(caller.tenant(), &bundle, archive).await?;
        Ok((StatusCode::CREATED, Json(bundle)))
    });
    task.await.map_err(Problem::unavailable)?
}

/// Whether a bundle is stored
#[utoipa::path(get, path = "/v1/bundles/{digest}", operation_id = "getBundle",
    params(("digest" = BundleDigest, Path)),
    responses((status = 200, description = "It is.", body = StoredBundle)))]
pub(super) async fn find(
    caller: Caller,
    Path(digest): Path<BundleDigest>,
) -> Result<Json<StoredBundle>> {
    caller.bundle(digest).await.map(Json)
}

impl Caller {
    pub(super) async fn bundle(&self, digest: BundleDigest) -> Result<StoredBundle> {
        self.app.server.records.bundle(self.tenant(), digest).await?.ok_or_else(|| {
            Problem::not_found(format_args!("bundle {digest}"))
                .with_hint("upload it to /v1/bundles")
        })
    }
}
