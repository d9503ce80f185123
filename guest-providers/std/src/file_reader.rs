use gabion_sdk::fs::{self, FileType};
use gabion_sdk::{DataSource, Error, Result, Shape};

use crate::files::{self, Fingerprint};

/// Even a text of control characters, each six bytes in JSON, then fits in a reply.
const MAX_SIZE: u64 = 8 << 20;
const ADVICE: &str = "declare it under `assets` to use its bytes or its digest";

/// Reads a UTF-8 text file of up to 8 MiB. Needs a `read` grant. To read a file that the same apply
/// writes, refer to the step that writes it, or name that step in `@depends-on`.
#[derive(Shape)]
pub(crate) struct FsFile {
    /// The file to read, from the project's root.
    #[gabion(reads)]
    path: String,
}

#[derive(Debug, Shape)]
pub(crate) struct Text {
    /// The file's text, exactly as it is.
    content: String,
    /// The SHA-256 of the content, in hexadecimal.
    sha256: String,
    /// The length in bytes.
    size: u64,
}

impl DataSource for FsFile {
    type Config = ();
    type Outputs = Text;

    fn read(&self, _: &()) -> Result<Text> {
        let refuse = |why: &str| Error::invalid("path", format!("'{}' {why}", self.path));
        let found = fs::metadata(&self.path)?.ok_or_else(|| refuse("does not exist"))?;
        if found.file_type != FileType::File {
            return Err(refuse(&format!("is {}, not a file", files::noun(found.file_type))));
        }
        if found.size > MAX_SIZE {
            return Err(refuse(&format!("is larger than {} MiB; {ADVICE}", MAX_SIZE >> 20)));
        }
        let content = String::from_utf8(fs::read(&self.path)?)
            .map_err(|_| refuse(&format!("is not UTF-8 text; {ADVICE}")))?;
        let file = Fingerprint::of(content.as_bytes());
        Ok(Text { content, size: file.size(), sha256: hex::encode(file.digest()) })
    }

    fn validate(&self, _: &()) -> Result<()> {
        files::check_path("path", &self.path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_text_file_of_bounded_size_is_read() {
        let root = tempfile::tempdir().unwrap();
        let path = format!("{}/a", root.path().display());
        let read = || FsFile { path: path.clone() }.read(&());
        let refusal = || read().unwrap_err().to_string();
        assert!(refusal().ends_with("/a' does not exist"));
        std::fs::write(&path, "é\r\n").unwrap();
        let Text { content, size, sha256 } = read().unwrap();
        assert_eq!((content.as_str(), size), ("é\r\n", 4));
        assert_eq!(Ok(sha256), crate::functions::sha256(content));
        std::fs::write(&path, [0xff]).unwrap();
        assert!(refusal().contains("is not UTF-8 text"));
        std::fs::File::create(&path).unwrap().set_len(MAX_SIZE + 1).unwrap();
        assert!(refusal().contains("is larger than 8 MiB"));
        std::fs::remove_file(&path).and_then(|()| std::fs::create_dir(&path)).unwrap();
        assert!(refusal().ends_with("is a directory, not a file"));
    }
}
