//! Types, and the parameters that they annotate.

use super::ast::{BinaryOperator, Literal, Parameter, Type, TypeKind};
use super::number::number;
use super::parser::Parser;
use super::token::Kind;
use crate::error::Result;

const BAR: Kind = Kind::Operator(BinaryOperator::BitOr);

impl Parser<'_> {
    pub fn ty(&mut self) -> Result<Type> {
        let first = self.single_type()?;
        if !self.at(BAR) {
            return Ok(first);
        }
        let start = first.span;
        let mut members = vec![first];
        while self.eat(BAR) {
            members.push(self.single_type()?);
        }
        Ok(Type { kind: TypeKind::Union(members), span: self.since(start) })
    }

    /// A type that is not a union.
    pub fn single_type(&mut self) -> Result<Type> {
        let level = self.enter()?;
        let start = self.here();
        let kind = match self.peek().kind {
            Kind::OpenBracket => self.list_type(),
            Kind::OpenBrace => self.dict_type(),
            Kind::OpenParen => self.function_type(),
            _ => self.simple_type(),
        }?;
        self.leave(level);
        Ok(Type { kind, span: self.since(start) })
    }

    fn simple_type(&mut self) -> Result<TypeKind> {
        let token = self.peek();
        let kind = match (token.kind, self.source(token)) {
            (Kind::Word, "any") => TypeKind::Any,
            (Kind::Word, "bool") => TypeKind::Bool,
            (Kind::Word, "int") => TypeKind::Int,
            (Kind::Word, "float") => TypeKind::Float,
            (Kind::Word, "str") => TypeKind::Str,
            (Kind::Word, "True") => TypeKind::Literal(Literal::Bool(true)),
            (Kind::Word, "False") => TypeKind::Literal(Literal::Bool(false)),
            (Kind::Word, _) => return self.qualified_name().map(TypeKind::Named),
            (Kind::Number, text) => TypeKind::Literal(number(text, self.here())?),
            (Kind::String, _) => return Ok(TypeKind::Literal(Literal::Str(self.plain_string()?))),
            _ => return Err(self.expected("a type")),
        };
        self.advance();
        Ok(kind)
    }

    fn list_type(&mut self) -> Result<TypeKind> {
        let opening = self.advance();
        let item = self.type_unless(self.at(Kind::CloseBracket))?;
        self.close(opening, Kind::CloseBracket, "`]`")?;
        Ok(TypeKind::List(item))
    }

    fn dict_type(&mut self) -> Result<TypeKind> {
        let opening = self.advance();
        let key = self.type_unless(self.at(Kind::Colon))?;
        self.expect(Kind::Colon, "`:`")?;
        let value = self.type_unless(self.at(Kind::CloseBrace))?;
        self.close(opening, Kind::CloseBrace, "`}`")?;
        Ok(TypeKind::Dict(key, value))
    }

    fn function_type(&mut self) -> Result<TypeKind> {
        let parameters = self.separated(Kind::OpenParen, Self::ty)?;
        let has_result = self.eat(Kind::Arrow);
        Ok(TypeKind::Function { parameters, returns: self.type_unless(!has_result)? })
    }

    fn type_unless(&mut self, is_left_out: bool) -> Result<Box<Type>> {
        Ok(Box::new(if is_left_out {
            Type { kind: TypeKind::Any, span: self.here() }
        } else {
            self.ty()?
        }))
    }

    pub fn parameter(&mut self) -> Result<Parameter> {
        let name = self.name()?;
        let ty = if self.eat(Kind::Colon) { Some(self.ty()?) } else { None };
        Ok(Parameter { name, ty, default: self.expression_after(Kind::Assign)? })
    }
}
