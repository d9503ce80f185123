//! An editor, as far as the tests need one. In a marked text, `¦` is the cursor.

use std::collections::BTreeMap;
use std::io::BufReader;
use std::process::{Child, ChildStdout, Stdio};

use lsp_server::{Message, Notification, Request, ResponseError};
use serde_json::{Value, json};

use crate::harness::World;

pub struct Client<'a> {
    pub world: &'a World,
    pub child: Child,
    output: BufReader<ChildStdout>,
    count: i32,
    texts: BTreeMap<String, String>,
    /// The latest for each URI.
    published: BTreeMap<String, Value>,
}

impl<'a> Client<'a> {
    pub fn start(world: &'a World) -> Self {
        let completion = json!({ "completionItem": { "snippetSupport": true } });
        Self::with(world, json!({ "textDocument": { "completion": completion } }))
    }

    pub fn with(world: &'a World, capabilities: Value) -> Self {
        let mut command = world.command("lsp --stdio");
        let mut child = command.stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (texts, published) = Default::default();
        let mut client = Self { world, child, output, count: 0, texts, published };
        client.request("initialize", json!({ "capabilities": capabilities })).unwrap();
        client.notify("initialized", json!({}));
        client
    }

    fn send(&mut self, message: impl Into<Message>) {
        message.into().write(self.child.stdin.as_mut().unwrap()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(Notification::new(method.into(), params));
    }

    #[track_caller]
    fn receive(&mut self) -> Option<Result<Value, ResponseError>> {
        match Message::read(&mut self.output).unwrap().expect("the server has ended") {
            Message::Response(response) => return Some(response.response_result),
            Message::Request(request) => panic!("{request:?}"),
            Message::Notification(Notification { params, .. }) => {
                self.published.insert(params["uri"].as_str().unwrap().into(), params);
            }
        }
        None
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Result<Value, ResponseError> {
        self.count += 1;
        self.send(Request::new(self.count.into(), method.into(), params));
        loop {
            if let Some(answer) = self.receive() {
                return answer;
            }
        }
    }

    pub fn uri(&self, path: &str) -> String {
        url::Url::from_file_path(self.world.path(path)).unwrap().into()
    }

    pub fn name(&self, uri: &str) -> String {
        let path = url::Url::parse(uri).unwrap().to_file_path().unwrap();
        path.strip_prefix(self.world.path("")).unwrap().display().to_string()
    }

    pub fn text(&self, path: &str) -> String {
        self.texts.get(path).cloned().unwrap_or_else(|| self.world.read(path))
    }

    /// Opens or changes a file, and saves nothing.
    pub fn write(&mut self, path: &str, text: &str) {
        self.count += 1;
        let (uri, version) = (self.uri(path), self.count);
        if self.texts.insert(path.into(), text.into()).is_some() {
            let document = json!({ "uri": uri, "version": version });
            let params = json!({ "textDocument": document, "contentChanges": [{ "text": text }] });
            return self.notify("textDocument/didChange", params);
        }
        let document =
            json!({ "uri": uri, "version": version, "languageId": "gabion", "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    pub fn close(&mut self, path: &str) {
        self.texts.remove(path);
        self.notify("textDocument/didClose", json!({ "textDocument": { "uri": self.uri(path) } }));
    }

    /// Gives the file this text, and waits for its diagnostics.
    pub fn check(&mut self, path: &str, text: &str) -> Vec<String> {
        self.write(path, text);
        let uri = self.uri(path);
        while self.published.get(&uri).is_none_or(|it| it["version"] != self.count) {
            self.receive();
        }
        self.faults(path)
    }

    /// Waits until `path` has so many.
    pub fn await_faults(&mut self, path: &str, count: usize) -> Vec<String> {
        while self.faults(path).len() != count {
            self.receive();
        }
        self.faults(path)
    }

    /// Each as its severity, the text under it, and its message.
    fn faults(&self, path: &str) -> Vec<String> {
        let all = self.published.get(&self.uri(path)).and_then(|it| it["diagnostics"].as_array());
        let show = |it: &Value| {
            let severity = if it["severity"] == 1 { "error" } else { "warning" };
            format!(
                "{severity} at {}: {}",
                self.under(path, &it["range"]),
                it["message"].as_str().unwrap()
            )
        };
        all.into_iter().flatten().map(show).collect()
    }

    pub fn under(&self, path: &str, range: &Value) -> String {
        let text = self.text(path);
        text[offset(&text, &range["start"])..offset(&text, &range["end"])].to_owned()
    }

    /// The saved file with `old` replaced by the marked text `new`. Gives the cursor.
    #[track_caller]
    pub fn typing(&mut self, path: &str, old: &str, new: &str) -> Value {
        let saved = self.world.read(path);
        assert!(saved.contains(old), "{path} does not hold {old:?}");
        self.marked(path, &saved.replacen(old, new, 1))
    }

    pub fn marked(&mut self, path: &str, marked: &str) -> Value {
        self.write(path, &marked.replace('¦', ""));
        self.cursor(path, marked.find('¦').unwrap())
    }

    /// The cursor in the first place that reads as the marked text.
    #[track_caller]
    pub fn at(&self, path: &str, marked: &str) -> Value {
        let start = self.text(path).find(&marked.replace('¦', "")).expect(marked);
        self.cursor(path, start + marked.find('¦').unwrap())
    }

    pub fn cursor(&self, path: &str, offset: usize) -> Value {
        let before = &self.text(path)[..offset];
        let character = before.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({ "line": before.matches('\n').count(), "character": character });
        json!({
            "textDocument": { "uri": self.uri(path) },
            "position": position,
            "range": { "start": position, "end": position },
            "context": { "includeDeclaration": true, "diagnostics": [] },
        })
    }

    #[track_caller]
    pub fn ask(&mut self, method: &str, cursor: Value) -> Value {
        self.request(&format!("textDocument/{method}"), cursor).unwrap()
    }

    pub fn edited(&self, path: &str, edits: &Value) -> String {
        let mut text = self.text(path);
        let span =
            |it: &Value| offset(&text, &it["range"]["start"])..offset(&text, &it["range"]["end"]);
        let edits = edits.as_array().unwrap().iter();
        let mut edits = Vec::from_iter(edits.map(|it| (span(it), it["newText"].as_str().unwrap())));
        edits.sort_by_key(|(span, _)| span.start);
        assert!(edits.windows(2).all(|it| it[0].0.end <= it[1].0.start), "{edits:?} overlap");
        edits.into_iter().rev().for_each(|(span, new)| text.replace_range(span, new));
        text
    }

    /// Carries out a workspace edit, and saves.
    pub fn apply(&mut self, edit: &Value) {
        for (uri, edits) in edit["changes"].as_object().unwrap() {
            let path = self.name(uri);
            let text = self.edited(&path, edits);
            self.world.write(&path, &text);
            self.write(&path, &text);
        }
    }

    /// As `path:line text`.
    pub fn place(&self, location: &Value) -> String {
        let (path, range) = (self.name(location["uri"].as_str().unwrap()), &location["range"]);
        format!(
            "{path}:{} {}",
            range["start"]["line"].as_u64().unwrap() + 1,
            self.under(&path, range)
        )
    }
}

impl Drop for Client<'_> {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// Panics unless the position is in the text, and between two characters.
fn offset(text: &str, position: &Value) -> usize {
    let [line, column] = ["line", "character"].map(|it| position[it].as_u64().unwrap() as usize);
    let start: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let units = Vec::from_iter(text.split('\n').nth(line).unwrap().encode_utf16());
    start + String::from_utf16(&units[..column]).unwrap().len()
}
