//! A second opinion on what moto holds. Python takes long to start, so its processes are used again.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use gabion_test_servers::{VARIABLES, moto};
use serde_json::{Value, json};

use crate::harness::repository;

/// It ends when its input closes, which happens however the tests end.
const SCRIPT: &str = "import boto3, json, sys, traceback
for line in sys.stdin:
    url, region, service, expression = json.loads(line)
    try:
        c = boto3.client(service, region_name=region, endpoint_url=url)
        answer = {'Ok': eval('(' + expression + ')')}
    except Exception:
        answer = {'Err': traceback.format_exc()}
    print(json.dumps(answer, default=str), flush=True)";

static IDLE: Mutex<Vec<Child>> = Mutex::new(Vec::new());

/// The value of a Python expression, in which `c` is boto3's client of `service` on moto.
#[track_caller]
pub fn boto3(region: &str, service: &str, expression: &str) -> Value {
    let idle = IDLE.lock().unwrap().pop();
    let mut python = idle.unwrap_or_else(start);
    let question = json!([moto(), region, service, expression]);
    writeln!(python.stdin.as_mut().unwrap(), "{question}").unwrap();
    let mut line = String::new();
    BufReader::new(python.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    IDLE.lock().unwrap().push(python);
    match serde_json::from_str::<Result<Value, String>>(&line).unwrap() {
        Ok(value) => value,
        Err(traceback) => panic!("{traceback}"),
    }
}

fn start() -> Child {
    let mut python = Command::new(repository().join("target/tools/moto/bin/python"));
    python.env_clear().env("HOME", env!("CARGO_TARGET_TMPDIR")).envs(VARIABLES);
    python.args(["-c", SCRIPT]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap()
}
