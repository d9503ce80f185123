//! What an entry depends on. Many entries may name the same long list, which is then held only once.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt;
use std::sync::Arc;

use gabion_lang::Digest;
use gabion_lang::value::PartId;
use itertools::{Either, Itertools};
use serde::{Serialize, Serializer};

use crate::Address;

/// A list of this many is a [`Group`].
const LONG: usize = 32;

/// A set of addresses. Cheap to clone, and to join with others.
#[derive(Clone, Default)]
pub struct Dependencies(Option<Arc<Lists>>);

#[derive(PartialEq)]
struct Lists {
    /// Sorted, and not long.
    own: Box<[Address]>,
    /// Sorted by id. They may overlap with each other, and with `own`.
    groups: Box<[Group]>,
}

/// A long, sorted list, which is never merged into another.
#[derive(Clone)]
pub struct Group {
    pub id: PartId,
    pub addresses: Arc<[Address]>,
}

impl PartialEq for Group {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Dependencies {
    pub(crate) fn new(mut own: Vec<Address>, mut groups: Vec<Group>) -> Self {
        own.sort_unstable();
        own.dedup();
        if own.len() >= LONG {
            let id = Digest::of_parts(own.iter().map(Address::to_string));
            groups.push(Group { id, addresses: std::mem::take(&mut own).into() });
        }
        groups.sort_unstable_by_key(|it| it.id);
        groups.dedup();
        let is_empty = own.is_empty() && groups.is_empty();
        Self((!is_empty).then(|| Arc::new(Lists { own: own.into(), groups: groups.into() })))
    }

    pub fn union<'a>(all: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut all = Vec::from_iter(all.into_iter().filter(|it| !it.is_empty()));
        all.dedup_by(|a, b| a.0 == b.0);
        match all[..] {
            [] => Self::default(),
            [only] => only.clone(),
            _ => Self::new(
                all.iter().flat_map(|it| it.own()).cloned().collect(),
                all.iter().flat_map(|it| it.groups()).cloned().collect(),
            ),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// Those that it holds besides its groups.
    pub fn own(&self) -> &[Address] {
        self.0.as_ref().map_or(&[], |it| &it.own)
    }

    pub fn groups(&self) -> &[Group] {
        self.0.as_ref().map_or(&[], |it| &it.groups)
    }

    /// Sorted. To go through those of many entries, take [`Self::unseen`].
    pub fn iter(&self) -> impl Iterator<Item = &Address> + Clone {
        match self.groups() {
            [] => Either::Left(self.own().iter()),
            _ => Either::Right(self.lists().kmerge().dedup()),
        }
    }

    /// All but those of the groups in `seen`, to which it adds its own. Some may come twice.
    pub fn unseen(&self, seen: &mut HashSet<PartId>) -> impl Iterator<Item = &Address> + use<'_> {
        let groups = Vec::from_iter(self.groups().iter().filter(|it| seen.insert(it.id)));
        self.own().iter().chain(groups.into_iter().flat_map(|it| &*it.addresses))
    }

    pub fn contains(&self, address: &Address) -> bool {
        self.lists().any(|it| it.binary_search(address).is_ok())
    }

    fn lists(&self) -> impl Iterator<Item = &[Address]> {
        self.groups().iter().map(|it| &*it.addresses).chain([self.own()])
    }
}

impl PartialEq for Dependencies {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.iter().eq(other.iter())
    }
}

impl Eq for Dependencies {}

impl FromIterator<Address> for Dependencies {
    fn from_iter<I: IntoIterator<Item = Address>>(addresses: I) -> Self {
        Self::new(addresses.into_iter().collect(), Vec::new())
    }
}

impl From<Address> for Dependencies {
    fn from(only: Address) -> Self {
        Self::new(vec![only], Vec::new())
    }
}

impl fmt::Debug for Dependencies {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

/// As one plain list.
impl Serialize for Dependencies {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

/// Puts other addresses in the place of some, and goes through each group only once.
pub(crate) struct Substitution {
    substitutes: HashMap<Address, BTreeSet<Address>>,
    groups: RefCell<HashMap<PartId, Dependencies>>,
}

impl Substitution {
    pub fn new(substitutes: HashMap<Address, BTreeSet<Address>>) -> Self {
        Self { substitutes, groups: RefCell::default() }
    }

    pub fn of(&self, old: &Dependencies) -> Dependencies {
        let of_list = |list: &[Address]| -> Dependencies {
            let of_one = |it| {
                self.substitutes
                    .get(it)
                    .map_or(Either::Left([it].into_iter()), |new| Either::Right(new.iter()))
            };
            list.iter().flat_map(of_one).cloned().collect()
        };
        let mut known = self.groups.borrow_mut();
        let mut of_group =
            |it: &Group| known.entry(it.id).or_insert_with(|| of_list(&it.addresses)).clone();
        let lists =
            Vec::from_iter(old.groups().iter().map(&mut of_group).chain([of_list(old.own())]));
        Dependencies::union(&lists)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_union_is_that_of_the_plain_sets_however_it_is_grouped() {
        let mut random = fastrand::Rng::with_seed(1);
        let address = |number: u8| format!("resource.r{number}").parse::<Address>().unwrap();
        for _ in 0..200 {
            let mut set =
                || BTreeSet::from_iter((0..random.usize(..70)).map(|_| address(random.u8(..120))));
            let sets = [set(), set(), set()];
            let union = Dependencies::union(&sets.clone().map(Dependencies::from_iter));
            let expected = BTreeSet::from_iter(sets.into_iter().flatten());
            assert!(union.iter().eq(&expected));
            assert_eq!(union, expected.iter().cloned().collect());
            assert!((0..120).map(address).all(|it| union.contains(&it) == expected.contains(&it)));
            assert_eq!(BTreeSet::from_iter(union.unseen(&mut HashSet::new()).cloned()), expected);
        }
    }
}
