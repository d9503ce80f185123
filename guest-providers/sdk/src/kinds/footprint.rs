//! How objects bear on each other.

use std::net::IpAddr;

use crate::{Partial, Resource, Result};

/// What an object occupies, and what it lives inside.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Footprint {
    pub(crate) claims: Vec<Vec<String>>,
    pub(crate) containers: Vec<String>,
    pub(crate) sources: Vec<String>,
}

impl Footprint {
    /// Nothing beyond the object's own identity.
    pub fn new() -> Self {
        Self::default()
    }

    /// Holds something that no other object can, such as `["ports", host, "443"]`. Two claims overlap
    /// when one starts with the other. Whatever needs it waits for the delete or update that frees it.
    pub fn occupies(mut self, claim: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.claims.push(claim.into_iter().map(Into::into).collect());
        self
    }

    /// Holds the addresses that share their first `prefix_length` bits with `address`, within `space`.
    pub fn occupies_network(self, space: &str, address: IpAddr, prefix_length: u8) -> Self {
        let (family, width, bits) = match address {
            IpAddr::V4(address) => ("ipv4", 32, address.to_bits().into()),
            IpAddr::V6(address) => ("ipv6", 128, address.to_bits()),
        };
        let bit = |position: u8| if bits >> position & 1 == 1 { "1" } else { "0" };
        let prefix = (0..width).rev().take(prefix_length.into()).map(bit);
        self.occupies([space, family].into_iter().chain(prefix))
    }

    /// Lives inside the `R` whose [identity](Resource::identity) these inputs give, and ends with it.
    pub fn inside<R: Resource>(mut self, config: &R::Config, named: &Partial<R>) -> Result<Self> {
        self.containers.extend(R::identity(config, named)?);
        Ok(self)
    }

    /// Takes a copy of the content of the `R` that these inputs name, and so is updated, or read again,
    /// after it changes.
    pub fn copies<R: Resource>(mut self, config: &R::Config, named: &Partial<R>) -> Result<Self> {
        self.sources.extend(R::identity(config, named)?);
        Ok(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claim(address: &str, prefix_length: u8) -> Vec<String> {
        let footprint = Footprint::new();
        footprint.occupies_network("net", address.parse().unwrap(), prefix_length).claims.remove(0)
    }

    #[test]
    fn a_network_starts_the_claims_of_those_within_it() {
        assert!(claim("10.0.4.128", 25).starts_with(&claim("10.0.4.0", 24)));
        assert!(!claim("10.0.5.0", 25).starts_with(&claim("10.0.4.0", 24)));
        assert!(!claim("::1", 128).starts_with(&claim("0.0.0.0", 0)));
        assert_eq!(claim("10.0.4.9", 24), claim("10.0.4.0", 24));
        assert_eq!(claim("10.0.4.9", 200), claim("10.0.4.9", 32));
    }
}
