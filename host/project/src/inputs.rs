//! Inputs from files and variables.

use std::ffi::OsStr;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use gabion_driver::host::Observer;
use gabion_driver::{Error, Result};
use gabion_lang::inputs::VARIABLE_PREFIX;
use gabion_lang::source::MAX_SOURCE_BYTES;
use gabion_select::{Format, Value as Parsed};

use crate::disk::read_stream;
use crate::kcl::{self, Evaluation};
use crate::paths;
use crate::surroundings::Surroundings;

/// The JSON or YAML of the file `name`, which is at `path`, and the files that were read for it, from the
/// root. If the factory `has_secrets`, nothing of the file may be shown.
pub(crate) fn read(
    root: &Path,
    name: &Path,
    path: PathBuf,
    has_secrets: bool,
    observer: &dyn Observer,
) -> Result<(Vec<u8>, Vec<String>)> {
    let unreadable = |error| unreadable_file(name, &error);
    let (bytes, mut read) = if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("k")) {
        let directory = path.parent().unwrap_or(&path).canonicalize().map_err(unreadable)?;
        // A file outside the project has the root that `gabion eval` would find from its directory.
        let root = if directory.starts_with(root) { root } else { kcl::root(&directory) };
        let (entry, (options, packages)) = (&*path, Default::default());
        let evaluation =
            Evaluation { root, entry, options, packages, has_secrets, refuses_surprises: true };
        let evaluated = evaluation.run(|text| {
            if !has_secrets {
                observer.notice(text.strip_suffix('\n').unwrap_or(text));
            }
        })?;
        let value = evaluated.document.into_value();
        if matches!(&value, Parsed::Object(members) if members.is_empty()) {
            return Err(no_inputs(name));
        }
        (value.render(Format::Json)?.into_bytes(), evaluated.sources)
    } else {
        let bytes = File::open(&path).and_then(|file| read_stream(file, MAX_SOURCE_BYTES));
        (bytes.map_err(unreadable)?, Vec::new())
    };
    // A pipe is left out, since nothing of it outlasts the run.
    read.extend(path.is_file().then_some(path));
    let from_root = |path: &PathBuf| {
        paths::from_root(root, path).map_err(|it| Error::io("read the inputs file", path, &it))
    };
    Ok((bytes, read.iter().map(from_root).collect::<Result<_>>()?))
}

pub(crate) fn variables(surroundings: &Surroundings) -> Result<Vec<(String, String)>> {
    let variables = surroundings.variables.iter().filter(|(name, _)| is_input_variable(name));
    variables
        .map(|(name, value)| {
            let name = name.to_string_lossy().into_owned();
            let text = value.to_str().ok_or_else(|| {
                Error::new("gabion.inputs.variable", format!("{name} is not UTF-8 text"))
            })?;
            Ok((name, text.to_owned()))
        })
        .collect()
}

/// Such a variable may hold a secret, which a provider gets only as an argument.
pub(crate) fn is_input_variable(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(VARIABLE_PREFIX.as_bytes())
}

/// A file that was cut short looks like this, and the defaults must not step in.
fn no_inputs(name: &Path) -> Error {
    let message = format!("cannot take inputs from {}: it gives no value", name.display());
    Error::new("gabion.inputs.file", message)
        .with_hint("each input is a top-level variable with no `_` before its name; for none, leave out `--inputs`")
}

fn unreadable_file(name: &Path, error: &io::Error) -> Error {
    let text = name.to_string_lossy();
    let hint = match &*text {
        "-" => "standard input is `/dev/stdin`",
        _ if text.starts_with('~') => "the shell did not expand `~`; write `$HOME` in its place",
        _ if text.contains('=') => {
            // It is not quoted, since its value may be a secret.
            let message = format!("cannot read an inputs file with `=` in its name: {error}");
            return Error::new("gabion.io", message)
                .with_hint("one value is set with `--input NAME=VALUE`");
        }
        _ => return Error::io("read the inputs file", name, error),
    };
    Error::io("read the inputs file", name, error).with_hint(hint)
}
