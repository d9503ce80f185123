//! The module `net`. It computes on addresses, and reaches no network.

use std::collections::BTreeSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::IpNet;

use super::Module;
use crate::error::Result;
use crate::value::{Call, Dict, Parameter, Value, native, optional, required};

const IP: &[Parameter] = &[required("ip", "str")];
const CIDR: Parameter = required("cidr", "str");

#[rustfmt::skip]
pub(super) const MODULE: Module = Module::new("net", &[
    native("split_host_port", &[required("ip_end_point", "str")], "[str]", split_host_port),
    native("join_host_port", &[required("host", "str"), required("port", "int | str")], "str", join_host_port),
    native("fqdn", &[optional("name", "str")], "str", |call| Err(call.refuse("is not supported, since an evaluation reaches no network"))),
    native("parse_IP", IP, "str", normalize),
    native("IP_string", IP, "str", normalize),
    native("to_IP4", IP, "str", to_ip4),
    native("to_IP6", IP, "str", to_ip6),
    native("is_IP", IP, "bool", |call| test(call, |_| true)),
    native("is_IPv4", IP, "bool", |call| test(call, |ip| ip.is_ipv4())),
    native("is_IPv6", IP, "bool", |call| test(call, |ip| ip.is_ipv6())),
    native("is_loopback_IP", IP, "bool", |call| test(call, |ip| ip.is_loopback())),
    native("is_multicast_IP", IP, "bool", |call| test(call, |ip| ip.is_multicast())),
    native("is_unspecified_IP", IP, "bool", |call| test(call, |ip| ip.is_unspecified())),
    native("is_interface_local_multicast_IP", IP, "bool", |call| test(call, |ip| multicast_scope(ip) == Some(1))),
    native("is_link_local_multicast_IP", IP, "bool", |call| test(call, |ip| multicast_scope(ip) == Some(2) || is_in(ip, &["224.0.0.0/24"]))),
    native("is_link_local_unicast_IP", IP, "bool", |call| test(call, |ip| is_in(ip, &["169.254.0.0/16", "fe80::/10"]))),
    native("is_global_unicast_IP", IP, "bool", |call| test(call, is_global_unicast)),
    native("parse_CIDR", &[CIDR], "{str:any}", parse_cidr),
    native("is_IP_in_CIDR", &[required("ip", "str"), CIDR], "bool", is_ip_in_cidr),
    native("CIDR_subnet", &[CIDR, required("additional_bits", "int"), required("net_num", "int")], "str", subnet),
    native("CIDR_subnets", &[CIDR, required("additional_bits", "[int]")], "[str]", subnets),
    native("CIDR_host", &[CIDR, required("host_num", "int")], "str", host),
    native("CIDR_netmask", &[CIDR], "str", netmask),
]);

fn split_host_port(call: &Call) -> Result<Value> {
    let text = call.str(0)?;
    let parts = match text.strip_prefix('[') {
        Some(rest) => rest.split_once("]:"),
        None => text.split_once(':'),
    };
    let parts =
        parts.filter(|(host, port)| !host.contains(['[', ']']) && !port.contains(['[', ']', ':']));
    let (host, port) = parts.ok_or_else(|| {
        call.fail(format!("takes `host:port` or `[host]:port`, but got `{text}`"))
    })?;
    Ok(vec![host.into(), port.into()].into())
}

fn join_host_port(call: &Call) -> Result<Value> {
    let (host, port) = (call.str(0)?, call.whole(1)?);
    if !matches!(port, Value::Int(_) | Value::Str(_)) {
        return Err(call.wrong(1, "an integer or a string"));
    }
    Ok(if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
        .into())
}

fn address(call: &Call) -> Result<Option<IpAddr>> {
    Ok(call.str(0)?.parse().ok())
}

fn normalize(call: &Call) -> Result<Value> {
    Ok(address(call)?.map(|ip| ip.to_string()).unwrap_or_default().into())
}

/// Where this and `to_ip6` fail, KCL gives its complaint as the result, and programs can see it.
fn to_ip4(call: &Call) -> Result<Value> {
    let text = call.str(0)?;
    Ok(match address(call)? {
        Some(IpAddr::V4(ip)) => ip.to_string(),
        Some(IpAddr::V6(ip)) => ip
            .to_ipv4()
            .map_or_else(|| format!("can not parse {text} ipv6 to ipv4!"), |ip| ip.to_string()),
        None => complaint(text, 6),
    }
    .into())
}

fn to_ip6(call: &Call) -> Result<Value> {
    Ok(match address(call)? {
        Some(ip) => widen(ip).to_string(),
        None => complaint(call.str(0)?, 4),
    }
    .into())
}

fn complaint(text: &str, version: u8) -> String {
    format!("can not both parse {text} to ipv6 and ipv4,err:invalid IPv{version} address syntax")
}

fn widen(ip: IpAddr) -> Ipv6Addr {
    match ip {
        IpAddr::V4(ip) => ip.to_ipv6_mapped(),
        IpAddr::V6(ip) => ip,
    }
}

fn test(call: &Call, test: fn(IpAddr) -> bool) -> Result<Value> {
    Ok(Value::Bool(address(call)?.is_some_and(test)))
}

fn multicast_scope(ip: IpAddr) -> Option<u8> {
    let [first, second, ..] = widen(ip).octets();
    (first == 0xff).then_some(second & 0xf)
}

fn is_in(ip: IpAddr, blocks: &[&str]) -> bool {
    blocks.iter().filter_map(|it| parse_block(it)).any(|block| block.contains(&ip))
}

fn is_global_unicast(ip: IpAddr) -> bool {
    #[rustfmt::skip]
    const RESERVED: &[&str] = &[
        "0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
        "192.0.0.0/24", "192.0.2.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
        "203.0.113.0/24", "224.0.0.0/3", "2001:2::/48", "2001:db8::/32",
    ];
    // NAT64 holds an IPv4 address in the last bits.
    if is_in(ip, &["64:ff9b::/96"]) {
        return is_global_unicast(Ipv4Addr::from(u128::from(widen(ip)) as u32).into());
    }
    is_in(ip, &["192.0.0.9", "192.0.0.10"])
        || is_in(ip, &["0.0.0.0/0", "2000::/3"]) && !is_in(ip, RESERVED)
}

/// A network with no host bits set, or a single address.
fn parse_block(text: &str) -> Option<IpNet> {
    // The parser of `IpNet` would take an address with leading zeros.
    let block = match text.split_once('/') {
        Some((ip, prefix)) => IpNet::new(ip.parse().ok()?, prefix.parse().ok()?).ok()?,
        None => text.parse::<IpAddr>().ok()?.into(),
    };
    (block == block.trunc()).then_some(block)
}

fn block(call: &Call, index: usize) -> Result<IpNet> {
    let text = call.str(index)?;
    parse_block(text).ok_or_else(|| {
        call.fail(format!("cannot read `{text}` as a network"))
            .hint("write its first address and its prefix, as in 10.0.0.0/8")
    })
}

/// The block's first subnet with that much longer a prefix.
fn narrowed(call: &Call, block: IpNet, additional_bits: i64) -> Result<IpNet> {
    let prefix =
        u8::try_from(additional_bits).ok().and_then(|it| block.prefix_len().checked_add(it));
    prefix.and_then(|it| IpNet::new(block.addr(), it).ok()).ok_or_else(|| {
        call.fail(format!("cannot add {additional_bits} bits to the prefix of {block}"))
    })
}

/// The first address of one of the block's subnets with this prefix. A negative number counts from the end.
fn nth(block: IpNet, prefix: u8, number: i64) -> Option<IpAddr> {
    let last = u128::MAX.unbounded_shr(u32::from(128 - (prefix - block.prefix_len())));
    let index = match u128::try_from(number) {
        Ok(index) => (index <= last).then_some(index),
        Err(_) => last.checked_sub((number.unsigned_abs() - 1).into()),
    };
    let offset = index?.unbounded_shl((block.max_prefix_len() - prefix).into());
    Some(match block.addr() {
        IpAddr::V4(first) => Ipv4Addr::from(first.to_bits() | offset as u32).into(),
        IpAddr::V6(first) => Ipv6Addr::from(first.to_bits() | offset).into(),
    })
}

fn parse_cidr(call: &Call) -> Result<Value> {
    let members = parse_block(call.str(0)?).into_iter().flat_map(|block| {
        [
            ("ip".into(), block.addr().to_string().into()),
            ("mask".into(), Value::Int(block.prefix_len().into())),
        ]
    });
    Ok(members.collect::<Dict>().into())
}

fn is_ip_in_cidr(call: &Call) -> Result<Value> {
    let ip = address(call)?.ok_or_else(|| call.fail("cannot read `ip` as an address"))?;
    let block = block(call, 1)?;
    Ok(Value::Bool(block.contains(&ip) || block.contains(&IpAddr::V6(widen(ip)))))
}

fn subnet(call: &Call) -> Result<Value> {
    let (block, number) = (block(call, 0)?, call.int(2)?);
    let prefix = narrowed(call, block, call.int(1)?)?.prefix_len();
    let first = nth(block, prefix, number).filter(|_| number >= 0).ok_or_else(|| {
        call.fail(format!("finds no subnet number {number} of that size in {block}"))
    })?;
    Ok(format!("{first}/{prefix}").into())
}

/// Each subnet takes the lowest free range that it fits.
fn subnets(call: &Call) -> Result<Value> {
    let (block, mut items) = (block(call, 0)?, Vec::new());
    let mut free = BTreeSet::from([block]);
    for additional_bits in call.list(1)? {
        let Value::Int(additional_bits) = additional_bits else {
            return Err(call.wrong(1, "a list of integers"));
        };
        let prefix = narrowed(call, block, *additional_bits)?.prefix_len();
        call.budget.work(free.len())?;
        let room = *free.iter().find(|it| it.prefix_len() <= prefix).ok_or_else(|| {
            call.fail(format!("finds no room in {block} for subnet {}", items.len() + 1))
        })?;
        free.remove(&room);
        free.extend((room.prefix_len()..prefix).filter_map(|it| room.subnets(it + 1).ok()?.nth(1)));
        call.push(&mut items, format!("{}/{prefix}", room.addr()).into())?;
    }
    Ok(items.into())
}

fn host(call: &Call) -> Result<Value> {
    let (block, number) = (block(call, 0)?, call.int(1)?);
    let host = nth(block, block.max_prefix_len(), number)
        .ok_or_else(|| call.fail(format!("finds no host number {number} in {block}")))?;
    Ok(host.to_string().into())
}

fn netmask(call: &Call) -> Result<Value> {
    match block(call, 0)? {
        IpNet::V4(block) => Ok(block.netmask().to_string().into()),
        IpNet::V6(_) => Err(call.fail("takes an IPv4 network, since IPv6 has no netmasks")),
    }
}
