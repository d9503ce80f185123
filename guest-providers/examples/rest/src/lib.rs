//! An example provider for a REST service that keeps notes. The resource is in `note.rs`, and the
//! service that the tests start is in `service.rs`.

mod note;

use gabion_sdk::Shape;
use gabion_sdk::http::Request;

gabion_sdk::provider! {
    name: "notes",
    description: "Notes on boards.",
    config: Api,
    resources: [note::Note],
}

#[derive(Shape)]
pub struct Api {
    /// The service's address, which the `net` grant must cover.
    #[gabion(location)]
    url: String,
    /// A bearer token.
    #[gabion(sensitive)]
    token: String,
    /// How long one request may take.
    #[gabion(default = "30s")]
    timeout: gabion_sdk::Duration,
}

impl Api {
    fn notes(&self, method: &str) -> Request {
        Request::new(method, &self.url).segment("notes").bearer(&self.token).timeout(self.timeout)
    }
}

#[cfg(test)]
mod service;
#[cfg(test)]
mod tests;
