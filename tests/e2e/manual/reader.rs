//! Does what a page says, as someone would who typed it in. `docs/contributing.md` has the conventions.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::PathBuf;

use super::page::Block;
use crate::harness::{World, program};

pub struct Reader {
    pub variables: Vec<(&'static str, String)>,
    /// Each command, with what it printed.
    pub transcript: String,
    world: World,
    directory: PathBuf,
    /// What the last command printed.
    seen: String,
    /// The heading of the last block, if that was a script.
    script_under: Option<String>,
}

impl Reader {
    pub fn new(mut world: World) -> Self {
        fs::create_dir(world.path("../home/bin")).unwrap();
        symlink(program(), world.path("../home/bin/gabion")).unwrap();
        world.program = Some("bash".into());
        Self {
            variables: Vec::new(),
            transcript: String::new(),
            world,
            directory: PathBuf::new(),
            seen: String::new(),
            script_under: None,
        }
    }

    pub fn follow(&mut self, block: &Block) {
        let text = block.text.as_str();
        let follows_script = self.script_under.take().is_some_and(|it| it == block.heading);
        match block.language.as_str() {
            "sh" => {
                text.lines().for_each(|line| self.enter(line));
                self.script_under = Some(block.heading.clone());
            }
            "diff" => self.edit(text),
            "text" if follows_script => {
                assert!(self.seen.contains(text), "{text}\nis not in\n{}", self.seen);
            }
            _ => {
                if let Some((file, _)) = text.strip_prefix("# ").and_then(|it| it.split_once('\n'))
                {
                    self.world.write(&self.path(file), text);
                }
            }
        }
    }

    pub fn read(&self, file: &str) -> String {
        self.world.read(&self.path(file))
    }

    fn enter(&mut self, line: &str) {
        let (typed, comment) = line.split_once(" # ").unwrap_or((line, ""));
        let typed = typed.trim();
        if let Some(name) = typed.strip_prefix("cd ") {
            return self.directory.push(name);
        }
        let mut shell = self.world.command("-e -o pipefail -c");
        shell.arg(format!("PATH=~/bin:$PATH\n{typed}")).envs(self.variables.iter().cloned());
        let run = self.world.execute(shell.current_dir(self.world.path("").join(&self.directory)));
        assert_eq!(run.code, Some(0), "`{typed}` failed:\n{run}");
        if let Some(expected) = comment.strip_prefix("=> ") {
            assert_eq!(run.stdout.trim_end(), expected, "from `{typed}`");
        }
        self.transcript += &format!("$ {typed}\n{run}\n");
        self.seen = run.stdout;
    }

    fn edit(&self, change: &str) {
        let (file, lines) = change.strip_prefix("--- ").unwrap().split_once('\n').unwrap();
        let without = |sign| -> String {
            let kept = lines.lines().filter(|line| !line.starts_with(sign));
            kept.map(|line| format!("{}\n", line.get(1..).unwrap_or_default())).collect()
        };
        self.world.edit(&self.path(file), &without('+'), &without('-'));
    }

    fn path(&self, file: &str) -> String {
        self.directory.join(file).display().to_string()
    }
}
