//! Pure functions: digests and network addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use gabion_sdk::{Error, Result, function};
use ipnet::IpNet;

use crate::files::Fingerprint;

/// The SHA-256 of a string's UTF-8 bytes, in lower-case hexadecimal.
#[function]
pub(crate) fn sha256(
    /// The text to digest.
    text: String,
) -> Result<String> {
    Ok(hex::encode(Fingerprint::of(text.as_bytes()).digest()))
}

/// One of the equal parts of an IPv4 or IPv6 network, whose prefix is `new-bits` longer. They are
/// numbered from 0: `cidr-subnet('10.0.0.0/16', 8, 2)` is `'10.0.2.0/24'`.
#[function]
pub(crate) fn cidr_subnet(
    /// The network, in CIDR notation.
    prefix: String,
    /// How many bits to add to its prefix: 8 cuts it into 256 parts.
    new_bits: i64,
    /// Which part.
    number: i64,
) -> Result<String> {
    let (network, free_bits) = parse(&prefix)?;
    let bits = u8::try_from(new_bits).ok().filter(|bits| *bits <= free_bits).ok_or_else(|| {
        Error::invalid(
            "new-bits",
            format!("{network} has room for 0 to {free_bits}, not {new_bits}"),
        )
    })?;
    let (last, length) = (largest(bits), network.prefix_len() + bits);
    let index = u128::try_from(number).ok().filter(|index| *index <= last).ok_or_else(|| {
        let message = format!("the /{length} subnets of {network} are 0 to {last}, not {number}");
        Error::invalid("number", message)
    })?;
    let offset = index.unbounded_shl((free_bits - bits).into());
    Ok(format!("{}/{length}", address(network, offset)))
}

/// An address in an IPv4 or IPv6 network: `cidr-host('10.0.2.0/24', 5)` is `'10.0.2.5'`. Number 0 is the
/// network's own address, and a negative one counts from the end, so -1 is the last.
#[function]
pub(crate) fn cidr_host(
    /// The network, in CIDR notation.
    prefix: String,
    /// Which address.
    number: i64,
) -> Result<String> {
    let (network, free_bits) = parse(&prefix)?;
    let last = largest(free_bits);
    let offset = match u128::try_from(number) {
        Ok(offset) => Some(offset).filter(|offset| *offset <= last),
        Err(_) => last.checked_sub(u128::from(number.unsigned_abs()) - 1),
    };
    let offset = offset.ok_or_else(|| {
        Error::invalid("number", format!("the hosts of {network} are 0 to {last}, not {number}"))
    })?;
    Ok(address(network, offset).to_string())
}

/// The network without any host bits that were set, and how many host bits it has.
fn parse(prefix: &str) -> Result<(IpNet, u8)> {
    // The standard library refuses `010.0.0.0`, which some programs read as octal.
    let network = prefix
        .split_once('/')
        .and_then(|(address, length)| IpNet::new(address.parse().ok()?, length.parse().ok()?).ok());
    let network = network.ok_or_else(|| {
        let message = format!("'{prefix}' is not a network such as '10.0.0.0/16' or 'fd00::/56'");
        Error::invalid("prefix", message)
    })?;
    Ok((network.trunc(), network.max_prefix_len() - network.prefix_len()))
}

fn largest(bits: u8) -> u128 {
    !u128::MAX.unbounded_shl(bits.into())
}

/// `offset` fits in the network's host bits.
fn address(network: IpNet, offset: u128) -> IpAddr {
    match network.addr() {
        IpAddr::V4(first) => Ipv4Addr::from_bits(first.to_bits() | offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from_bits(first.to_bits() | offset).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(result: Result<String>) -> String {
        result.unwrap_or_else(|error| error.to_string())
    }

    #[test]
    fn the_digest_is_the_published_one() {
        let expected = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
        assert_eq!(shown(sha256("abc".into())), expected);
    }

    #[test]
    fn subnets() {
        for (prefix, bits, number, expected) in [
            ("10.0.0.0/16", 8, 2, "10.0.2.0/24"),
            ("172.16.9.9/12", 4, 15, "172.31.0.0/16"),
            ("0.0.0.0/0", 32, 0xffff_ffff, "255.255.255.255/32"),
            ("fd00:fd12:3456:7890::/56", 16, 162, "fd00:fd12:3456:7800:a200::/72"),
            ("::/0", 0, 0, "::/0"),
            ("::/0", 128, 1, "::1/128"),
            ("10.0.0.0/16", 17, 0, "new-bits: 10.0.0.0/16 has room for 0 to 16, not 17"),
            ("10.0.0.0/16", -1, 0, "new-bits: 10.0.0.0/16 has room for 0 to 16, not -1"),
            ("10.0.0.0/16", 2, 4, "number: the /18 subnets of 10.0.0.0/16 are 0 to 3, not 4"),
            ("10.0.0.0/16", 2, -1, "number: the /18 subnets of 10.0.0.0/16 are 0 to 3, not -1"),
        ] {
            assert_eq!(shown(cidr_subnet(prefix.into(), bits, number)), expected);
        }
    }

    #[test]
    fn hosts() {
        for (prefix, number, expected) in [
            ("10.12.112.0/20", 268, "10.12.113.12"),
            ("10.0.0.0/24", -1, "10.0.0.255"),
            ("10.0.0.0/24", -256, "10.0.0.0"),
            ("10.0.0.7/32", 0, "10.0.0.7"),
            ("fd00::/64", 34, "fd00::22"),
            ("::/0", i64::MIN, "ffff:ffff:ffff:ffff:8000::"),
            ("10.0.0.0/24", 256, "number: the hosts of 10.0.0.0/24 are 0 to 255, not 256"),
            ("10.0.0.0/24", -257, "number: the hosts of 10.0.0.0/24 are 0 to 255, not -257"),
        ] {
            assert_eq!(shown(cidr_host(prefix.into(), number)), expected);
        }
        for prefix in ["", "10.0.0.0", "10.0.0.0/33", "010.0.0.0/8", "::/129", "a/8"] {
            assert!(shown(cidr_host(prefix.into(), 0)).contains("is not a network"), "{prefix}");
        }
    }
}
