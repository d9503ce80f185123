//! Lists and configs, with their comprehensions and quantifiers.

use super::ast::{
    BinaryOperator, Clause, Entry, Expression, ExpressionKind, Item, Key, Literal, LoopVariables,
    Merge, Name, Pair, Quantifier, QuantifierKind, UnaryOperator,
};
use super::expression::{is_dotted_name, reserved};
use super::parser::{Element, Parser};
use super::token::{Kind, Token};
use super::{invalid, unsupported};
use crate::error::Result;

const STAR: Kind = Kind::Operator(BinaryOperator::Multiply);
const TWO_STARS: Kind = Kind::Operator(BinaryOperator::Power);

impl<'a> Parser<'a> {
    pub fn list(&mut self) -> Result<ExpressionKind> {
        let opening = self.advance();
        let mut items = Vec::new();
        self.eat(Kind::Newline);
        if !self.at_closing() {
            self.item(&mut items)?;
            if self.reach_clause() {
                return self.list_comprehension(opening, items);
            }
            self.elements(&mut items, Self::item)?;
        }
        self.close(opening, Kind::CloseBracket, "`]`").map(|()| ExpressionKind::List(items))
    }

    fn list_comprehension(
        &mut self,
        opening: Token,
        mut items: Vec<Item>,
    ) -> Result<ExpressionKind> {
        let Some(Item::Value(item)) = items.pop() else {
            return Err(invalid(
                self.since(self.span(opening)),
                "a comprehension repeats one value, without `*` or `if`",
            ));
        };
        let clauses = self.clauses()?;
        self.close(opening, Kind::CloseBracket, "`for`, `if` or `]`")?;
        Ok(ExpressionKind::ListComprehension { item: Box::new(item), clauses })
    }

    fn item(&mut self, items: &mut Vec<Item>) -> Result<()> {
        if self.word() == "if" {
            items.extend(self.branches(Self::item, Some(Kind::Comma), |_, it| Item::If(it))?);
            return Ok(());
        }
        let make = if self.eat(STAR) { Item::Spread } else { Item::Value };
        self.expression().map(|value| items.push(make(value)))
    }

    pub fn config(&mut self) -> Result<ExpressionKind> {
        let opening = self.advance();
        let mut entries = Vec::new();
        self.eat(Kind::Newline);
        if !self.at_closing() {
            if self.word() == "if" || self.at(TWO_STARS) {
                self.entry(&mut entries)?;
            } else {
                let pair = self.pair()?;
                if self.reach_clause() {
                    return self.dict_comprehension(opening, pair);
                }
                self.add_pair(pair, &mut entries)?;
            }
            self.elements(&mut entries, Self::entry)?;
        }
        self.close(opening, Kind::CloseBrace, "`}`").map(|()| ExpressionKind::Config(entries))
    }

    fn dict_comprehension(
        &mut self,
        opening: Token,
        pair: Pair<Expression>,
    ) -> Result<ExpressionKind> {
        let clauses = self.clauses()?;
        self.close(opening, Kind::CloseBrace, "`for`, `if` or `}`")?;
        Ok(ExpressionKind::DictComprehension { pair: Box::new(pair), clauses })
    }

    /// The braces after a schema's name.
    pub fn entries(&mut self) -> Result<Vec<Entry>> {
        let start = self.here();
        match self.config()? {
            ExpressionKind::Config(entries) => Ok(entries),
            _ => Err(invalid(self.since(start), "a comprehension cannot configure a schema")
                .hint("spread it, as in `Schema {**{k: v for k, v in entries}}`")),
        }
    }

    fn entry(&mut self, entries: &mut Vec<Entry>) -> Result<()> {
        if self.word() == "if" {
            entries.extend(self.branches(Self::entry, Some(Kind::Comma), |_, it| Entry::If(it))?);
            Ok(())
        } else if self.eat(TWO_STARS) {
            self.expression().map(|value| entries.push(Entry::Spread(value)))
        } else {
            self.pair().and_then(|pair| self.add_pair(pair, entries))
        }
    }

    fn pair(&mut self) -> Result<Pair<Expression>> {
        let key = self.expression()?;
        let operator = match self.peek().kind {
            Kind::Colon => Merge::Union,
            Kind::Assign => Merge::Override,
            Kind::Update(BinaryOperator::Add) => Merge::Insert,
            _ => return self.shorthand(key),
        };
        self.advance();
        self.expression().map(|value| Pair { key, operator, value })
    }

    /// `{name}` is `{name = name}`.
    fn shorthand(&self, key: Expression) -> Result<Pair<Expression>> {
        let is_last = self.peek_past_newline().kind == Kind::CloseBrace || self.word() == "for";
        if !(matches!(key.kind, ExpressionKind::Name(_)) && (is_last || self.at(Kind::Comma))) {
            return Err(self.expected("`=`, `:` or `+=` after the key"));
        }
        Ok(Pair { value: key.clone(), key, operator: Merge::Override })
    }

    fn add_pair(&mut self, pair: Pair<Expression>, entries: &mut Vec<Entry>) -> Result<()> {
        let Pair { mut key, mut operator, mut value } = pair;
        if is_dotted_name(&key) {
            let mut parts = 0;
            while let ExpressionKind::Member { object, name, .. } = key.kind {
                let span = name.span.to(value.span);
                let entry = Entry::Pair(Pair { key: Key::Name(name), operator, value });
                value = Expression { kind: ExpressionKind::Config(vec![entry]), span };
                (key, operator) = (*object, Merge::Union);
                parts += 1;
            }
            self.lift_last(parts)?;
        }
        entries.push(Entry::Pair(Pair { key: classify(key)?, operator, value }));
        Ok(())
    }

    /// The elements after the first. A comma, a line's end or nothing at all separates them, and
    /// their indentation means nothing.
    fn elements<T>(&mut self, elements: &mut Vec<T>, element: Element<'a, T>) -> Result<()> {
        loop {
            self.eat(Kind::Comma);
            self.eat(Kind::Newline);
            if self.at_closing() {
                return Ok(());
            }
            element(self, elements)?;
        }
    }

    /// Whether a comprehension's clauses come next. A comma may stand before them, on their line.
    fn reach_clause(&mut self) -> bool {
        if self.source(self.ahead(1)) == "for" && self.ahead(2).kind == Kind::Word {
            self.eat(Kind::Comma);
        }
        self.source(self.peek_past_newline()) == "for"
    }

    fn clauses(&mut self) -> Result<Vec<Clause>> {
        let mut clauses = Vec::new();
        while self.eat_word_past_newline("for") {
            let variables = self.loop_variables()?;
            let source = self.unconditional()?;
            let mut conditions = Vec::new();
            while self.eat_word_past_newline("if") {
                conditions.push(self.expression()?);
            }
            clauses.push(Clause { variables, source, conditions });
            self.limit_chain(clauses.len())?;
        }
        self.eat(Kind::Newline);
        Ok(clauses)
    }

    /// The names before `in`, and `in` itself.
    fn loop_variables(&mut self) -> Result<LoopVariables> {
        let first = self.name()?;
        let second = if self.eat(Kind::Comma) { Some(self.name()?) } else { None };
        if self.at(Kind::Comma) {
            return Err(invalid(
                self.span(self.ahead(1)),
                "a loop has one variable or two, and no more",
            ));
        }
        if !self.eat_word("in") {
            return Err(self.expected("`in`").hint("a loop variable is a plain name"));
        }
        Ok(LoopVariables { first, second })
    }

    pub fn quantifier(&mut self, kind: QuantifierKind) -> Result<ExpressionKind> {
        let keyword = self.advance();
        if !self.at(Kind::Word) {
            return Err(reserved(self.span(keyword), self.source(keyword)));
        }
        let variables = self.loop_variables()?;
        let level = self.enter()?;
        let source = self.postfix(false)?;
        self.leave(level);
        self.quantifier_body(kind, variables, source)
    }

    fn quantifier_body(
        &mut self,
        kind: QuantifierKind,
        variables: LoopVariables,
        source: Expression,
    ) -> Result<ExpressionKind> {
        let opening = self.peek();
        self.expect(Kind::OpenBrace, "`{`")?;
        self.eat(Kind::Newline);
        let test = self.unconditional()?;
        let guard = self.guard()?;
        self.eat(Kind::Newline);
        self.close(opening, Kind::CloseBrace, "`}`")?;
        Ok(ExpressionKind::Quantifier(Box::new(Quantifier {
            kind,
            variables,
            source,
            test,
            guard,
        })))
    }
}

fn classify(key: Expression) -> Result<Key> {
    match &key.kind {
        ExpressionKind::Name(text) => Ok(Key::Name(Name { text: text.clone(), span: key.span })),
        ExpressionKind::Index { object, index, is_optional: false } => {
            match (&object.kind, literal_index(index)) {
                (ExpressionKind::Name(text), Some(index)) => {
                    Ok(Key::Element(Name { text: text.clone(), span: object.span }, index))
                }
                (_, Some(_)) if is_dotted_name(object) => {
                    Err(unsupported(key.span, "an index after a dotted key")
                        .hint("write `a: {b[0] = …}` for `a.b[0] = …`"))
                }
                _ => Ok(Key::Computed(key)),
            }
        }
        _ => Ok(Key::Computed(key)),
    }
}

fn literal_index(index: &Expression) -> Option<i64> {
    match &index.kind {
        ExpressionKind::Literal(Literal::Int(index)) => Some(*index),
        ExpressionKind::Unary { operator: UnaryOperator::Minus, operand } => {
            literal_index(operand)?.checked_neg()
        }
        _ => None,
    }
}
