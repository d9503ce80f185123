//! The host's variables. Each needs an `env` grant.

/// `None` when it is unset, not UTF-8 or not granted: the host does not say which.
pub fn var(name: &str) -> Option<String> {
    if !crate::IN_SANDBOX {
        return std::env::var(name).ok();
    }
    let mut granted = wasip2::cli::environment::get_environment().into_iter();
    granted.find_map(|(found, value)| (found == name).then_some(value))
}
