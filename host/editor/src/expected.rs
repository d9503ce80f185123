//! What a place takes, found by following the keys around it down from the top of the file.

use std::rc::Rc;
use std::sync::Arc;

use gabion_lang::Category;
use gabion_lang::body::meta_keys;
use gabion_lang::program::{Analysis, Detail, Implementation, Module, SourceKind};
use gabion_lang::source::SourceFile;
use gabion_lang::syntax::context::{Context, Frame, Opener, context};
use gabion_lang::types::{Declaration, Type};
use itertools::Itertools;

use crate::candidate::{Candidate, Field, Sort};
use crate::sources::Editor;
use crate::vocabulary::{self, Form, Reach, Word};

#[derive(Clone)]
pub(crate) enum Want {
    Form(Form),
    Value(Field),
    /// The block of a node, whose kind may be unknown.
    Arguments(Category, Option<Implementation>),
}

/// One key that an object takes.
pub(crate) struct Entry {
    pub candidate: Candidate,
    pub want: Want,
}

pub(crate) struct Position<'a> {
    pub editor: &'a Editor,
    pub file: &'a Arc<SourceFile>,
    pub context: Context<'a>,
    /// The body around the place. A stack file has none.
    pub module: Option<Arc<Module>>,
    /// The position in that body of the node around the place.
    pub node: Option<usize>,
    /// What the innermost bracket takes as a whole.
    pub container: Want,
    pub is_stack: bool,
}

impl<'a> Position<'a> {
    pub fn new(editor: &'a Editor, file: &'a Arc<SourceFile>, offset: usize) -> Self {
        let analysis = editor.best_guess(file.name(), Detail::Faults);
        // A body that is still open ends at its last token, so only its start counts.
        let has_begun = |it: &&Arc<Module>| {
            it.body.file.name() == file.name() && it.body.span.range().start <= offset
        };
        let module =
            analysis.modules.iter().filter(has_begun).max_by_key(|it| it.body.span).cloned();
        let top = Want::Form(match analysis.kind {
            Some(SourceKind::Factory) => vocabulary::FACTORY_FILE,
            Some(SourceKind::Stack) => Form::Keys(vocabulary::STACK_FILE),
            Some(SourceKind::Project) => vocabulary::PROJECT_FILE,
            Some(SourceKind::Library) => Form::Library,
            Some(SourceKind::Lock) | None => Form::Other,
        });
        let (context, is_stack) =
            (context(file.text(), offset), analysis.kind == Some(SourceKind::Stack));
        let mut this = Self { editor, file, context, module, node: None, container: top, is_stack };
        for (outer, inner) in this.context.frames.iter().tuple_windows() {
            let want = this.member(outer);
            if let (Want::Form(Form::Node(category)), Some(module)) = (&want, &this.module) {
                this.node = outer.key.and_then(|name| module.body.node_index(*category, name));
            }
            this.container = this.enter(want, inner);
        }
        this
    }

    /// What a value here must be.
    pub fn value(&self) -> Want {
        self.context.frames.last().map_or(Want::Form(Form::Other), |frame| self.member(frame))
    }

    /// What an expression may read where `want` is wanted. `None` if only a literal can stand there.
    pub fn reach(&self, want: &Want) -> Option<Reach> {
        match want {
            _ if self.is_stack => Some(Reach::Stack),
            Want::Form(Form::Expression(reach)) => Some(*reach),
            Want::Form(_) => None,
            Want::Value(_) | Want::Arguments(..) => Some(Reach::Everything),
        }
    }

    fn untyped(&self, outer: &Want) -> Want {
        Want::Form(self.reach(outer).map_or(Form::Other, Form::Expression))
    }

    /// What the inside of a bracket takes, which stands where `want` is wanted.
    fn enter(&self, want: Want, frame: &Frame<'_>) -> Want {
        Want::Form(match (&want, frame.opener, frame.head) {
            (Want::Form(Form::Node(category)), Opener::Brace, selector) => {
                return Want::Arguments(
                    *category,
                    selector.and_then(|it| self.kind(*category, it)),
                );
            }
            (Want::Form(Form::Selection(words)), Opener::Brace, chosen) => {
                words.iter().find(|it| Some(it.name) == chosen).map_or(Form::Other, |it| it.form)
            }
            (Want::Form(Form::Type), Opener::Brace, _) => vocabulary::DECLARATION,
            (Want::Form(Form::Type), _, Some("object")) => Form::Named(&Form::Type),
            (Want::Form(Form::Type), _, Some("library-config")) => Form::ImportPath,
            (Want::Form(Form::Type), ..) => Form::Type,
            (_, Opener::Parenthesis, Some("@core.cast")) if frame.commas == 1 => Form::Type,
            (_, Opener::Slot, _) | (_, _, Some(_)) => return self.untyped(&want),
            (_, _, None) => return want,
        })
    }

    /// What the member at hand of the container takes.
    fn member(&self, frame: &Frame<'_>) -> Want {
        let container = &self.container;
        let known = match (container, frame.opener) {
            (_, Opener::Parenthesis | Opener::Slot) => Some(container.clone()),
            _ if frame.is_comprehension && frame.bindings.is_none() => None,
            (Want::Value(field), _) if let Some(element) = field.element() => {
                Some(Want::Value(element))
            }
            (Want::Form(Form::List(item)), Opener::Bracket) => Some(Want::Form(**item)),
            (_, Opener::Bracket) => None,
            (Want::Form(Form::Named(value)), _) => Some(Want::Form(**value)),
            (Want::Form(Form::Library), _) => Some(Want::Form(vocabulary::EXPORT)),
            (Want::Form(Form::Grants), _) => Some(Want::Form(vocabulary::GRANT)),
            _ => (self.entries().into_iter())
                .find(|it| Some(&*it.candidate.label) == frame.key)
                .map(|it| it.want),
        };
        known.unwrap_or_else(|| self.untyped(container))
    }

    /// The keys of the container, the required ones first.
    pub fn entries(&self) -> Vec<Entry> {
        let words = |words: &[Word]| words.iter().map(Entry::of_word).collect();
        let fields = |fields: Vec<Field>| {
            let sorted = fields.into_iter().sorted_by_key(|it| !it.declaration.is_required());
            sorted.map(Entry::of_field)
        };
        match &self.container {
            Want::Form(Form::Keys(keys)) => words(keys),
            Want::Form(Form::Library) if self.context.frames[0].keys.is_empty() => {
                words(vocabulary::STACK_FILE)
            }
            Want::Form(Form::Configs) => self.configs(),
            Want::Form(Form::Grants) => self.grants(),
            Want::Form(Form::StackInputs) => {
                let factory = self.factory().and_then(|it| it.factory());
                let inputs = factory.map(|it| Field::all_of(&it.body.inputs, Some(&it.body.file)));
                fields(inputs.unwrap_or_default()).collect()
            }
            Want::Form(_) => Vec::new(),
            Want::Value(field) => fields(field.members()).collect(),
            Want::Arguments(category, kind) => {
                let is_call = matches!(kind, Some(Implementation::Composite { .. }));
                let mut allowed = meta_keys(*category).to_vec();
                allowed.retain(|it| !(is_call && vocabulary::KEYS_OF_OBJECTS.contains(it)));
                let arguments = kind.iter().flat_map(Field::arguments_of).collect();
                let meta = vocabulary::META_KEYS.iter().filter(|it| allowed.contains(&it.name));
                fields(arguments).chain(meta.map(Entry::of_word)).collect()
            }
        }
    }

    /// What `alias.kind` selects.
    pub fn kind(&self, category: Category, selector: &str) -> Option<Implementation> {
        let (module, (alias, name)) = (self.module.as_ref()?, selector.split_once('.')?);
        if let Some(library) = module.composites.get(alias) {
            let module = library.exports.get(&(category, name.into()))?.clone();
            return Some(Implementation::Composite { library: library.path.clone(), module });
        }
        let provider = module.provider(alias)?;
        let kind = provider.kind(category, name).ok()??.clone();
        Some(Implementation::Leaf { library: provider.path.clone(), kind })
    }

    fn factory(&self) -> Option<Rc<Analysis>> {
        Some(self.editor.best_guess(&self.editor.factory_of(self.file.name())?, Detail::Faults))
    }

    fn configs(&self) -> Vec<Entry> {
        let Some(module) = &self.module else { return Vec::new() };
        let entry = |alias| {
            let schema = &module.provider(alias)?.schema;
            let fields = schema.config.as_ref()?.fields.clone().into();
            let declaration = Declaration::new(alias, Type::Object { fields, open: false });
            let candidate = Candidate::new(Sort::Library, alias, &schema.description);
            Some(Entry { candidate, want: Want::Value(Field { declaration, ..Field::default() }) })
        };
        module.body.imports.iter().filter_map(|import| entry(&*import.alias)).collect()
    }

    fn grants(&self) -> Vec<Entry> {
        let Some(factory) = self.factory() else { return Vec::new() };
        let providers = factory.modules.iter().flat_map(|module| {
            module.body.imports.iter().filter_map(|import| module.provider(&import.alias))
        });
        let entries = providers.unique_by(|it| it.path.as_str()).map(|provider| Entry {
            candidate: Candidate::new(
                Sort::Library,
                provider.path.as_str(),
                &provider.schema.description,
            ),
            want: Want::Form(vocabulary::GRANT),
        });
        entries.collect()
    }
}

impl Entry {
    fn of_word(word: &Word) -> Self {
        let candidate = Candidate::new(Sort::Keyword, word.name, word.about);
        Self { candidate, want: Want::Form(word.form) }
    }

    fn of_field(field: Field) -> Self {
        Self { candidate: field.with_rules(), want: Want::Value(field) }
    }
}
