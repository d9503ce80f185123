//! The rules by which every host judges what a provider tries.

mod conduct;
mod files;

pub use crate::grants::quote;
pub(crate) use conduct::Purpose;
pub use conduct::{Conduct, Denial, PLANNING, PURE, Reason};
pub use files::{Directories, HIDDEN, Intent, NO_LINKS, Place, judge_lent, may_make};
