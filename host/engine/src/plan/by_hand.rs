//! A move that an operator makes with `state move`.

use gabion_lang::diagnostic::Diagnostic;
use gabion_state::{Address, Move, Record, State};

use super::addressing::{no_such_address, node_at};
use super::moves::collisions;
use crate::engine::Engine;
use crate::problem::Problem;
use crate::routes::check_destination;

impl Engine {
    /// The records that move the entry at `from`, and all that is inside it, to a node of this factory.
    pub fn move_by_hand(
        &self,
        state: &State,
        from: &Address,
        to: &Address,
    ) -> Result<Vec<Record>, Vec<Problem>> {
        let refuse = |diagnostic| vec![Problem::at(from, diagnostic)];
        let moved = |old: &Address| {
            Some(Move { from: old.clone(), to: old.moved(from, to)?, inferred: false })
        };
        let moves: Vec<_> = state.addresses().filter_map(moved).collect();
        if from == to {
            return Err(refuse(Diagnostic::error(
                "gabion.plan.move-occupied",
                "it is there already",
            )));
        }
        let (module, index) = node_at(&self.program.root, to).ok_or_else(|| {
            let message = format!("it cannot move to {to}, which the factory does not declare");
            let hint = "declare the node first; `gabion print-graph` prints the addresses";
            refuse(no_such_address(message, hint))
        })?;
        match state.at(from) {
            Some(entry) => check_destination(entry, to, module, index).map_err(refuse)?,
            // A call is recorded only once all that is inside it has been applied.
            None if module.inner(index).is_some()
                && module.body.nodes[index].for_each.is_some() == to.key().is_some() => {}
            None => {
                return Err(refuse(Diagnostic::error(
                    "gabion.plan.move-kind",
                    format!("it cannot move to {to}, which is no instance of a composite"),
                )));
            }
        }
        let problems = collisions(state, &moves);
        if problems.is_empty() { Ok(self.moving(state, &moves)) } else { Err(problems) }
    }
}
