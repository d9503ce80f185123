//! The language reads the schema text that the SDK writes, so that the two cannot part ways. This
//! is here because the SDK is copied into new providers, and so cannot depend on the host.

use std::collections::BTreeMap;

use gabion_lang::inputs;
use gabion_lang::schema::parse_constraint;
use gabion_lang::types::{Declaration, Type};
use gabion_lang::value::json;
use serde_json::json;

use gabion_sdk::__private as schema;
use gabion_sdk::{Bytes, Duration, FieldType, Opaque, Shape};

#[derive(Debug, PartialEq, Shape)]
#[gabion(at_most_one_of(tier, size), require("input.low <= input.high", "it's upside down"))]
struct Server {
    tier: Option<Tier>,
    #[gabion(minimum = 1)]
    size: Option<u64>,
    #[gabion(minimum = -0.5)]
    low: f64,
    high: f32,
    disks: BTreeMap<String, Disk>,
}

#[derive(Debug, PartialEq, Shape)]
struct Disk {
    /// A backslash, \, and a {{ slot }}.
    ///
    /// A second paragraph.
    #[gabion(default = Tier::Cold)]
    tier: Option<Tier>,
    #[gabion(default = -3, minimum = -5, maximum = 5)]
    offset: i32,
    #[gabion(default = 1e-7)]
    error_rate: f64,
    #[gabion(default = "1.5s", rename = "flushEvery")]
    flush: Duration,
    #[gabion(default = Bytes(vec![0xfb, 0xff]), sensitive)]
    key: Bytes,
    #[gabion(default = vec!["it's".to_owned()])]
    labels: Vec<String>,
    extra: Option<Opaque>,
}

#[derive(Debug, PartialEq, Shape)]
enum Tier {
    Hot,
    Cold,
}

fn declared<S: Shape>() -> Vec<Declaration> {
    let declare = |field: schema::Declaration| {
        Declaration::new(field.name, Type::parse(&field.type_name).unwrap())
    };
    S::declarations().into_iter().map(declare).collect()
}

#[test]
fn every_constraint_is_well_formed() {
    let texts = schema::constraints::<Server>();
    assert_eq!(texts.len(), 5);
    for text in texts {
        let faults = parse_constraint(&text, &declared::<Server>()).err();
        assert!(faults.is_none(), "{text}: {faults:?}");
    }
}

#[test]
fn the_host_and_the_guest_fill_in_the_same_nested_defaults() {
    let given = json!({"low": 1, "high": 0.1, "disks": {"a": {}}});
    let resolve = |given: &serde_json::Value| {
        let given = json::parse(&given.to_string()).unwrap();
        inputs::resolve(&declared::<Server>(), &given.as_map().unwrap().to_map())
    };
    let server = Server::decode(given.clone()).unwrap();
    assert_eq!(server.disks["a"].flush, Duration::from_millis(1500));
    assert_eq!(Server::decode(server.encode()).unwrap(), server);

    let [by_host, by_guest] = [given, server.encode()]
        .map(|given| gabion_lang::value::Value::from(resolve(&given).unwrap()));
    assert!(by_host.same(&by_guest), "{by_host:?}\n{by_guest:?}");
    for disk in [json!({"tier": "warm"}), json!({"offset": 6})] {
        assert!(resolve(&json!({"low": 1, "high": 2, "disks": {"a": disk}})).is_err());
    }
}
