//! A `gabion serve` on loopback, and the ways to call it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Map, json};

/// A child that is killed when it is dropped, so that a failure leaves nothing spinning.
pub(super) struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub(super) struct Server {
    pub address: SocketAddr,
    /// What holds the stacks' directories.
    pub files: PathBuf,
    process: Process,
    gabion: PathBuf,
    home: PathBuf,
    tokens: BTreeMap<&'static str, String>,
}

impl Server {
    /// With the default workers, policy and store, and a token for each tenant.
    pub(super) fn start(
        gabion: &Path,
        home: &Path,
        tenants: impl Iterator<Item = &'static str>,
    ) -> Result<Self> {
        let (mut tokens, mut configured) = (BTreeMap::new(), Map::new());
        for tenant in tenants {
            let (token, sha256) = new_token(gabion, home)?;
            let entry = json!({ "name": "bench", "scope": "apply", "sha256": sha256 });
            configured.insert(tenant.to_owned(), json!({ "tokens": [entry] }));
            tokens.insert(tenant, token);
        }
        let configuration =
            json!({ "listen": "127.0.0.1:0", "directory": "server", "tenants": configured });
        fs::write(home.join("server.json"), configuration.to_string())?;

        let (mut serve, log) = (command(gabion, home), home.join("server.log"));
        serve.args(["serve", "--config", "server.json"]);
        let mut process =
            Process(serve.stdout(Stdio::piped()).stderr(File::create(&log)?).spawn()?);
        let mut line = String::new();
        let stdout = process.0.stdout.as_mut().context("standard output is no pipe")?;
        BufReader::new(stdout).read_line(&mut line)?;
        let Some(address) = line.trim_end().strip_prefix("Listening on http://") else {
            bail!("the server did not start: {line}{}", fs::read_to_string(log)?);
        };
        Ok(Self {
            address: address.parse()?,
            files: home.join("server/files"),
            process,
            gabion: gabion.to_owned(),
            home: home.to_owned(),
            tokens,
        })
    }

    pub(super) fn id(&self) -> u32 {
        self.process.0.id()
    }

    /// `gabion up` of a project's only stack.
    pub(super) fn up(&self, tenant: &str, project: &Path) -> Command {
        let mut up = command(&self.gabion, &self.home);
        up.args(["up", "--yes", "--server", &format!("http://{}", self.address)]);
        up.current_dir(project).env("GABION_TOKEN", &self.tokens[tenant]);
        up
    }

    pub(super) fn get(&self, tenant: &str, path: &str) -> Result<String> {
        get(self.address, path, &format!("Authorization: Bearer {}\r\n", self.tokens[tenant]))
    }
}

/// The body of a 200, over a new connection. In HTTP/1.0 it is all that follows the head.
pub(super) fn get(address: SocketAddr, path: &str, headers: &str) -> Result<String> {
    let mut connection = TcpStream::connect(address).context("cannot reach the server")?;
    connection.set_read_timeout(Some(Duration::from_secs(60)))?;
    let request = format!("GET {path} HTTP/1.0\r\nHost: {address}\r\n{headers}\r\n");
    connection.write_all(request.as_bytes())?;
    let mut answer = String::new();
    connection.read_to_string(&mut answer).with_context(|| format!("{path} did not answer"))?;
    let (head, body) = answer.split_once("\r\n\r\n").unwrap_or_default();
    ensure!(head.split(' ').nth(1) == Some("200"), "{path} answered {answer:?}");
    Ok(body.to_owned())
}

fn command(gabion: &Path, home: &Path) -> Command {
    let mut command = Command::new(gabion);
    command.current_dir(home).env_clear().env("HOME", home).stdin(Stdio::null());
    command
}

/// A token and its SHA-256.
fn new_token(gabion: &Path, home: &Path) -> Result<(String, String)> {
    let output =
        command(gabion, home).args(["serve", "token"]).stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8(output.stdout)?;
    let word = |matches: fn(&&str) -> bool| {
        let found = text.split_whitespace().find(matches).map(str::to_owned);
        found.context("`gabion serve token` printed no token and digest")
    };
    let is_digest = |word: &&str| word.len() == 64 && word.chars().all(|it| it.is_ascii_hexdigit());
    Ok((word(|word| word.starts_with("gbn_"))?, word(is_digest)?))
}
