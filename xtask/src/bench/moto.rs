//! A moto on loopback, and the calls that read its queues back.

use std::net::{SocketAddr, TcpListener, TcpStream};
use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::http;
use super::process::{Process, REGION, isolated};
use crate::servers;

pub(super) struct Moto {
    address: SocketAddr,
    _process: Process,
    _home: TempDir,
}

impl Moto {
    pub(super) fn start() -> Result<Self> {
        let program = servers::moto()?;
        let (home, address) =
            (tempfile::tempdir()?, TcpListener::bind("127.0.0.1:0")?.local_addr()?);
        let mut command = isolated(&program, home.path());
        command.args(["--host", "127.0.0.1", "--port", &address.port().to_string()]);
        let mut process = Process(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?);

        let give_up = Instant::now() + Duration::from_secs(180);
        while TcpStream::connect(address).is_err() {
            let is_starting = process.0.try_wait()?.is_none() && Instant::now() < give_up;
            ensure!(is_starting, "{} did not start", program.display());
            thread::sleep(Duration::from_millis(50));
        }
        Ok(Self { address, _process: process, _home: home })
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub(super) fn reset(&self) -> Result<()> {
        http::post(self.address, "/moto-api/reset", "", "").map(drop)
    }

    /// The attributes of each queue.
    pub(super) fn queues(&self) -> Result<Vec<Value>> {
        let listed = self.sqs("ListQueues", &json!({}))?;
        let attributes = |url: &Value| {
            let question = json!({ "QueueUrl": url, "AttributeNames": ["All"] });
            Ok(self.sqs("GetQueueAttributes", &question)?["Attributes"].take())
        };
        listed["QueueUrls"].as_array().into_iter().flatten().map(attributes).collect()
    }

    fn sqs(&self, operation: &str, question: &Value) -> Result<Value> {
        // Moto takes the service and the region from the credential, and checks no signature.
        let headers = format!(
            "Authorization: AWS4-HMAC-SHA256 Credential=dummy/20200101/{REGION}/sqs/aws4_request\r\n\
             Content-Type: application/x-amz-json-1.0\r\nX-Amz-Target: AmazonSQS.{operation}\r\n"
        );
        Ok(serde_json::from_str(&http::post(self.address, "/", &headers, &question.to_string())?)?)
    }
}
