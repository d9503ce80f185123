//! Operators and operands.

use std::rc::Rc;

use super::ast::{
    Arguments, BinaryOperator, Comparison, Construct, Expression, ExpressionKind, Lambda, Literal,
    Parameter, UnaryOperator,
};
use super::number::number;
use super::parser::Parser;
use super::token::Kind;
use super::{Span, invalid};
use crate::error::{Fault, Result};

const GO_ON: &str = "to go on in the next line, end this one with `\\`";

#[derive(Clone, Copy)]
enum Infix {
    Binary(BinaryOperator),
    Compare(Comparison),
}

impl Infix {
    /// A higher one binds tighter. All group from the left, and unary operators bind tighter still.
    fn precedence(self) -> u8 {
        use BinaryOperator::*;
        match self {
            Self::Binary(Or) => 1,
            Self::Binary(And) => 2,
            Self::Compare(Comparison::Equal | Comparison::NotEqual) => 3,
            Self::Compare(Comparison::In | Comparison::NotIn) => 4,
            Self::Compare(Comparison::Is | Comparison::IsNot) => 5,
            Self::Compare(_) => 6,
            Self::Binary(BitOr) => 7,
            Self::Binary(BitXor) => 8,
            Self::Binary(BitAnd) => 9,
            Self::Binary(ShiftLeft | ShiftRight) => 10,
            Self::Binary(Add | Subtract) => 11,
            Self::Binary(Multiply | Divide | FloorDivide | Remainder) => 12,
            Self::Binary(Power) => 13,
        }
    }
}

// The functions on the path of recursion are short, since their frames are paid for at each level.
impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expression> {
        let level = self.enter()?;
        let mut expression = self.operation(0)?;
        if self.at(Kind::Word) {
            expression = self.casts(expression).and_then(|value| self.conditional(value))?;
        }
        self.leave(level);
        Ok(expression)
    }

    /// An expression that leaves a following `if` to the caller.
    pub fn unconditional(&mut self) -> Result<Expression> {
        let level = self.enter()?;
        let expression = self.operation(0).and_then(|value| self.casts(value));
        self.leave(level);
        expression
    }

    pub fn expression_after(&mut self, sign: Kind) -> Result<Option<Expression>> {
        if self.eat(sign) { self.expression().map(Some) } else { Ok(None) }
    }

    /// Makes a node above the one that begins at `start`.
    fn wrap(&mut self, start: Span, kind: ExpressionKind) -> Result<Expression> {
        self.grow()?;
        Ok(Expression { kind, span: self.since(start) })
    }

    fn conditional(&mut self, then: Expression) -> Result<Expression> {
        if !self.eat_word("if") {
            return Ok(then);
        }
        let condition = Box::new(self.unconditional()?);
        if !self.eat_word("else") {
            return Err(self.expected("`else`"));
        }
        let otherwise = Box::new(self.expression()?);
        self.wrap(
            then.span,
            ExpressionKind::Conditional { condition, then: Box::new(then), otherwise },
        )
    }

    fn casts(&mut self, mut value: Expression) -> Result<Expression> {
        while self.eat_word("as") {
            let ty = Box::new(self.single_type()?);
            if self.infix().is_some() {
                return Err(invalid(self.here(), "an operator cannot follow `as` and its type")
                    .hint("put the cast in parentheses, and give a union a name with `type`"));
            }
            value = self.wrap(value.span, ExpressionKind::Cast { value: Box::new(value), ty })?;
        }
        Ok(value)
    }

    fn infix(&self) -> Option<Infix> {
        let comparison = match self.peek().kind {
            Kind::Operator(operator) => return Some(Infix::Binary(operator)),
            Kind::Compare(comparison) => comparison,
            Kind::Word => match (self.word(), self.source(self.ahead(1))) {
                ("or", _) => return Some(Infix::Binary(BinaryOperator::Or)),
                ("and", _) => return Some(Infix::Binary(BinaryOperator::And)),
                ("in", _) => Comparison::In,
                ("not", "in") => Comparison::NotIn,
                ("is", "not") => Comparison::IsNot,
                ("is", _) => Comparison::Is,
                _ => return None,
            },
            _ => return None,
        };
        Some(Infix::Compare(comparison))
    }

    /// Operands joined by operators that bind tighter than `floor`.
    fn operation(&mut self, floor: u8) -> Result<Expression> {
        let first = if self.unary_operator().is_some() { self.unary() } else { self.postfix(true) };
        first.and_then(|first| self.operators(first, floor))
    }

    fn operators(&mut self, mut left: Expression, floor: u8) -> Result<Expression> {
        while let Some(infix) = self.infix().filter(|infix| infix.precedence() > floor) {
            let start = left.span;
            let kind = match infix {
                Infix::Binary(_) => self.binary(left, infix.precedence()),
                Infix::Compare(_) => self.compare(left, floor),
            }?;
            left = self.wrap(start, kind)?;
        }
        Ok(left)
    }

    fn binary(&mut self, first: Expression, precedence: u8) -> Result<ExpressionKind> {
        let mut rest = Vec::new();
        while let Some(infix @ Infix::Binary(operator)) =
            self.infix().filter(|it| it.precedence() == precedence)
        {
            rest.push((operator, self.right_operand(infix)?));
        }
        Ok(ExpressionKind::Binary { first: Box::new(first), rest })
    }

    /// A looser comparison goes on with the chain: `a in b == c` is `a in b and b == c`.
    fn compare(&mut self, first: Expression, floor: u8) -> Result<ExpressionKind> {
        let mut rest = Vec::new();
        while let Some(infix @ Infix::Compare(comparison)) =
            self.infix().filter(|it| it.precedence() > floor)
        {
            rest.push((comparison, self.right_operand(infix)?));
        }
        Ok(ExpressionKind::Compare { first: Box::new(first), rest })
    }

    fn right_operand(&mut self, infix: Infix) -> Result<Expression> {
        self.advance();
        if matches!(infix, Infix::Compare(Comparison::NotIn | Comparison::IsNot)) {
            self.advance();
        }
        let level = self.enter()?;
        let operand = self.operation(infix.precedence());
        self.leave(level);
        operand
    }

    fn unary_operator(&self) -> Option<UnaryOperator> {
        match self.peek().kind {
            Kind::Operator(BinaryOperator::Add) => Some(UnaryOperator::Plus),
            Kind::Operator(BinaryOperator::Subtract) => Some(UnaryOperator::Minus),
            Kind::Tilde => Some(UnaryOperator::Invert),
            _ => (self.word() == "not").then_some(UnaryOperator::Not),
        }
    }

    fn unary(&mut self) -> Result<Expression> {
        let start = self.here();
        let operator = self.unary_operator().unwrap_or(UnaryOperator::Plus);
        self.advance();
        if self.unary_operator().is_some() {
            return Err(self
                .expected("a value")
                .hint("put the second operator and its value in parentheses"));
        }
        // The least integer has no positive counterpart to negate.
        if operator == UnaryOperator::Minus && self.source(self.peek()) == "9223372036854775808" {
            self.advance();
            return self.wrap(start, ExpressionKind::Literal(Literal::Int(i64::MIN)));
        }
        let operand = Box::new(self.postfix(true)?);
        self.wrap(start, ExpressionKind::Unary { operator, operand })
    }

    /// An operand with its members, indexes and calls.
    pub fn postfix(&mut self, may_construct: bool) -> Result<Expression> {
        let start = self.here();
        let kind = self.operand()?;
        self.suffixes(Expression { kind, span: self.since(start) }, may_construct)
    }

    fn suffixes(&mut self, mut object: Expression, may_construct: bool) -> Result<Expression> {
        for length in 1.. {
            let start = object.span;
            let is_optional = self.at(Kind::Question);
            let kind = match self.ahead(is_optional.into()).kind {
                Kind::Dot => self.member(object),
                Kind::OpenBracket => self.subscript(object),
                Kind::OpenParen if !is_optional => self.call(object),
                Kind::OpenBrace if !is_optional && may_construct && names_schema(&object) => {
                    self.configure(object)
                }
                _ => break,
            }?;
            self.limit_chain(length)?;
            object = self.wrap(start, kind)?;
        }
        Ok(object)
    }

    fn member(&mut self, object: Expression) -> Result<ExpressionKind> {
        let is_optional = self.eat(Kind::Question);
        self.advance();
        let name = self.name()?;
        self.may_list_instances |= &*name.text == "instances";
        Ok(ExpressionKind::Member { object: Box::new(object), name, is_optional })
    }

    fn subscript(&mut self, object: Expression) -> Result<ExpressionKind> {
        let (object, is_optional) = (Box::new(object), self.eat(Kind::Question));
        let opening = self.advance();
        let mut bounds = Box::new([None, None, None]);
        let mut colons = 0;
        loop {
            if !(self.at(Kind::Colon) || colons > 0 && self.at(Kind::CloseBracket)) {
                bounds[colons] = Some(self.expression()?);
            }
            if colons == 2 || !self.eat(Kind::Colon) {
                break;
            }
            colons += 1;
        }
        self.close(opening, Kind::CloseBracket, "`]`")?;
        Ok(match bounds[0].take_if(|_| colons == 0) {
            Some(index) => ExpressionKind::Index { object, index: Box::new(index), is_optional },
            None => ExpressionKind::Slice { object, bounds, is_optional },
        })
    }

    fn call(&mut self, function: Expression) -> Result<ExpressionKind> {
        Ok(ExpressionKind::Call { function: Box::new(function), arguments: self.arguments()? })
    }

    /// The arguments in parentheses, if any come next.
    pub fn arguments(&mut self) -> Result<Arguments> {
        let mut arguments = Arguments::default();
        self.separated(Kind::OpenParen, |parser| parser.argument(&mut arguments))?;
        Ok(arguments)
    }

    fn argument(&mut self, arguments: &mut Arguments) -> Result<()> {
        let mut name = None;
        if self.at(Kind::Word) && self.ahead(1).kind == Kind::Assign {
            name = Some(self.name()?);
            self.advance();
        }
        let value = self.expression()?;
        match name {
            Some(name) => arguments.named.push((name, value)),
            None if arguments.named.is_empty() => arguments.positional.push(value),
            None => {
                return Err(invalid(
                    value.span,
                    "an argument without a name cannot follow a named one",
                ));
            }
        }
        Ok(())
    }

    fn configure(&mut self, head: Expression) -> Result<ExpressionKind> {
        let (base, arguments) = match head.kind {
            ExpressionKind::Call { function, arguments } => (*function, arguments),
            _ => (head, Arguments::default()),
        };
        self.construct(base, arguments).map(ExpressionKind::Construct)
    }

    pub fn construct(&mut self, base: Expression, arguments: Arguments) -> Result<Box<Construct>> {
        let entries = self.entries()?;
        Ok(Box::new(Construct { span: self.since(base.span), base, arguments, entries }))
    }

    fn operand(&mut self) -> Result<ExpressionKind> {
        match (self.peek().kind, self.word()) {
            (Kind::String, _) => self.string(),
            (Kind::OpenParen, _) => self.parenthesized(),
            (Kind::OpenBracket, _) => self.list(),
            (Kind::OpenBrace, _) => self.config(),
            (_, "lambda") => self.lambda(),
            (_, word) if let Ok(kind) = word.parse() => self.quantifier(kind),
            _ => self.atom(),
        }
    }

    fn atom(&mut self) -> Result<ExpressionKind> {
        let literal = match (self.peek().kind, self.word()) {
            (Kind::Number, _) => number(self.source(self.peek()), self.here())?,
            (_, "True") => Literal::Bool(true),
            (_, "False") => Literal::Bool(false),
            (_, "None") => Literal::None,
            (_, "Undefined") => Literal::Undefined,
            (Kind::Word, word) if word != "if" => {
                let name = self.name()?.text;
                self.mentions.push(name.clone());
                return Ok(ExpressionKind::Name(name));
            }
            (Kind::Newline, _) => return Err(self.expected("a value").hint(GO_ON)),
            _ => return Err(self.expected("a value")),
        };
        self.advance();
        Ok(ExpressionKind::Literal(literal))
    }

    fn parenthesized(&mut self) -> Result<ExpressionKind> {
        let opening = self.advance();
        let inner = Box::new(self.expression()?);
        let hint = match self.peek().kind {
            Kind::Newline => GO_ON,
            Kind::Comma => "KCL has no tuples: write a list, in `[` and `]`",
            _ => {
                return self
                    .close(opening, Kind::CloseParen, "`)`")
                    .map(|()| ExpressionKind::Parenthesized(inner));
            }
        };
        Err(self.expected("`)`").hint(hint))
    }

    fn lambda(&mut self) -> Result<ExpressionKind> {
        let start = self.here();
        let outer = std::mem::take(&mut self.mentions);
        let parameters = self.lambda_parameters()?;
        let returns = if self.eat(Kind::Arrow) { Some(self.ty()?) } else { None };
        let body = self.lambda_body()?;
        self.mentions = outer;
        Ok(ExpressionKind::Lambda(Rc::new(Lambda {
            parameters,
            returns,
            body,
            span: self.since(start),
        })))
    }

    fn lambda_parameters(&mut self) -> Result<Vec<Parameter>> {
        let keyword = self.advance();
        let mut parameters = Vec::new();
        if self.eat(Kind::OpenParameters) {
            self.eat(Kind::Newline);
            while !self.eat(Kind::CloseBrace) {
                parameters.push(self.parameter()?);
                self.eat(Kind::Comma);
                self.eat(Kind::Newline);
            }
        } else if !matches!(
            self.peek().kind,
            Kind::Word | Kind::Arrow | Kind::OpenBrace | Kind::OpenParen
        ) {
            return Err(reserved(self.span(keyword), "lambda"));
        }
        while self.at(Kind::Word) {
            parameters.push(self.parameter()?);
            if !self.eat(Kind::Comma) {
                break;
            }
        }
        Ok(parameters)
    }
}

pub(super) fn reserved(span: Span, keyword: &str) -> Fault {
    invalid(span, format!("`{keyword}` is a keyword"))
        .hint(format!("to use it as a name, write `${keyword}`"))
}

/// Whether `{…}` after this configures it: it is `a.b.c`, with arguments or without.
fn names_schema(expression: &Expression) -> bool {
    match &expression.kind {
        ExpressionKind::Call { function, .. } => is_dotted_name(function),
        _ => is_dotted_name(expression),
    }
}

pub(super) fn is_dotted_name(mut expression: &Expression) -> bool {
    while let ExpressionKind::Member { object, is_optional: false, .. } = &expression.kind {
        expression = object;
    }
    matches!(expression.kind, ExpressionKind::Name(_))
}
