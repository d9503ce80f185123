//! Schemas, mixins, protocols and rules.

use std::rc::Rc;

use super::ast::{
    Attribute, Decorator, Expression, ExpressionKind, IndexSignature, Name, Schema, SchemaKind,
    Statement, StatementKind, TypeKind,
};
use super::expression::reserved;
use super::invalid;
use super::parser::Parser;
use super::token::Kind;
use crate::error::Result;

impl Parser<'_> {
    pub fn schema(&mut self) -> Result<StatementKind> {
        let decorators = self.decorators()?;
        let Ok(kind) = self.word().parse() else {
            return Err(self.expected("a schema or a rule after the decorator"));
        };
        let keyword = self.advance();
        let mut schema = self.header(kind, decorators)?;
        if !self.eat(Kind::Colon) {
            return Err(self
                .expected("`:`")
                .hint("the body follows a colon, indented and without braces"));
        }
        match self.open_block(keyword) {
            Some(indent) if kind == SchemaKind::Rule => self.rule_body(&mut schema, indent)?,
            Some(indent) => self.schema_body(&mut schema, indent)?,
            None if self.at(Kind::Newline) || self.at(Kind::End) => {}
            None => return Err(self.expected("the end of the line")),
        }
        Ok(StatementKind::Schema(Rc::new(schema)))
    }

    fn header(&mut self, kind: SchemaKind, decorators: Vec<Decorator>) -> Result<Schema> {
        let name = self.name()?;
        let parameters = self.separated(Kind::OpenBracket, Self::parameter)?;
        let parents = self.separated(Kind::OpenParen, Self::qualified_name)?;
        if let Some(second) = parents.get(1).filter(|_| kind != SchemaKind::Rule) {
            return Err(invalid(second.span, "a schema has one parent at most")
                .hint("share the rest through mixins"));
        }
        let protocol = if self.eat_word("for") { Some(self.qualified_name()?) } else { None };
        Ok(Schema { kind, name, decorators, parameters, parents, protocol, ..Schema::default() })
    }

    fn decorators(&mut self) -> Result<Vec<Decorator>> {
        let mut decorators = Vec::new();
        while self.at(Kind::At) {
            let start = self.here();
            self.advance();
            let (name, arguments) = (self.name()?, self.arguments()?);
            decorators.push(Decorator { name, arguments, span: self.since(start) });
            self.eat(Kind::Newline);
        }
        Ok(decorators)
    }

    fn rule_body(&mut self, rule: &mut Schema, indent: u32) -> Result<()> {
        if self.at_long_string() {
            self.advance();
            if !self.continues_block(indent)? {
                return Ok(());
            }
        }
        self.checks(rule, indent)
    }

    /// Checks may share a line, so `a not None` is the two checks `a` and `not None`.
    fn checks(&mut self, schema: &mut Schema, indent: u32) -> Result<()> {
        loop {
            schema.checks.push(self.check()?);
            if !self.continues_block(indent)? {
                return Ok(());
            }
        }
    }

    fn schema_body(&mut self, schema: &mut Schema, indent: u32) -> Result<()> {
        loop {
            let next = self.ahead(1).kind;
            match (self.peek().kind, self.word()) {
                (_, "check") if next == Kind::Colon => return self.check_block(schema, indent),
                (_, "mixin") if next == Kind::OpenBracket => self.mixins(schema)?,
                (_, word @ ("if" | "check")) if matches!(next, Kind::Colon | Kind::Question) => {
                    return Err(reserved(self.here(), word));
                }
                // With `?` after them these are names, as in `kcl-lib`.
                (_, word @ ("all" | "any" | "map" | "filter" | "lambda"))
                    if next == Kind::Colon =>
                {
                    return Err(reserved(self.here(), word));
                }
                (Kind::String, _) if matches!(next, Kind::Newline | Kind::End) => {
                    _ = self.advance()
                }
                (Kind::OpenBracket, _) if self.at_index_signature() => {
                    self.index_signature(schema)?
                }
                _ if self.at_attribute() => {
                    let start = self.here();
                    let kind = self.attribute(schema.kind)?;
                    schema.body.push(Statement { kind, span: self.since(start) });
                }
                _ => self.statement(&mut schema.body)?,
            }
            if !self.continues_block(indent)? {
                return Ok(());
            }
        }
    }

    fn check_block(&mut self, schema: &mut Schema, body_indent: u32) -> Result<()> {
        let keyword = self.advance();
        self.advance();
        let indent = self.require_block(keyword)?;
        self.checks(schema, indent)?;
        if self.continues_block(body_indent)? {
            return Err(self
                .expected("the end of the schema")
                .hint("the `check` block comes last"));
        }
        Ok(())
    }

    fn mixins(&mut self, schema: &mut Schema) -> Result<()> {
        if !(schema.body.is_empty() && schema.mixins.is_empty() && schema.index_signature.is_none())
        {
            return Err(invalid(
                self.here(),
                "the list of mixins comes first in a schema, and only once",
            ));
        }
        self.advance();
        let opening = self.advance();
        self.eat(Kind::Newline);
        while !self.at_closing() {
            schema.mixins.push(self.qualified_name()?);
            self.eat(Kind::Comma);
            self.eat(Kind::Newline);
        }
        self.close(opening, Kind::CloseBracket, "`]`")
    }

    fn at_index_signature(&self) -> bool {
        matches!(
            [1, 2, 3].map(|count| self.ahead(count).kind),
            [Kind::Ellipsis, ..]
                | [Kind::Word, Kind::Colon, _]
                | [Kind::Word, Kind::CloseBracket, Kind::Colon]
        )
    }

    fn index_signature(&mut self, schema: &mut Schema) -> Result<()> {
        let opening = self.advance();
        let mut alias = None;
        if self.ahead(1).kind == Kind::Colon {
            alias = Some(self.name()?);
            self.advance();
        }
        let is_rest = self.eat(Kind::Ellipsis);
        let key = self.ty()?;
        self.close(opening, Kind::CloseBracket, "`]`")?;
        self.expect(Kind::Colon, "`:` and the type of the values")?;
        let value = self.ty()?;
        let default = self.expression_after(Kind::Assign)?;
        let span = self.since(self.span(opening));
        if let Some(first) = &schema.index_signature {
            return Err(invalid(span, "a schema has one index signature at most")
                .related(first.span, "this is the first"));
        }
        schema.index_signature = Some(IndexSignature { alias, is_rest, key, value, default, span });
        Ok(())
    }

    fn at_attribute(&self) -> bool {
        matches!(
            [0, 1, 2].map(|count| self.ahead(count).kind),
            [Kind::At, ..]
                | [Kind::Word | Kind::String, Kind::Colon, _]
                | [Kind::Word | Kind::String, Kind::Question, Kind::Colon]
        )
    }

    fn attribute(&mut self, owner: SchemaKind) -> Result<StatementKind> {
        let decorators = self.decorators()?;
        let span = self.here();
        let name = if self.at(Kind::String) {
            Name { text: self.plain_string()?, span }
        } else {
            self.name()?
        };
        let is_optional = self.eat(Kind::Question);
        self.expect(Kind::Colon, "`:` and the attribute's type")?;
        let ty = self.ty()?;
        if let Some(schema) =
            self.unified_schema(&ty).filter(|_| !is_optional && decorators.is_empty())
        {
            return self.unification(name, schema);
        }
        let (operator, default) = match (self.peek().kind, &ty.kind) {
            (sign @ Kind::Assign, _) => (None, self.expression_after(sign)?),
            (sign @ Kind::Update(operator), _) => (Some(operator), self.expression_after(sign)?),
            (_, TypeKind::Literal(literal)) if !is_optional && owner != SchemaKind::Protocol => (
                None,
                Some(Expression { kind: ExpressionKind::Literal(literal.clone()), span: ty.span }),
            ),
            _ => (None, None),
        };
        self.end_of_value()?;
        Ok(StatementKind::Attribute(Attribute {
            decorators,
            name,
            is_optional,
            ty,
            operator,
            default,
        }))
    }
}
