//! Asks as a browser would, in HTTP/1.0 so that a body comes plain.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::Value;

/// It only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(300);

pub struct Site {
    pub host: String,
    /// With both its slashes.
    pub path: String,
}

impl Site {
    pub fn announced_on(screen: &mut impl Read) -> Self {
        read_through(screen, "Watch at http://");
        let url = read_through(screen, "\n");
        let (host, path) = url.trim().split_once('/').unwrap();
        Self { host: host.into(), path: format!("/{path}") }
    }

    pub fn send(&self, method: &str, path: &str, host: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let request = format!("{method} {path} HTTP/1.0\r\nHost: {host}\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    /// The head and the body.
    pub fn ask(&self, method: &str, path: &str, host: &str) -> (String, String) {
        let answer = std::io::read_to_string(self.send(method, path, host)).unwrap();
        let (head, body) = answer.split_once("\r\n\r\n").unwrap();
        (head.into(), body.into())
    }

    /// Returns once the program has begun to answer.
    pub fn follow(&self) -> View {
        let mut stream = self.send("GET", &format!("{}events", self.path), &self.host);
        assert!(read_through(&mut stream, "\r\n\r\n").contains("text/event-stream"));
        let (graph, steps, lines, status, heard) = Default::default();
        View { stream: BufReader::new(stream), graph, steps, lines, status, heard }
    }
}

/// Reads no byte beyond `end`.
#[track_caller]
pub fn read_through(stream: &mut impl Read, end: &str) -> String {
    let mut bytes = Vec::new();
    while !bytes.ends_with(end.as_bytes()) {
        let mut byte = [0];
        let is_read = stream.read_exact(&mut byte).is_ok();
        assert!(is_read, "no {end:?} in\n{}", String::from_utf8_lossy(&bytes));
        bytes.extend(byte);
    }
    String::from_utf8(bytes).unwrap()
}

/// What the frames have told so far.
pub struct View {
    stream: BufReader<TcpStream>,
    pub graph: Value,
    /// By address.
    pub steps: BTreeMap<String, Value>,
    pub lines: Vec<Value>,
    pub status: Value,
    /// All of it, as it came.
    pub heard: String,
}

impl View {
    #[track_caller]
    pub fn until(&mut self, is_there: impl Fn(&Self) -> bool) -> &mut Self {
        while !is_there(self) {
            let mut line = String::new();
            let length = self.stream.read_line(&mut line).unwrap();
            assert!(length > 0, "the stream ended at {}", self.status);
            self.heard += &line;
            if let Some(data) = line.strip_prefix("data: ") {
                self.take(&serde_json::from_str(data).unwrap());
            }
        }
        self
    }

    #[track_caller]
    pub fn until_the_end(&mut self) -> &mut Self {
        self.until(|view| view.status["isLast"] == true)
    }

    /// Each step, as `ADDRESS DECISION STAGE`.
    pub fn stages(&self) -> Vec<String> {
        let word = |value: &Value| value.as_str().unwrap_or("waits").to_owned();
        let line =
            |it: &Value| ["address", "decision", "stage"].map(|key| word(&it[key])).join(" ");
        self.steps.values().map(line).collect()
    }

    pub fn has_started(&self, address: &str) -> bool {
        self.steps.get(address).is_some_and(|step| !step["stage"].is_null())
    }

    /// Each edge, as `AWAITED -> WAITING`, sorted.
    pub fn edges(&self) -> Vec<String> {
        let name = |at: &Value| {
            self.graph["nodes"][at.as_u64().unwrap() as usize]["address"].as_str().unwrap()
        };
        let edges = self.graph["edges"].as_array().unwrap().iter();
        let mut edges =
            Vec::from_iter(edges.map(|it| format!("{} -> {}", name(&it[1]), name(&it[0]))));
        edges.sort();
        edges
    }

    fn take(&mut self, frame: &Value) {
        for (name, kept) in [("graph", &mut self.graph), ("status", &mut self.status)] {
            if !frame[name].is_null() {
                *kept = frame[name].clone();
            }
        }
        for step in frame["steps"].as_array().unwrap() {
            self.steps.insert(step["address"].as_str().unwrap().into(), step.clone());
        }
        self.lines.extend(frame["lines"].as_array().unwrap().iter().cloned());
    }
}
