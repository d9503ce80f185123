//! A `gabion serve` on loopback, and the ways to call it.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};
use serde_json::{Map, json};

use super::http;
use super::process::{Process, isolated};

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

        let (mut serve, log) = (isolated(gabion, home), home.join("server.log"));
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
        let mut up = isolated(&self.gabion, &self.home);
        up.args(["up", "--yes", "--server", &format!("http://{}", self.address)]);
        up.current_dir(project).env("GABION_TOKEN", &self.tokens[tenant]);
        up
    }

    pub(super) fn get(&self, tenant: &str, path: &str) -> Result<String> {
        http::get(self.address, path, &self.authorization(tenant))
    }

    pub(super) fn post(&self, tenant: &str, path: &str, body: &str) -> Result<String> {
        http::post(self.address, path, &self.authorization(tenant), body)
    }

    fn authorization(&self, tenant: &str) -> String {
        format!("Authorization: Bearer {}\r\n", self.tokens[tenant])
    }
}

/// A token and its SHA-256.
fn new_token(gabion: &Path, home: &Path) -> Result<(String, String)> {
    let output =
        isolated(gabion, home).args(["serve", "token"]).stderr(Stdio::inherit()).output()?;
    let text = String::from_utf8(output.stdout)?;
    let word = |matches: fn(&&str) -> bool| {
        let found = text.split_whitespace().find(matches).map(str::to_owned);
        found.context("`gabion serve token` printed no token and digest")
    };
    let is_digest = |word: &&str| word.len() == 64 && word.chars().all(|it| it.is_ascii_hexdigit());
    Ok((word(|word| word.starts_with("gbn_"))?, word(is_digest)?))
}
