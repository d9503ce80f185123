//! What the OpenAPI document says besides that which each route and type says of itself.

use std::collections::BTreeMap;

use utoipa::openapi::link::Link;
use utoipa::openapi::path::{Operation, Parameter, ParameterIn};
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityScheme};
use utoipa::openapi::{Content, OpenApi, Ref, RefOr, Response, ResponseBuilder, Schema, Type};
use utoipa::{IntoResponses, ToResponse};

use crate::protocol::{BundleDigest, Event, Name, ProblemDetails, RunId};

#[derive(utoipa::OpenApi)]
#[openapi(
    info(
        title = "Gabion",
        version = "1",
        description = "Plans and applies uploaded factories. A token belongs to one tenant, and \
            whatever belongs to another answers 404. Within /v1, routes, fields, event kinds and \
            error codes are only ever added."
    ),
    security(("token" = [])),
    components(schemas(BundleDigest, Event, Name, ProblemDetails, RunId), responses(Problem))
)]
pub(super) struct Document;

/// What went wrong. A 429 or 503 has a `Retry-After` header.
#[derive(ToResponse)]
#[response(content_type = "application/problem+json")]
#[expect(dead_code, reason = "it only describes")]
pub(super) struct Problem(ProblemDetails);

pub(super) struct Accepted;

impl IntoResponses for Accepted {
    fn responses() -> BTreeMap<String, RefOr<Response>> {
        let link = |to| Link::builder().operation_id(to).parameter("id", "$response.body#/id");
        let response = ResponseBuilder::new()
            .description("The run as it stands. `Location` has its path.")
            .content("application/json", Content::new(Some(Ref::from_schema_name("Run"))))
            .link("run", link("getRun").build())
            .link("events", link("followRun").build());
        [("202".to_owned(), response.into())].into()
    }
}

pub(super) fn complete(mut document: OpenApi) -> OpenApi {
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    document.components.get_or_insert_default().add_security_scheme("token", bearer);
    let paths = document.paths.paths.values_mut();
    let operations = paths.flat_map(|path| path.get.iter_mut().chain(&mut path.post));
    for operation in operations.filter(|it| it.security.is_none()) {
        add_common_problems(operation);
        refuse_null(operation);
    }
    document
}

/// Those of any route that needs a token, of one that names something, and of one that takes a body.
fn add_common_problems(operation: &mut Operation) {
    let mut statuses = vec![400, 401, 503];
    let is_in_path =
        |it: &_| matches!(it, RefOr::T(Parameter { parameter_in: ParameterIn::Path, .. }));
    statuses.extend(operation.parameters.iter().flatten().any(is_in_path).then_some(404));
    statuses.extend(operation.request_body.iter().flat_map(|_| [403, 408, 413]));
    let problem = |status: u16| (status.to_string(), Ref::from_response_name("Problem").into());
    operation.responses.responses.extend(statuses.into_iter().map(problem));
}

/// What is optional may be left out, but not given as `null`.
fn refuse_null(operation: &mut Operation) {
    let parameters =
        operation.parameters.iter_mut().flatten().filter_map(inline).map(|it| &mut it.schema);
    let contents =
        operation.request_body.iter_mut().filter_map(inline).flat_map(|it| it.content.values_mut());
    for schema in parameters.chain(contents.filter_map(inline).map(|it| &mut it.schema)) {
        if let Some(RefOr::T(Schema::OneOf(choice))) = schema {
            choice.items.retain(|it| !matches!(it, RefOr::T(Schema::Object(it)) if it.schema_type == Type::Null.into()));
        }
    }
}

fn inline<T>(item: &mut RefOr<T>) -> Option<&mut T> {
    if let RefOr::T(item) = item { Some(item) } else { None }
}
