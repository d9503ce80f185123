//! Random edits to a factory.

use fastrand::Rng;

use super::factory::{Factory, KEYS, Node, Note, Sort};

const THING: Sort = Sort::Resource("thing");

pub struct Editor {
    random: Rng,
    /// Makes every id, label and name a new one.
    counter: usize,
    /// Names that a `thing` has given up, and another may take.
    free_names: Vec<String>,
}

impl Editor {
    pub fn new(random: Rng) -> Self {
        Self { random, counter: 0, free_names: Vec::new() }
    }

    pub fn add(&mut self, factory: &mut Factory) {
        let [token, staged, bare] = ["token", "staged", "bare"].map(Sort::Resource);
        let sorts = [
            THING,
            THING,
            THING,
            THING,
            token,
            staged,
            bare,
            Sort::Pair,
            Sort::Action,
            Sort::Action,
        ];
        let sort = self.random.choice(sorts).unwrap();
        let id = self.next();
        let is_keyed = self.random.u8(..3) == 0;
        let node = Node {
            id,
            labels: vec![format!("n{id}")],
            name: self.name(sort),
            sort,
            keys: is_keyed.then(|| KEYS.into_iter().filter(|_| self.random.u8(..3) > 0).collect()),
            parent: self.other(factory),
            uses: self.other(factory),
            after: self.other(factory),
            note: self.note(factory),
            lock: (self.random.u8(..3) == 0).then(|| self.random.u8(..2)),
        };
        factory.nodes.push(node);
    }

    pub fn edit(&mut self, factory: &mut Factory) {
        if factory.nodes.is_empty() {
            return self.add(factory);
        }
        let (other, note) = (self.other(factory), self.note(factory));
        let position = self.random.usize(..factory.nodes.len());
        let node = &mut factory.nodes[position];
        match self.random.u8(..24) {
            0..4 => self.add(factory),
            4..7 => {
                let Node { sort, name, .. } = factory.nodes.remove(position);
                self.free_names.extend((sort == THING).then_some(name));
            }
            7..10 => node.note = note,
            10..12 => node.parent = other,
            12..14 => node.uses = other,
            14 => node.after = other,
            15..17 => {
                let old = std::mem::replace(&mut node.name, self.name(node.sort));
                self.free_names.extend((node.sort == THING).then_some(old));
            }
            17..19 => {
                // A `thing` has an identity, so it needs no `state-moves`.
                if node.sort == THING && self.random.bool() {
                    node.labels.clear();
                }
                node.labels.push(format!("n{}", self.next()));
            }
            19..21 => {
                let key = self.random.choice(KEYS).unwrap();
                if let Some(keys) = &mut node.keys
                    && !keys.remove(&key)
                {
                    keys.insert(key);
                }
            }
            // This turns dependencies round.
            21..23 => {
                let node = factory.nodes.remove(position);
                factory.nodes.insert(self.random.usize(..=factory.nodes.len()), node);
            }
            _ => factory.region = self.random.u8(..2),
        }
    }

    fn next(&mut self) -> usize {
        self.counter += 1;
        self.counter
    }

    fn name(&mut self, sort: Sort) -> String {
        let reused = (sort == THING && self.random.bool()).then(|| self.free_names.pop());
        reused.flatten().unwrap_or_else(|| format!("o{}", self.next()))
    }

    fn other(&mut self, factory: &Factory) -> Option<usize> {
        self.random.choice(&factory.nodes).map(|node| node.id).filter(|_| self.random.bool())
    }

    fn note(&mut self, factory: &Factory) -> Note {
        match self.other(factory) {
            Some(id) if self.random.bool() => Note::VersionOf(id),
            Some(id) => Note::LookupOf(id),
            None => Note::Text(self.next()),
        }
    }
}
