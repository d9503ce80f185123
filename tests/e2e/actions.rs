//! Actions: when they run, and what happens when one fails.

use insta::assert_snapshot;

use crate::harness::World;

#[test]
fn an_action_runs_again_only_when_its_trigger_changes() {
    let body = "actions: {
                  mark: std.exec-command { @trigger: 'v1', argv: ['sh', '-c', 'echo one >> log'] }
                }
                outputs: { code: { value: action.mark.exit-code } }";
    let world = World::with(body, "exec: ['sh']");
    world.ok("plan").says("1 to rerun");
    assert!(!world.path("log").exists());
    assert_snapshot!(world.ok("up --yes"), @r"
    There is no state at [TMP]/project/.gabion/state/factory/dev.

      ↺ action.mark
          argv: ['sh', '-c', 'echo one >> log']

    Changes to outputs:
      + code: <action.mark.exit-code>

    Grants:
      gabion:std  exec: ['sh']

    Plan: 0 to create, 0 to update, 0 to replace, 0 to destroy, 1 to rerun.
    code: 0
    --- stderr
    Made the key [TMP]/home/.config/gabion/state.key. Back it up: state and plans cannot be read without it.
    [TIME] running action.mark
    [TIME] ran action.mark ([ELAPSED])
    Applied 1 step in [ELAPSED].
    ");

    world.edit("factory.ub", "echo one", "echo two");
    world.ok("up --yes").says("No changes.");
    assert_eq!(world.read("log"), "one\n");

    world.edit("factory.ub", "v1", "v2");
    world.ok("up --yes");
    assert_eq!(world.read("log"), "one\ntwo\n");
}

#[test]
fn an_action_needs_its_grant() {
    let world = World::with("actions: { mark: std.exec-command { argv: ['touch', 'ran'] } }", "");
    world.fails("up --yes").says("exec: [");
    assert!(!world.path("ran").exists());
    world.ok("up --yes --allow-exec touch");
    assert!(world.path("ran").exists());
}

#[test]
fn a_failure_stops_only_its_dependents_unless_asked() {
    let body = r#"actions: {
        bad: std.exec-command { argv: ['sh', '-c', 'printf "\\033[2Jno" >&2; exit 3'] }
        dependent: std.exec-command { @depends-on: [action.bad], argv: ['touch', 'dependent'] }
        unrelated: std.exec-command { argv: ['touch', 'unrelated'] }
    }"#;
    let world = World::with(body, "exec: ['sh', 'touch']");
    world.fails("up --yes --parallelism 1 --fail-fast");
    assert!(!world.path("unrelated").exists());

    let run = world.fails("up --yes --parallelism 1").never_says("\x1b");
    assert_snapshot!(crate::harness::normalise(&run.stderr), @r#"
    [TIME] running action.bad
    [TIME] failed running action.bad ([ELAPSED])
    [TIME] running action.unrelated
    [TIME] ran action.unrelated ([ELAPSED])
    error: action.bad: 'gabion:std' could not run exec-command: the program exited with code 3:
      │ \u{1b}[2Jno
       ╭─[factory.ub:4:9]
     4 │         bad: std.exec-command { argv: ['sh', '-c', 'printf "\\033[2Jno" >&2; exit 3'] }
       ·         ───
       ╰────
    Apply failed after [ELAPSED]: 1 step done, 1 failed, 1 skipped.
      rerun action.bad (gabion:std) failed after [ELAPSED], and held back 1 step
    "#);
    assert!(world.path("unrelated").exists() && !world.path("dependent").exists());
}

#[test]
fn a_failed_script_shows_its_errors_without_secrets_and_runs_again() {
    let body = "inputs: { word: { type: string, @sensitive: true } }
        actions: { migrate: std.exec-script {
          script: 'echo $WORD, $STAGE and $API_TOKEN are wrong >&2; test -e mended || exit 3'
          environment: { WORD: input.word }
        } }";
    let grant = "exec: ['sh'], exec-env: ['WORD'], env: ['STAGE', 'API_TOKEN']";
    let mut world = World::with(body, grant);
    world.variables = &[("STAGE", "blue-seven"), ("API_TOKEN", "tok-31337")];
    let up = "up --yes --input word=hunter2";
    world.fails(up).says("<sensitive>, <sensitive> and <sensitive> are wrong");
    world.write("mended", "");
    world.ok(up).says("1 to rerun");
    world.ok(up).says("No changes.");
}

#[test]
fn a_credential_from_the_environment_is_secret_in_outputs_and_a_setting_is_not() {
    let body = "actions: {
          stage: std.exec-command { argv: ['printenv', 'STAGE'] }
          token: std.exec-command { argv: ['printenv', 'API_TOKEN'] }
        }
        outputs: { stage: { value: action.stage.stdout }, token: { value: action.token.stdout } }";
    for (grant, flag) in
        [("exec: ['printenv'], env: ['STAGE', 'API_TOKEN']", ""), ("", "--allow-all")]
    {
        let mut world = World::with(body, grant);
        world.variables = &[("STAGE", "blue-seven"), ("API_TOKEN", "tok-31337")];
        world.ok(&format!("up --yes {flag}")).says("blue-seven").never_says("tok-31337");
        world.ok("state show action.token").never_says("tok-31337");
    }
}

#[test]
fn an_error_shows_no_secret_that_was_made_on_the_way() {
    for (made, secret) in [
        ("@core.b64-encode(input.word)", "YWJjZGU="),
        (
            "std.sha256(input.word)",
            "36bbe50ed96841d10443bcb670d6554f0a34b761be67ec9c4a8ad2c0c44ca42c",
        ),
        ("std.json-string(input.login, '/password')", "hunter2"),
        ("@core.b64-decode(@core.b64-encode(input.word + 'f'))", "abcdef"),
    ] {
        let body = format!(
            "inputs: {{ word: {{ type: string, @sensitive: true }}, login: {{ type: string, @sensitive: true }} }}
             resources: {{ env: std.fs-file {{ path: 'out/env', content: 'PW=' + {made} }} }}
             actions: {{ run: std.exec-script {{
               @depends-on: [resource.env], script: '. out/env; echo bad $PW in 1 try >&2; false'
             }} }}"
        );
        let mut world = World::with(&body, "write: ['out'], exec: ['sh']");
        world.variables =
            &[("UB_INPUT_word", "abcde"), ("UB_INPUT_login", r#"{"password":"hunter2"}"#)];
        // The second run finds the file made.
        for _ in 0..2 {
            world.fails("up --yes").says("bad <sensitive> in 1 try").never_says(secret);
        }
        assert_eq!(world.read("out/env"), format!("PW={secret}"));
    }
}
