//! A whole provider: one resource, which needs no grant.

use gabion_sdk::{Found, Prior, Resource, Result, Shape, random};

gabion_sdk::provider! {
    name: "dice",
    description: "Rolls dice, and remembers how they fell.",
    resources: [Roll],
}

/// A die that is rolled once, and again when `sides` changes.
#[derive(Shape)]
struct Roll {
    /// How many sides the die has.
    #[gabion(replace, default = 6, minimum = 2, maximum = 1000)]
    sides: i64,
}

#[derive(Clone, Shape)]
struct Face {
    /// From 1 to `sides`.
    value: i64,
}

impl Resource for Roll {
    type Config = ();
    type Outputs = Face;

    fn create(&self, _: &()) -> Result<Face> {
        let number = random::bytes(7)?.into_iter().fold(0, |sum, byte| sum * 256 + i64::from(byte));
        Ok(Face { value: number % self.sides + 1 })
    }

    /// A roll lives in state alone.
    fn read(&self, _: &(), recorded: Option<Face>) -> Result<Option<Found<Self>>> {
        Ok(recorded.map(Found::new))
    }

    fn update(&self, _: &(), prior: Prior<Self>) -> Result<Face> {
        Ok(prior.outputs)
    }

    fn delete(&self, _: &(), _: Face) -> Result<()> {
        Ok(())
    }
}
