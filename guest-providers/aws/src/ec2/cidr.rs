//! Ranges of addresses.

use std::fmt::Display;

use gabion_sdk::{Error, Result};
use ipnet::IpNet;

use crate::validate::require;

/// The parser of `IpNet` would take leading zeros, which some programs read as octal.
pub(super) fn parse(text: &str) -> Option<IpNet> {
    let (address, digits) = text.split_once('/')?;
    let length = digits.parse().ok().filter(|length: &u8| length.to_string() == digits)?;
    IpNet::new(address.parse().ok()?, length).ok()
}

/// The range as EC2 stores it, without its host bits. Other text stays as it is.
pub(super) fn normal(text: &str) -> String {
    parse(text).map_or_else(|| text.to_owned(), |cidr| cidr.trunc().to_string())
}

pub(super) fn contains(outer: &str, inner: &str) -> bool {
    parse(outer).zip(parse(inner)).is_some_and(|(outer, inner)| outer.contains(&inner))
}

/// EC2 would drop host bits without a word, and so take one address for its whole network.
pub(super) fn validate(field: impl Display, text: &str, is_ipv4: bool) -> Result<IpNet> {
    let example = if is_ipv4 { "10.0.0.0/16" } else { "2001:db8::/32" };
    let cidr = parse(text).filter(|cidr| cidr.addr().is_ipv4() == is_ipv4);
    let cidr =
        cidr.ok_or_else(|| Error::invalid(&field, format!("must be a range such as {example}")))?;
    let rule = "has address bits beyond its prefix length, which EC2 would drop; write the \
                range's first address, or a longer prefix";
    require(cidr == cidr.trunc(), field, rule).map(|()| cidr)
}

/// For the block of a VPC or a subnet.
pub(super) fn validate_block(field: impl Display, text: &str) -> Result<()> {
    let length = validate(&field, text, true)?.prefix_len();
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

    #[test]
    fn leading_zeros_and_signs_are_refused() {
        for text in ["010.0.0.0/16", "10.0.0.0/016", "10.0.0.0/+16", "10.0.0.0/33"] {
            assert_eq!(super::parse(text), None, "{text}");
        }
    }
}
