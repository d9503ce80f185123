//! A Gabion provider. `gabion provider build` makes provider.wasm of it.

use gabion_sdk::{Error, Found, Partial, Prior, Resource, Result, Shape, fs};

gabion_sdk::provider! {
    name: "notes",
    description: "Keeps notes in files.",
    resources: [Note],
}

/// A note, kept in a file.
#[derive(Shape)]
struct Note {
    /// Where the note is kept.
    #[gabion(replace)]
    path: String,
    /// What it says.
    #[gabion(default = "")]
    text: String,
}

#[derive(Shape)]
struct Counts {
    /// How many words the text has.
    words: i64,
}

fn count(text: &str) -> Counts {
    Counts { words: text.split_whitespace().count() as i64 }
}

impl Resource for Note {
    type Config = ();
    type Outputs = Counts;

    fn validate(&self, _: &()) -> Result<()> {
        if self.path.is_empty() { Err(Error::invalid("path", "it is empty")) } else { Ok(()) }
    }

    /// `a` and `./a` are one file, which only one node may own.
    fn identity(_: &(), known: &Partial<Self>) -> Result<Option<String>> {
        Ok(known.get(Self::PATH).as_deref().map(fs::normalize).transpose()?)
    }

    fn create(&self, _: &()) -> Result<Counts> {
        fs::write(&self.path, self.text.as_bytes())?;
        Ok(count(&self.text))
    }

    fn read(&self, _: &(), _: Option<Counts>) -> Result<Option<Found<Self>>> {
        if fs::metadata(&self.path)?.is_none() {
            return Ok(None);
        }
        let text = String::from_utf8_lossy(&fs::read(&self.path)?).into_owned();
        Ok(Some(Found::new(count(&text)).with_input(Self::TEXT, text)))
    }

    fn update(&self, config: &(), _: Prior<Self>) -> Result<Counts> {
        self.create(config)
    }

    fn delete(&self, _: &(), _: Counts) -> Result<()> {
        fs::remove_file(&self.path)?;
        Ok(())
    }
}

#[test]
fn a_note_needs_a_path() {
    let note = |path: &str| Note { path: path.into(), text: String::new() };
    assert!(note("a.txt").validate(&()).is_ok());
    assert!(note("").validate(&()).is_err());
}
