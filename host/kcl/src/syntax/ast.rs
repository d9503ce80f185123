//! The tree of a file. No tree is deeper than a few times [`crate::budget::MAX_NESTING`].

use std::rc::Rc;

use strum::{Display, EnumString};

use super::Span;

/// A name, without the `$` that may have escaped it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Name {
    pub text: Rc<str>,
    pub span: Span,
}

/// `Name` or `package.Name`.
#[derive(Clone, Debug)]
pub(crate) struct QualifiedName {
    /// Never empty.
    pub parts: Vec<Name>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StatementKind {
    Import(Import),
    TypeAlias {
        name: Name,
        ty: Type,
    },
    /// Documentation strings are left out of the tree.
    Expression(Expression),
    Assign(Assignment),
    /// `a += 1`
    Update {
        target: Target,
        operator: BinaryOperator,
        value: Expression,
    },
    /// `a: Schema {…}`
    Unify {
        name: Name,
        value: Box<Construct>,
        schema: QualifiedName,
    },
    Assert(Check),
    If(Branches<Statement>),
    /// Only directly in a schema's body.
    Attribute(Attribute),
    Schema(Rc<Schema>),
}

impl StatementKind {
    /// The names that it assigns to, or to a part of. Those under an `if` are not among them.
    pub fn assigned(&self) -> Vec<&Name> {
        match self {
            Self::Assign(assignment) => assignment.targets.iter().map(|it| &it.name).collect(),
            Self::Update { target: Target { name, .. }, .. } | Self::Unify { name, .. } => {
                vec![name]
            }
            _ => Vec::new(),
        }
    }
}

/// An `if` among statements, items or entries. An `elif` is an `if` that is all of `otherwise`.
#[derive(Clone, Debug)]
pub(crate) struct Branches<T> {
    pub condition: Expression,
    pub then: Vec<T>,
    pub otherwise: Vec<T>,
}

/// `a = b = 1` has two targets. A type comes with one target only.
#[derive(Clone, Debug)]
pub(crate) struct Assignment {
    pub targets: Vec<Target>,
    pub ty: Option<Type>,
    pub value: Expression,
    /// As in `a = a + 1`.
    pub mentions_target: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Import {
    /// How many dots lead the path.
    pub dots: usize,
    pub path: Vec<Name>,
    /// What follows `as`, or else the last part of the path.
    pub name: Name,
}

/// `a.b[0].c`, on the left of an assignment.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub name: Name,
    pub path: Vec<Step>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Member(Name),
    Index(Expression),
}

/// `test if guard, message`
#[derive(Clone, Debug)]
pub(crate) struct Check {
    pub test: Expression,
    pub guard: Option<Expression>,
    pub message: Option<Expression>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum SchemaKind {
    #[default]
    Schema,
    Mixin,
    Protocol,
    Rule,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Schema {
    pub kind: SchemaKind,
    pub name: Name,
    pub decorators: Vec<Decorator>,
    pub parameters: Vec<Parameter>,
    /// Only a rule has more than one.
    pub parents: Vec<QualifiedName>,
    /// What follows `for`.
    pub protocol: Option<QualifiedName>,
    pub mixins: Vec<QualifiedName>,
    pub body: Vec<Statement>,
    pub index_signature: Option<IndexSignature>,
    pub checks: Vec<Check>,
}

/// `name?: type = default`. A required one whose type is a single literal has that as its default.
#[derive(Clone, Debug)]
pub(crate) struct Attribute {
    pub decorators: Vec<Decorator>,
    pub name: Name,
    pub is_optional: bool,
    pub ty: Type,
    /// For `|=` and the like in place of `=`.
    pub operator: Option<BinaryOperator>,
    pub default: Option<Expression>,
}

/// `[alias: ...key]: value = default`
#[derive(Clone, Debug)]
pub(crate) struct IndexSignature {
    pub alias: Option<Name>,
    /// With `...`, declared attributes need not have the value's type.
    pub is_rest: bool,
    pub key: Type,
    pub value: Type,
    pub default: Option<Expression>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Decorator {
    pub name: Name,
    pub arguments: Arguments,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Parameter {
    pub name: Name,
    pub ty: Option<Type>,
    pub default: Option<Expression>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Arguments {
    pub positional: Vec<Expression>,
    pub named: Vec<(Name, Expression)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Expression {
    pub kind: ExpressionKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExpressionKind {
    Literal(Literal),
    /// A string with `${…}` in it.
    Interpolation(Vec<Piece>),
    Name(Rc<str>),
    /// Kept because `(a)` as a key is evaluated, and `a` is not.
    Parenthesized(Box<Expression>),
    List(Vec<Item>),
    Config(Vec<Entry>),
    ListComprehension {
        item: Box<Expression>,
        clauses: Vec<Clause>,
    },
    /// The key is always evaluated, even a bare name.
    DictComprehension {
        pair: Box<Pair<Expression>>,
        clauses: Vec<Clause>,
    },
    Quantifier(Box<Quantifier>),
    Lambda(Rc<Lambda>),
    Construct(Box<Construct>),
    Call {
        function: Box<Expression>,
        arguments: Arguments,
    },
    /// `a.b`, or `a?.b` if it is optional.
    Member {
        object: Box<Expression>,
        name: Name,
        is_optional: bool,
    },
    Index {
        object: Box<Expression>,
        index: Box<Expression>,
        is_optional: bool,
    },
    /// The bounds are start, end and step.
    Slice {
        object: Box<Expression>,
        bounds: Box<[Option<Expression>; 3]>,
        is_optional: bool,
    },
    Unary {
        operator: UnaryOperator,
        operand: Box<Expression>,
    },
    /// `a + b * c - d` is `a`, then `+ (b * c)` and `- d`, from the left: a long sum is no deep tree.
    Binary {
        first: Box<Expression>,
        rest: Vec<(BinaryOperator, Expression)>,
    },
    /// `a < b <= c`
    Compare {
        first: Box<Expression>,
        rest: Vec<(Comparison, Expression)>,
    },
    Cast {
        value: Box<Expression>,
        ty: Box<Type>,
    },
    Conditional {
        condition: Box<Expression>,
        then: Box<Expression>,
        otherwise: Box<Expression>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Literal {
    Undefined,
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    /// `10Mi`
    Unit(i64, &'static str),
    Str(Rc<str>),
}

#[derive(Clone, Debug)]
pub(crate) enum Piece {
    Text(Rc<str>),
    Value(Expression, Option<Encoding>),
}

/// `#json` or `#yaml`, in `${…}`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(ascii_case_insensitive)]
pub(crate) enum Encoding {
    Json,
    Yaml,
}

#[derive(Clone, Debug)]
pub(crate) enum Item {
    Value(Expression),
    /// `*items`
    Spread(Expression),
    If(Branches<Item>),
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    /// `a.b = 1` is in the tree as `a: {b = 1}`.
    Pair(Pair<Key>),
    /// `**entries`
    Spread(Expression),
    If(Branches<Entry>),
}

#[derive(Clone, Debug)]
pub(crate) struct Pair<K> {
    pub key: K,
    pub operator: Merge,
    pub value: Expression,
}

#[derive(Clone, Debug)]
pub(crate) enum Key {
    /// A bare name. It is the key itself, unless it names a loop variable.
    Name(Name),
    /// `name[0]`, with a literal index.
    Element(Name, i64),
    /// Anything else, string literals too.
    Computed(Expression),
}

impl Key {
    /// The text of a key that is known as it is written.
    pub fn text(&self) -> Option<&Rc<str>> {
        match self {
            Self::Name(name) | Self::Element(name, _) => Some(&name.text),
            Self::Computed(Expression {
                kind: ExpressionKind::Literal(Literal::Str(text)),
                ..
            }) => Some(text),
            Self::Computed(_) => None,
        }
    }

    pub fn span(&self) -> Span {
        match self {
            Self::Name(name) | Self::Element(name, _) => name.span,
            Self::Computed(expression) => expression.span,
        }
    }
}

/// How an entry meets the value that is there before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Merge {
    /// `:`
    #[default]
    Union,
    /// `=`
    Override,
    /// `+=`
    Insert,
}

/// `for a, b in source if c`
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    pub variables: LoopVariables,
    pub source: Expression,
    pub conditions: Vec<Expression>,
}

/// One name takes a list's items or a dict's keys. Two take index or key, and value.
#[derive(Clone, Debug)]
pub(crate) struct LoopVariables {
    pub first: Name,
    pub second: Option<Name>,
}

/// `all a in source { test if guard }`
#[derive(Clone, Debug)]
pub(crate) struct Quantifier {
    pub kind: QuantifierKind,
    pub variables: LoopVariables,
    pub source: Expression,
    pub test: Expression,
    pub guard: Option<Expression>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum QuantifierKind {
    All,
    Any,
    Map,
    Filter,
}

#[derive(Clone, Debug)]
pub(crate) struct Lambda {
    pub parameters: Vec<Parameter>,
    pub returns: Option<Type>,
    pub body: Vec<Statement>,
    pub span: Span,
}

/// `Schema(arguments) {entries}`, where the base may be an instance or a dict too.
#[derive(Clone, Debug)]
pub(crate) struct Construct {
    pub base: Expression,
    pub arguments: Arguments,
    pub entries: Vec<Entry>,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UnaryOperator {
    Plus,
    Minus,
    Invert,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum BinaryOperator {
    #[strum(to_string = "+")]
    Add,
    #[strum(to_string = "-")]
    Subtract,
    #[strum(to_string = "*")]
    Multiply,
    #[strum(to_string = "/")]
    Divide,
    #[strum(to_string = "//")]
    FloorDivide,
    #[strum(to_string = "%")]
    Remainder,
    #[strum(to_string = "**")]
    Power,
    #[strum(to_string = "<<")]
    ShiftLeft,
    #[strum(to_string = ">>")]
    ShiftRight,
    #[strum(to_string = "&")]
    BitAnd,
    #[strum(to_string = "^")]
    BitXor,
    /// `|`, which is also the union of collections.
    #[strum(to_string = "|")]
    BitOr,
    #[strum(to_string = "and")]
    And,
    #[strum(to_string = "or")]
    Or,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
pub(crate) enum Comparison {
    #[strum(to_string = "==")]
    Equal,
    #[strum(to_string = "!=")]
    NotEqual,
    #[strum(to_string = "<")]
    Less,
    #[strum(to_string = "<=")]
    LessOrEqual,
    #[strum(to_string = ">")]
    Greater,
    #[strum(to_string = ">=")]
    GreaterOrEqual,
    #[strum(to_string = "in")]
    In,
    #[strum(to_string = "not in")]
    NotIn,
    #[strum(to_string = "is")]
    Is,
    #[strum(to_string = "is not")]
    IsNot,
}

#[derive(Clone, Debug)]
pub(crate) struct Type {
    pub kind: TypeKind,
    pub span: Span,
}

/// A part that is left out, as in `[]` or `{str:}`, is `Any`.
#[derive(Clone, Debug)]
pub(crate) enum TypeKind {
    Any,
    Bool,
    Int,
    Float,
    Str,
    Literal(Literal),
    /// A schema, an alias, or `units.NumberMultiplier`.
    Named(QualifiedName),
    List(Box<Type>),
    Dict(Box<Type>, Box<Type>),
    Union(Vec<Type>),
    Function {
        parameters: Vec<Type>,
        returns: Box<Type>,
    },
}
