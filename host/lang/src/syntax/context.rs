//! What surrounds a place in a text that need not parse, for editors.
//!
//! The parser drops a value that fails, and that is just the one being typed. This reading knows only
//! brackets, strings and keys, and so never fails.

use std::ops::Range;

use super::{block, scan};

const KEYWORDS: [&str; 6] = ["if", "then", "else", "when", "in", "for"];

#[derive(Debug)]
pub struct Context<'a> {
    /// All that is open, from the file itself inwards. A string that holds the place is left out.
    pub frames: Vec<Frame<'a>>,
    pub spot: Spot<'a>,
    /// The name or the string's content that the place is in. It is empty between tokens.
    pub word: Range<usize>,
}

/// What can stand at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot<'a> {
    Key,
    Value,
    /// After this text and a dot.
    Member(&'a str),
    QuotedKey,
    Text,
    /// In a comment, or where only an operator or a keyword can follow.
    Nothing,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Opener {
    /// An object, a comprehension of a map, or the file.
    #[default]
    Brace,
    Bracket,
    Parenthesis,
    Slot,
}

#[derive(Clone, Debug, Default)]
pub struct Frame<'a> {
    pub opener: Opener,
    /// The selector before a brace, the function before a parenthesis, or the path before an index.
    pub head: Option<&'a str>,
    /// That of the pair at hand, without its quotes.
    pub key: Option<&'a str>,
    /// Of the innermost frame, also those after the place.
    pub keys: Vec<&'a str>,
    pub commas: usize,
    pub is_comprehension: bool,
    /// Such as `for x in xs`, once its colon has been passed.
    pub bindings: Option<&'a str>,
    start: usize,
    /// The latest value, as far as it has been read, if no operator has followed it.
    operand: Option<Range<usize>>,
    wants_value: bool,
    open_conditionals: usize,
    indent: usize,
    /// Whether a line that is indented no deeper than its opener's may still be inside it.
    is_flush: bool,
    /// The string that is being read, which a slot interrupts.
    string: Option<OpenString>,
}

#[derive(Clone, Copy, Debug)]
struct OpenString {
    start: usize,
    content: usize,
    quotes: &'static str,
    /// Where a block's closing quotes are.
    block_end: Option<usize>,
    has_slots: bool,
}

/// `offset` counts bytes, and is moved back to the start of a character.
pub fn context(text: &str, offset: usize) -> Context<'_> {
    let offset = text.floor_char_boundary(offset);
    let mut whole = Scanner::new(text, false);
    whole.read_to(text.len());
    let is_unbalanced = whole.is_unbalanced || !whole.outer.is_empty();
    Scanner::new(text, is_unbalanced).context(offset)
}

/// What would close a text whose only fault is that it ends inside blocks that are not indented. That is how
/// a file looks while it is typed without an editor's help, and the parser can make nothing of it.
pub fn missing_end(text: &str) -> Option<String> {
    let mut scanner = Scanner::new(text, false);
    scanner.read_to(text.len());
    let open = Vec::from_iter(scanner.outer.iter().chain([&scanner.top]).skip(1));
    let is_flush = !scanner.is_unbalanced && open.iter().any(|it| it.is_flush && it.key.is_some());
    let braces = open.iter().filter(|it| it.opener == Opener::Brace).count();
    is_flush.then(|| "\n}".repeat(braces))
}

#[derive(Default)]
struct Scanner<'a> {
    text: &'a str,
    at: usize,
    top: Frame<'a>,
    outer: Vec<Frame<'a>>,
    /// Of the current line.
    indent: usize,
    open_slots: usize,
    is_in_comment: bool,
    is_unbalanced: bool,
    trusts_indentation: bool,
}

fn is_name_part(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_' | '@')
}

impl<'a> Scanner<'a> {
    fn new(text: &'a str, trusts_indentation: bool) -> Self {
        Scanner { text, trusts_indentation, ..Scanner::default() }
    }

    fn context(mut self, offset: usize) -> Context<'a> {
        let text = self.text;
        let before = text[..offset].trim_end_matches(is_name_part);
        let start = offset - text[before.len()..offset].trim_start_matches('-').len();
        let mut word = start..text.len() - text[offset..].trim_start_matches(is_name_part).len();
        self.read_to(start);
        if self.starts_line(start) && self.top.string.is_none() {
            self.leave_by_indentation();
        }
        let spot = self.spot(&mut word);
        let (mut frames, depth) = (self.outer.clone(), self.outer.len());
        let mut innermost = self.top.clone();
        // The word at the place is no key that has been given.
        self.read_to(word.end);
        self.top.operand = None;
        while self.at < text.len() && self.outer.len() >= depth {
            if self.outer.len() == depth && self.top.start == innermost.start {
                innermost.keys.extend(self.top.keys.get(innermost.keys.len()..).unwrap_or(&[]));
            }
            self.step(text.len());
        }
        frames.push(innermost);
        Context { frames, spot, word }
    }

    fn spot(&self, word: &mut Range<usize>) -> Spot<'a> {
        let top = &self.top;
        let is_object = top.opener == Opener::Brace && !top.is_comprehension;
        if let Some(string) = top.string {
            if string.quotes != "'" || string.has_slots || string.content > word.start {
                return Spot::Nothing;
            }
            let closed = scan::quoted_length(&self.text[string.start..]);
            *word = string.content..closed.map_or(word.end, |length| string.start + length - 1);
            return if is_object && !top.wants_value { Spot::QuotedKey } else { Spot::Text };
        }
        let joined = top.operand.clone().filter(|it| it.end == word.start);
        let dotted = joined.clone().and_then(|it| self.text[it].strip_suffix('.'));
        match dotted {
            _ if self.is_in_comment => Spot::Nothing,
            Some(base) => Spot::Member(base.strip_suffix('?').unwrap_or(base)),
            None if joined.is_some() => Spot::Nothing,
            None if top.wants_value => Spot::Value,
            None if is_object && top.open_conditionals == 0 => Spot::Key,
            None => Spot::Nothing,
        }
    }

    fn starts_line(&self, offset: usize) -> bool {
        self.text[..offset].trim_end_matches(scan::BLANKS).ends_with('\n')
    }

    fn read_to(&mut self, end: usize) {
        while self.at < end {
            self.step(end);
        }
    }

    /// Reads one token, or one piece of a string.
    fn step(&mut self, end: usize) {
        let (start, rest) = (self.at, &self.text[self.at..]);
        let Some(next) = rest.chars().next() else { return };
        if let Some(string) = self.top.string {
            return self.string_piece(string, rest, next);
        }
        self.at += next.len_utf8();
        match next {
            '\n' => self.new_line(end),
            _ if self.is_in_comment || next.is_whitespace() => {}
            '#' => self.is_in_comment = self.open_slots == 0,
            '\'' | '"' => self.open_string(start, false),
            '$' if rest[1..].starts_with(['\'', '"']) => self.open_string(start, true),
            '{' => self.open(Opener::Brace, start),
            '[' => self.open(Opener::Bracket, start),
            '(' => self.open(Opener::Parenthesis, start),
            '}' if self.top.opener == Opener::Slot && rest.starts_with("}}") => {
                self.at += 1;
                self.pop();
            }
            '}' => self.close(Opener::Brace),
            ']' => self.close(Opener::Bracket),
            ')' => self.close(Opener::Parenthesis),
            ':' => self.colon(start),
            ',' => {
                self.top.commas += 1;
                self.top.operand = None;
                self.top.wants_value = self.top.opener != Opener::Brace;
            }
            '.' => self.extend_operand(start),
            '?' if rest.starts_with("?.") => self.extend_operand(start),
            _ if next.is_alphanumeric() || matches!(next, '_' | '@') => self.word(start),
            _ => (self.top.operand, self.top.wants_value) = (None, true),
        }
    }

    fn new_line(&mut self, end: usize) {
        while self.open_slots > 0 {
            self.pop();
        }
        self.top.string.take_if(|it| it.block_end.is_none());
        let rest = &self.text[self.at..];
        let line = rest.trim_start_matches([' ', '\t']);
        (self.indent, self.is_in_comment) = (rest.len() - line.len(), false);
        let is_blank = line.starts_with(['\r', '\n', '#']);
        if !is_blank && self.indent > self.top.indent {
            self.top.is_flush = false;
        }
        if self.at + self.indent >= end || !self.trusts_indentation || self.top.string.is_some() {
            return;
        }
        if line.starts_with('}') {
            while self.top.indent > self.indent && self.pop() {}
        } else if scan::starts_pair(line) {
            self.leave_by_indentation();
        }
    }

    fn leave_by_indentation(&mut self) {
        while self.trusts_indentation
            && self.top.indent >= self.indent
            && !self.top.is_flush
            && self.pop()
        {}
    }

    fn word(&mut self, start: usize) {
        self.at = self.text.len() - self.text[self.at..].trim_start_matches(is_name_part).len();
        let (word, rest) = (&self.text[start..self.at], &self.text[self.at..]);
        let top = &mut self.top;
        let is_step = top.operand.as_ref().is_some_and(|it| it.end == start)
            && self.text[..start].ends_with('.');
        if is_step || !KEYWORDS.contains(&word) || rest.starts_with([':', '.']) {
            return self.extend_operand(start);
        }
        match word {
            "if" => top.open_conditionals += 1,
            "else" => top.open_conditionals = top.open_conditionals.saturating_sub(1),
            "for" => top.is_comprehension = !self.outer.is_empty(),
            _ => {}
        }
        (top.operand, top.wants_value) = (None, word != "for");
    }

    /// Takes the text from `start` as a value, or as more of the one that ends there.
    fn extend_operand(&mut self, start: usize) {
        let joined = self.top.operand.take().filter(|it| it.end == start);
        self.top.operand = Some(joined.map_or(start, |it| it.start)..self.at);
        self.top.wants_value = false;
    }

    fn colon(&mut self, start: usize) {
        let (top, text) = (&mut self.top, self.text);
        if top.is_comprehension {
            top.bindings.get_or_insert(&text[top.start + 1..start]);
        } else if top.opener == Opener::Brace {
            top.key = top.operand.clone().map(|it| text[it].trim_matches('\''));
            top.keys.extend(top.key);
            top.open_conditionals = 0;
        }
        (top.operand, top.wants_value) = (None, true);
    }

    fn open(&mut self, opener: Opener, start: usize) {
        let is_head = |it: &Range<usize>| opener == Opener::Brace || it.end == start;
        let head = self.top.operand.clone().filter(is_head).map(|it| &self.text[it]);
        let rest = self.text[self.at..].trim_start_matches(scan::BLANKS);
        let frame = Frame {
            opener,
            head: head.filter(|_| opener != Opener::Slot),
            start,
            wants_value: opener != Opener::Brace,
            indent: self.indent,
            is_flush: rest.starts_with(['\n', '#']),
            ..Frame::default()
        };
        self.open_slots += usize::from(opener == Opener::Slot);
        self.outer.push(std::mem::replace(&mut self.top, frame));
    }

    /// A brace also closes what was left open inside it.
    fn close(&mut self, opener: Opener) {
        let is_inner = |it: Opener| matches!(it, Opener::Bracket | Opener::Parenthesis);
        while opener == Opener::Brace && is_inner(self.top.opener) && self.pop() {
            self.is_unbalanced = true;
        }
        self.is_unbalanced |= self.top.opener != opener || !self.pop();
    }

    /// The file itself is never left.
    fn pop(&mut self) -> bool {
        let Some(outer) = self.outer.pop() else { return false };
        let inner = std::mem::replace(&mut self.top, outer);
        if inner.opener == Opener::Slot {
            self.open_slots -= 1;
        } else {
            self.extend_operand(inner.start);
        }
        true
    }

    fn open_string(&mut self, start: usize, has_slots: bool) {
        let opening = start + usize::from(has_slots);
        let rest = &self.text[opening..];
        let quotes = ["'''", "\""].into_iter().find(|it| rest.starts_with(it)).unwrap_or("'");
        let block = (quotes == "'''" && self.open_slots == 0).then(|| block::opening(rest));
        let length = block.flatten().map(|it| it.length);
        self.at = opening + length.unwrap_or(quotes.len());
        let end = |_| block::closing(&self.text[self.at..]).map(|(_, quotes)| self.at + quotes);
        let block_end = length.map(|it| end(it).unwrap_or(self.text.len()));
        self.top.string =
            Some(OpenString { start, content: self.at, quotes, block_end, has_slots });
    }

    fn string_piece(&mut self, string: OpenString, rest: &str, next: char) {
        let is_over = match string.block_end {
            Some(end) => self.at >= end,
            None => next == '\n' || rest.starts_with(string.quotes) && !rest.starts_with("''''"),
        };
        if is_over {
            self.at += if rest.starts_with(string.quotes) { string.quotes.len() } else { 0 };
            self.top.string = None;
            return self.extend_operand(string.start);
        }
        match rest.as_bytes() {
            [b'\\', b'\'', ..] if string.quotes == "'" => self.at += 2,
            [b'\\', b'\\' | b'{', ..] => self.at += 2,
            [b'{', b'{', ..] if string.has_slots => {
                self.at += 2;
                self.open(Opener::Slot, self.at - 2);
            }
            _ => self.at += next.len_utf8(),
        }
    }
}
