//! Whatever needs something exclusive waits for the delete or the update that frees it.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsStr;
use std::ops::Bound;

use gabion_lang::LibraryPath;
use gabion_lang::diagnostic::Diagnostic;

use super::{Survey, Surveyed};
use crate::object::ObjectName;
use crate::plan::{Decision, Half, Need, Planner, Precedence};

/// Claims of different spaces never overlap.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Space<'a> {
    Files,
    Identities(&'a LibraryPath),
    Footprints(&'a LibraryPath),
}

type Claim<'a> = (Space<'a>, Vec<&'a OsStr>);

#[derive(Default)]
struct Holders<'a>(BTreeMap<Claim<'a>, Vec<&'a Surveyed<'a>>>);

impl<'a> Holders<'a> {
    fn insert(&mut self, claim: Claim<'a>, holder: &'a Surveyed<'a>) {
        self.0.entry(claim).or_default().push(holder);
    }

    /// The others in the place of `object` that hold all or part of `claim`.
    fn rivals(
        &self,
        claim: &Claim<'a>,
        object: &Surveyed<'_>,
    ) -> impl Iterator<Item = &'a Surveyed<'a>> {
        let (space, parts) = claim;
        let wider =
            (0..parts.len()).filter_map(|length| self.0.get(&(*space, parts[..length].to_vec())));
        let from_here = self.0.range((Bound::Included(claim), Bound::Unbounded));
        let within =
            from_here.take_while(move |((other, it), _)| other == space && it.starts_with(parts));
        let all = wider.chain(within.map(|(_, holders)| holders)).flatten().copied();
        all.filter(move |it| *space == Space::Files || it.place.may_be(&object.place))
    }
}

impl<'a> Surveyed<'a> {
    fn claims(&'a self) -> impl Iterator<Item = Claim<'a>> {
        let library = &self.object.binding.library;
        let own = self.key.as_ref().map(|key| match &key.name {
            ObjectName::File(path) => (Space::Files, path.iter().collect()),
            ObjectName::Identified(_, identity) => {
                (Space::Identities(library), vec![OsStr::new(&*identity.0)])
            }
        });
        let occupied = self.footprint.iter().flat_map(|it| &it.occupies);
        own.into_iter().chain(
            occupied
                .map(move |it| (Space::Footprints(library), it.iter().map(OsStr::new).collect())),
        )
    }

    fn position(&self) -> Option<usize> {
        self.step.map(|(position, _)| position)
    }
}

impl Planner<'_> {
    pub(super) fn order_claims(&self, survey: &Survey<'_>) -> Vec<Precedence> {
        let updated = |all: &'_ [Surveyed<'_>]| -> HashMap<usize, usize> {
            let updates =
                all.iter().enumerate().filter(|(_, it)| it.decision() == Some(Decision::Update));
            updates.filter_map(|(index, it)| Some((it.position()?, index))).collect()
        };
        let (old_of, new_of) = (updated(&survey.before), updated(&survey.after));
        // What an update holds before and after, it neither frees nor needs.
        let kept = |object: &Surveyed,
                    among: &HashMap<usize, usize>,
                    others: &'_ [Surveyed<'_>],
                    claim: &Claim| {
            let other =
                object.position().and_then(|it| among.get(&it)).map(|&index| &others[index]);
            other.is_some_and(|it| it.claims().any(|own| own == *claim))
        };

        let (mut freed, mut held) = (Holders::default(), Holders::default());
        let mut freeing: BTreeMap<Option<&LibraryPath>, Vec<Half>> = BTreeMap::new();
        for old in &survey.before {
            for claim in old.claims().filter(|claim| !kept(old, &new_of, &survey.after, claim)) {
                match freeing_half(old) {
                    Some(half) => {
                        let library =
                            (claim.0 != Space::Files).then_some(&old.object.binding.library);
                        freeing.entry(library).or_default().push(half);
                        freed.insert(claim, old);
                    }
                    None if old.step.is_none() && is_footprint(&claim) => held.insert(claim, old),
                    None => {}
                }
            }
        }
        for new in &survey.after {
            new.claims().filter(is_footprint).for_each(|claim| held.insert(claim, new));
        }

        let mut precedences = Vec::new();
        let mut unsure: BTreeMap<(Option<&LibraryPath>, bool), Vec<Half>> = BTreeMap::new();
        for new in survey.after.iter().filter(|_| !freed.0.is_empty() || !held.0.is_empty()) {
            let Some((position, step)) = new.step.filter(|(_, step)| step.decision.is_change())
            else {
                continue;
            };
            let then = Half { step: position, is_deletion: false };
            let mut first = Vec::new();
            for claim in new.claims().filter(|claim| !kept(new, &old_of, &survey.before, claim)) {
                first.extend(
                    freed
                        .rivals(&claim, new)
                        .filter_map(freeing_half)
                        .filter(|it| it.step != position),
                );
                if let Some(rival) = held.rivals(&claim, new).find(|it| it.address != new.address) {
                    self.forbid(new.address, overlap(rival));
                }
            }
            if !first.is_empty() {
                precedences.push(Precedence { first, then: vec![then], need: Need::Must });
            }
            let is_open = step.inputs.has_unknown() || step.config.has_unknown();
            if is_open && (new.key.is_none() || new.footprint.is_some()) {
                let is_file = self
                    .engine
                    .libraries
                    .resource(&step.binding)
                    .is_ok_and(|it| it.1.traits.file.is_some());
                unsure
                    .entry(((!is_file).then_some(&step.binding.library), step.creates()))
                    .or_default()
                    .push(then);
            }
        }
        // One whose claims are not known yet could need any. Its own half is left out of a join that
        // leads back to it, so updates wait only for deletes.
        for ((library, creates), then) in unsure {
            let Some(first) = freeing.get(&library) else { continue };
            for is_deletion in
                [true, false].into_iter().filter(|is_deletion| creates || *is_deletion)
            {
                let mut first: Vec<_> =
                    first.iter().copied().filter(|it| it.is_deletion == is_deletion).collect();
                first.dedup();
                let need = if creates && is_deletion { Need::Should } else { Need::May };
                precedences.extend((!first.is_empty()).then(|| Precedence {
                    first,
                    then: then.clone(),
                    need,
                }));
            }
        }
        precedences
    }
}

/// The part of its step after which a recorded object holds nothing that it is not to keep.
fn freeing_half(old: &Surveyed<'_>) -> Option<Half> {
    let (_, step) = old.step?;
    (step.deletes() || step.decision == Decision::Update).then(|| old.half(step.deletes()))?
}

/// Two declared nodes with one identity or one file have an error of their own, and a file may well lie
/// in a declared directory.
fn is_footprint(claim: &Claim<'_>) -> bool {
    matches!(claim.0, Space::Footprints(_))
}

fn overlap(rival: &Surveyed<'_>) -> Diagnostic {
    let hint = match rival.step {
        Some(_) => "change or remove one of the two".to_owned(),
        None => format!("if {} is to give it up, target that as well", rival.address),
    };
    Diagnostic::error(
        "gabion.plan.overlap",
        format!("it needs something that {} occupies", rival.address),
    )
    .with_hint(hint)
}
