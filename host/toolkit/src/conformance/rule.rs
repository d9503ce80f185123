macro_rules! rules {
    ($($(#[$doc:meta])* $variant:ident = $name:literal,)*) => {
        /// Something that the engine relies on.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Rule {
            $($(#[$doc])* $variant,)*
        }

        impl Rule {
            pub const ALL: &[Rule] = &[$(Self::$variant,)*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

rules! {
    /// The case's inputs fit the schema, and plan what their stage is called.
    Example = "example",
    /// The call succeeds, and its reply fits the schema.
    Call = "call",
    /// Before a create, nothing is found by its inputs.
    Absent = "absent",
    /// An object that was just made or updated is found by its outputs.
    Found = "found",
    /// A plan with the same inputs would then change nothing.
    Settled = "settled",
    /// After a create that was cut off, the object is found by its checkpoint or its inputs.
    Recoverable = "recoverable",
    /// Where it cannot be found so, a repeated create gives the same object.
    Repeatable = "repeatable",
    /// An update keeps the stable outputs.
    Stable = "stable",
    /// A deleted object is not found.
    Gone = "gone",
    /// Deleting what is gone succeeds.
    DeleteAgain = "delete-again",
    /// What a case had left was deleted.
    CleanUp = "clean-up",
}
