//! Types in messages, and the fault of a value that has the wrong one.

use super::types::{Kind, Ty, Types};
use super::{Checker, mistyped};
use crate::syntax::Span;

/// Beyond this many bytes, the rest of a type is left out.
const MAX_LENGTH: usize = 120;

impl Checker<'_> {
    /// Reports a value that cannot be assigned. `declared` is where its type is asked for.
    pub(super) fn expect(&mut self, found: Ty, expected: Ty, span: Span, declared: Option<Span>) {
        if self.types.is_assignable(found, expected) || self.is_stopped {
            return;
        }
        let (expected, found) = (self.types.describe(expected), self.types.describe(found));
        let fault = mistyped(span, format!("expected `{expected}`, found `{found}`"));
        self.report(match declared {
            Some(declared) if declared != span => {
                fault.related(declared, "the type comes from here")
            }
            _ => fault,
        });
    }

    /// Reports what a value of some type cannot do, such as "cannot be called".
    pub(super) fn unfit(&mut self, ty: Ty, span: Span, predicate: &str) -> Ty {
        let ty = self.types.describe(ty);
        self.refuse(span, format!("a value of type `{ty}` {predicate}"));
        Ty::ANY
    }
}

impl Types<'_> {
    pub fn describe(&self, ty: Ty) -> String {
        let mut text = String::new();
        self.write(ty, &mut text);
        if let Some((end, _)) = text.char_indices().find(|(place, _)| *place > MAX_LENGTH) {
            text.replace_range(end.., "…");
        }
        text
    }

    fn write(&self, ty: Ty, text: &mut String) {
        match self.kind(ty) {
            Kind::Any => text.push_str("any"),
            Kind::None => text.push_str("None"),
            Kind::Bool(None) => text.push_str("bool"),
            Kind::Int(None) => text.push_str("int"),
            Kind::Float(None) => text.push_str("float"),
            Kind::Str(None) => text.push_str("str"),
            Kind::Unit(None) => text.push_str("units.NumberMultiplier"),
            Kind::Bool(Some(value)) => text.push_str(if *value { "True" } else { "False" }),
            Kind::Int(Some(value)) => text.push_str(&value.to_string()),
            Kind::Float(Some(bits)) => text.push_str(&format!("{:?}", f64::from_bits(*bits))),
            Kind::Str(Some(value)) => text.push_str(&format!("{value:?}")),
            Kind::Unit(Some((count, unit))) => text.push_str(&format!("{count}{unit}")),
            Kind::List(item) => self.write_all([*item], ["[", "", "]"], text),
            Kind::Dict(dict) => self.write_all([dict.key, dict.value], ["{", ":", "}"], text),
            Kind::Union(members) => self.write_all(members.iter().copied(), ["", " | ", ""], text),
            Kind::Instance(id) | Kind::Schema(id) => {
                text.push_str(&self.schema(*id).tree.name.text)
            }
            Kind::Function(function) => {
                self.write_all(
                    function.parameters.iter().map(|it| it.ty),
                    ["(", ", ", ") -> "],
                    text,
                );
                self.write_all([function.returns], [""; 3], text);
            }
            Kind::Package(_) | Kind::Module(_) => text.push_str("package"),
        }
    }

    fn write_all(
        &self,
        parts: impl IntoIterator<Item = Ty>,
        [open, between, close]: [&str; 3],
        text: &mut String,
    ) {
        text.push_str(open);
        for (place, part) in parts.into_iter().enumerate() {
            if text.len() > MAX_LENGTH {
                break;
            }
            text.push_str(if place > 0 { between } else { "" });
            self.write(part, text);
        }
        text.push_str(close);
    }
}
