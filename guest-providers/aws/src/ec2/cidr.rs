//! Ranges of addresses.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

/// The range as EC2 stores it, without its host bits. Other text is left for EC2 to refuse.
pub(super) fn normal(cidr: &str) -> String {
    network(cidr).unwrap_or_else(|| cidr.to_owned())
}

fn network(cidr: &str) -> Option<String> {
    let (address, length) = cidr.split_once('/')?;
    let length: u32 = length.parse().ok()?;
    let network: IpAddr = match address.parse().ok()? {
        IpAddr::V4(it) => Ipv4Addr::from(it.to_bits() & !u32::MAX.unbounded_shr(length)).into(),
        IpAddr::V6(it) => Ipv6Addr::from(it.to_bits() & !u128::MAX.unbounded_shr(length)).into(),
    };
    Some(format!("{network}/{length}"))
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
