//! Between declared types and those of the checker's table.

use std::collections::HashMap;
use std::sync::Arc;

use super::table::{Kind, Table, Ty};
use crate::types::{Declaration, Type};

/// What a declared type is wanted for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// To be given a value: what has a default may be left out.
    Target,
    /// To be read: defaults are filled in, and a duration is in nanoseconds.
    Value,
    /// To be read from a composite, where bytes may be an asset's.
    CompositeOutput,
}

/// Remembers conversions, so that a shared part is converted once. Declared types are known by
/// their addresses, which the borrow for `'a` keeps from being reused.
#[derive(Default)]
pub(super) struct Converter<'a> {
    imported: HashMap<(*const Type, Role), (Ty, &'a Type)>,
    exported: HashMap<Ty, Type>,
}

impl<'a> Converter<'a> {
    pub fn declaration(&mut self, table: &mut Table, field: &'a Declaration, role: Role) -> Ty {
        let ty = self.import(table, &field.ty, role);
        if role == Role::Target && field.default.is_some() { table.optional(ty) } else { ty }
    }

    pub fn object(
        &mut self,
        table: &mut Table,
        declarations: impl IntoIterator<Item = &'a Declaration>,
        open: bool,
        role: Role,
    ) -> Ty {
        let mut fields = Vec::new();
        for field in declarations {
            fields.push((field.name.clone(), self.declaration(table, field, role)));
        }
        table.object(fields, open)
    }

    pub fn import(&mut self, table: &mut Table, declared: &'a Type, role: Role) -> Ty {
        let key = (std::ptr::from_ref(declared), role);
        if let Some((known, _)) = self.imported.get(&key) {
            return *known;
        }
        let ty = match declared {
            Type::String => Ty::STRING,
            Type::Integer => Ty::INTEGER,
            Type::Number => Ty::NUMBER,
            Type::Boolean => Ty::BOOLEAN,
            Type::Null => Ty::NULL,
            Type::Opaque => Ty::OPAQUE,
            Type::Bytes if role == Role::CompositeOutput => Ty::CONTENT,
            Type::Bytes => Ty::BYTES,
            Type::Duration if role == Role::Target => Ty::DURATION,
            Type::Duration => Ty::INTEGER,
            Type::AssetPath => Ty::ASSET_PATH,
            Type::Unknown => Ty::UNKNOWN,
            // It is still there only if its provider could not be found.
            Type::LibraryConfig(_) => Ty::FAULTY,
            Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => {
                let inner = self.import(table, inner, role);
                match declared {
                    Type::List(_) => table.list(inner),
                    Type::Map(_) => table.map(inner),
                    _ => table.optional(inner),
                }
            }
            Type::Tuple(members) => {
                let mut types = Vec::new();
                for member in members.iter() {
                    types.push(self.import(table, member, role));
                }
                table.intern(Kind::Tuple(types.into()))
            }
            Type::Object { fields, open } => self.object(table, fields.iter(), *open, role),
        };
        self.imported.insert(key, (ty, declared));
        ty
    }

    pub fn export(&mut self, table: &Table, ty: Ty) -> Type {
        if let Some(known) = self.exported.get(&ty) {
            return known.clone();
        }
        let kind = table.kind(ty);
        let mut members = Vec::new();
        for member in kind.members() {
            members.push(self.export(table, member));
        }
        let exported = assemble(ty, kind, members);
        self.exported.insert(ty, exported.clone());
        exported
    }
}

fn assemble(ty: Ty, kind: Kind, mut members: Vec<Type>) -> Type {
    let mut only = || members.pop().unwrap_or(Type::Unknown);
    match (ty, kind) {
        (Ty::STRING, _) => Type::String,
        (Ty::INTEGER, _) => Type::Integer,
        (Ty::NUMBER, _) => Type::Number,
        (Ty::BOOLEAN, _) => Type::Boolean,
        (Ty::NULL, _) => Type::Null,
        (Ty::OPAQUE, _) => Type::Opaque,
        (Ty::BYTES | Ty::CONTENT, _) => Type::Bytes,
        (Ty::ASSET_PATH, _) => Type::AssetPath,
        (_, Kind::Atom(_) | Kind::Either(..)) => Type::Unknown,
        (_, Kind::List(_)) => Type::list(only()),
        (_, Kind::Map(_)) => Type::map(only()),
        (_, Kind::Optional(_)) => Type::optional(only()),
        (_, Kind::Tuple(_)) => Type::Tuple(members.into()),
        (_, Kind::Object { fields, open }) => {
            let fields: Arc<[_]> = (fields.iter().zip(members))
                .map(|((name, _), ty)| Declaration::new(name.clone(), ty))
                .collect();
            Type::Object { fields, open }
        }
    }
}
