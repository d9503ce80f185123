//! Between integers and floats. A float stands for the decimal number that it prints as.

use gabion_select::digits;

/// `None` if the float would print with other digits.
pub(crate) fn widen(integer: i64) -> Option<f64> {
    let is_small = integer.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS;
    Some(integer as f64).filter(|float| is_small || digits::are_kept(&integer.to_string(), *float))
}

/// The digits before the point, if they fit.
pub(crate) fn truncate(float: f64) -> Option<i64> {
    float.trunc().to_string().parse().ok()
}
