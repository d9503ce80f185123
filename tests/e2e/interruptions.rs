//! Signals, kills and a second run, in the middle of an apply.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};

use crate::harness::{WRITE_OUT, World};

/// `gate` runs until the file `open` exists or the project is gone, and `after` waits for it.
const GATED: &str = "
    actions: {
      gate: std.exec-command {
        argv: ['sh', '-c', 'echo run >> started; while [ -e factory.ub ] && [ ! -e open ]; do sleep 0.02; done']
      }
    }
    resources: {
      after: std.fs-file { @depends-on: [action.gate], path: 'out/after', content: '', create-directory: true }
    }";

fn at_the_gate() -> (World, Child) {
    let world = World::with(GATED, "exec: ['sh'], write: ['out']");
    let mut child = world.start("up --yes");
    world.await_file(&mut child, "started");
    (world, child)
}

fn send(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

#[track_caller]
fn await_message(child: &mut Child, text: &str) {
    let mut lines = BufReader::new(child.stderr.as_mut().unwrap()).lines();
    assert!(lines.any(|line| line.unwrap().contains(text)), "the program never said {text:?}");
}

#[test]
fn an_interrupt_lets_running_steps_end_and_starts_no_more() {
    let (world, mut child) = at_the_gate();
    send(&child, Signal::INT);
    await_message(&mut child, "Waiting for the running steps");
    world.write("open", "");
    world.finish(child).exits(130).says("1 step done, 0 failed, 1 skipped");
    assert!(!world.path("out/after").exists());

    world.ok("up --yes");
    assert_eq!(world.read("started"), "run\n");
    assert!(world.path("out/after").exists());
}

#[test]
fn a_second_interrupt_cancels() {
    let (world, mut child) = at_the_gate();
    send(&child, Signal::INT);
    await_message(&mut child, "Waiting for the running steps");
    send(&child, Signal::INT);
    world.finish(child).exits(130).says("Apply was interrupted");
}

#[test]
fn a_termination_cancels_and_the_action_runs_again() {
    let (world, child) = at_the_gate();
    send(&child, Signal::TERM);
    world.finish(child).exits(130).says("Apply was interrupted");

    world.write("open", "");
    world.ok("up --yes").says("action.gate: the action was cut off");
    assert_eq!(world.read("started"), "run\nrun\n");
}

#[test]
fn a_second_apply_names_the_holder_or_waits_for_it() {
    let (world, first) = at_the_gate();
    let holder = format!("process {}", first.id());
    world.fails("up --yes").says(&holder);

    let mut patient = world.start("up --yes --lock-timeout 10m");
    await_message(&mut patient, &holder);
    world.write("open", "");
    world.finish(first).exits(0);
    world.finish(patient).exits(1).says("Nothing was applied.");
    assert_eq!(world.read("started"), "run\n");
}

#[test]
fn force_unlock_fences_out_a_holder_that_is_still_running() {
    let (world, stuck) = at_the_gate();
    world.ok("state force-unlock").says(&format!("process {}", stuck.id()));
    let before = world.ok("state pull").stdout;
    world.write("open", "");
    world.finish(stuck).exits(1).says("another run took over");
    assert_eq!(world.ok("state pull").stdout, before);
    world.ok("up --yes").says("the action was cut off");
    world.ok("state force-unlock").says("not locked");
}

#[test]
fn after_a_kill_up_or_destroy_alone_finishes_the_job() {
    const FILES: usize = 300;
    let body = format!(
        "resources: {{ file: std.fs-file {{
           @for-each: {{ for n in @core.range({FILES}): $'{{{{ n }}}}' => n }}
           path: $'out/{{{{ @each.key }}}}', content: @each.key, create-directory: true
         }} }}"
    );
    for (command, left) in [("up --yes", FILES), ("destroy --yes", 0)] {
        let world = World::with(&body, WRITE_OUT);
        // Nobody reads this pipe, and the events are more than it holds, so the apply cannot end.
        let mut child =
            world.command("up --yes --format json").stderr(Stdio::null()).spawn().unwrap();
        world.await_file(&mut child, "out/11");
        child.kill().unwrap();
        assert_eq!(world.finish(child).code, None);

        world.ok(command);
        let files = world.files("out");
        assert_eq!(files.len(), left, "{:?}", files.keys());
        assert!(files.iter().all(|(name, content)| name.as_bytes() == content));
        assert_eq!(world.ok("state list").stdout.lines().count(), left);
        world.ok(command).says("No changes.");
    }
}
