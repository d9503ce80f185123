//! What a power cut at any moment would leave, from a trace of the program's system calls.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine};
use regex::Regex;
use serde_json::Value;

use crate::harness::{WRITE_OUT, World, program};

const TRACED: &str = "/^(open|mkdir|rename|unlink|link|write$|pwrite|f(data)?sync)";
const NEVER: usize = usize::MAX;

/// One system call that succeeded. Its times are lines of the trace.
#[derive(Clone)]
struct Call {
    act: Act,
    /// A file goes by the name that it ends up with.
    path: PathBuf,
    start: usize,
    end: usize,
}

#[derive(Clone, PartialEq)]
enum Act {
    Make,
    Write(String),
    /// From this name.
    Rename(PathBuf),
    Remove,
    Sync,
}

struct Trace {
    calls: Vec<Call>,
    root: PathBuf,
}

impl Trace {
    fn of(world: &World, arguments: &str) -> Self {
        Self::with(world, arguments, &[&format!("trace={TRACED}")])
    }

    fn with(world: &World, arguments: &str, rules: &[&str]) -> Self {
        let mut strace = std::process::Command::new("strace");
        strace.env_clear().current_dir(world.path(""));
        strace.envs(world.command("").get_envs().filter_map(|(name, it)| Some((name, it?))));
        strace.args(["-f", "-y", "-qq", "-s", "9999999", "-o", "../trace"]);
        strace
            .args(rules.iter().flat_map(|it| ["-e", it]))
            .arg(program())
            .args(arguments.split(' '));
        let output = strace.output().expect("these tests need strace");
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

        let (text, mut begun, mut calls) = (world.read("../trace"), HashMap::new(), Vec::new());
        let (root, parse) = (world.path(""), parser());
        for (end, line) in text.lines().enumerate() {
            let (thread, line) = line.split_once(' ').map(|it| (it.0, it.1.trim())).unwrap();
            if let Some(first) = line.strip_suffix(" <unfinished ...>") {
                begun.insert(thread, (end, first));
                continue;
            }
            let (start, whole) = match line.split_once(" resumed>") {
                Some((_, rest)) => (begun[thread].0, format!("{}{rest}", begun[thread].1)),
                None => (end, line.to_owned()),
            };
            let call = |(act, path)| Call { act, path: root.join(path), start, end };
            calls.extend(parse(&whole).map(call));
        }
        let renamed = |it: &Call| match &it.act {
            Act::Rename(from) => Some((root.join(from), it.path.clone())),
            _ => None,
        };
        let names: HashMap<_, _> = calls.iter().filter_map(renamed).collect();
        for call in &mut calls {
            call.path = names.get(&call.path).unwrap_or(&call.path).clone();
        }
        Self { calls, root }
    }

    fn on<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a Call> {
        self.calls.iter().filter(move |it| it.path == path)
    }

    fn synced_after(&self, path: &Path, change: &Call) -> usize {
        let syncs = self.on(path).filter(|it| it.act == Act::Sync && it.start > change.end);
        syncs.map(|it| it.end).min().unwrap_or(NEVER)
    }

    fn content_is_durable(&self, path: &Path) -> usize {
        let write = self.on(path).filter(|it| matches!(it.act, Act::Write(_))).last();
        write.map_or(0, |it| self.synced_after(path, it))
    }

    /// From when a power cut would leave the file as it was after the first such `act`.
    fn is_durable(&self, path: &Path) -> usize {
        let name = |path: &Path| {
            let renamed = self.on(path).find(|it| matches!(it.act, Act::Rename(_)));
            let change =
                renamed.or(self.on(path).find(|it| matches!(it.act, Act::Make | Act::Remove)));
            change.map_or(0, |it| self.synced_after(path.parent().unwrap(), it))
        };
        path.ancestors().map(name).fold(self.content_is_durable(path), usize::max)
    }

    /// Each with the write of its batch.
    fn records(&self) -> Vec<(Value, &Call)> {
        let mut all = Vec::new();
        for call in self.calls.iter().filter(|it| it.path.parent().unwrap().ends_with("journal")) {
            let Act::Write(text) = &call.act else { continue };
            let sealed = text.split(r#"ciphertext\":\""#).nth(1).unwrap().split('\\').next();
            let batch = BASE64_STANDARD.decode(sealed.unwrap()).unwrap();
            let batch: Value = serde_json::from_slice(&batch).unwrap();
            all.extend(batch["records"].as_array().unwrap().iter().map(|it| (it.clone(), call)));
        }
        all
    }

    /// Gives the number of calls that it has checked.
    fn check(&self) -> Result<usize, String> {
        let (mut open, mut count) = (HashMap::new(), 0);
        for (record, batch) in self.records() {
            if let Some(intent) = record.get("intend") {
                let file =
                    self.root.join(intent["entry"]["inputs"]["value"]["path"].as_str().unwrap());
                let start = self.on(&file).next().unwrap().start;
                if self.is_durable(&batch.path) > start {
                    return Err(format!(
                        "the call on {file:?} starts before its intent is durable"
                    ));
                }
                let rename = self.on(&file).find(|it| matches!(it.act, Act::Rename(_)));
                if intent["operation"] == "update"
                    && self.content_is_durable(&file) > rename.unwrap().start
                {
                    return Err(format!("{file:?} is replaced by one that is not durable"));
                }
                open.insert(intent["entry"]["address"].clone(), file);
            }
            let concluded = record.get("remove").unwrap_or(&record["put"]["address"]);
            if let Some(file) = open.remove(concluded) {
                count += 1;
                // A write can reach the disk at any moment after its start.
                if self.is_durable(&file) > batch.start {
                    return Err(format!(
                        "the result for {file:?} is written before that is durable"
                    ));
                }
            }
        }
        assert_eq!(open, HashMap::new());
        Ok(count)
    }

    /// As it would be of a program that left out those syncs.
    fn without_syncs(&self, is_left_out: impl Fn(&Path) -> bool) -> Self {
        let mut calls = self.calls.clone();
        calls.retain(|it| it.act != Act::Sync || !is_left_out(&it.path));
        assert!(calls.len() < self.calls.len());
        Self { calls, root: self.root.clone() }
    }
}

fn parser() -> impl Fn(&str) -> Option<(Act, PathBuf)> {
    let by_handle = Regex::new(r#"^\w+\(\d+<([^>]*)>(?:, "(.*)")?"#).unwrap();
    let by_name = Regex::new(r#"(?:<([^>]*)>, )?"([^"]*)""#).unwrap();
    move |line| {
        let (name, result) = (line.split_once('(')?.0, line.rsplit_once(" = ")?.1);
        let mut paths = by_name
            .captures_iter(line)
            .map(|it| Path::new(it.get(1).map_or("", |directory| directory.as_str())).join(&it[2]));
        let handle = by_handle.captures(line);
        Some(match name {
            _ if result.starts_with(['-', '?']) => return None,
            "fsync" | "fdatasync" => (Act::Sync, handle?[1].into()),
            _ if name.contains("write") => handle.map(|it| {
                (Act::Write(it.get(2).map_or("", |text| text.as_str()).into()), it[1].into())
            })?,
            _ if name.starts_with("open") => {
                line.contains("O_CREAT").then_some(())?;
                (Act::Make, result.split(['<', '>']).nth(1)?.into())
            }
            _ if name.starts_with("mkdir") => (Act::Make, paths.next()?),
            _ if name.starts_with("unlink") => (Act::Remove, paths.next()?),
            _ => (Act::Rename(paths.next()?), paths.next()?),
        })
    }
}

/// Files that are ready together, and a chain that is long enough for the store to make its files ahead.
fn files_and_a_chain() -> World {
    let link = |n| {
        format!("n{n}: std.fs-file {{ path: 'out/n{n}', content: resource.n{}.sha256 }}\n", n - 1)
    };
    let body = format!(
        "resources: {{
           many: std.fs-file {{
             @for-each: {{ for n in @core.range(60): $'{{{{ n }}}}' => n }}
             path: $'out/deep/er/{{{{ @each.key }}}}', content: 'first', create-directory: true
           }}
           n0: std.fs-file {{ path: 'out/n0', content: 'first' }}
           {}
         }}",
        (1..40).map(link).collect::<String>()
    );
    let world = World::with(&body, WRITE_OUT);
    world.edit("dev.ub", "key-file {}", "noop {}");
    world
}

#[test]
fn an_intent_is_durable_before_its_call_and_a_result_only_after_its_file() {
    let world = files_and_a_chain();
    assert_eq!(Trace::of(&world, "up --yes").check(), Ok(100));
    world.edit("factory.ub", "'first'", "'second'");
    let updates = Trace::of(&world, "up --yes");
    assert_eq!(updates.check(), Ok(100));
    assert_eq!(updates.on(&world.path("out/n7")).filter(|it| it.act == Act::Sync).count(), 1);
    world.edit("factory.ub", "out/deep/er/", "out/else/where/");
    assert_eq!(Trace::of(&world, "up --yes").check(), Ok(120));
    assert_eq!(Trace::of(&world, "destroy --yes").check(), Ok(100));
}

#[test]
fn where_times_cannot_be_set_each_file_is_synced_and_has_a_checkpoint() {
    let rules = [&format!("trace={TRACED}|^utimensat"), "inject=utimensat:error=EPERM"];
    let trace = Trace::with(&files_and_a_chain(), "up --yes", &rules);
    assert_eq!(trace.check(), Ok(100));
    assert_eq!(trace.records().iter().filter(|it| it.0.get("checkpoint").is_some()).count(), 100);
}

#[test]
fn the_check_fails_without_any_one_kind_of_sync() {
    let world = files_and_a_chain();
    let trace = Trace::of(&world, "up --yes");
    let (journal, out) = (world.path(".gabion/state/factory/dev/journal"), world.path("out"));
    let fault =
        |is_left_out: &dyn Fn(&Path) -> bool| trace.without_syncs(is_left_out).check().unwrap_err();
    assert!(fault(&|it| it.parent() == Some(&journal)).contains("before its intent"));
    assert!(fault(&|it| it == journal).contains("before its intent"));
    for path in [out.join("n39"), out.join("deep/er"), out.join("deep"), out, world.path("")] {
        assert!(fault(&|it| it == path).contains("before"), "{path:?}");
    }
}
