//! What decides whether an action has already run.

use gabion_lang::Digest;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Fields, Map, Value, json};

use crate::instance::Instance;

impl Instance {
    /// `None` means that it runs whatever was recorded. The import is left out, so that renaming or
    /// moving one runs nothing.
    pub(crate) fn trigger_hash(&self, inputs: &Value) -> Result<Option<Digest>, Diagnostic> {
        let kind = self.binding().kind;
        Ok(self.trigger_text(inputs)?.map(|value| Digest::of_parts([&*kind, &value])))
    }

    /// What unobin would have recorded, so that an action does not run again for being pushed from there.
    pub(crate) fn unobin_trigger_hash(&self, inputs: &Value) -> Result<Option<Digest>, Diagnostic> {
        let (node, body) = (self.node(), &self.scope.module.body);
        let path = body.import_index(&node.alias).map_or("", |index| &body.imports[index].path);
        Ok(self.trigger_text(inputs)?.map(|value| {
            let [alias, path, kind] = [&node.alias, path, &node.kind].map(serde_json::Value::from);
            let text = format!(r#"{{"binding":{{"alias":{alias},"library-path":{path},"kind":{kind}}},"value":{value}}}"#);
            // Go's encoder escapes these.
            let escape = |text: String, it: char| text.replace(it, &format!("\\u{:04x}", u32::from(it)));
            Digest::of(['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(text, escape))
        }))
    }

    fn trigger_text(&self, inputs: &Value) -> Result<Option<String>, Diagnostic> {
        // The trigger of a composite's call counts for every action inside.
        let mut triggers = Vec::new();
        for instance in std::iter::successors(Some(self), |inner| inner.scope.caller.as_ref()) {
            if let Some(trigger) = &instance.node().trigger {
                triggers.push(instance.scope.evaluate(trigger, instance.each()?.as_ref())?);
            }
        }
        if triggers.iter().any(|trigger| trigger.as_str() == Some("always")) {
            return Ok(None);
        }
        let value = match triggers.as_slice() {
            [only] => only.clone(),
            [_, ..] => triggers.into(),
            [] => {
                let set = inputs.fields().filter(|(_, value)| !value.is_null());
                set.map(|(name, value)| (name.clone(), value.clone())).collect::<Map>().into()
            }
        };
        // Only an unknown value has no JSON.
        Ok(json::to_string(&value).ok())
    }
}
