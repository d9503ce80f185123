//! The origins of the `net` and `net-query` grants.

use std::fmt;
use std::net::{Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

/// A scheme, a host and a port. A host of `*.example.com` stands for every name beneath that one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Origin {
    is_secure: bool,
    /// In lower case, and for an address in its one canonical spelling.
    host: String,
    port: u16,
}

impl Origin {
    pub fn is_pattern(&self) -> bool {
        self.host.starts_with('*')
    }

    /// Whether one entry of a grant covers all of this origin.
    pub fn is_in(&self, granted: &[String]) -> bool {
        granted.iter().any(|entry| entry.parse().is_ok_and(|entry: Self| entry.covers(self)))
    }

    fn covers(&self, other: &Self) -> bool {
        (self.is_secure, self.port) == (other.is_secure, other.port)
            && match self.host.strip_prefix('*') {
                Some(dot_and_domain) => other.host.ends_with(dot_and_domain),
                None => self.host == other.host,
            }
    }
}

impl FromStr for Origin {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.to_ascii_lowercase();
        let (is_secure, rest) = match text.split_once("://") {
            Some(("https", rest)) => (true, rest),
            Some(("http", rest)) => (false, rest),
            _ => return Err("it must start with https:// or http://"),
        };
        let authority = rest.trim_end_matches('/');
        if authority.contains(['/', '?', '#', '@']) {
            return Err("a grant covers a whole host and port, so leave out any path or user");
        }
        let (name, port) = match authority.rsplit_once(':').filter(|_| !authority.ends_with(']')) {
            Some((name, digits)) => (name, port(digits).ok_or("a port is from 1 to 65535")?),
            None => (authority, own_port(is_secure)),
        };
        Ok(Self { is_secure, host: host(name)?, port })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}://{}", if self.is_secure { "https" } else { "http" }, self.host)?;
        if self.port == own_port(self.is_secure) { Ok(()) } else { write!(f, ":{}", self.port) }
    }
}

fn own_port(is_secure: bool) -> u16 {
    if is_secure { 443 } else { 80 }
}

fn port(digits: &str) -> Option<u16> {
    digits.parse().ok().filter(|port| *port > 0 && !digits.starts_with('+'))
}

fn host(text: &str) -> Result<String, &'static str> {
    if let Some(address) = text.strip_prefix('[').and_then(|text| text.strip_suffix(']')) {
        let address: Ipv6Addr = address.parse().map_err(|_| "that is no IPv6 address")?;
        return Ok(format!("[{address}]"));
    }
    let name = text.strip_prefix("*.").unwrap_or(text);
    let mut labels = name.strip_suffix('.').unwrap_or(name).split('.');
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
    };
    if name.contains('*') {
        Err("`*` can only be the first label, as in https://*.example.com")
    } else if !name.is_ascii() {
        Err("write an international name in its xn-- form")
    } else if !labels.clone().all(is_label) {
        Err("it has no valid host")
    } else if labels.next_back().is_some_and(|last| last.bytes().all(|it| it.is_ascii_digit()))
        && text.parse::<Ipv4Addr>().is_err()
    {
        Err("an IPv4 address is four decimal numbers, with no `*`")
    } else {
        Ok(text.to_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grant_covers_its_own_scheme_host_and_port() {
        for (granted, asked, is_covered) in [
            ("https://API.test:443/", "https://api.test", true),
            ("http://[0:0::1]:81", "http://[::1]:81", true),
            ("https://*.api.test", "https://a.b.api.test", true),
            ("https://*.api.test", "https://*.eu.api.test", true),
            ("https://*.api.test", "https://api.test", false),
            ("https://*.api.test", "https://myapi.test", false),
            ("https://*.api.test", "https://a.api.test:8443", false),
            ("https://a.api.test", "https://*.api.test", false),
            ("https://api.test", "https://api.test.invalid", false),
            ("https://api.test", "http://api.test:443", false),
        ] {
            let asked: Origin = asked.parse().unwrap();
            assert_eq!(asked.is_in(&[granted.to_owned()]), is_covered, "{asked} under {granted}");
        }
    }

    #[test]
    fn what_could_never_match_is_refused() {
        for host in ["", "*", "a.*.test", "*a.test", "*.0.0.1", "127.1", "a..test", "é.test", "::1"]
        {
            assert!(format!("https://{host}").parse::<Origin>().is_err(), "{host}");
        }
        for text in ["a.test", "http://a.test:0", "http://a.test:*", "http://u@a.test"] {
            assert!(text.parse::<Origin>().is_err(), "{text}");
        }
    }
}
