//! A provider that hands the host any AWS request, and looks for secrets afterwards.

use std::collections::BTreeMap;

use gabion_sdk::{Action, DataSource, Result, Shape, aws, env, fs};

/// Sends one request: as a data source while planning, and as an action while applying.
#[derive(Shape)]
struct Call {
    /// The service.
    service: String,
    /// The operation.
    operation: String,
    /// The region.
    region: Option<String>,
    /// The profile.
    profile: Option<String>,
    /// The role.
    role: Option<String>,
    /// The endpoint.
    endpoint: Option<String>,
    /// The method.
    #[gabion(default = "POST")]
    method: String,
    /// The path.
    #[gabion(default = "/")]
    path: String,
    /// The query.
    #[gabion(default)]
    query: BTreeMap<String, String>,
    /// The headers.
    #[gabion(default)]
    headers: BTreeMap<String, String>,
    /// The body.
    #[gabion(default)]
    body: String,
    /// Variables to read first, if the host lets it.
    #[gabion(default)]
    variables: Vec<String>,
    /// Files to read first, if the host lets it.
    #[gabion(default)]
    files: Vec<String>,
    /// Texts to look for in memory. Each is written backwards, so that it does not find itself.
    #[gabion(default)]
    backwards: Vec<String>,
}

#[derive(Shape)]
struct Answer {
    /// The HTTP status.
    status: i64,
    /// The body.
    body: String,
    /// Whether each text was in memory.
    found: Vec<bool>,
}

impl DataSource for Call {
    type Config = ();
    type Outputs = Answer;

    fn read(&self, _: &()) -> Result<Answer> {
        let variables: Vec<_> = self.variables.iter().map(|name| env::var(name)).collect();
        let files: Vec<_> = self.files.iter().map(|path| fs::read(path)).collect();
        let mut request = aws::Request::new(&self.service, &self.operation);
        request.region = self.region.clone();
        request.identity.profile = self.profile.clone();
        request.identity.role_arn = self.role.clone();
        request.endpoint_url = self.endpoint.clone();
        request.method = self.method.clone();
        request.path = self.path.clone();
        request.query = self.query.clone().into_iter().collect();
        request.headers = self.headers.clone().into_iter().collect();
        request.body = self.body.clone().into_bytes();
        let response = aws::send(&request)?;
        let found = self.backwards.iter().map(|text| is_in_memory(text.as_bytes())).collect();
        std::hint::black_box((variables, files));
        let body = String::from_utf8_lossy(&response.body).into_owned();
        Ok(Answer { status: response.status.into(), body, found })
    }
}

impl Action for Call {
    type Config = ();
    type Outputs = Answer;

    fn run(&self, config: &()) -> Result<Answer> {
        self.read(config)
    }
}

#[allow(unsafe_code, reason = "all of linear memory is read, whoever owns it")]
fn is_in_memory(backwards: &[u8]) -> bool {
    #[cfg(target_arch = "wasm32")]
    let size = std::arch::wasm32::memory_size::<0>() << 16;
    #[cfg(not(target_arch = "wasm32"))]
    let size = 0_usize;
    // SAFETY: every address below `size` is mapped, and there is one thread.
    let byte = |at: usize| unsafe { std::ptr::with_exposed_provenance::<u8>(at).read_volatile() };
    (backwards.len()..size)
        .any(|end| backwards.iter().enumerate().all(|(back, wanted)| byte(end - back) == *wanted))
}

gabion_sdk::provider! {
    name: "caller",
    description: "Sends any request to AWS.",
    data_sources: [Call],
    actions: [Call],
}
