//! The module `gabion`: the version, and ownership markers.

use gabion_marker as marker;

use super::Module;
use crate::error::Result;
use crate::value::{Call, Dict, Parameter, Value, native, optional, required};

const KEY: &[Parameter] = &[required("key", "str")];
const ADDRESS: Parameter = required("address", "str");

#[rustfmt::skip]
pub(super) const MODULE: Module = Module {
    name: "gabion",
    constants: &[("version", || env!("CARGO_PKG_VERSION").into())],
    functions: &[
        native("is_valid_key", KEY, "bool", |call| Ok(Value::Bool(marker::is_valid(call.str(0)?)))),
        native("encode_key", KEY, "str", |call| Ok(Value::from(&*marker::encode(call.str(0)?)))),
        native("decode_key", KEY, "str", |call| Ok(Value::from(&*marker::decode(call.str(0)?)))),
        native("marker", &[ADDRESS], "str", |call| marker_for(call, 0).map(Value::from)),
        native("address", &[required("marker", "str")], "str", address),
        native("tags", &[required("estate", "str"), ADDRESS, optional("slot", "int")], "{str:str}", tags),
    ],
};

fn marker_for(call: &Call, index: usize) -> Result<String> {
    marker::marker_for(call.str(index)?)
        .map_err(|error| call.fail(format!("cannot mark this address: {error}")))
}

fn address(call: &Call) -> Result<Value> {
    Ok(marker::unescape_address(call.str(0)?).map_or(Value::None, Value::from))
}

fn tags(call: &Call) -> Result<Value> {
    let slot = call.optional_int(2)?.map(u32::try_from).transpose();
    let slot = slot.map_err(|_| call.fail(format!("takes a slot from 0 to {}", u32::MAX)))?;
    let tags = marker::write_tags(call.str(0)?, &marker_for(call, 1)?, slot);
    let tags = tags.map_err(|error| call.fail(format!("cannot make the tags: {error}")))?;
    Ok(tags.into_iter().map(|(name, value)| (name.into(), value.into())).collect::<Dict>().into())
}
