//! The module `file`. Paths start at the project's root, and the host decides what may be read.

use std::io;

use super::Module;
use crate::FileKind;
use crate::error::{Fault, Result};
use crate::value::{Call, Parameter, Value, native, optional, refuse_writing, required};

pub(super) const PATH: &[Parameter] = &[required("filepath", "str")];
const CONTENT: &[Parameter] = &[required("filepath", "str"), required("content", "str")];
const TWO_PATHS: &[Parameter] = &[required("src", "str"), required("dest", "str")];

const STEPS_PER_ACCESS: usize = 1000;

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("file", &[
    native("read", PATH, "str", read),
    native("readbase64", PATH, "str", |call| Ok(data_encoding::BASE64.encode(&bytes(call)?).into())),
    native("size", PATH, "int", |call| Ok(Value::Int(bytes(call)?.len() as i64))),
    native("exists", PATH, "bool", exists),
    native("abs", PATH, "str", abs),
    native("glob", &[required("pattern", "str")], "[str]", glob),
    native("modpath", &[], "str", |call| Ok(absolute(call, &call.context.sources.module_root).into())),
    native("workdir", &[], "str", |call| Ok(call.context.host.root().into())),
    native("current", &[], "str", |call| Ok(absolute(call, call.context.sources.path(call.span.file)).into())),
    native("read_env", &[required("key", "str")], "str", read_env),
    native("write", CONTENT, "any", refuse_writing),
    native("append", CONTENT, "any", refuse_writing),
    native("mkdir", &[required("directory", "str"), optional("exists", "bool")], "any", refuse_writing),
    native("delete", PATH, "any", refuse_writing),
    native("cp", TWO_PATHS, "any", refuse_writing),
    native("mv", TWO_PATHS, "any", refuse_writing),
]);

fn path<'a>(call: &'a Call) -> Result<&'a str> {
    call.budget.work(STEPS_PER_ACCESS)?;
    let path = call.str(0)?;
    if path.split('/').any(|part| part == "..") {
        return Err(call
            .fail(format!("takes no `..` in the path `{path}`"))
            .hint("start at the project's root"));
    }
    Ok(path)
}

fn unreadable(call: &Call, path: &str, error: &io::Error) -> Fault {
    call.fail(format!("cannot read `{path}`: {error}"))
}

pub(super) fn bytes(call: &Call) -> Result<Vec<u8>> {
    let path = path(call)?;
    let bytes = call.context.host.read(path).map_err(|error| unreadable(call, path, &error))?;
    call.budget.allocate(bytes.len()).map(|()| bytes)
}

fn read(call: &Call) -> Result<Value> {
    String::from_utf8(bytes(call)?)
        .map(Value::from)
        .map_err(|_| call.fail("finds bytes that are not UTF-8 text").hint("use `file.readbase64`"))
}

/// What is at a path. To be denied is an error, since "nothing" might be untrue.
fn find(call: &Call, path: &str) -> Result<Option<(String, FileKind)>> {
    call.budget.work(STEPS_PER_ACCESS)?;
    match call.context.host.resolve(path) {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            Err(unreadable(call, path, &error))
        }
        found => Ok(found.ok()),
    }
}

fn exists(call: &Call) -> Result<Value> {
    Ok(Value::Bool(find(call, path(call)?)?.is_some()))
}

fn abs(call: &Call) -> Result<Value> {
    let path = path(call)?;
    let (path, _) =
        call.context.host.resolve(path).map_err(|error| unreadable(call, path, &error))?;
    Ok(absolute(call, &path).into())
}

fn absolute(call: &Call, path: &str) -> String {
    let is_absolute = path.starts_with('/') || path.get(1..3) == Some(":/");
    if is_absolute { path.to_owned() } else { join(call.context.host.root(), path) }
}

fn join(directory: &str, name: &str) -> String {
    if name.is_empty() {
        directory.to_owned()
    } else {
        format!("{}/{name}", directory.trim_end_matches('/'))
    }
}

fn read_env(call: &Call) -> Result<Value> {
    let fault = call.refuse("is not supported, since an evaluation sees no environment");
    Err(fault.hint("pass the value with `-D`, and read it with `option()`"))
}

fn glob(call: &Call) -> Result<Value> {
    let pattern = path(call)?;
    // The directories before the first wildcard are not searched, and may be closed to us.
    let wildcard = pattern.find(['*', '?', '[']).unwrap_or(pattern.len());
    let (start, rest) = pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |at| at + 1));
    let mut parts: Vec<_> = rest.split('/').filter(|part| !part.is_empty()).collect();
    parts.dedup_by(|a, b| *a == "**" && *b == "**");
    let compile = |part: &&str| {
        glob::Pattern::new(part)
            .map_err(|error| call.fail(format!("cannot use the pattern: {}", error.msg)))
    };
    let parts = parts.iter().map(compile).collect::<Result<Vec<_>>>()?;
    let mut search = Search { call, wants_directories: pattern.ends_with('/'), found: Vec::new() };
    search.visit(&absolute(call, start), &parts)?;
    Ok(search.found.into())
}

struct Search<'a> {
    call: &'a Call<'a>,
    wants_directories: bool,
    found: Vec<Value>,
}

impl Search<'_> {
    fn visit(&mut self, path: &str, parts: &[glob::Pattern]) -> Result<()> {
        let call = self.call;
        call.budget.descend()?;
        let Some((_, kind)) = find(call, path)? else { return Ok(()) };
        let (part, rest) = match (parts.split_first(), kind) {
            (Some(split), FileKind::Directory) => split,
            (Some(_), FileKind::File) => return Ok(()),
            (None, FileKind::File) if self.wants_directories => return Ok(()),
            (None, _) => return call.push(&mut self.found, path.into()),
        };
        if part.as_str() == "." {
            return self.visit(&join(path, "."), rest);
        }
        let mut names =
            call.context.host.list(path).map_err(|error| unreadable(call, path, &error))?;
        names.sort();
        for name in names {
            let child = join(path, &name);
            let stars = part.as_str().matches('*').count();
            call.budget.work(name.len().saturating_mul(stars + 1))?;
            if part.as_str() != "**" {
                if part.matches(&name) {
                    self.visit(&child, rest)?;
                }
                continue;
            }
            let kind = call.context.host.resolve(&child).ok().map(|it| it.1);
            match rest.split_first() {
                None if kind == Some(FileKind::Directory) => self.visit(&child, rest)?,
                Some((next, after)) if next.matches(&name) => self.visit(&child, after)?,
                _ => {}
            }
            if kind == Some(FileKind::Directory) {
                self.visit(&child, parts)?;
            }
        }
        Ok(())
    }
}
