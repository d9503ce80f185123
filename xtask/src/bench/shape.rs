//! Factories that write `out/N.txt` for each N below a count, and what those files must hold.

use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

use super::measure;
use super::project::{Project, Tool};

const LAYER_WIDTH: usize = 100;

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// One node, with an instance for each file.
    ForEach,
    /// Each node holds the digest of the one before it.
    Chain,
    /// Each node holds the digests of two in the layer before its own.
    Layers,
}

impl Shape {
    pub(super) fn project(self, gabion: &Tool, count: usize) -> Result<Project<'_>> {
        gabion.stack(&self.factory(count), "'gabion:std': { write: ['out'] }")
    }

    pub(super) fn factory(self, count: usize) -> String {
        let resources = match self {
            Self::ForEach => format!(
                "    file: std.fs-file {{
      @for-each: {{ for n in @core.range({count}): $'{{{{ n }}}}' => n }}
      path: $'out/{{{{ @each.key }}}}.txt'
      content: $'File {{{{ @each.key }}}}'
      create-directory: true
    }}\n"
            ),
            Self::Chain | Self::Layers => (0..count).map(|number| self.node(number)).collect(),
        };
        format!(
            "factory: {{\n  imports: {{ std: 'gabion:std' }}\n  resources: {{\n{resources}  }}\n}}\n"
        )
    }

    /// Fails unless the project at `root` has exactly these files, each with the right text.
    pub(super) fn verify(self, root: &Path, count: usize) -> Result<()> {
        let found = measure::file_sizes(&root.join("out"))?.len();
        ensure!(found == count, "there are {found} files, not {count}");
        let mut digests = Vec::with_capacity(count);
        for number in 0..count {
            let expected = self.content(number, |source| hex::encode(digests[source]));
            let name = format!("out/{number}.txt");
            let text = fs::read_to_string(root.join(&name))
                .with_context(|| format!("cannot read {name}"))?;
            ensure!(text == expected, "{name} holds {text:?}, not {expected:?}");
            digests.push(Sha256::digest(text));
        }
        Ok(())
    }

    fn node(self, number: usize) -> String {
        let content = self.content(number, |from| format!("{{{{ resource.file-{from}.sha256 }}}}"));
        format!(
            "    file-{number}: std.fs-file {{ path: 'out/{number}.txt', content: $'{content}', \
             create-directory: true }}\n"
        )
    }

    fn content(self, number: usize, digest_of: impl Fn(usize) -> String) -> String {
        let sources = match self {
            Self::Chain if number > 0 => vec![number - 1],
            Self::Layers if number >= LAYER_WIDTH => {
                let above = number - LAYER_WIDTH;
                vec![above, above - above % LAYER_WIDTH + (above + 1) % LAYER_WIDTH]
            }
            _ => Vec::new(),
        };
        let mut content = format!("File {number}");
        for source in sources {
            _ = write!(content, " {}", digest_of(source));
        }
        content
    }
}
