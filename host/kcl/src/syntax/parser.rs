//! The cursor over tokens, with the rules of indentation and the bounds on nesting.

use std::ops::Range;
use std::rc::Rc;

use super::ast::{BinaryOperator, Branches, Expression, Name, QualifiedName};
use super::token::{Kind, Token};
use super::{FileId, Span, invalid, lexer};
use crate::budget::MAX_NESTING;
use crate::error::{Fault, Result};

/// Chains such as `a.b.c` and `elif` deepen the tree, though the parser does not recurse on them.
const MAX_HEIGHT: usize = 4 * MAX_NESTING;

pub(super) struct Parser<'a> {
    pub file: FileId,
    pub text: &'a str,
    /// Never empty, and `position` never passes the last.
    tokens: Vec<Token>,
    position: usize,
    lexical_fault: Option<Fault>,
    pub tokens_left: &'a mut usize,
    /// The names that the expressions so far mention, outside lambdas.
    pub mentions: Vec<Rc<str>>,
    /// Whether some expression has a member called `instances`.
    pub may_list_instances: bool,
    depth: usize,
    /// The depth of the deepest node that was made since the last [`Self::enter`].
    height: usize,
    /// The same for the level that was left last.
    last_height: usize,
}

/// Parses one statement, item or entry, and adds it to those before it.
pub(super) type Element<'a, T> = fn(&mut Parser<'a>, &mut Vec<T>) -> Result<()>;

/// What [`Parser::leave`] restores.
#[must_use]
pub(super) struct Level(usize);

impl<'a> Parser<'a> {
    pub fn new(
        file: FileId,
        text: &'a str,
        range: Range<usize>,
        tokens_left: &'a mut usize,
    ) -> Self {
        let (tokens, lexical_fault) = lexer::tokenize(file, text, range, *tokens_left);
        *tokens_left = tokens_left.saturating_sub(tokens.len());
        Self {
            file,
            text,
            tokens,
            position: 0,
            lexical_fault,
            tokens_left,
            mentions: Vec::new(),
            may_list_instances: false,
            depth: 0,
            height: 0,
            last_height: 0,
        }
    }

    /// Parses the expression that is all of `range`, which lies inside a string.
    pub fn embedded(&mut self, range: Range<usize>) -> Result<Expression> {
        let mut inner = Parser::new(self.file, self.text, range, self.tokens_left);
        inner.depth = self.depth;
        let expression = inner.expression()?;
        inner.expect(Kind::End, "`}`")?;
        self.height = self.height.max(inner.height);
        self.mentions.append(&mut inner.mentions);
        self.may_list_instances |= inner.may_list_instances;
        Ok(expression)
    }

    pub fn ahead(&self, count: usize) -> Token {
        self.tokens[(self.position + count).min(self.tokens.len() - 1)]
    }

    pub fn peek(&self) -> Token {
        self.ahead(0)
    }

    /// The next token that is not a line's end.
    pub fn peek_past_newline(&self) -> Token {
        self.ahead(self.at(Kind::Newline).into())
    }

    pub fn at(&self, kind: Kind) -> bool {
        self.peek().kind == kind
    }

    pub fn source(&self, token: Token) -> &'a str {
        self.text.get(token.start as usize..token.end as usize).unwrap_or_default()
    }

    /// The text of the next token if it is a word, and otherwise nothing.
    pub fn word(&self) -> &'a str {
        if self.at(Kind::Word) { self.source(self.peek()) } else { "" }
    }

    pub fn span(&self, token: Token) -> Span {
        Span { file: self.file, start: token.start, end: token.end }
    }

    pub fn here(&self) -> Span {
        self.span(self.peek())
    }

    /// From `start` to the end of the last token that was taken.
    pub fn since(&self, start: Span) -> Span {
        Span { end: self.tokens[self.position.saturating_sub(1)].end.max(start.start), ..start }
    }

    pub fn advance(&mut self) -> Token {
        let token = self.peek();
        self.position = (self.position + 1).min(self.tokens.len() - 1);
        token
    }

    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.word() == word && self.eat(Kind::Word)
    }

    /// Takes `word` if it comes next, on this line or the one after.
    pub fn eat_word_past_newline(&mut self, word: &str) -> bool {
        self.source(self.peek_past_newline()) == word && {
            self.eat(Kind::Newline);
            self.eat(Kind::Word)
        }
    }

    pub fn expect(&mut self, kind: Kind, what: &str) -> Result<()> {
        if self.eat(kind) { Ok(()) } else { Err(self.expected(what)) }
    }

    /// Takes the bracket that closes `opening`.
    pub fn close(&mut self, opening: Token, kind: Kind, what: &str) -> Result<()> {
        self.expect(kind, what)
            .map_err(|it| it.related(self.span(opening), "the bracket opens here"))
    }

    pub fn expected(&self, what: &str) -> Fault {
        let token = self.peek();
        let found = match (token.kind, &self.lexical_fault) {
            (Kind::Invalid, Some(fault)) => return fault.clone(),
            (Kind::Newline, _) => "the end of the line".to_owned(),
            (Kind::End, _) => "nothing more".to_owned(),
            (Kind::String, _) => "a string".to_owned(),
            (Kind::Number, _) => "a number".to_owned(),
            _ => format!("`{}`", self.source(token).chars().take(40).collect::<String>()),
        };
        let fault = invalid(self.here(), format!("expected {what}, found {found}"));
        match token.kind {
            Kind::Operator(BinaryOperator::Divide | BinaryOperator::FloorDivide) => {
                fault.hint("a comment starts with `#`")
            }
            Kind::Question => fault.hint("a choice is written `a if condition else b`"),
            Kind::Ellipsis => fault.hint("`*items` spreads a list, and `**entries` a dict"),
            _ => fault,
        }
    }

    pub fn name(&mut self) -> Result<Name> {
        let word = self.word();
        let span = self.here();
        self.expect(Kind::Word, "a name")?;
        Ok(Name { text: word.strip_prefix('$').unwrap_or(word).into(), span })
    }

    pub fn qualified_name(&mut self) -> Result<QualifiedName> {
        let start = self.here();
        let mut parts = vec![self.name()?];
        while self.eat(Kind::Dot) {
            parts.push(self.name()?);
            self.limit_chain(parts.len())?;
        }
        Ok(QualifiedName { parts, span: self.since(start) })
    }

    /// Parses what stands between `(` and `)` or `[` and `]`, if `bracket` opens next. Commas separate
    /// the parts, and lines may break around them.
    pub fn separated<T>(
        &mut self,
        bracket: Kind,
        mut part: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let (opening, mut parts) = (self.peek(), Vec::new());
        if !self.eat(bracket) {
            return Ok(parts);
        }
        let (closing, what) = match bracket {
            Kind::OpenBracket => (Kind::CloseBracket, "`,` or `]`"),
            _ => (Kind::CloseParen, "`,` or `)`"),
        };
        self.eat(Kind::Newline);
        while !self.at(closing) {
            parts.push(part(self)?);
            self.eat(Kind::Newline);
            if !self.eat(Kind::Comma) {
                break;
            }
            self.eat(Kind::Newline);
        }
        self.close(opening, closing, what).map(|()| parts)
    }

    /// Steps onto the first line of the block under `header`, if one follows, and gives its indentation.
    pub fn open_block(&mut self, header: Token) -> Option<u32> {
        let indent = self.ahead(1).indent;
        (indent > header.indent && self.eat(Kind::Newline)).then_some(indent)
    }

    pub fn require_block(&mut self, header: Token) -> Result<u32> {
        self.open_block(header).ok_or_else(|| {
            self.eat(Kind::Newline);
            self.expected(&format!("an indented block under `{}`", self.source(header)))
        })
    }

    /// Whether the block of this indentation goes on, in which case its next part comes next.
    pub fn continues_block(&mut self, indent: u32) -> Result<bool> {
        if self.at_closing() {
            return Ok(false);
        }
        self.refuse_indentation_over(indent)?;
        Ok(!self.at(Kind::Newline) || self.ahead(1).indent >= indent && self.eat(Kind::Newline))
    }

    /// Whether a closing bracket or the end comes next, on this line or the one after.
    pub fn at_closing(&self) -> bool {
        matches!(
            self.peek_past_newline().kind,
            Kind::End | Kind::CloseBrace | Kind::CloseBracket | Kind::CloseParen
        )
    }

    fn refuse_indentation_over(&self, indent: u32) -> Result<()> {
        let next = self.ahead(1);
        if !self.at(Kind::Newline)
            || next.indent <= indent
            || next.kind == Kind::Invalid
            || self.at_closing()
        {
            return Ok(());
        }
        Err(invalid(self.span(next), "the indentation of this line matches no block").hint(
            match next.kind {
                Kind::Dot | Kind::Operator(_) => {
                    "to go on with the line before, end that one with `\\`"
                }
                _ => "line it up with its neighbours, and do not mix tabs with spaces",
            },
        ))
    }

    /// Parses `if`, `elif` and `else` around elements, and nests them with `join`. In a block, a
    /// `separator` may follow each element.
    pub fn branches<T>(
        &mut self,
        element: Element<'a, T>,
        separator: Option<Kind>,
        join: fn(Span, Branches<T>) -> T,
    ) -> Result<Vec<T>> {
        let level = self.enter()?;
        let indent = self.peek().indent;
        let mut arms = Vec::new();
        let mut otherwise = Vec::new();
        loop {
            let keyword = self.advance();
            let condition = self.condition(keyword)?;
            let body = self.branch(keyword, element, separator)?;
            let Some(condition) = condition else {
                otherwise = body;
                break;
            };
            arms.push((self.span(keyword), condition, body));
            let next = self.peek_past_newline();
            if next.indent < indent || !matches!(self.source(next), "elif" | "else") {
                break;
            }
            self.eat(Kind::Newline);
        }
        while let Some((start, condition, then)) = arms.pop() {
            self.grow()?;
            otherwise = vec![join(self.since(start), Branches { condition, then, otherwise })];
        }
        self.leave(level);
        Ok(otherwise)
    }

    /// One element on the line of the `if`, or else a block of them.
    fn branch<T>(
        &mut self,
        keyword: Token,
        element: Element<'a, T>,
        separator: Option<Kind>,
    ) -> Result<Vec<T>> {
        let mut elements = Vec::new();
        if !self.at(Kind::Newline) {
            return element(self, &mut elements).map(|()| elements);
        }
        let indent = self.require_block(keyword)?;
        loop {
            element(self, &mut elements)?;
            if let Some(separator) = separator {
                self.eat(separator);
            }
            if !self.continues_block(indent)? {
                return self.refuse_indentation_over(keyword.indent).map(|()| elements);
            }
        }
    }

    /// What follows `if`, `elif` or `else`, with its colon.
    fn condition(&mut self, keyword: Token) -> Result<Option<Expression>> {
        let condition =
            if self.source(keyword) == "else" { None } else { Some(self.expression()?) };
        match self.peek().kind {
            Kind::Word if self.word() == "if" => {
                Err(self.expected("`:`").hint("`else if` is written `elif`"))
            }
            Kind::Assign => Err(self.expected("`:`").hint("`==` compares")),
            _ => self.expect(Kind::Colon, "`:`").map(|()| condition),
        }
    }

    /// Pays for one level of recursion.
    pub fn enter(&mut self) -> Result<Level> {
        self.limit_chain(self.depth)?;
        self.depth += 1;
        Ok(Level(std::mem::replace(&mut self.height, self.depth)))
    }

    pub fn leave(&mut self, Level(height): Level) {
        self.depth -= 1;
        self.last_height = self.height;
        self.height = self.height.max(height);
    }

    /// Pays for a node that is put above all that was made since the last [`Self::enter`].
    pub fn grow(&mut self) -> Result<()> {
        self.height += 1;
        if self.height > MAX_HEIGHT { Err(self.too_deep(MAX_HEIGHT)) } else { Ok(()) }
    }

    /// Pays for `count` nodes that are put above the expression that was parsed last.
    pub fn lift_last(&mut self, count: usize) -> Result<()> {
        self.height = self.height.max(self.last_height + count);
        if self.height > MAX_HEIGHT { Err(self.too_deep(MAX_HEIGHT)) } else { Ok(()) }
    }

    pub fn limit_chain(&self, length: usize) -> Result<()> {
        if length > MAX_NESTING { Err(self.too_deep(MAX_NESTING)) } else { Ok(()) }
    }

    fn too_deep(&self, limit: usize) -> Fault {
        Fault::limit(format!("the program nests deeper than the limit of {limit} levels"))
            .at(self.here())
            .hint("give the inner parts names of their own")
    }
}
