//! Terraform's flags have one dash, so they would read as a short flag and its value: `-out=x` as `-o ut=x`.

use std::ffi::OsString;

const SPELLINGS: [(&str, &str); 10] = [
    ("-auto-approve", "gabion up --yes"),
    ("-chdir", "-C DIR"),
    ("-destroy", "--destroy"),
    ("-json", "--format json"),
    ("-out", "--out=FILE"),
    ("-raw", "--format raw"),
    ("-replace", "--replace ADDRESS"),
    ("-target", "--target ADDRESS"),
    ("-var", "--input NAME=VALUE"),
    ("-var-file", "--inputs FILE"),
];

pub(super) fn refusal(arguments: &[OsString]) -> Option<String> {
    // A marker's key may start with a dash.
    let flags = arguments.iter().take_while(|argument| *argument != "--" && *argument != "marker");
    let mut names = flags.filter_map(|flag| flag.to_str()?.split('=').next());
    let (theirs, ours) = names.find_map(|name| SPELLINGS.iter().find(|(it, _)| *it == name))?;
    Some(format!("error: `{theirs}` is Terraform's flag; write `{ours}`"))
}
