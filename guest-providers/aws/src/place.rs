//! Where objects are: in an account, and but for IAM's in a region.

use gabion_sdk::{Place, Result};

use crate::arn::{self, Arn};
use crate::config::Config;

const ACCOUNT: &str = "account";
pub(crate) const REGION: &str = "region";

pub(crate) fn locate(config: &Config) -> Result<Place> {
    let place = Place::new().with(REGION, config.region()?);
    Ok(config.account()?.into_iter().fold(place, |place, account| place.with(ACCOUNT, account)))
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
