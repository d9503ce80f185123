//! Ranges of addresses.

use std::fmt::{self, Display};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use gabion_sdk::{Error, Result};

use crate::validate::require;

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Cidr {
    pub address: IpAddr,
    pub length: u8,
}

impl Cidr {
    pub fn parse(text: &str) -> Option<Self> {
        let (address, digits) = text.split_once('/')?;
        let (address, length): (IpAddr, u8) = (address.parse().ok()?, digits.parse().ok()?);
        let fits = length <= if address.is_ipv4() { 32 } else { 128 };
        (fits && length.to_string() == digits).then_some(Self { address, length })
    }

    /// Without its host bits, as EC2 stores it.
    fn network(self) -> Self {
        let length = self.length.into();
        let address = match self.address {
            IpAddr::V4(it) => Ipv4Addr::from(it.to_bits() & !u32::MAX.unbounded_shr(length)).into(),
            IpAddr::V6(it) => {
                Ipv6Addr::from(it.to_bits() & !u128::MAX.unbounded_shr(length)).into()
            }
        };
        Self { address, ..self }
    }
}

impl Display for Cidr {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.address, self.length)
    }
}

/// The range as EC2 stores it. Other text stays as it is.
pub(super) fn normal(text: &str) -> String {
    Cidr::parse(text).map_or_else(|| text.to_owned(), |cidr| cidr.network().to_string())
}

pub(super) fn contains(outer: &str, inner: &str) -> bool {
    Cidr::parse(outer).zip(Cidr::parse(inner)).is_some_and(|(outer, inner)| {
        outer.length <= inner.length && Cidr { length: outer.length, ..inner }.network() == outer
    })
}

/// EC2 would drop host bits without a word, and so take one address for its whole network.
pub(super) fn validate(field: impl Display, text: &str, is_ipv4: bool) -> Result<Cidr> {
    let example = if is_ipv4 { "10.0.0.0/16" } else { "2001:db8::/32" };
    let cidr = Cidr::parse(text).filter(|cidr| cidr.address.is_ipv4() == is_ipv4);
    let cidr =
        cidr.ok_or_else(|| Error::invalid(&field, format!("must be a range such as {example}")))?;
    let rule = "has address bits beyond its prefix length, which EC2 would drop; write the \
                range's first address, or a longer prefix";
    require(cidr == cidr.network(), field, rule).map(|()| cidr)
}

/// For the block of a VPC or a subnet.
pub(super) fn validate_block(field: impl Display, text: &str) -> Result<()> {
    let length = validate(&field, text, true)?.length;
    require((16..=28).contains(&length), field, "must have a prefix length from 16 to 28")
}

#[cfg(test)]
mod tests {
    #[test]
    fn host_bits_are_dropped() {
        for (written, stored) in [
            ("100.68.0.18/18", "100.68.0.0/18"),
            ("10.0.0.1/32", "10.0.0.1/32"),
            ("10.0.0.1/0", "0.0.0.0/0"),
            ("2001:DB8:0::1/64", "2001:db8::/64"),
            ("nonsense/8", "nonsense/8"),
        ] {
            assert_eq!(super::normal(written), stored);
        }
    }
}
