//! Passes values into and out of a composite, each by itself as soon as it can be had.

use std::collections::BTreeSet;
use std::rc::Rc;

use gabion_lang::Name;
use gabion_lang::constraints::{Constraint, blame};
use gabion_lang::diagnostic::Diagnostic;
use gabion_lang::value::{Entries, Value, no_fields};

use super::{Instance, Scope};

impl Instance {
    /// A scope for the body, if this is a composite. It has the inputs that are left to their defaults.
    pub(crate) fn open(&self) -> Result<Option<Rc<Scope>>, Diagnostic> {
        let Some(inner) = self.inner_scope() else { return Ok(None) };
        let body = &inner.module.body;
        let mut is_given = vec![false; body.inputs.len()];
        let given = self.node().arguments.iter().filter_map(|it| body.input_index(&it.name));
        given.for_each(|index| is_given[index] = true);
        for (input, _) in body.inputs.iter().zip(is_given).filter(|(_, is_given)| !is_given) {
            inner.enter(&self.resolve(std::slice::from_ref(input), &Entries::default())?);
        }
        self.scope.publish(self.index, self.address.key(), no_fields());
        Ok(Some(inner))
    }
}

impl Scope {
    /// Binds one input to its argument, and judges the constraints that were waiting only for that.
    pub(crate) fn take_argument(&self, index: usize) -> Result<(), Vec<Diagnostic>> {
        let (Some(call), input) = (&self.caller, &self.module.body.inputs[index]) else {
            return Ok(());
        };
        let bind = || {
            let arguments = call.node().arguments.iter().filter(|it| it.name == input.name);
            call.resolve(std::slice::from_ref(input), &call.evaluate_all(arguments)?)
        };
        let bound = bind().map_err(|error| vec![error])?;
        self.libraries.shared.remember([&bound]);
        self.enter(&bound);
        self.judge(|reads| reads.contains(&input.name))
    }

    /// Judges the constraints that read no argument.
    pub(crate) fn judge_defaults(&self) -> Result<(), Vec<Diagnostic>> {
        self.judge(|_| true)
    }

    fn judge(&self, is_due: impl Fn(&BTreeSet<Name>) -> bool) -> Result<(), Vec<Diagnostic>> {
        let Some(call) = &self.caller else { return Ok(()) };
        let is_bound = |name| self.inputs.borrow().contains_key(name);
        let rules = self.module.body.constraints.iter().zip(&self.module.constrained_inputs);
        let due = rules.filter(|(_, reads)| is_due(reads) && reads.iter().all(is_bound));
        let broken = due.flat_map(|(rule, reads)| self.violations_unless_satisfied(rule, reads));
        let (file, span) = (&call.scope.module.body.file, call.node().span);
        let violations: Vec<_> = broken.map(|it| blame(it, file, span)).collect();
        if violations.is_empty() { Ok(()) } else { Err(violations) }
    }

    /// The calls of a composite mostly pass the same values, which may be large.
    fn violations_unless_satisfied(
        &self,
        rule: &Constraint,
        reads: &BTreeSet<Name>,
    ) -> Vec<Diagnostic> {
        let values =
            Vec::from_iter(reads.iter().filter_map(|it| self.inputs.borrow().get(it).cloned()));
        let are_same = |last: &Vec<Value>| last.iter().zip(&values).all(|(a, b)| a.is_surely(b));
        let (satisfied, key) = (&self.libraries.satisfied, std::ptr::from_ref(rule));
        if satisfied.borrow().get(&key).is_some_and(are_same) {
            return Vec::new();
        }
        let violations = self.violations_of(std::slice::from_ref(rule), &self.inputs());
        if violations.is_empty() {
            satisfied.borrow_mut().insert(key, values);
        }
        violations
    }

    /// Evaluates one output, and lets the caller's body read it.
    pub(crate) fn give_output(&self, index: usize) -> Result<(), Diagnostic> {
        let (Some(call), value) = (&self.caller, self.output(index)?) else { return Ok(()) };
        self.libraries.shared.remember([&value]);
        let published = &mut call.scope.nodes.borrow_mut()[call.index];
        let arrivals = published.arrivals.entry(call.address.key().cloned()).or_default();
        arrivals.insert(self.module.body.outputs[index].name.clone(), value);
        Ok(())
    }

    /// Those that have been given so far.
    pub(crate) fn given_outputs(&self) -> Value {
        let Some(call) = &self.caller else { return no_fields() };
        let published = &mut call.scope.nodes.borrow_mut()[call.index];
        published.take_in_arrivals();
        let own =
            call.address.key().map_or(published.whole.as_ref(), |it| published.instances.get(it));
        own.cloned().unwrap_or_else(no_fields)
    }
}
