//! One stack's life: edits, plans and applies in bad weather, then a last apply and a destroy in good.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use gabion_engine::Problem;
use gabion_engine::apply::{ApplyError, Stage};
use gabion_engine::plan::{Decision, Need, Plan, PlanOptions, Recovery, Step};
use gabion_state::{Address, Platform};

use super::editor::Editor;
use super::factory::{BOX, Factory, LIBRARY, Presence, THEIRS, Tenure};
use super::invariants::{self, Foreign, id_in, text};
use crate::model::{
    Mishap, Settings, Weather, World, changes, coexisting, full_library, repeatable,
};

/// What a plan with targets or exclusions may rightly be refused for.
const REFUSALS: [&str; 5] = [
    "gabion.plan.pending-move",
    "gabion.plan.target-in-use",
    "gabion.plan.shared-object",
    "gabion.plan.container",
    "gabion.plan.overlap",
];
/// And one that is asked to replace something.
const IRREPLACEABLE: [&str; 2] = ["gabion.plan.retained", "gabion.state.import"];
const ELSEWHERE: &str = "gabion.plan.elsewhere";
const NO_SUCH_ADDRESS: &str = "gabion.plan.no-such-address";

pub struct Operator {
    pub history: String,
    random: Rng,
    editor: Editor,
    factory: Factory,
    world: World,
    /// Whether the provider can say where its configuration leads.
    locates: bool,
    foreign: Foreign,
}

impl Operator {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut world = World::new("");
        // Only a store that takes time has its batches held back.
        world.write_time = Duration::from_millis(seed % 2 * 20);
        let locates = random.u8(..4) > 0;
        world.description = full_library(locates);
        // A component of the first release says nothing of that.
        if random.u8(..4) > 0 {
            world.description = coexisting(world.description);
        }
        if matches!(seed % 5, 0 | 2) {
            world.description = repeatable(world.description);
        }
        world.cloud().checks_creates = random.bool();
        world.estate = random.bool().then(|| "first".into());
        world.write("lib/library.ub", LIBRARY);
        world.write("boxes/library.ub", BOX);
        for region in ["region-0", "region-1"] {
            let theirs = Settings { name: THEIRS.into(), ..Settings::default() };
            world.cloud().create("thing", region, theirs).unwrap();
        }
        let editor = Editor::new(random.fork());
        Self {
            history: String::new(),
            random,
            editor,
            factory: Factory::default(),
            world,
            locates,
            foreign: Foreign::new(),
        }
    }

    pub fn live(&mut self) {
        self.grow(3..7);
        if self.random.u8(..6) == 0 {
            self.try_protection();
        }
        self.retire();
    }

    pub fn crash_everywhere(&mut self) {
        self.grow(1..3);
        let earlier = self.factory.clone();
        self.revise(3..6);
        let options = PlanOptions {
            destroy: self.random.u8(..5) == 0,
            parallelism: self.parallelism(),
            ..<_>::default()
        };
        let Some(plan) = self.plan(options).map(|(plan, _)| plan) else { return };
        self.crash_at_each_write(&plan, &earlier);
    }

    /// The same for an apply that has a replacement which creates first. Tells whether it came to one.
    pub fn crash_in_succession(&mut self) -> bool {
        self.grow(1..2);
        self.settle();
        let earlier = self.factory.clone();
        self.editor.rename_used(&mut self.factory);
        self.save_source();
        let options = PlanOptions { parallelism: self.parallelism(), ..<_>::default() };
        let plan = self.plan(options).map(|(plan, _)| plan);
        let plan = plan.filter(|plan| plan.steps.iter().any(|it| it.succession().is_some()));
        plan.inspect(|plan| self.crash_at_each_write(plan, &earlier)).is_some()
    }

    /// Takes one apply through each mishap at each of its writes, and recovers, at times by going back to
    /// the `earlier` source.
    fn crash_at_each_write(&mut self, plan: &Plan, earlier: &Factory) {
        self.expect_strays(plan);
        let (past, history, factory) =
            (self.world.fork(), self.history.clone(), self.factory.clone());
        let (things, foreign) = (past.cloud().things.clone(), self.foreign.clone());
        for (write, mishap) in (0..).flat_map(|write| Mishap::ALL.map(|mishap| (write, mishap))) {
            (self.world, self.factory, self.foreign) =
                (past.fork(), factory.clone(), foreign.clone());
            self.history = format!("{history}{mishap:?} at write {write}\n");
            self.world.gremlin.strike(write, mishap);
            self.world.apply_steered(plan, false, async |_| {});
            if self.world.gremlin.dismiss() {
                return assert!(write > 0 || !plan.has_changes());
            }
            self.log_calls();
            self.world.cloud().refusals.retain(|refusal| !refusal.contains(THEIRS));
            invariants::nothing_is_leaked_or_duplicated(
                &self.world.cloud(),
                &self.world.state(),
                &self.foreign,
            );
            invariants::no_user_points_at_a_deleted_object(
                plan,
                &things,
                &self.world.cloud(),
                &self.factory,
            );

            let events = self.world.events.take();
            let done = events
                .iter()
                .filter(|it| it.decision == Decision::Rerun && matches!(it.stage, Stage::Done));
            let next = self.plan(PlanOptions::default());
            for (action, (next, _)) in done.flat_map(|action| Some(action).zip(next.as_ref())) {
                let step = next.steps.iter().find(|step| step.address == action.address);
                assert!(
                    step.is_none_or(|it| it.decision == Decision::Skip),
                    "{} would run twice",
                    action.address
                );
            }
            // No move leads back.
            let labels =
                |it: &Factory| Vec::from_iter(it.nodes.iter().map(|node| node.labels.clone()));
            if self.random.bool() && labels(earlier) == labels(&self.factory) {
                self.factory = earlier.clone();
                self.save_source();
            }
            self.retire();
        }
    }

    fn grow(&mut self, rounds: Range<u8>) {
        (0..self.random.u8(2..7)).for_each(|_| self.editor.add(&mut self.factory));
        for _ in 0..self.random.u8(rounds) {
            self.revise(0..4);
            self.meddle();
            self.stray();
            self.plant();
            let (options, is_stormy) = (self.options(), self.random.bool());
            self.apply(options, is_stormy);
        }
    }

    fn revise(&mut self, edits: Range<u8>) {
        (0..self.random.u8(edits)).for_each(|_| self.editor.edit(&mut self.factory));
        self.factory.clashes = self.random.u8(..5) == 0;
        if self.random.u8(..8) == 0 {
            self.world.estate =
                self.random.choice([None, Some("first"), Some("second")]).flatten().map(Into::into);
        }
        self.save_source();
    }

    fn save_source(&mut self) {
        self.factory.hides_region &= self.locates;
        if self.factory.hides_region {
            self.world.cloud().default_region = Some(self.factory.region());
        }
        writeln!(self.history, "estate {:?}, locates {}", self.world.estate, self.locates).unwrap();
        let source = self.factory.source();
        self.history += &source;
        self.world.write("factory.ub", &source);
    }

    /// Whatever has happened, an apply alone or a destroy alone sets it right.
    fn retire(&mut self) {
        if self.random.bool() {
            self.settle();
        }
        self.apply(PlanOptions { destroy: true, ..PlanOptions::default() }, false);
        self.world.cloud().things.retain(|id, _| !self.foreign.contains(id));
        assert_eq!(self.world.names(), [THEIRS; 2]);
        assert_eq!(self.world.state(), Default::default());
    }

    fn settle(&mut self) {
        self.factory.clashes = false;
        self.save_source();
        self.apply(PlanOptions::default(), false);
    }

    /// A computed `@protect` stops a replacement and a destroy, also once it is only recorded.
    fn try_protection(&mut self) {
        self.settle();
        // A create fails while the container that it only names is deferred.
        if !self.world.try_plan(PlanOptions::default()).is_ok_and(|it| it.deferred.is_empty()) {
            return;
        }
        let objects = self.factory.declared().into_iter().filter(|it| it.kind != "say");
        let Some(object) = self.random.choice(Vec::from_iter(objects)) else { return };
        let replace = PlanOptions { replace: vec![object.address.clone()], ..<_>::default() };
        for is_protected in [true, false] {
            self.factory
                .nodes
                .iter_mut()
                .filter(|it| it.id == object.node)
                .for_each(|it| it.is_protected = is_protected);
            self.save_source();
            for options in [replace.clone(), PlanOptions { destroy: true, ..<_>::default() }] {
                let problems = self.world.problems_with(options);
                assert!(
                    problems.iter().any(|it| it.starts_with("gabion.plan.protected")),
                    "{problems:?}"
                );
            }
            assert_eq!(self.world.up(), [""; 0]);
        }
    }

    /// Someone makes by hand an object that a node is to take over, by its id or by its name.
    fn plant(&mut self) {
        let (declared, region, state) =
            (self.factory.declared(), self.factory.region(), self.world.state());
        for node in self.factory.nodes.iter_mut().filter(|it| it.tenure == Tenure::Found) {
            let Some(object) = declared.iter().find(|it| it.node == node.id) else { continue };
            let is_known = state.objects().any(|it| text(&it.inputs, "name") == Some(&object.name));
            let mut cloud = self.world.cloud();
            if !is_known && cloud.id_of(&region, &object.name).is_none() && self.random.bool() {
                let found = Settings {
                    name: object.name.clone(),
                    note: Some("found".into()),
                    ..Settings::default()
                };
                let id = cloud.create("thing", &region, found).unwrap();
                writeln!(self.history, "planted {} as {id}", object.name).unwrap();
                node.import = self.random.bool().then(|| id.clone());
                self.foreign.insert(id);
            }
        }
        self.save_source();
    }

    fn expect_strays(&mut self, plan: &Plan) {
        let let_go =
            plan.steps.iter().filter(|it| it.lets_go()).filter_map(|it| id_in(it.prior.as_ref()?));
        for id in let_go {
            self.foreign.insert(id.into());
            // Whoever takes it over cannot know that its create was cut off.
            self.world.cloud().things.entry(id.into()).and_modify(|it| it.is_finished = true);
        }
    }

    /// Edits the source as the error for one of the new meta keys says to. Tells whether it was one.
    fn yield_to(&mut self, Problem { address, diagnostic }: &Problem) -> bool {
        let label = address.as_ref().map(|it| &*it.segments()[0].name);
        let (code, mut has_yielded) = (diagnostic.code, false);
        for node in &mut self.factory.nodes {
            let is_named = Some(node.label()) == label;
            has_yielded |= match code {
                "gabion.plan.replace-order" if is_named => node.replace_order.take().is_some(),
                "gabion.state.import" | "gabion.plan.shared-object" if is_named => {
                    node.import.take().is_some()
                }
                "gabion.plan.unresolved"
                    if node.presence == Presence::Late
                        && diagnostic.message.contains("in its way") =>
                {
                    node.presence = Presence::On;
                    true
                }
                _ => false,
            };
        }
        if has_yielded {
            writeln!(self.history, "{address:?}: {}", diagnostic.message).unwrap();
            self.save_source();
        }
        has_yielded
    }

    fn parallelism(&mut self) -> NonZeroUsize {
        NonZeroUsize::new(self.random.usize(1..6)).unwrap()
    }

    fn log_calls(&mut self) {
        for call in &self.world.cloud().calls {
            writeln!(
                self.history,
                "  {:?}..{:?} {} {}",
                call.start, call.end, call.text, call.succeeded
            )
            .unwrap();
        }
    }

    /// The one duplicate that is allowed: the plan warns of it, and the operator deletes it by hand.
    fn heed_warnings(&mut self, plan: &Plan) {
        // A create counts as a repeat even if the run ended before it was first sent.
        for intent in self.world.state().intents() {
            self.world.cloud().tokens.entry(intent.idempotency_token.clone()).or_default();
        }
        for step in
            plan.steps.iter().filter(|step| step.recovery() == Some(Recovery::CreateRepeated))
        {
            let prior = step.prior.as_ref().unwrap();
            let name = text(&prior.inputs, "name").unwrap();
            let state = self.world.state();
            let is_recorded = |id: &str| state.entries().any(|it| id_in(it) == Some(id));
            self.world
                .cloud()
                .things
                .retain(|id, it| it.kind != "bare" || it.settings.name != name || is_recorded(id));
        }
    }

    /// Someone changes or deletes an object by hand, and someone may refresh.
    fn meddle(&mut self) {
        let (state, mut cloud) = (self.world.state(), self.world.cloud());
        let recorded: Vec<_> = state.entries().filter_map(|it| text(&it.outputs, "id")).collect();
        let chosen = self.random.choice(recorded).map(str::to_owned);
        if let Some(id) = chosen.filter(|id| cloud.things.contains_key(id)) {
            match self.random.u8(..8) {
                0 => cloud.things.get_mut(&id).unwrap().settings.note = Some("meddled".into()),
                1 if cloud.user_of(&id).is_none() => {
                    let region = cloud.things[&id].region.clone();
                    cloud.delete(&region, &id).unwrap();
                }
                _ => return,
            }
            writeln!(self.history, "meddled with {id}").unwrap();
        }
        drop(cloud);
        if self.random.bool() {
            let refreshed = self.world.refresh().inspect_err(|problems| {
                assert!(self.missed_region(problems).is_some(), "{problems:?}")
            });
            writeln!(self.history, "{:?}", refreshed.ok()).unwrap();
        }
    }

    /// Someone runs with the credentials of another account, in which everything would read as gone.
    fn stray(&mut self) {
        let state = self.world.state();
        let has_objects = state.entries().any(|it| {
            it.is_object() && &*it.binding.kind != "file" && state.intent(&it.address).is_none()
        });
        if !self.locates || !has_objects || self.random.u8(..4) > 0 {
            return;
        }
        writeln!(self.history, "another account").unwrap();
        let options = PlanOptions { destroy: self.random.bool(), ..<_>::default() };
        let saved = self.world.try_plan(options.clone());
        self.world.cloud().default_account = Some("other".into());
        for problems in
            [self.world.try_plan(options).unwrap_err(), self.world.refresh().unwrap_err()]
        {
            let is_refusal =
                |it: &Problem| [ELSEWHERE, "gabion.state.import"].contains(&it.diagnostic.code);
            assert!(problems.iter().any(is_refusal), "{problems:?}");
        }
        if let Some(saved) = saved.ok().filter(|it| it.deferred.is_empty()) {
            let outcome = self.world.apply(&saved).outcome;
            assert!(
                matches!(&outcome, Err(ApplyError::Setup(it)) if it[0].code == ELSEWHERE),
                "{outcome:?}"
            );
        }
        assert_eq!(self.world.state(), state);
        self.world.cloud().default_account = None;
    }

    /// The region of an object that is refused only because the environment, which it is left to, names another.
    fn missed_region(&self, problems: &[Problem]) -> Option<String> {
        let (state, in_use) = (self.world.state(), self.world.cloud().default_region.clone());
        problems.iter().find(|it| it.diagnostic.code == ELSEWHERE)?;
        let recorded = state.entries().chain(state.intents().map(|it| &it.entry));
        let unwritten =
            recorded.filter(|it| self.factory.hides_region || text(&it.config, "region").is_none());
        let regions =
            unwritten.flat_map(|it| it.place.parts()).filter(|(name, _)| ***name == *"region");
        regions.map(|(_, region)| region.to_string()).find(|it| Some(it) != in_use.as_ref())
    }

    fn options(&mut self) -> PlanOptions {
        let parallelism = self.parallelism();
        let mut options =
            PlanOptions { parallelism, destroy: self.random.u8(..12) == 0, ..<_>::default() };
        match self.random.u8(..10) {
            0 | 1 => options.targets = self.addresses(),
            2 => options.excludes = self.addresses(),
            3 => (options.targets, options.excludes) = (self.addresses(), self.addresses()),
            4 if !options.destroy => {
                options
                    .replace
                    .extend(self.random.choice(self.factory.declared()).map(|it| it.address));
            }
            _ => {}
        }
        options
    }

    /// Instances, whole nodes, and entries that the source no longer has.
    fn addresses(&mut self) -> Vec<Address> {
        let mut known: Vec<_> = self.factory.declared().into_iter().map(|it| it.address).collect();
        let outer: Vec<_> =
            known.iter().map(|it| it.parent().unwrap_or_else(|| it.with_key(None))).collect();
        known.extend(outer);
        let is_labelled = |it: &Address| {
            self.factory
                .nodes
                .iter()
                .flat_map(|node| &node.labels)
                .any(|label| **label == *it.segments()[0].name)
        };
        known.extend(
            self.world
                .state()
                .addresses()
                .filter(|it| !is_labelled(it) && &*it.last().name != "clash")
                .cloned(),
        );
        (0..self.random.u8(1..3)).filter_map(|_| self.random.choice(&known).cloned()).collect()
    }

    /// Goes round as `up` does.
    fn apply(&mut self, options: PlanOptions, is_stormy: bool) {
        let mut next = Some(options);
        while let Some(options) = next {
            next = self.apply_round(options, is_stormy);
        }
    }

    /// Gives the options of the next round, if one is due.
    fn apply_round(&mut self, options: PlanOptions, is_stormy: bool) -> Option<PlanOptions> {
        let failure_percent = if is_stormy { 20 } else { 0 };
        self.world.cloud().weather = Some(Weather { random: self.random.fork(), failure_percent });
        let (plan, mut options) = self.plan(options)?;
        self.expect_strays(&plan);
        invariants::selection_is_kept(&self.factory, &plan);
        let before = self.world.state();
        let entitled =
            invariants::entitled_to_stay(&self.factory, &self.world.cloud(), &before, &options);

        let things = self.world.cloud().things.clone();
        let stop = (is_stormy && self.random.u8(..4) == 0)
            .then(|| (self.random.u64(..8000), self.random.bool()));
        if is_stormy && self.random.u8(..3) == 0 {
            let (write, mishap) =
                (self.random.usize(..12), self.random.choice(Mishap::ALL).unwrap());
            writeln!(self.history, "{mishap:?} at write {write}").unwrap();
            self.world.gremlin.strike(write, mishap);
        }
        let clock = self.world.clock.clone();
        let report = self.world.apply_steered(&plan, self.random.u8(..4) == 0, async |control| {
            if let Some((after, cancels)) = stop {
                clock.sleep(Duration::from_millis(after)).await;
                if cancels { control.cancel() } else { control.drain() }
            }
        });
        self.world.gremlin.dismiss();
        self.log_calls();
        let (state, mut cloud) = (self.world.state(), self.world.cloud());
        invariants::nothing_is_leaked_or_duplicated(&cloud, &state, &self.foreign);
        invariants::no_user_points_at_a_deleted_object(&plan, &things, &cloud, &self.factory);
        invariants::guards_hold(&self.factory, &plan, (&before, &things), &cloud);
        assert!(
            entitled.iter().all(|id| cloud.things.contains_key(id)),
            "one of {entitled:?} was deleted"
        );
        invariants::nothing_else_is_touched(&plan, &things, &cloud);
        invariants::only_planned_calls_are_made(&plan, &cloud.calls);
        invariants::order_cap_and_locks_are_kept(&self.factory, &plan, &cloud.calls);
        // A targeted replacement cannot help that a user was left out, nor a node that what it names
        // without depending on it was.
        let refusals = std::mem::take(&mut cloud.refusals);
        let is_excused = |refusal: &String| {
            let is_in_use = refusal.contains("is in use by") && is_replacing(&plan);
            (plan.is_partial() && is_in_use)
                || (invariants::leaves_out(&plan) && refusal.contains("needs the missing o"))
        };
        assert!(refusals.iter().all(|it| is_excused(it) || it.contains(THEIRS)), "{refusals:?}");
        drop(cloud);

        let lacks = |name: &Option<String>| {
            name.iter().any(|it| self.world.cloud().id_of(&self.factory.region(), it).is_none())
        };
        let lacks_a_need = invariants::leaves_out(&plan)
            && self.factory.declared().iter().any(|it| lacks(&it.within) || lacks(&it.source));
        if !is_stormy && refusals.is_empty() && !lacks_a_need {
            report.as_ref().unwrap().outcome.as_ref().unwrap();
        }
        report?.outcome.ok()?;
        if !plan.destroy {
            invariants::cloud_is_as_declared(
                &self.factory,
                &plan,
                &self.world.cloud(),
                &state,
                &self.foreign,
            );
        }
        if plan.deferred.is_empty() {
            self.check_settled(&plan, options);
            return None;
        }
        options.earlier_rounds.push(plan.deferred_addresses());
        Some(options)
    }

    fn check_settled(&mut self, plan: &Plan, options: PlanOptions) {
        match self.world.try_plan(PlanOptions {
            replace: Vec::new(),
            earlier_rounds: Vec::new(),
            ..options
        }) {
            Ok(next) => assert!(
                !next.has_changes(),
                "the next plan has {:?} {:?}",
                changes(&next),
                next.moves
            ),
            // The orphan that it named has gone.
            Err(problems) => assert!(
                plan.is_partial()
                    && problems.iter().all(|it| it.diagnostic.code == NO_SUCH_ADDRESS),
                "{problems:?}"
            ),
        }
    }

    /// Gives the plan, and the options with all that it had to be asked to replace.
    fn plan(&mut self, mut options: PlanOptions) -> Option<(Plan, PlanOptions)> {
        let mut tries = 0;
        loop {
            writeln!(self.history, "{options:?}").unwrap();
            let plan = match self.world.try_plan(options.clone()) {
                Ok(plan) => plan,
                Err(problems) if tries < 3 && self.missed_region(&problems).is_some() => {
                    let missed = self.missed_region(&problems);
                    (self.world.cloud().default_region, tries) = (missed, tries + 1);
                    self.factory.hides_region = false;
                    self.save_source();
                    continue;
                }
                Err(problems) if problems.iter().any(|it| self.yield_to(it)) => continue,
                Err(problems) if problems[0].diagnostic.code == "gabion.plan.deadlock" => {
                    let hinted = problems[0].diagnostic.hint.as_ref().unwrap().split('"').nth(1);
                    let address = hinted.unwrap().parse().unwrap();
                    ask_to_replace(&mut options, vec![address]);
                    continue;
                }
                Err(mut problems) => {
                    problems.retain(|it| {
                        it.address.as_ref().is_none_or(|it| &*it.last().name != "clash")
                            && (options.replace.is_empty()
                                || !IRREPLACEABLE.contains(&it.diagnostic.code))
                    });
                    let is_partial = !options.targets.is_empty() || !options.excludes.is_empty();
                    assert!(
                        problems.iter().all(|it| is_partial
                            && (REFUSALS.contains(&it.diagnostic.code)
                                || (options.destroy && it.diagnostic.code == NO_SUCH_ADDRESS))),
                        "{problems:?}"
                    );
                    return None;
                }
            };
            writeln!(self.history, "{:?} {:?}", changes(&plan), plan.moves).unwrap();
            self.heed_warnings(&plan);
            let blockers = self.blockers(&plan);
            if blockers.is_empty() {
                return Some((plan, options));
            }
            ask_to_replace(&mut options, blockers);
        }
    }

    /// An update that waits for a replacement which deletes first cannot let go of an object in time. An
    /// operator replaces such a user too.
    fn blockers(&self, plan: &Plan) -> Vec<Address> {
        let cloud = self.world.cloud();
        let id = |step: &Step| text(&step.prior.as_ref()?.outputs, "id").map(str::to_owned);
        let deleted = plan
            .steps
            .iter()
            .filter(|step| deletes_first(step) || step.decision == Decision::Destroy);
        let deleted: Vec<_> = deleted.filter_map(id).collect();
        let waiting: Vec<_> = plan
            .precedences
            .iter()
            .flat_map(|it| &it.then)
            .map(|it| &plan.steps[it.step].address)
            .collect();
        let blocks = |step: &&Step| {
            let thing = id(step).and_then(|id| cloud.things.get(&id));
            // Behind a condition that is not known yet, a plan cannot see the parent.
            let is_doubted = self
                .factory
                .declared()
                .iter()
                .any(|it| it.address == step.address && it.doubted.is_some());
            let parent = thing
                .and_then(|it| it.settings.parent.as_ref())
                .filter(|_| step.conditional && is_doubted);
            (step.decision == Decision::Update || step.conditional)
                && (!step.depends_on.is_empty() || waiting.contains(&&step.address))
                && thing.is_some_and(|it| {
                    it.settings.uses.iter().chain(parent).any(|used| deleted.contains(used))
                })
        };
        plan.steps
            .iter()
            .filter(|_| is_replacing(plan))
            .filter(blocks)
            .map(|step| step.address.clone())
            .collect()
    }
}

/// That is a new request, and no further round of the last.
fn ask_to_replace(options: &mut PlanOptions, addresses: Vec<Address>) {
    if !std::mem::take(&mut options.earlier_rounds).is_empty() {
        options.replace.clear();
    }
    assert!(
        addresses.iter().all(|it| !options.replace.contains(it)),
        "{addresses:?} was asked for"
    );
    options.replace.extend(addresses);
}

fn deletes_first(step: &Step) -> bool {
    step.decision == Decision::Replace && step.succession().is_none()
}

/// Whether some create or update must wait for a delete.
fn is_replacing(plan: &Plan) -> bool {
    plan.steps.iter().any(deletes_first)
        || plan
            .precedences
            .iter()
            .any(|it| it.need != Need::May && it.first.iter().any(|half| half.is_deletion))
}
