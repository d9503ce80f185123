//! schemathesis compares a real server with the OpenAPI document that it serves.
//!
//! `GABION_EXAMPLES=200` tries more requests of each operation, and `GABION_SEED` other ones.

use std::collections::BTreeMap;
use std::env;

use regex::Regex;
use serde_json::{Value, json};

use super::harness::{PATIENCE, Server, token};
use super::projects::{archive, note};
use crate::harness::{World, repository};

/// Random bytes are never an archive, so these join them: sound, gzipped, with odd entries, and cut short.
const HOOKS: &str = r#"
import gzip, io, tarfile
import schemathesis
from hypothesis import strategies as st

def pack(entries):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, kind, data in entries:
            entry = tarfile.TarInfo(name)
            entry.type, entry.size = kind, len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()

kinds = st.sampled_from([tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.FIFOTYPE])
sound = st.tuples(st.sampled_from(["factory.ub", "a/b"]), st.just(tarfile.REGTYPE), st.binary())
odd = st.tuples(st.text("ab./\\ é", min_size=1), kinds, st.binary())
plain = st.lists(sound | odd, min_size=1, max_size=4).map(pack)
whole = plain | plain.map(lambda data: gzip.compress(data, mtime=0))
cut = st.builds(lambda data, size: data[:size], whole, st.integers(0, 2048))
schemathesis.openapi.media_type("application/x-tar", whole | cut | st.binary())
"#;

/// Random ids would all answer 404, so those of an applied stack are sent part of the time.
fn configuration(bundle: &str, plan: &str, apply: &str) -> String {
    format!(
        r#"
hooks = "hooks.py"
request-timeout = {patience}
max-redirects = 0

# With a second tenant, it also checks that one cannot read what the other made.
[auth.wfc]
path = "tenants.json"
user = "red"
peers = ["red", "blue"]

[dictionaries]
bundles.values = ["{bundle}"]
runs.values = ["{plan}", "{apply}"]
factories.values = ["app"]
stacks.values = ["dev"]
outputs.values = ["word"]

[parameters]
"path.digest" = {{ dictionary = "bundles", probability = 0.5 }}
"body.bundle" = {{ dictionary = "bundles", probability = 0.7 }}
"path.id" = {{ dictionary = "runs", probability = 0.7 }}
"query.cursor" = {{ dictionary = "runs", probability = 0.5 }}
"path.factory" = {{ dictionary = "factories", probability = 0.8 }}
"path.stack" = {{ dictionary = "stacks", probability = 0.8 }}
"query.name" = {{ dictionary = "outputs", probability = 0.5 }}

# A schema cannot say which bytes are a sound archive, so 422 may answer a request that fits it.
[[operations]]
include-operation-id = "uploadBundle"
checks.positive_data_acceptance.expected-statuses = [201, 422]

# Nor can it say which texts are selectors.
[[operations]]
include-operation-id = "getOutputs"
checks.positive_data_acceptance.expected-statuses = [200, 404, 409, 422]
"#,
        patience = PATIENCE.as_secs()
    )
}

fn tenants() -> Value {
    let identity = |name| {
        let value = format!("Bearer {}", token(name, "apply"));
        json!({ "name": name, "fixedHeaders": [{ "name": "Authorization", "value": value }] })
    };
    json!({ "auth": [identity("red"), identity("blue")] })
}

/// How many of the recorded requests each of the document's operations answered with a 2xx.
fn successes<'a>(document: &'a Value, exchanges: &[Value]) -> BTreeMap<&'a str, usize> {
    let parameter = Regex::new(r"\{\w+\}").unwrap();
    let mut counts = BTreeMap::new();
    for (template, operations) in document["paths"].as_object().unwrap() {
        let path = parameter.replace_all(template, "[^/?]+");
        let url = Regex::new(&format!(r"^http://[^/]+{path}(\?|$)")).unwrap();
        for (method, operation) in operations.as_object().unwrap() {
            let succeeded = exchanges.iter().filter(|exchange| {
                exchange["request"]["method"] == method.to_uppercase()
                    && url.is_match(exchange["request"]["url"].as_str().unwrap())
                    && exchange["response"]["status"].as_u64().unwrap() / 100 == 2
            });
            counts.insert(operation["operationId"].as_str().unwrap(), succeeded.count());
        }
    }
    counts
}

#[test]
fn every_answer_fits_the_document_and_none_is_a_server_error() {
    let program = repository().join("target/tools/schemathesis/bin/schemathesis");
    assert!(program.exists(), "there is no {}; run `cargo xtask test`", program.display());

    let server = Server::start(json!({}));
    let api = server.api("red");
    let bundle = api.upload(&archive(&note()));
    let plan = api.plan("dev", &bundle);
    let apply = api.start_apply(&plan);
    api.ends(&apply, "succeeded");

    let mut fuzzer = World::empty();
    fuzzer.program = Some(program);
    fuzzer.write("schemathesis.toml", configuration(&bundle, &plan, &apply));
    fuzzer.write("tenants.json", tenants().to_string());
    fuzzer.write("hooks.py", HOOKS);
    let examples = env::var("GABION_EXAMPLES").unwrap_or_else(|_| "15".into());
    let seed = env::var("GABION_SEED").unwrap_or_else(|_| "1".into());
    // Its health checks judge the speed of the machine, and not the server.
    let run = fuzzer.run(&format!(
        "run {url}/v1/openapi.json --url {url} --checks all --max-examples {examples} --seed {seed}
         --generation-database none --suppress-health-check all --no-color
         --report har --report-har-path requests.har",
        url = server.url
    ));
    // Not as a transcript, which would mask the ids in the commands that reproduce a failure.
    println!("{}{}", run.stdout, run.stderr);
    assert_eq!(run.code, Some(0));

    let record: Value = serde_json::from_str(&fuzzer.read("requests.har")).unwrap();
    let exchanges = record["log"]["entries"].as_array().unwrap();
    let document = api.get("/v1/openapi.json").is(200).json();
    let mut successes = successes(&document, exchanges);
    println!("{} requests, with these successes: {successes:#?}", exchanges.len());
    // schemathesis leaves out the route that it got the document from.
    successes.remove("getOpenApi").unwrap();
    successes.retain(|_, count| *count == 0);
    assert!(successes.is_empty(), "these never succeeded: {:?}", successes.keys());
}
