use std::cell::RefCell;
use std::rc::Rc;

use gabion_lang::Digest;

use crate::State;
use crate::format::Snapshot;

/// The snapshot that was loaded last, so that an apply need not decode that of its plan again.
#[derive(Clone, Default)]
pub struct LastSnapshot(pub(crate) Rc<RefCell<Known>>);

pub(crate) type Known = Option<(Digest, Snapshot<State>)>;
