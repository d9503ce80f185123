use std::time::Duration;

use futures::executor::block_on;
use gabion_contract::{Access, Failure, Subject};
use serde_json::json;

use crate::support::{PATIENCE, Project, call, component, open, subject};

#[test]
fn an_instance_is_reused_but_not_across_access_levels_or_after_a_trap() {
    let project = Project::new();
    let guest = project.misbehaving(json!({}));
    let count = || json!({ "operation": "count" });

    assert_eq!(guest.apply(count()).unwrap(), "1");
    assert_eq!(guest.apply(count()).unwrap(), "2");
    assert_eq!(guest.plan(count()).unwrap(), "1");
    guest.apply(json!({ "operation": "panic" })).unwrap_err();
    assert_eq!(guest.apply(count()).unwrap(), "1");
}

#[test]
fn a_guest_learns_its_token_and_is_heard() {
    let project = Project::new();
    let guest = project.misbehaving(json!({}));

    assert_eq!(guest.apply(json!({ "operation": "token" })).unwrap(), "token");
    let reply = guest.apply(json!({ "operation": "checkpoint-then-fail", "text": "half" }));
    assert_eq!(reply, Err(Failure::Failed("failed after the checkpoint".into())));
    assert_eq!(guest.heard.checkpoints.take(), [r#"{"result":"half"}"#]);
    assert_eq!(
        guest.apply(json!({ "operation": "retry", "text": "busy", "amount": 5 })),
        Err(Failure::Retry { message: "busy".into(), after: Some(Duration::from_millis(5)) })
    );
}

#[test]
fn a_guest_sees_the_granted_variables_but_not_in_a_pure_call() {
    let project = Project::new();
    let look = || json!({ "operation": "environment" });
    for (grant, seen) in [
        (json!({ "exec-env": ["TOKEN"] }), ""),
        (json!({ "env": ["TOKEN", "KEY", "UNSET", "lang"] }), "TOKEN=t\n"),
        (json!({ "all": true }), "LANG=C\nPATH=/usr/bin:/bin\nTOKEN=t\n"),
    ] {
        let guest = project.misbehaving(grant);
        assert_eq!(guest.plan(look()).unwrap(), seen);
        assert_eq!(guest.apply(look()).unwrap(), seen);
        assert_eq!(block_on(guest.attempt(Access::Pure, PATIENCE, look())).unwrap(), "");
    }
}

#[test]
fn an_absent_export_is_unsupported() {
    let project = Project::new();
    let minimal = open(&project.compile(&component("minimal")).unwrap(), json!({}));
    let echo = || subject("echo", json!({ "text": "hi" }));

    let outputs = block_on(minimal.read_data_source(call(Access::ReadOnly), echo()));
    assert_eq!(outputs.unwrap(), r#"{"text":"hi"}"#);
    assert_eq!(
        block_on(minimal.create(call(Access::Full), echo())),
        Err(Failure::Unsupported("'./test.wasm' does not export `resources`".into()))
    );
}

#[test]
fn the_blocking_calls_work_inside_an_executor() {
    let work = || async {
        let project = Project::new();
        let guest = project.misbehaving(json!({}));
        // More calls than the budget that tokio gives one task.
        for _ in 0..300 {
            let arguments = vec![r#""echo""#.into(), r#""hi""#.into()];
            assert_eq!(guest.provider.call_function("perform", arguments).unwrap(), r#""hi""#);
        }
    };
    block_on(work());
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(work());
}

#[test]
fn a_data_source_names_the_object_that_it_reads_under_any_spelling() {
    let project = Project::new();
    let aws = project.built_in("aws", json!({}));
    let named = |kind, name| {
        vec![Subject { config: "{}".into(), ..subject(kind, json!({ "name": name })) }]
    };
    let survey = |kind, name| block_on(aws.survey(call(Access::Pure), named(kind, name)));
    let identity = block_on(aws.identify(call(Access::Pure), named("ssm-parameter", "/x/pw")));
    let identity = identity.unwrap().remove(0).unwrap();

    for name in ["/x/pw", "/x/pw:live", "arn:aws:ssm:eu-west-1:123456789012:parameter/x/pw:2"] {
        assert!(
            survey("data-source.ssm-parameter", name).unwrap()[0].copies.contains(&identity),
            "{name}"
        );
    }
    assert!(!survey("data-source.ssm-parameter", "/x").unwrap()[0].copies.contains(&identity));
    assert!(survey("ssm-parameter", "/x/pw").unwrap()[0].copies.is_empty());
    assert!(matches!(survey("data-source.region", ""), Err(Failure::Unsupported(_))));
}

#[test]
fn the_inputs_that_only_govern_a_delete_are_named() {
    let project = Project::new();
    let schema =
        gabion_contract::schema_of(project.built_in("aws", json!({})).description()).unwrap();
    let kinds = schema.kinds.names().map(|(category, name)| schema.kinds.get(category, name));
    let kinds = kinds.map(|it| it.unwrap().unwrap());
    let mut named = Vec::from_iter(kinds.flat_map(|it| &it.traits.on_delete).map(|it| &**it));
    named.sort_unstable();
    assert_eq!(named, ["empty-on-destroy", "revoke-rules-on-delete"]);
}
