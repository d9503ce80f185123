//! Statements, in a file, a lambda or a schema.

use super::ast::{
    Assignment, BinaryOperator, Check, Expression, ExpressionKind, Import, Name, QualifiedName,
    Statement, StatementKind, Step, Target, Type, TypeKind,
};
use super::expression::reserved;
use super::parser::Parser;
use super::token::Kind;
use super::{invalid, unsupported};
use crate::error::{Fault, Result};

impl Parser<'_> {
    pub fn file(&mut self) -> Result<Vec<Statement>> {
        let mut statements = Vec::new();
        let mut goes_on = !self.at(Kind::End);
        // Only at the very start of a file is a long string its documentation.
        if self.at_long_string()
            && self.text.get(..self.peek().start as usize).is_some_and(str::is_empty)
        {
            self.advance();
            goes_on = self.continues_block(0)?;
        }
        while goes_on {
            let start = self.here();
            let kind = match self.word() {
                word @ ("import" | "schema" | "mixin" | "protocol" | "rule" | "type")
                    if matches!(self.ahead(1).kind, Kind::Assign | Kind::Colon) =>
                {
                    return Err(reserved(start, word));
                }
                "import" => Some(self.import()?),
                "schema" | "mixin" | "protocol" | "rule" => Some(self.schema()?),
                _ if self.at(Kind::At) => Some(self.schema()?),
                _ => None,
            };
            match kind {
                Some(kind) => statements.push(Statement { kind, span: self.since(start) }),
                None => self.statement(&mut statements)?,
            }
            goes_on = self.continues_block(0)?;
        }
        self.eat(Kind::Newline);
        self.expect(Kind::End, "a statement")?;
        Ok(statements)
    }

    pub fn lambda_body(&mut self) -> Result<Vec<Statement>> {
        let opening = self.peek();
        if !self.eat(Kind::OpenBrace) {
            return Err(self.expected("`{`").hint("a function is written `lambda x, y { x + y }`"));
        }
        self.eat(Kind::Newline);
        // The braces say where the body ends, so its indentation means nothing.
        let mut body = Vec::new();
        while !self.at_closing() {
            self.statement(&mut body)?;
            self.eat(Kind::Newline);
        }
        self.close(opening, Kind::CloseBrace, "`}`").map(|()| body)
    }

    /// A statement that may stand anywhere. Another may follow it on its line.
    pub fn statement(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        let start = self.here();
        let kind = match self.word() {
            "if" => return self.if_statement(statements),
            "assert" => self.assertion(),
            "type" if self.ahead(1).kind == Kind::Word && self.ahead(2).kind == Kind::Assign => {
                self.type_alias()
            }
            _ => self.refuse_misplaced().and_then(|()| self.assignment()),
        };
        kind.map(|kind| statements.push(Statement { kind, span: self.since(start) }))
    }

    fn if_statement(&mut self, statements: &mut Vec<Statement>) -> Result<()> {
        let join = |span, branches| Statement { kind: StatementKind::If(branches), span };
        self.branches(Self::statement, None, join).map(|nested| statements.extend(nested))
    }

    /// Explains a word that begins a statement in another place, or in another language.
    fn refuse_misplaced(&self) -> Result<()> {
        let (word, next) = (self.word(), self.ahead(1));
        if matches!(word, "else" | "elif") && next.kind != Kind::Assign {
            return Err(invalid(self.here(), format!("this `{word}` lines up with no `if`")));
        }
        if next.kind != Kind::Word
            || matches!(self.source(next), "if" | "in" | "is" | "not" | "and" | "or" | "as")
        {
            return Ok(());
        }
        let hint = match word {
            "import" | "schema" | "mixin" | "protocol" | "rule" => {
                return Err(invalid(
                    self.here(),
                    format!("`{word}` belongs at the top level of a file"),
                ));
            }
            "for" | "while" => "repeat with a comprehension, such as `[f(x) for x in items]`",
            "def" | "fn" | "func" | "function" => {
                "a function is written `name = lambda x, y { x + y }`"
            }
            "return" => "a lambda gives the value of its last expression",
            "let" | "var" | "const" => "a variable is written `name = value`",
            "class" | "struct" | "interface" => "a type with attributes is written `schema Name:`",
            "from" => "write `import package`, and then `package.name`",
            _ => return Ok(()),
        };
        Err(invalid(self.here(), format!("KCL has no `{word}` statement")).hint(hint))
    }

    fn import(&mut self) -> Result<StatementKind> {
        self.advance();
        let mut dots = 0;
        while matches!(self.peek().kind, Kind::Dot | Kind::Ellipsis) {
            let token = self.advance();
            dots += self.source(token).len();
        }
        let hint = |fault: Fault| {
            fault.hint("a package is named by a path with dots, as in `import models.app`")
        };
        let path = self.qualified_name().map_err(hint)?.parts;
        if let Kind::Operator(_) = self.peek().kind {
            return Err(self
                .expected("`.`, `as` or the end of the line")
                .hint("write `_` for a `-` in a package's name"));
        }
        let name = if self.eat_word("as") { self.name()? } else { path[path.len() - 1].clone() };
        Ok(StatementKind::Import(Import { dots, path, name }))
    }

    fn type_alias(&mut self) -> Result<StatementKind> {
        self.advance();
        let name = self.name()?;
        self.advance();
        Ok(StatementKind::TypeAlias { name, ty: self.ty()? })
    }

    fn assertion(&mut self) -> Result<StatementKind> {
        self.advance();
        self.check().map(StatementKind::Assert)
    }

    pub fn check(&mut self) -> Result<Check> {
        let test = self.unconditional()?;
        let guard = self.guard()?;
        let message = self.expression_after(Kind::Comma)?;
        Ok(Check { span: self.since(test.span), test, guard, message })
    }

    pub fn guard(&mut self) -> Result<Option<Expression>> {
        if self.eat_word("if") { self.unconditional().map(Some) } else { Ok(None) }
    }

    /// An expression, or what begins like one.
    fn assignment(&mut self) -> Result<StatementKind> {
        let first = self.expression()?;
        match self.peek().kind {
            Kind::Assign => self.assigned(first),
            Kind::Colon => self.annotated(first),
            Kind::Update(operator) => self.updated(first, operator),
            _ => self.end_of_value().map(|()| StatementKind::Expression(first)),
        }
    }

    fn assigned(&mut self, mut value: Expression) -> Result<StatementKind> {
        let mut targets = Vec::new();
        while self.eat(Kind::Assign) {
            targets.push(target(value)?);
            self.mentions.clear();
            value = self.expression()?;
        }
        self.assign(targets, None, value)
    }

    fn assign(
        &mut self,
        targets: Vec<Target>,
        ty: Option<Type>,
        value: Expression,
    ) -> Result<StatementKind> {
        let mentions_target =
            targets.last().is_some_and(|it| self.mentions.contains(&it.name.text));
        self.end_of_value()?;
        Ok(StatementKind::Assign(Assignment { targets, ty, value, mentions_target }))
    }

    fn updated(&mut self, left: Expression, operator: BinaryOperator) -> Result<StatementKind> {
        let target = target(left)?;
        self.advance();
        let value = self.expression()?;
        self.end_of_value().map(|()| StatementKind::Update { target, operator, value })
    }

    fn annotated(&mut self, left: Expression) -> Result<StatementKind> {
        let target = target(left)?;
        self.advance();
        let ty = self.ty()?;
        if let Some(schema) = self.unified_schema(&ty).filter(|_| target.path.is_empty()) {
            return self.unification(target.name, schema);
        }
        if !self.eat(Kind::Assign) {
            return Err(self
                .expected("`=` and a value")
                .hint("outside braces, a value is given by `name = value`"));
        }
        self.mentions.clear();
        let value = self.expression()?;
        self.assign(vec![target], Some(ty), value)
    }

    /// The schema that `ty` names, if its arguments or its braces come next.
    pub fn unified_schema(&self, ty: &Type) -> Option<QualifiedName> {
        match &ty.kind {
            TypeKind::Named(schema) if self.at(Kind::OpenBrace) || self.at(Kind::OpenParen) => {
                Some(schema.clone())
            }
            _ => None,
        }
    }

    pub fn unification(&mut self, name: Name, schema: QualifiedName) -> Result<StatementKind> {
        let Name { text, span } = schema.parts[0].clone();
        let mut base = Expression { kind: ExpressionKind::Name(text), span };
        for name in schema.parts[1..].iter().cloned() {
            let (object, span) = (Box::new(base), span.to(name.span));
            base = Expression {
                kind: ExpressionKind::Member { object, name, is_optional: false },
                span,
            };
        }
        let arguments = self.arguments()?;
        if !self.at(Kind::OpenBrace) {
            return Err(self.expected("`{`"));
        }
        Ok(StatementKind::Unify { name, value: self.construct(base, arguments)?, schema })
    }

    /// Refuses what is surely a mistake after a statement's value.
    pub fn end_of_value(&self) -> Result<()> {
        let hint = match self.peek().kind {
            Kind::String => "strings are joined with `+`, and a call needs parentheses",
            Kind::Comma => {
                "a statement gives one value to a name: write a list, or a line for each"
            }
            Kind::Assign => {
                return Err(unsupported(self.here(), "a type on an assignment to several names"));
            }
            _ => return Ok(()),
        };
        Err(self.expected("the end of the line").hint(hint))
    }
}

fn target(mut expression: Expression) -> Result<Target> {
    let span = expression.span;
    let mut path = Vec::new();
    loop {
        let (object, step) = match expression.kind {
            ExpressionKind::Member { object, name, is_optional: false } => {
                (object, Step::Member(name))
            }
            ExpressionKind::Index { object, index, is_optional: false } => {
                (object, Step::Index(*index))
            }
            ExpressionKind::Name(text) => {
                path.reverse();
                return Ok(Target { name: Name { text, span: expression.span }, path, span });
            }
            _ => {
                let message = "only a name, or a member or an element of one, can be assigned to";
                let hint =
                    "for a key such as `my-zone`, make the document one dict: `{\"my-zone\" = 1}`";
                return Err(invalid(span, message).hint(hint));
            }
        };
        path.push(step);
        expression = *object;
    }
}
