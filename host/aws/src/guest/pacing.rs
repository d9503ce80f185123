//! Keeps the pause that Parameter Store asks for between the delete and the create of one name.
//!
//! A provider cannot: it keeps nothing between calls, and a delete does not know what follows it.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use serde_json::Value;

const PAUSE: Duration = Duration::from_secs(30);

/// What a request does to the parameter that it names.
#[derive(Clone)]
pub(super) enum Turn {
    Delete(String),
    Put(String),
}

impl Turn {
    pub fn of(service: &str, operation: &str, body: &[u8]) -> Option<Self> {
        let turn = match (service, operation) {
            ("ssm", "DeleteParameter") => Self::Delete,
            ("ssm", "PutParameter") => Self::Put,
            _ => return None,
        };
        let body: Value = serde_json::from_slice(body).ok()?;
        Some(turn(body["Name"].as_str()?.trim_start_matches('/').to_owned()))
    }
}

/// When each name, with its endpoint, may be used again.
#[derive(Default)]
pub(super) struct Pacing(Mutex<HashMap<(String, String), Instant>>);

impl Pacing {
    /// How much longer the request must wait, if it must.
    pub fn delay(&self, endpoint: &str, turn: &Turn, now: Instant) -> Option<Duration> {
        let Turn::Put(name) = turn else { return None };
        self.0.lock().get(&(endpoint.to_owned(), name.clone()))?.checked_duration_since(now)
    }

    pub fn note_done(&self, endpoint: &str, turn: Turn, now: Instant) {
        let Turn::Delete(name) = turn else { return };
        let mut names = self.0.lock();
        names.retain(|_, free| *free > now);
        names.insert((endpoint.to_owned(), name), now + PAUSE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_deleted_name_waits_and_only_for_the_pause() {
        let turn = |operation, name| {
            Turn::of("ssm", operation, format!(r#"{{"Name": "{name}"}}"#).as_bytes()).unwrap()
        };
        let (pacing, start) = (Pacing::default(), Instant::now());
        let delay = |endpoint, turn, seconds| {
            let delay = pacing.delay(endpoint, &turn, start + Duration::from_secs(seconds));
            delay.map(|it| it.as_secs())
        };
        pacing.note_done("north", turn("PutParameter", "/b"), start);
        pacing.note_done("north", turn("DeleteParameter", "/a"), start);
        assert_eq!(delay("north", turn("PutParameter", "/a"), 10), Some(20));
        assert_eq!(delay("north", turn("PutParameter", "/a"), 31), None);
        assert_eq!(delay("north", turn("PutParameter", "/b"), 10), None);
        assert_eq!(delay("south", turn("PutParameter", "/a"), 10), None);
        assert_eq!(delay("north", turn("DeleteParameter", "/a"), 10), None);
    }
}
