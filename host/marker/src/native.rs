//! Addresses as Gabion prints them, in the OpenTofu syntax that markers are made from.

use std::borrow::Cow;

use crate::{Error, check_key};

/// Respells a resource's address as Gabion prints it. Any other text is borrowed.
///
/// ```
/// use gabion_marker::tofu_address;
/// let address = tofu_address("resource.net['eu']/resource.subnet")?;
/// assert_eq!(address, r#"module.net["eu"].resource.subnet"#);
/// assert_eq!(tofu_address("aws_eip.nat[2]")?, "aws_eip.nat[2]");
/// # Ok::<(), gabion_marker::Error>(())
/// ```
pub fn tofu_address(address: &str) -> Result<Cow<'_, str>, Error> {
    let (mut respelt, mut rest) = (String::new(), address);
    loop {
        let Some((name, key, after)) = segment(rest) else { return Ok(Cow::Borrowed(address)) };
        let inner = after.strip_prefix('/');
        if inner.is_none() && !after.is_empty() {
            return Ok(Cow::Borrowed(address));
        }
        respelt.push_str(if inner.is_some() { "module." } else { "resource." });
        respelt.push_str(name);
        if let Some(key) = key {
            check_key(&key)?;
            respelt.extend(["[\"", &key, "\"]"]);
        }
        let Some(inner) = inner else { return Ok(Cow::Owned(respelt)) };
        respelt.push('.');
        rest = inner;
    }
}

/// The name and the key of the `resource.NAME['KEY']` that `text` starts with, and what follows.
fn segment(text: &str) -> Option<(&str, Option<String>, &str)> {
    let text = text.strip_prefix("resource.")?;
    let is_in_name = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let length = text.bytes().take_while(|&byte| is_in_name(byte)).count();
    let (name, after) = text.split_at_checked(length)?;
    let Some(quoted) = after.strip_prefix("['") else { return Some((name, None, after)) };
    let (mut key, mut characters) = (String::new(), quoted.chars());
    loop {
        match characters.next()? {
            '\'' => return Some((name, Some(key), characters.as_str().strip_prefix(']')?)),
            '\\' => key.push(characters.next().filter(|it| matches!(it, '\'' | '\\'))?),
            character => key.push(character),
        }
    }
}
