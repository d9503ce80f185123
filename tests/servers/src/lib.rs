//! Real servers for tests and benchmarks. `cargo xtask test` installs them in `target/tools`.

mod proxy;

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub use proxy::{Fault, Proxy};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

pub const BUCKET: &str = "state";
pub const SECRET_KEY: &str = "dummy-secret-key";
/// What every client of these servers is given, so that none looks for real credentials.
pub const VARIABLES: [(&str, &str); 4] = [
    ("AWS_ACCESS_KEY_ID", "dummy"),
    ("AWS_SECRET_ACCESS_KEY", SECRET_KEY),
    ("AWS_REGION", "us-east-1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
];

/// The shell ends the server when its input closes, which happens however this process ends.
const SUPERVISOR: &str = r#""$@" & read -r _; kill -9 $!; wait; rm -rf "$HOME""#;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());
static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
    #[expect(deprecated, reason = "the alternative adds a large C library")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A server may close a connection just as it is used again, and a proxy would pass that on as a fault.
    let builder = reqwest::Client::builder().pool_max_idle_per_host(0);
    builder.no_proxy().tls_certs_only([]).build().unwrap()
});

struct Server {
    url: String,
    _supervisor: Child,
}

/// The URL of this process's MinIO, which has the bucket [`BUCKET`].
pub fn minio() -> &'static str {
    static SERVER: LazyLock<Server> = LazyLock::new(|| {
        Server::start("minio/bin/minio", "/minio/health/cluster", |command, home, port| {
            std::fs::create_dir_all(home.join("data").join(BUCKET)).unwrap();
            command.args(["server", "data", "--quiet", "--address", &format!("127.0.0.1:{port}")]);
            command.env("MINIO_ROOT_USER", "dummy").env("MINIO_ROOT_PASSWORD", SECRET_KEY);
            command.env("MINIO_UPDATE", "off").env("MINIO_BROWSER", "off");
        })
    });
    &SERVER.url
}

/// The URL of this process's moto.
pub fn moto() -> &'static str {
    static SERVER: LazyLock<Server> = LazyLock::new(|| {
        Server::start("moto/bin/moto_server", "/moto-api/", |command, _, port| {
            command.args(["--host", "127.0.0.1", "--port", &port.to_string()]).envs(VARIABLES);
        })
    });
    &SERVER.url
}

/// The URL of a second moto, which checks signatures and policies after its first five requests.
pub fn strict_moto() -> &'static str {
    static SERVER: LazyLock<Server> = LazyLock::new(|| {
        Server::start("moto/bin/moto_server", "/moto-api/", |command, _, port| {
            command.args(["--host", "127.0.0.1", "--port", &port.to_string()]).envs(VARIABLES);
            command.env("INITIAL_NO_AUTH_ACTION_COUNT", "5");
        })
    });
    &SERVER.url
}

/// Makes a key in [`moto`], and gives its id.
pub fn kms_key() -> String {
    let request = CLIENT
        .post(moto())
        .header(
            "authorization",
            "AWS4-HMAC-SHA256 Credential=dummy/20200101/us-east-1/kms/aws4_request",
        )
        .header("content-type", "application/x-amz-json-1.1")
        .header("x-amz-target", "TrentService.CreateKey")
        .body(json!({}).to_string());
    let answer: Value = serde_json::from_slice(&fetch(request).unwrap()).unwrap();
    answer["KeyMetadata"]["KeyId"].as_str().unwrap().to_owned()
}

/// It blocks, whether or not the caller is in a runtime.
fn fetch(request: reqwest::RequestBuilder) -> reqwest::Result<Vec<u8>> {
    let (sender, receiver) = std::sync::mpsc::channel();
    RUNTIME.spawn(async move {
        let answer = async { Ok(request.send().await?.error_for_status()?.bytes().await?.into()) };
        sender.send(answer.await)
    });
    receiver.recv().unwrap()
}

impl Server {
    fn start(
        program: &str,
        health: &str,
        configure: impl FnOnce(&mut Command, &Path, u16),
    ) -> Self {
        let program =
            PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../target/tools").join(program);
        assert!(
            program.exists(),
            "there is no {}; `cargo xtask test` installs it",
            program.display()
        );
        let home = tempfile::tempdir().unwrap().keep();
        let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", SUPERVISOR, "sh"]).arg(&program).current_dir(&home);
        command.env_clear().env("HOME", &home).env("PATH", "/usr/bin:/bin");
        configure(&mut command, &home, port);
        let supervisor =
            command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let server =
            Self { url: format!("http://127.0.0.1:{port}"), _supervisor: supervisor.unwrap() };

        // The bound only turns a hang into a failure.
        let give_up = Instant::now() + Duration::from_secs(180);
        while TcpStream::connect(("127.0.0.1", port)).is_err()
            || fetch(CLIENT.get(format!("{}{health}", server.url))).is_err()
        {
            assert!(Instant::now() < give_up, "{} did not start", program.display());
            std::thread::sleep(Duration::from_millis(50));
        }
        server
    }
}
