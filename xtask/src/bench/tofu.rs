//! OpenTofu with one provider, both from conda-forge.

use std::path::PathBuf;

use anyhow::Result;

use super::project::{Project, Tool};
use crate::conda;

pub(super) const VERSION: &str = "1.11.5";
pub(super) const LOCAL: Provider = Provider { name: "local", version: "2.9.0" };
pub(super) const AWS: Provider = Provider { name: "aws", version: "6.46.0" };

const CYCLE: [&[&str]; 3] =
    [&["plan", "-out=saved"], &["apply", "saved"], &["plan", "-detailed-exitcode"]];

pub(super) struct Provider {
    name: &'static str,
    pub version: &'static str,
}

pub(super) struct Tofu {
    tool: Tool,
    provider: Provider,
    plugins: PathBuf,
}

impl Tofu {
    pub(super) fn fetch(provider: Provider) -> Result<Self> {
        let fetch = |package: &str, version: &str, file: &str| {
            conda::fetch(&format!("{package}-{version}"), &format!("{package}={version}"), file)
        };
        let tool = Tool::new(fetch("opentofu", VERSION, "bin/tofu")?, CYCLE)?;
        let package = format!("terraform-provider-{}", provider.name);
        let plugins = fetch(&package, provider.version, "plugins")?;
        Ok(Self { tool, provider, plugins })
    }

    /// A project in which `tofu init` has run.
    pub(super) fn project(&self, configuration: &str) -> Result<Project<'_>> {
        // The source is only the name that conda-forge files the provider under.
        let Provider { name, version } = self.provider;
        let providers = format!(
            r#"terraform {{
                 required_providers {{
                   {name} = {{ source = "registry.terraform.io/hashicorp/{name}", version = "{version}" }}
                 }}
               }}"#
        );
        let project = self.tool.project(&[("main.tf", configuration), ("tofu.tf", &providers)])?;
        // With this flag it asks no registry.
        project.run(&["init", &format!("-plugin-dir={}", self.plugins.display())])?;
        Ok(project)
    }
}
