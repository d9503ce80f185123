//! Routes the questions of where objects are.

use super::resources::resource;
use super::{Exports, Provider, begin_call, decode};
use crate::Place;
use crate::bindings::places::exports::gabion::provider::places;
use crate::bindings::types::{Entry, Failure};

impl<P: Provider> places::Guest for Exports<P> {
    fn locate(kind: String, config: String) -> Result<places::Place, Failure> {
        begin_call();
        let config = decode("configuration", &config)?;
        let Place(parts) = P::LOCATE.map_or(Ok(Place::new()), |locate| locate(&config, &kind))?;
        Ok(parts.into_iter().collect())
    }

    fn recall(kind: String, recorded: Entry) -> Result<places::Place, Failure> {
        let Place(parts) = (resource::<P>(&kind)?.recall)(&recorded)?;
        Ok(parts.into_iter().collect())
    }
}
