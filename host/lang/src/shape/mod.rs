//! Reading the literal structure of a file: blocks, keys and literals, with their errors.

mod lost;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use crate::Name;
use crate::diagnostic::{Diagnostic, Fix, did_you_mean};
use crate::misreadings::misreadings;
use crate::source::{SourceFile, Span};
use crate::syntax::ast::{Expr, ExprKind, KeyForm, Pair, PairHead};
use crate::syntax::parse;

pub(crate) use lost::{Lost, Spans};

/// Each of these declarations has a file named after it, which may hold nothing else.
const RESERVED: [&str; 3] = ["factory", "project", "project-lock"];

/// A suggestion compares with every candidate, so a flood of errors goes without.
const MAX_SUGGESTIONS: usize = 100;

/// Collects the faults of one file. A method that gives nothing has reported why.
#[derive(Default)]
pub(crate) struct Reader {
    pub file: Arc<SourceFile>,
    pub diagnostics: Vec<Diagnostic>,
    /// The errors of syntax, and the values that would be misread.
    misspelt: Vec<Diagnostic>,
    /// What those have put in doubt. Any other fault that is found there is dropped.
    doubts: Spans,
}

/// A pair, with its name checked.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a> {
    pub name: &'a Name,
    /// Of the name.
    pub span: Span,
    pub pair: &'a Pair,
}

impl<'a> Entry<'a> {
    pub fn value(&self) -> &'a Expr {
        &self.pair.value
    }
}

impl Reader {
    pub fn new(file: &Arc<SourceFile>) -> Reader {
        Reader { file: file.clone(), ..Reader::default() }
    }

    /// A reader of the file, and as much of its tree as can be made out.
    pub fn parse(file: &Arc<SourceFile>) -> (Reader, Vec<Pair>) {
        let mut parsed = parse(file);
        // A broken string spills into keys, which messages quote.
        if file.is_private() && !parsed.diagnostics.is_empty() {
            parsed.doubts = vec![Span::from(0..file.text().len())];
        }
        let mut reader =
            Reader { doubts: parsed.doubts.iter().copied().collect(), ..Reader::new(file) };
        reader.diagnostics = misreadings(file, &parsed.file.pairs);
        let misread = reader.take();
        reader.doubts = misread.iter().filter_map(|it| it.span).chain(parsed.doubts).collect();
        reader.misspelt = [parsed.diagnostics, misread].concat();
        (reader, parsed.file.pairs)
    }

    /// A reader of the same file that has no faults yet.
    pub fn sibling(&self) -> Reader {
        Reader { doubts: self.doubts.clone(), ..Reader::new(&self.file) }
    }

    pub fn forget_doubts(&mut self) {
        self.doubts = Spans::default();
    }

    pub fn doubts(&self, span: Span) -> bool {
        !self.doubts.touching(span).is_empty()
    }

    /// Whether a slip where its value starts may have given the pair a selector, or taken one from it.
    pub fn doubts_form(&self, pair: &Pair) -> bool {
        self.doubts(Span::new(pair.value.span().start, pair.value.span().start))
    }

    /// What is in doubt within `span`, and the `pairs` whose names start at none of the `kept` spans.
    pub fn lost<'a>(
        &self,
        span: Span,
        pairs: impl IntoIterator<Item = &'a Pair>,
        kept: impl IntoIterator<Item = Span>,
    ) -> Lost {
        let doubts = self.doubts.touching(span);
        if doubts.is_empty() && self.diagnostics.is_empty() {
            return Lost::Nothing;
        }
        // Then not even its bounds are certain.
        if doubts.iter().any(|it| it.start < span.start || it.end > span.end) {
            return Lost::Anything;
        }
        let kept: HashSet<_> = kept.into_iter().map(|name| name.start).collect();
        let refused = pairs.into_iter().map(|it| it.span).filter(|it| !kept.contains(&it.start));
        Lost::among(doubts.iter().copied().chain(refused).map(|span| self.file.slice(span)))
    }

    /// The faults so far, in source order.
    pub fn take(&mut self) -> Vec<Diagnostic> {
        let mut faults = std::mem::take(&mut self.diagnostics);
        faults.retain(|fault| !fault.span.is_some_and(|span| self.doubts(span)));
        faults.append(&mut self.misspelt);
        faults.sort_by_key(|fault| fault.span);
        faults
    }

    pub fn is_clean(&self) -> bool {
        self.diagnostics.is_empty() && self.misspelt.is_empty()
    }

    pub fn report(&mut self, span: Span, diagnostic: Diagnostic) {
        self.diagnostics.push(diagnostic.at(&self.file, span));
    }

    pub fn error(
        &mut self,
        code: &'static str,
        span: Span,
        message: impl Into<String>,
        hint: impl Into<String>,
    ) {
        self.report(span, Diagnostic::error(code, message).with_hint(hint));
    }

    /// Gives these to the fault that was reported last.
    pub fn offer(&mut self, fixes: impl IntoIterator<Item = Fix>) {
        if let Some(last) = self.diagnostics.last_mut() {
            last.fixes.extend(fixes);
        }
    }

    /// Reports a name that is not among `known`. The hint is the closest of those, else the
    /// diagnostic's own, else a list of them.
    pub fn unknown<S: AsRef<str>>(
        &mut self,
        span: Span,
        mut diagnostic: Diagnostic,
        name: &str,
        known: impl IntoIterator<Item = S>,
    ) {
        const MAX_LISTED: usize = 16;
        if self.diagnostics.len() < MAX_SUGGESTIONS {
            let known: Vec<S> = known.into_iter().collect();
            if diagnostic.hint.is_none() && (1..=MAX_LISTED).contains(&known.len()) {
                diagnostic.hint = Some(format!("choose from {}", quoted_list(&known)));
            }
            diagnostic = diagnostic.suggesting(name, known);
        }
        self.report(span, diagnostic);
    }

    /// The contents of the file's one declaration, `keyword: { … }`.
    pub fn declaration<'a>(&mut self, pairs: &'a [Pair], keyword: &str) -> Option<Entry<'a>> {
        const CODE: &str = "gabion.shape.file-kind";
        let is_it = |pair: &&Pair| matches!(&pair.head, PairHead::Key(key) if key.form == KeyForm::Plain && &*key.name == keyword);
        let hint = format!("everything in a {keyword} file goes inside one `{keyword}: {{ … }}`");
        let exact = pairs.iter().find(is_it);
        if exact.is_none() && self.misspelt.is_empty() {
            let span = pairs.first().map(|pair| pair.head.span()).unwrap_or_default();
            let message = format!("{} has no `{keyword}` declaration", self.file.name());
            self.error(CODE, span, message, &hint);
        }
        let is_near = |name: &Name| &**name == keyword || did_you_mean(name, [keyword]).is_some();
        let near = || {
            pairs
                .first()
                .filter(|pair| is_near(pair.head.name()) && pair.value.as_object().is_some())
        };
        let found = exact.or_else(near)?;
        let entry = Entry { name: found.head.name(), span: found.head.span(), pair: found };
        for other in pairs.iter().filter(|pair| pair.span != found.span) {
            self.error(
                CODE,
                other.head.span(),
                format!("nothing may stand beside the `{keyword}` declaration"),
                &hint,
            );
        }
        let stem =
            self.file.name().rsplit(['/', '\\']).next().and_then(|name| name.strip_suffix(".ub"));
        if let Some(reserved) =
            RESERVED.into_iter().find(|&reserved| stem == Some(reserved) && reserved != keyword)
        {
            let message =
                format!("the name {reserved}.ub is reserved for a `{reserved}` declaration");
            self.error(CODE, entry.span, message, "give this file another name");
        }
        Some(entry)
    }

    /// The pairs of an entry that must be an object literal.
    pub fn block<'a>(&mut self, entry: Entry<'a>) -> &'a [Pair] {
        let pairs = entry.value().as_object();
        self.literal(entry, pairs, "an object literal, `{ … }`").unwrap_or_default()
    }

    pub fn list<'a>(&mut self, entry: Entry<'a>) -> &'a [Expr] {
        self.literal(entry, entry.value().as_list(), "a list literal, `[ … ]`").unwrap_or_default()
    }

    pub fn string(&mut self, entry: Entry<'_>) -> Option<Name> {
        let text = entry.value().as_string().filter(|_| !self.doubts(entry.value().span()));
        self.literal(entry, text.cloned(), "a string literal, `'…'`")
    }

    pub fn boolean(&mut self, entry: Entry<'_>) -> bool {
        let value =
            if let ExprKind::Bool(value) = entry.value().kind() { Some(*value) } else { None };
        self.literal(entry, value, "`true` or `false`").unwrap_or_default()
    }

    fn literal<T>(&mut self, entry: Entry<'_>, value: Option<T>, expected: &str) -> Option<T> {
        if value.is_none() {
            let message = format!("`{}` must be written as {expected}", entry.name);
            self.report(entry.value().span(), Diagnostic::error("gabion.shape.literal", message));
        }
        value
    }

    /// The pairs that have a name or a meta name, each name once. They may have selectors.
    pub fn named<'a>(&mut self, pairs: impl IntoIterator<Item = &'a Pair>) -> Vec<Entry<'a>> {
        let mut seen = Seen::default();
        let mut entries = Vec::new();
        for pair in pairs {
            let (name, span) = match &pair.head {
                PairHead::Key(key) if matches!(key.form, KeyForm::Plain | KeyForm::Meta) => {
                    (&key.name, key.span)
                }
                PairHead::Named { name, .. } => (&name.name, name.span),
                PairHead::Key(key) => {
                    let hint = "write it without quotes or dots, from letters, digits and hyphens";
                    self.error("gabion.shape.key", key.span, "this key must be a plain name", hint);
                    continue;
                }
                PairHead::Selector(_) => {
                    self.stray_selector(pair);
                    continue;
                }
            };
            if seen.is_first(self, name, span) {
                entries.push(Entry { name, span, pair });
            }
        }
        entries
    }

    /// The `name: value` pairs of a block in which the user chooses the names.
    pub fn declared<'a>(&mut self, pairs: &'a [Pair]) -> Vec<Entry<'a>> {
        let mut entries = self.named(pairs);
        entries.retain(|&entry| self.is_plain(entry) && self.has_no_selector(entry));
        entries
    }

    /// The `key: value` pairs of `what`, which has a fixed set of keys.
    pub fn fields<'a>(&mut self, pairs: &'a [Pair], what: &str, keys: &[&str]) -> Vec<Entry<'a>> {
        let mut entries = self.named(pairs);
        entries.retain(|&entry| self.is_one_of(entry, what, keys) && self.has_no_selector(entry));
        entries
    }

    /// The fields of `expr`, which must be an object literal that has all of `required`.
    pub fn record<'a, const N: usize>(
        &mut self,
        expr: &'a Expr,
        what: &str,
        required: [&str; N],
        optional: &[&str],
    ) -> Option<([Entry<'a>; N], Vec<Entry<'a>>)> {
        let faults = self.diagnostics.len();
        let mut entries = self.fields(
            expr.as_object().unwrap_or_default(),
            what,
            &[&required[..], optional].concat(),
        );
        let found = required.iter().filter_map(|&key| {
            Some(entries.remove(entries.iter().position(|entry| &**entry.name == key)?))
        });
        let found = <[Entry<'a>; N]>::try_from(found.collect::<Vec<_>>()).ok();
        // A key that was refused is most likely the one that is missing.
        if found.is_none() && self.diagnostics.len() == faults {
            let form = required.map(|key| format!("{key}: …")).join(", ");
            let message = format!("{what} needs {}", quoted_list(&required));
            self.error(
                "gabion.shape.missing-key",
                expr.span(),
                message,
                format!("write `{{ {form} }}`"),
            );
        }
        Some((found?, entries))
    }

    pub fn is_one_of(&mut self, entry: Entry<'_>, what: &str, keys: &[&str]) -> bool {
        let known = keys.contains(&&**entry.name);
        if !known {
            let diagnostic = Diagnostic::error(
                "gabion.shape.unknown-key",
                format!("`{}` is not a key of {what}", entry.name),
            );
            self.unknown(entry.span, diagnostic, entry.name, keys);
        }
        known
    }

    pub fn is_plain(&mut self, entry: Entry<'_>) -> bool {
        let is_meta = entry.name.starts_with('@');
        if is_meta {
            let message = format!(
                "{} is a meta key, which is not allowed here",
                self.file.quote(entry.name, "this")
            );
            self.error("gabion.shape.key", entry.span, message, "use a plain name, without `@`");
        }
        !is_meta
    }

    pub fn has_no_selector(&mut self, entry: Entry<'_>) -> bool {
        if entry.pair.key().is_none() {
            self.stray_selector(entry.pair);
        }
        entry.pair.key().is_some()
    }

    pub fn stray_selector(&mut self, pair: &Pair) {
        let (message, hint) = match &pair.head {
            _ if self.doubts_form(pair) => return,
            PairHead::Named { name, .. } => (
                format!("`{}` takes a value, not a selector and a block", name.name),
                "only nodes, `state` and `encryption` are written `name: selector { … }`"
                    .to_owned(),
            ),
            head => {
                let key = if self.file.is_private() { "key" } else { self.file.slice(head.span()) };
                let subject = self.file.quote(key, "this key");
                (
                    format!("{subject} needs a `:` before its block"),
                    format!("write `{key}: {{ … }}`"),
                )
            }
        };
        self.error("gabion.shape.selector", pair.head.span(), message, hint);
    }
}

/// The keys met so far in one object.
#[derive(Default)]
pub(crate) struct Seen<'a>(HashMap<&'a str, Span>);

impl<'a> Seen<'a> {
    pub fn is_first(&mut self, reader: &mut Reader, key: &'a str, span: Span) -> bool {
        let first = *self.0.entry(key).or_insert(span);
        if first != span {
            let diagnostic = Diagnostic::error(
                "gabion.shape.repeated-key",
                format!("{} is given twice", reader.file.quote(key.escape_debug(), "this key")),
            )
            .with_related(&reader.file, first, "first given here")
            .with_hint("remove or rename one of them");
            reader.report(span, diagnostic);
        }
        first == span
    }
}

pub(crate) fn quoted_list<S: AsRef<str>>(names: &[S]) -> String {
    names.iter().map(|name| format!("`{}`", name.as_ref())).join(", ")
}
