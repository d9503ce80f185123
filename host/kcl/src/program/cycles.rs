//! Imports must form no cycle, and no chain so long that following it would exhaust the stack.

use itertools::Itertools;

use super::{Imported, PackageId, Program};
use crate::budget::MAX_NESTING;
use crate::error::{ErrorKind, Fault, Result};
use crate::syntax::ast::StatementKind;

pub(super) fn refuse(program: &Program) -> Result<()> {
    let mut walk = Walk { program, trail: Vec::new(), heights: vec![None; program.packages.len()] };
    walk.height(PackageId::MAIN).map(drop)
}

struct Walk<'a> {
    program: &'a Program,
    /// The packages whose imports are being followed.
    trail: Vec<PackageId>,
    heights: Vec<Option<usize>>,
}

impl Walk<'_> {
    /// The length of the longest chain of imports from a package.
    fn height(&mut self, id: PackageId) -> Result<usize> {
        if let Some(start) = self.trail.iter().position(|open| *open == id) {
            let cycle = self.trail[start..].iter().chain([&id]);
            let names = cycle.map(|id| &self.program.package(*id).name).join(" → ");
            let message = format!("these packages import each other: {names}");
            return Err(Fault::new(ErrorKind::Import, message)
                .hint("move what they share into a package of its own"));
        }
        if self.trail.len() + self.heights[id.0].unwrap_or(0) > MAX_NESTING {
            let message = format!("imports nest deeper than the limit of {MAX_NESTING} levels");
            return Err(Fault::limit(message));
        }
        if let Some(height) = self.heights[id.0] {
            return Ok(height);
        }
        self.trail.push(id);
        let mut height = 0;
        for file in self.program.package(id).files.iter().map(|file| self.program.file(*file)) {
            let statements =
                file.body.iter().filter(|it| matches!(it.kind, StatementKind::Import(_)));
            for (statement, (_, imported)) in statements.zip(&file.imports) {
                if let Imported::Package(next) = imported {
                    height = height
                        .max(1 + self.height(*next).map_err(|fault| fault.at(statement.span))?);
                }
            }
        }
        self.trail.pop();
        self.heights[id.0] = Some(height);
        Ok(height)
    }
}
