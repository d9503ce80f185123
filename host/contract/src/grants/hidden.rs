use std::path::PathBuf;

/// What no provider may see, whatever it was granted: state, and the ways to its key.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Hidden {
    /// Files and directories, which need not exist. A relative one starts at the root.
    pub paths: Vec<PathBuf>,
    pub variables: Vec<String>,
    pub in_s3: Vec<S3Prefix>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct S3Prefix {
    pub bucket: String,
    pub prefix: String,
}

impl Hidden {
    pub fn include(&mut self, other: Self) {
        self.paths.extend(other.paths);
        self.paths.sort();
        self.paths.dedup();
        self.variables.extend(other.variables);
        self.in_s3.extend(other.in_s3);
    }
}
