//! Where objects are: on a server, in an account, and but for IAM's in a region.

use gabion_sdk::{Place, Result};

use crate::arn::{self, Arn};
use crate::config::Config;

const ACCOUNT: &str = "account";
pub(crate) const REGION: &str = "region";

/// Each service may have a server of its own, and a kind's name starts with that of its service.
pub(crate) fn locate(config: &Config, kind: &str) -> Result<Place> {
    let place = Place::new().with(REGION, config.region()?);
    let server = config.server(kind.split_once('-').map_or(kind, |(service, _)| service))?;
    Ok(place
        .with(ACCOUNT, server.account.as_deref().unwrap_or("none"))
        .with("endpoint", server.origin.as_deref().unwrap_or("AWS")))
}

pub(crate) fn of_arn(text: &str) -> Place {
    match Arn::parse(text).filter(|arn| is_real(arn.account)) {
        Some(Arn { account, region: "", .. }) => of_owner(account),
        Some(Arn { account, region, .. }) => of_owner(account).with(REGION, region),
        None => Place::new(),
    }
}

pub(crate) fn of_owner(account: &str) -> Place {
    if is_real(account) { Place::new().with(ACCOUNT, account) } else { Place::new() }
}

/// A server that has no accounts writes zeros for one, and anything for the region beside it.
fn is_real(account: &str) -> bool {
    arn::is_account(account) && account.contains(|digit| digit != '0')
}
