//! Nodes that read the files which other nodes write: they come later, read again, and keep secrets.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use gabion_lang::Category;
use gabion_lang::graph::Item;
use gabion_lang::program::Module;
use gabion_lang::schema::KindSchema;
use gabion_state::{Address, Entry};

use super::walk::Position;
use super::{Decision, Half, Lessons, Need, Planner, Precedence, Step};
use crate::client::{Looks, Occasion, holds_secret};
use crate::instance::Instance;

/// What the walk has found out about a step, for those who look at all steps together.
#[derive(Default)]
pub(super) struct Notes {
    /// Something that it waits for happens only at apply.
    pub pending: bool,
    /// An earlier step that may write any file.
    pub writer: Option<Address>,
    /// The real paths of the files that it reads.
    sources: Vec<PathBuf>,
    /// Those that a kind with no annotations has looked at to find its object.
    own_files: Vec<PathBuf>,
}

/// Paths, each with its values.
pub(super) struct ByPath<V>(BTreeMap<PathBuf, Vec<V>>);

impl<V> ByPath<V> {
    /// The values of `path`, of the directories above it and of all that is beneath it.
    fn overlapping<'a>(&'a self, path: &'a Path) -> impl Iterator<Item = &'a V> {
        let above = path.ancestors().skip(1).filter_map(|it| self.0.get(it));
        let within =
            self.0.range(path.to_owned()..).take_while(move |(it, _)| it.starts_with(path));
        above.chain(within.map(|(_, values)| values)).flatten()
    }
}

impl<V> FromIterator<(PathBuf, V)> for ByPath<V> {
    fn from_iter<I: IntoIterator<Item = (PathBuf, V)>>(items: I) -> Self {
        let mut all: BTreeMap<_, Vec<_>> = BTreeMap::new();
        items.into_iter().for_each(|(path, value)| all.entry(path).or_default().push(value));
        Self(all)
    }
}

fn names_its_files(kind: &KindSchema) -> bool {
    kind.traits.file.is_some() || !kind.traits.reads.is_empty()
}

impl Planner<'_> {
    /// Marks `step` by what its kind says that it reads, and by what comes before it.
    pub(super) fn foresee_reads(&self, kind: &KindSchema, position: &Position, step: &mut Step) {
        let Ok(client) = self.engine.libraries.client(&step.binding.library) else { return };
        let (sources, upstream) = (client.sources_of(kind, &step.inputs), &position.upstream);
        let paths: Vec<_> = sources.known.into_iter().map(|(_, path)| path).collect();
        let reads_anything = sources.has_unknown
            || kind.category == Category::Action
            || (kind.category == Category::DataSource && kind.traits.reads.is_empty());
        step.reads_secret = self.lessons.secret_readers.contains(&step.address)
            || (upstream.holds_secret && reads_anything)
            || (upstream.spreads_secret && (reads_anything || !paths.is_empty()))
            || self.has_recorded_secret(&paths);
        let writer = upstream.writer.as_ref().filter(|_| !paths.is_empty());
        if kind.category != Category::Action {
            step.rereads_after = self.lessons.rewriters.get(&step.address).or(writer).cloned();
        }
        if position.pending || upstream.writer.is_some() || !paths.is_empty() {
            let (pending, writer) = (position.pending, upstream.writer.clone());
            let notes = Notes { pending, writer, sources: paths, own_files: Vec::new() };
            self.notes.borrow_mut().insert(step.address.clone(), notes);
        }
    }

    /// For the calls of `step`. A kind that does not name its files is watched to learn them.
    pub(super) fn watching(&self, kind: &KindSchema, step: &Step, instance: &Instance) -> Occasion {
        let mut occasion = self.occasion(&step.address, instance.timeout());
        occasion.reads_secret = step.reads_secret;
        occasion.looks = (!names_its_files(kind)).then(Looks::default);
        occasion
    }

    pub(super) fn note_own_files(&self, step: &Step, occasion: &Occasion) {
        if let Some(paths) = seen(occasion) {
            self.notes.borrow_mut().entry(step.address.clone()).or_default().own_files = paths;
        }
    }

    pub(super) fn note_sources(&self, step: &mut Step, occasion: &Occasion) {
        let Some(paths) = seen(occasion) else { return };
        let mut all = self.notes.borrow_mut();
        let notes = all.entry(step.address.clone()).or_default();
        notes.sources = paths.into_iter().filter(|it| !notes.own_files.contains(it)).collect();
        if step.rereads_after.is_none() && !notes.sources.is_empty() {
            step.rereads_after.clone_from(&notes.writer);
        }
    }

    /// State tells of most such files before anything is read, and so before an error could quote one.
    fn has_recorded_secret(&self, paths: &[PathBuf]) -> bool {
        let find = || {
            let objects = self.state.addresses().filter_map(|it| self.recorded_object(it));
            let holders =
                objects.filter(|it| holds_secret(&it.inputs) || holds_secret(&it.outputs));
            let file = |entry: &Arc<Entry>| {
                let (client, kind) = self.engine.libraries.resource(&entry.binding).ok()?;
                Some((client.file_of(&kind, &entry.inputs)?, ()))
            };
            holders.filter_map(file).collect()
        };
        paths
            .iter()
            .any(|path| self.secret_files.get_or_init(find).overlapping(path).next().is_some())
    }

    /// Puts each reader after the steps that change its files, and notes in `lessons` what the walk missed.
    pub(super) fn order_readers(&self, steps: &[Step], lessons: &mut Lessons) -> Vec<Precedence> {
        let mut notes = self.notes.borrow_mut();
        if notes.values().all(|it| it.sources.is_empty()) {
            return Vec::new();
        }
        let of_step = |(position, step)| self.files_of(position, step, notes.get(&step.address));
        let files: ByPath<Half> = steps.iter().enumerate().flat_map(of_step).collect();
        let mut ancestry = Ancestry { root: &self.engine.program.root, known: HashMap::new() };
        let mut precedences = Vec::new();
        for (position, reader) in
            steps.iter().enumerate().filter(|(_, it)| it.decision != Decision::Destroy)
        {
            let sources = notes.get(&reader.address).into_iter().flat_map(|it| &it.sources);
            let mut first: Vec<_> = sources
                .flat_map(|it| files.overlapping(it))
                .filter(|it| it.step != position)
                .copied()
                .collect();
            first.sort_unstable();
            first.dedup();
            let has_secret = |step: &Step| step.reads_secret || holds_secret(&step.inputs);
            if !reader.reads_secret && first.iter().any(|it| has_secret(&steps[it.step])) {
                lessons.secret_readers.insert(reader.address.clone());
            }
            first.retain(|half| {
                let writer = &steps[half.step];
                writer.decision.is_change()
                    && (half.is_deletion || !ancestry.waits_for(&writer.address, &reader.address))
            });
            let Some(writer) = first.first().map(|it| &steps[it.step].address) else { continue };
            notes.entry(reader.address.clone()).or_default().pending = true;
            if reader.rereads_after.is_none()
                && !reader.creates()
                && reader.address.category() != Category::Action
            {
                lessons.rewriters.insert(reader.address.clone(), writer.clone());
            }
            let then = vec![Half { step: position, is_deletion: false }];
            precedences.push(Precedence { first, then, need: Need::Should });
        }
        precedences
    }

    /// The files that a step leaves and removes.
    fn files_of(
        &self,
        position: usize,
        step: &Step,
        notes: Option<&Notes>,
    ) -> Vec<(PathBuf, Half)> {
        let file = |binding, inputs| {
            let (client, kind) = self.engine.libraries.resource(binding).ok()?;
            client.file_of(&kind, inputs)
        };
        let new = step.desired().and_then(|it| file(it.binding, it.inputs));
        let old = step
            .prior
            .as_ref()
            .filter(|_| step.deletes())
            .and_then(|it| file(&it.binding, &it.inputs));
        let seen = notes
            .filter(|_| step.desired().is_some())
            .into_iter()
            .flat_map(|it| it.own_files.clone());
        let half = |is_deletion| move |path| (path, Half { step: position, is_deletion });
        new.into_iter().chain(seen).map(half(false)).chain(old.map(half(true))).collect()
    }
}

fn seen(occasion: &Occasion) -> Option<Vec<PathBuf>> {
    occasion.looks.as_ref().map(|looks| looks.take()).filter(|paths| !paths.is_empty())
}

/// Answers from the source whether one node waits for another.
struct Ancestry<'a> {
    root: &'a Module,
    known: HashMap<(*const Module, usize, usize), bool>,
}

impl Ancestry<'_> {
    fn waits_for(&mut self, later: &Address, earlier: &Address) -> bool {
        let mut module = self.root;
        for (own, other) in later.segments().iter().zip(earlier.segments()) {
            let [Some(from), Some(to)] =
                [own, other].map(|it| module.body.node_index(it.category, &it.name))
            else {
                break;
            };
            if from != to {
                let key = (std::ptr::from_ref(module), from, to);
                return *self
                    .known
                    .entry(key)
                    .or_insert_with(|| reaches(module, Item::Node(from), Item::Node(to)));
            }
            let Some(inner) = module.inner(from).filter(|_| own.key == other.key) else { break };
            module = inner;
        }
        false
    }
}

fn reaches(module: &Module, from: Item, to: Item) -> bool {
    let needs = |item| module.graph.dependencies(item).iter().map(|it| it.item);
    // The usual reader names its writer, which then cannot wait for it.
    if needs(to).any(|it| it == from) {
        return false;
    }
    let (mut seen, mut pending) = (HashSet::new(), vec![from]);
    while let Some(item) = pending.pop() {
        pending.extend(needs(item).filter(|it| seen.insert(*it)));
    }
    seen.contains(&to)
}
