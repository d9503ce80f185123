//! Whether a number survives being read into 64 bits.

/// Whether `float`, which was read from `text`, prints with the digits of that text. So `0.1`, `1.50` and
/// `1e20` are kept, and `0.10000000000000001` and `1e-400` are not.
pub fn are_kept(text: &str, float: f64) -> bool {
    let written = significant(text);
    if (1..=f64::DIGITS as usize).contains(&written.len()) && float.is_normal() {
        return true;
    }
    let shortest = significant(&format!("{float:e}"));
    // Two spellings can be equally short and equally near, and printers differ on which they take.
    let decimals = shortest.len().saturating_sub(1);
    written == shortest || written == significant(&format!("{float:.decimals$e}"))
}

/// Whether the text of a decimal number keeps its digits as an integer or as a float.
pub fn fit(text: &str) -> bool {
    text.parse::<i64>().is_ok() || text.parse().is_ok_and(|float| are_kept(text, float))
}

/// The offset of the first number in `json` whose digits do not [`fit`]. The text must be valid.
pub fn first_misfit(json: &str) -> Option<usize> {
    let (bytes, mut at, mut is_in_string) = (json.as_bytes(), 0, false);
    while let Some(byte) = bytes.get(at) {
        match byte {
            b'\\' => at += 1,
            b'"' => is_in_string = !is_in_string,
            b'-' | b'0'..=b'9' if !is_in_string => {
                let length = bytes[at..].iter().take_while(|it| b"+-.0123456789eE".contains(it));
                let end = at + length.count();
                if !fit(&json[at..end]) {
                    return Some(at);
                }
                at = end - 1;
            }
            _ => {}
        }
        at += 1;
    }
    None
}

/// Without the sign, the point, the exponent and the zeros at either end.
fn significant(number: &str) -> String {
    let mantissa = number.chars().take_while(|it| !it.is_alphabetic());
    mantissa.filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_fits_if_it_prints_with_its_own_digits() {
        let kept = "0 -0.0 0.1 1.50 1e20 100000000000000000000 9223372036854775807 5e-324 \
            0.30000000000000004 1.7976931348623157e308 1125899906842624.2 1125899906842624.3";
        let changed = "9223372036854775808 18446744073709551616 9007199254740993.0 1e-400 1e400 \
            0.10000000000000001 0.12345678901234567890123 1.2345e-323";
        assert_eq!(kept.split(' ').find(|text| !fit(text)), None);
        assert_eq!(changed.split(' ').find(|text| fit(text)), None);
    }

    #[test]
    fn digits_in_strings_are_no_numbers() {
        let json = r#"["\"17000000000000000123\\", true, -1.5e+3, 17000000000000000123]"#;
        assert_eq!(first_misfit(json), json.rfind("1700"));
    }
}
