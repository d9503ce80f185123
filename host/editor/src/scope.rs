//! The names that an expression can read at a place, and the members of each.

use gabion_lang::Category;
use gabion_lang::eval::functions::Function;
use gabion_lang::program::{Module, Place};
use gabion_lang::references::{ROOTS, Target};
use gabion_lang::schema::FunctionSchema;
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::ast::{Expr, ExprKind, Path, StepKind};
use gabion_lang::syntax::{MAX_NESTING, is_name, parse_expression};
use gabion_lang::types::Type;
use itertools::Itertools;

use crate::candidate::{Candidate, Field, Sort, brief, declaring_file, description_of, paragraphs};
use crate::expected::Position;
use crate::stack_names;
use crate::vocabulary::Reach;

const KEYWORDS: [&str; 4] = ["true", "false", "null", "if"];

pub(crate) struct Scope<'a> {
    position: &'a Position<'a>,
    module: Option<&'a Module>,
    reach: Reach,
    /// The heads of the comprehensions around the place, the outermost first.
    loops: Vec<&'a str>,
}

impl<'a> Scope<'a> {
    pub fn new(position: &'a Position<'a>, reach: Reach) -> Self {
        let loops =
            position.context.frames.iter().filter_map(|it| it.bindings).take(MAX_NESTING).collect();
        Self { position, module: position.module.as_deref(), reach, loops }
    }

    /// Whole references, such as `input.zone`, so that the name alone finds one.
    pub fn names(&self) -> Vec<Candidate> {
        let bound = self.bound_names();
        let types = self.types_of(bound.iter().cloned());
        let bound = bound
            .iter()
            .zip(&types)
            .map(|(name, ty)| Candidate::new(Sort::Variable, name, "").typed(ty));
        let aliases = self.module.iter().flat_map(|it| &it.body.imports).map(|it| &*it.alias);
        let roots =
            ["@each", "input", "local", "upstream", "resource", "data-source", "action", "asset"];
        let qualified =
            roots.into_iter().chain(aliases).chain(["@core"]).unique().flat_map(|root| {
                self.under_root(root).into_iter().flatten().map(move |it| it.under(root))
            });
        let keywords = KEYWORDS.iter().filter(|_| self.reach != Reach::Nodes);
        bound
            .chain(qualified)
            .chain(keywords.map(|it| Candidate::new(Sort::Keyword, *it, "")))
            .collect()
    }

    /// What can follow `base` and a dot.
    pub fn members(&self, base: &str) -> Vec<Candidate> {
        let is_bound = self.bound_names().iter().any(|name| name == base);
        if let Some(names) = self.under_root(base).filter(|_| !is_bound) {
            return names;
        }
        let fields = self.field(base).map(|it| it.members()).unwrap_or_default();
        let named = fields.iter().filter(|it| is_name(&it.declaration.name));
        named.map(Field::candidate).collect()
    }

    /// Not if anything nearby may have ruled that out: `?.` on what cannot be null is a fault too.
    pub fn may_be_null(&self, base: &str) -> bool {
        let (text, frames) = (self.position.file.text(), &self.position.context.frames);
        let is_tested =
            [" != null", " == null"].iter().any(|test| text.contains(&format!("{base}{test}")))
                || frames.iter().any(|it| it.keys.contains(&"@when"));
        self.reach == Reach::Everything
            && !is_tested
            && !base.contains("?.")
            && self.field(base).is_some_and(|it| it.declaration.ty.is_optional())
    }

    /// `None` if `root` is no word that qualifies names.
    fn under_root(&self, root: &str) -> Option<Vec<Candidate>> {
        let is_reached = match self.reach {
            Reach::Everything => true,
            Reach::Inputs => root == "input" || !ROOTS.contains(&root),
            Reach::Functions => root == "@core",
            Reach::Nodes => root.parse::<Category>().is_ok(),
            Reach::Stack => {
                return stack_names::members(self.position.editor, self.position.file, root);
            }
        };
        Some(match root {
            _ if !is_reached => Vec::new(),
            "@core" => Function::all().map(core_function).collect(),
            "@each" => self.each(),
            _ if ROOTS.contains(&root) => self.declared(root),
            alias => {
                self.module?.provider(alias)?.schema.functions.values().map(function).collect()
            }
        })
    }

    fn each(&self) -> Vec<Candidate> {
        let frames = &self.position.context.frames;
        let node = self.module.zip(self.position.node).map(|(it, index)| &it.body.nodes[index]);
        let is_iterated = node.is_some_and(|it| it.for_each.is_some())
            || frames.iter().any(|it| it.keys.contains(&"@for-each"));
        if !is_iterated || frames.iter().any(|it| it.key == Some("@for-each")) {
            return Vec::new();
        }
        let members = [
            ("key", "The key of this instance."),
            ("value", "What `@for-each` has under that key."),
        ];
        let types = self.types_of(members.iter().map(|(name, _)| format!("@each.{name}")));
        let typed = |((name, about), ty)| Candidate::new(Sort::Variable, name, about).typed(ty);
        members.into_iter().zip(&types).map(typed).collect()
    }

    fn declared(&self, root: &str) -> Vec<Candidate> {
        let Some(module) = self.module else { return Vec::new() };
        let own = self.position.node.map(|index| module.body.nodes[index].span);
        let is_wanted = |it: &Target| it.root() == root && module.body.declaration(it) != own;
        let targets = Vec::from_iter(module.body.targets().filter(is_wanted));
        let mut candidates = Vec::from_iter(targets.iter().map(|it| declared(module, it)));
        if root == "local" {
            let types = self.types_of(targets.iter().map(Target::to_string));
            candidates.iter_mut().zip(&types).for_each(|(it, ty)| it.detail = brief(ty));
        }
        candidates
    }

    fn bound_names(&self) -> Vec<String> {
        let names =
            |head: &&str| match expression(&format!("[{head} : null]")).as_ref().map(Expr::kind) {
                Some(ExprKind::Comprehension(it)) => {
                    it.bindings().map(|it| it.name.to_string()).collect()
                }
                _ => Vec::new(),
            };
        self.loops.iter().rev().flat_map(names).collect()
    }

    /// The types of these texts at the place. Each is put inside the comprehensions that are open there.
    fn types_of(&self, texts: impl Iterator<Item = String>) -> Vec<Type> {
        let wrap = |inner, head: &&str| format!("[{head}\n: {inner}]");
        let parse = |text| {
            let wrapped = expression(&self.loops.iter().rev().fold(text, wrap));
            wrapped.unwrap_or_else(|| Expr::new(ExprKind::Error, Default::default()))
        };
        let exprs = Vec::from_iter(texts.map(parse));
        match self.module.filter(|_| !exprs.is_empty()) {
            Some(module) => {
                let types = module.types_of(self.position.node, &exprs);
                types.iter().map(|ty| within_lists(ty, self.loops.len())).collect()
            }
            None => vec![Type::Unknown; exprs.len()],
        }
    }

    /// What `base` reads or, after a `[*]`, each of its elements.
    fn field(&self, base: &str) -> Option<Field> {
        let expr = expression(base)?;
        let steps = match expr.kind() {
            ExprKind::Path(path) if let Some(field) = self.declared_field(path) => {
                return Some(field);
            }
            ExprKind::Path(Path { steps, .. }) | ExprKind::Steps { steps, .. } => &steps[..],
            _ => &[],
        };
        let splats = steps.iter().filter(|it| matches!(it.kind, StepKind::Splat)).count();
        let ty = self.types_of([base.to_owned()].into_iter()).pop()?;
        Some(Field::default().part(&within_lists(&ty, splats)))
    }

    /// Inputs and nodes are followed through their declarations, whose descriptions a type has lost.
    fn declared_field(&self, path: &Path) -> Option<Field> {
        let (module, name) = (self.module?, path.steps.first()?.name()?);
        let body = &module.body;
        let (ty, file) = match &*path.root.name {
            "input" => (body.inputs[body.input_index(name)?].ty.clone(), Some(&body.file)),
            root => {
                let index = body.node_index(root.parse().ok()?, name)?;
                let kind = module.implementations[index].as_ref()?;
                // Of two with one name the later counts, and outputs are asked for most.
                let all = Vec::from_iter(kind.attributes());
                let fields = all.into_iter().rev().unique_by(|it| &it.name).cloned().collect();
                let instance = Type::Object { fields, open: false };
                let is_iterated = body.nodes[index].for_each.is_some();
                (if is_iterated { Type::map(instance) } else { instance }, declaring_file(kind))
            }
        };
        let whole = Field { file: file.cloned(), ..Field::default() }.part(&ty);
        path.steps[1..].iter().try_fold(whole, |field, step| {
            let is_named = |it: &Field| Some(&it.declaration.name) == step.name();
            field.element().or_else(|| field.members().into_iter().find(is_named))
        })
    }
}

fn expression(text: &str) -> Option<Expr> {
    parse_expression(&SourceFile::new("", text)).ok()
}

fn within_lists(ty: &Type, depth: usize) -> Type {
    match ty.required() {
        _ if depth == 0 => ty.clone(),
        Type::List(element) => within_lists(element, depth - 1),
        _ => Type::Unknown,
    }
}

/// A declaration of `module`, by its name alone. A local's type is left out.
pub(crate) fn declared(module: &Module, target: &Target) -> Candidate {
    let body = &module.body;
    let (detail, about) = match target {
        Target::Input(name) if let Some(index) = body.input_index(name) => {
            let field = Field { declaration: body.inputs[index].clone(), ..Field::default() };
            let Candidate { detail, about, .. } = field.with_rules();
            (detail, about)
        }
        Target::Node(category, name) if let Some(index) = body.node_index(*category, name) => {
            let (node, kind) = (&body.nodes[index], module.implementations[index].as_ref());
            let shape = if node.for_each.is_some() {
                "It has `@for-each`, so it is a map of instances."
            } else {
                ""
            };
            (
                format!("{}.{}", node.alias, node.kind),
                paragraphs([kind.map_or("", description_of), shape]),
            )
        }
        _ => Default::default(),
    };
    let definition = body.declaration(target).map(|span| Place { file: body.file.clone(), span });
    Candidate { detail, definition, ..Candidate::new(Sort::Variable, &**target.name(), about) }
}

fn call(name: &str, detail: String, about: String) -> Candidate {
    let snippet = is_name(name).then(|| format!("{name}(${{1}})"));
    Candidate { detail, snippet, ..Candidate::new(Sort::Function, name, about) }
}

fn core_function(function: &Function) -> Candidate {
    let detail = function.signature().split_off(function.name.len());
    call(function.name, detail, without_links(&paragraphs([function.summary, function.details])))
}

/// Those of `@core` lead to other pages of the manual.
fn without_links(markdown: &str) -> String {
    let Some((before, after)) = markdown.split_once("](") else { return markdown.to_owned() };
    let (before, label) = before.rsplit_once('[').unwrap_or((before, ""));
    format!("{before}{label}{}", without_links(after.split_once(')').map_or(after, |it| it.1)))
}

fn function(function: &FunctionSchema) -> Candidate {
    let parameters = function.parameters.iter().map(|it| format!("{}: {}", it.name, brief(&it.ty)));
    let more = if function.variadic { ", …" } else { "" };
    let detail = format!("({}{more}) -> {}", parameters.format(", "), brief(&function.returns));
    call(&function.name, detail, function.description.clone())
}
