//! Removes secrets from text that someone else wrote.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Data, Value};

impl Value {
    /// `text` with `<sensitive>` in place of each sensitive string, number or bytes of this value,
    /// spelt plainly or escaped as in JSON or Rust.
    pub fn mask_in(&self, text: &str) -> String {
        let mut spellings = BTreeSet::new();
        self.collect_secrets(false, &mut spellings);
        // Every match is found before any is replaced, because secrets can overlap.
        let mut hidden = vec![false; text.len()];
        for spelling in &spellings {
            for (start, found) in text.match_indices(spelling) {
                hidden[start..start + found.len()].fill(true);
            }
        }
        let mut masked = String::new();
        for (at, character) in text.char_indices() {
            if !hidden[at] {
                masked.push(character);
            } else if at == 0 || !hidden[at - 1] {
                masked += "<sensitive>";
            }
        }
        masked
    }

    fn collect_secrets(&self, inside_secret: bool, spellings: &mut BTreeSet<String>) {
        if !inside_secret && !self.has_sensitive() {
            return;
        }
        match &self.data {
            Data::String(text) | Data::AssetPath(text) => {
                let quoted = [serde_json::Value::from(&**text).to_string(), format!("{text:?}")];
                spellings.extend(quoted.map(|quoted| quoted[1..quoted.len() - 1].to_owned()));
                spellings.insert(text.to_string());
            }
            Data::Integer(number) => spellings.extend([number.to_string()]),
            Data::Float(number) => spellings.extend([number.to_string(), format!("{number:?}")]),
            Data::Bytes(bytes) => spellings.extend([BASE64_STANDARD.encode(bytes)]),
            _ => {
                let secret = inside_secret || self.sensitive;
                self.members().for_each(|member| member.collect_secrets(secret, spellings));
            }
        }
    }
}
