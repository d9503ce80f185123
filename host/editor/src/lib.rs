//! What an editor asks about `.ub` files, answered once for `gabion lsp` and for the playground.
//!
//! An [`Editor`] is one state of a project's texts. It reads through a driver, never plans, opens no
//! state, and grants nothing. Files are named from the driver's root, and offsets count bytes. No text
//! needs to parse.
//!
//! This crate is internal to Gabion. Its tests drive `gabion lsp`, in `tests/e2e/editing`.

mod candidate;
mod completion;
mod diagnostics;
mod expected;
mod fixes;
mod hover;
mod insertion;
mod navigation;
mod rename;
mod scope;
mod sources;
mod stack_names;
mod symbols;
mod tree;
mod vocabulary;

pub use gabion_lang::program::Place;

pub use self::candidate::{Candidate, Sort};
pub use self::completion::{Completions, complete};
pub use self::diagnostics::diagnostics;
pub use self::fixes::{QuickFix, quick_fixes};
pub use self::hover::{Call, Hover, call, hover};
pub use self::insertion::Edit;
pub use self::navigation::{definition, references};
pub use self::rename::{rename, renamed_span};
pub use self::sources::{Editor, Texts, offset_of_units};
pub use self::symbols::{Symbol, symbols};
