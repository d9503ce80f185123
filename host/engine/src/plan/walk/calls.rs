//! Plans the items of a composite's call, which open the bodies inside and tie them to the one outside.

use std::collections::HashMap;
use std::rc::Rc;

use gabion_lang::Category;
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::graph::Item;
use gabion_state::Address;

use super::Walker;
use super::frame::{Awaited, Call, Finished, Frame, Parts};
use super::node::Instances;
use super::upstream::{Odds, Upstream};
use crate::plan::selection::Filter;
use crate::plan::{Decision, Role, Step};
use crate::scope::Instance;

impl Walker<'_> {
    pub(super) fn open_call(&self, frame: &Rc<Frame>, node: usize) -> Option<Finished> {
        let awaited = frame.awaited(Item::Opening(node));
        let Instances { chosen, upstream } = self.instances(frame, node, &awaited)?;
        let open = |(ordinal, (instance, filter))| {
            self.open_body(frame, &awaited, ordinal, &instance, filter)
        };
        let opened: Vec<_> = chosen.into_iter().enumerate().map(open).collect();
        let bodies: Vec<_> = opened.into_iter().collect::<Option<_>>()?;

        frame.hold(Item::Node(node), bodies.iter().filter(|it| !it.is_complete()).count());
        for result in results(frame, node) {
            frame.hold(result, bodies.len() + usize::from(!is_entangled(frame, node)));
        }
        for body in bodies.iter().rev() {
            self.admit(body, body.starts());
            let is_default = |&input: &usize| {
                frame.scope.module.graph.position(Item::Argument(node, input)).is_none()
            };
            let defaults = (0..body.scope.module.body.inputs.len()).filter(is_default);
            defaults.for_each(|input| self.release(body, Item::Input(input)));
        }
        frame.inner.borrow_mut().insert(node, bodies);
        Some(Finished { upstream: upstream.order_alone(), parts: Parts::None })
    }

    fn open_body(
        &self,
        frame: &Rc<Frame>,
        awaited: &Awaited,
        ordinal: usize,
        instance: &Instance,
        filter: Filter,
    ) -> Option<Rc<Frame>> {
        let fail = |error| self.report_of(instance, vec![error]);
        let call = Call {
            outer: Rc::downgrade(frame),
            upstream: as_seen_inside(instance, awaited.by(instance.address.key())),
            guards: frame.call.guards.and(instance.guards().map_err(fail).ok()?),
            positions: [frame.positions_of(instance.index), vec![ordinal]].concat(),
            is_entangled: is_entangled(frame, instance.index),
        };
        let scope = instance.open().map_err(fail).ok()??;
        scope.judge_defaults().map_err(|errors| self.report_of(instance, errors)).ok()?;
        Some(Frame::new(scope, call, filter))
    }

    pub(super) fn pass_argument(
        &self,
        frame: &Rc<Frame>,
        node: usize,
        input: usize,
    ) -> Option<Finished> {
        let awaited = frame.awaited(Item::Argument(node, input));
        let mut have_passed = true;
        for (body, call) in with_callers(&frame.inner.borrow()[&node]) {
            if let Err(errors) = body.scope.take_argument(input) {
                self.report_of(call, errors);
                body.has_failed.set(true);
                have_passed = false;
                continue;
            }
            let upstream = as_seen_inside(call, awaited.by(call.address.key()));
            body.given.borrow_mut().extend([upstream.uses.clone()]);
            self.finish(body, Item::Input(input), Finished { upstream, parts: Parts::None });
        }
        have_passed.then(Finished::default)
    }

    pub(super) fn gather_result(&self, frame: &Rc<Frame>, node: usize, output: usize) -> Finished {
        let of_body = |(body, call): (&Rc<Frame>, &Instance)| {
            let mut own = body.meaning(Item::Output(output), None);
            // Whoever is handed a path by a composite may find any of its secrets there.
            if !body.call.is_entangled {
                let members = body.members.borrow();
                own.holds_secret |= members.holds_secret;
                own.spreads_secret |= members.spreads_secret;
            }
            (call.address.key().cloned(), own)
        };
        let each: Vec<_> = with_callers(&frame.inner.borrow()[&node]).map(of_body).collect();
        let opening = Upstream { uses: <_>::default(), ..frame.meaning(Item::Opening(node), None) };
        let mut upstream: Upstream = each.iter().map(|it| it.1.clone()).chain([opening]).collect();
        // Spelt out, the members of every instance would stand in the entry of every reader.
        if frame.scope.module.body.nodes[node].for_each.is_some() && !is_entangled(frame, node) {
            let call = frame.scope.node_address(node, None);
            let wholes =
                upstream.uses.iter().map(|it| without_keys(it, frame.scope.address.as_ref()));
            upstream.uses = wholes.chain([call]).collect();
        }
        let by_key = each.into_iter().filter_map(|(key, own)| Some((key?, own)));
        Finished { upstream, parts: Parts::Outputs(by_key.collect()) }
    }

    pub(super) fn close_call(&self, frame: &Rc<Frame>, node: usize) -> Finished {
        let (mut all, mut changing) =
            (vec![frame.meaning(Item::Opening(node), None)], HashMap::new());
        for (body, call) in with_callers(&frame.inner.borrow()[&node]) {
            let mut members = body.members.borrow().clone();
            let positions = [&body.call.positions[..], &[usize::MAX]].concat();
            members.rank = self.place(positions, members.rank, vec![self.call_step(body, call)]);
            changing.extend(
                call.address
                    .key()
                    .filter(|_| members.pending)
                    .map(|it| (it.clone(), members.changes)),
            );
            all.push(members);
        }
        if !is_entangled(frame, node) {
            results(frame, node).for_each(|result| self.release(frame, result));
        }
        let address = frame.scope.node_address(node, None);
        let upstream = Upstream { uses: address.clone().into(), ..all.into_iter().collect() };
        Finished { upstream, parts: Parts::Instances(changing, Some(address)) }
    }

    fn call_step(&self, body: &Frame, call: &Instance) -> Step {
        let address = &call.address;
        let given = body.given.take().into_iter().chain([body.call.upstream.uses.clone()]);
        let awaited: Upstream =
            given.map(|uses| Upstream { uses, ..Upstream::default() }).collect();
        Step {
            role: Role::Call { partial: !body.selection.filter().is_everything() },
            prior: self
                .past
                .state
                .entry(address)
                .filter(|it| it.composite)
                .map(|it| self.past.concealed(it)),
            depends_on: awaited.uses,
            protected: body.call.guards.protected,
            ..Step::new(address.clone(), call.binding(), Decision::Eval, body.scope.inputs(), true)
        }
    }

    pub(super) fn report_of(&self, instance: &Instance, errors: Vec<Diagnostic>) {
        errors
            .into_iter()
            .for_each(|it| self.past.problems.report_at(&instance.address, instance.locate(it)));
    }
}

fn with_callers(bodies: &[Rc<Frame>]) -> impl Iterator<Item = (&Rc<Frame>, &Instance)> {
    bodies.iter().filter_map(|body| Some((body, body.scope.caller.as_ref()?)))
}

/// The widest node with `@for-each` around `address`, short of the `body` that reads it. Else itself.
fn without_keys(address: &Address, body: Option<&Address>) -> Address {
    let inner = address.covering().take_while(|it| body.is_none_or(|body| !it.covers(body)));
    inner.filter(|it| it.key().is_some()).last().map_or(address.clone(), |it| it.with_key(None))
}

fn results(frame: &Frame, node: usize) -> impl Iterator<Item = Item> {
    let parts = frame.scope.module.graph.dependents(Item::Opening(node));
    parts.filter(move |it| matches!(it, Item::Result(of, _) if *of == node))
}

/// Unless it is, all of it is planned before anything that reads it.
fn is_entangled(frame: &Frame, node: usize) -> bool {
    frame.call.is_entangled || frame.scope.module.graph.is_entangled(node)
}

/// What would run an action again runs only those of an action composite.
fn as_seen_inside(call: &Instance, upstream: Upstream) -> Upstream {
    let changes =
        if call.address.category() == Category::Action { upstream.changes } else { Odds::No };
    Upstream { changes, renews: false, ..upstream }
}
