//! When the page starts and ends, and that it never holds an apply up.

use std::fs::File;
use std::io::Write;
use std::net::TcpStream;
use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use super::browser::{Site, read_through};
use super::{GATE, GRANT, at_the_gate, gated};
use crate::harness::{World, pseudo_terminal};

const WAITING: &str = "for you to open";

fn on_a_terminal(world: &World, arguments: &str) -> (Child, File, Site) {
    started(world, arguments, true)
}

fn started(world: &World, arguments: &str, shows_results: bool) -> (Child, File, Site) {
    let ((mut terminal, device), mut command) = (pseudo_terminal(), world.command(arguments));
    if shows_results {
        command.stdout(device.try_clone().unwrap());
    }
    let child = command.stdin(device.try_clone().unwrap()).stderr(device).spawn();
    let site = Site::announced_on(&mut terminal);
    (child.unwrap(), terminal, site)
}

fn interrupt(child: &Child) {
    kill_process(Pid::from_child(child), Signal::INT).unwrap();
}

#[test]
fn the_plan_is_there_at_the_prompt_and_so_is_a_refusal() {
    let world = gated();
    let (child, mut terminal, site) = on_a_terminal(&world, "up --ui");
    let mut view = site.follow();
    view.until(|it| it.status["phase"] == "planned");
    assert!(view.steps.len() == 4 && view.steps.values().all(|it| it["stage"].is_null()));

    terminal.write_all(b"no\n").unwrap();
    world.finish(child).exits(1);
    assert_eq!(view.until_the_end().status["phase"], "refused");
    assert_eq!(view.status["faults"][0]["code"], "gabion.plan.not-approved");
}

#[test]
fn a_quick_apply_waits_for_a_person_but_holds_no_lock() {
    let world = gated();
    world.write("open", "");
    let (child, mut terminal, site) = on_a_terminal(&world, "up --yes --ui --lock-timeout 1m");
    read_through(&mut terminal, WAITING);
    world.ok("refresh");
    assert_eq!(site.follow().until_the_end().status["phase"], "succeeded");
    world.finish(child).exits(0);

    let (child, mut terminal, site) = on_a_terminal(&world, "destroy --yes --ui");
    read_through(&mut terminal, WAITING);
    let mut view = site.follow();
    assert!(view.until_the_end().stages().contains(&"resource.first destroy done".into()));
    assert!(view.edges().iter().all(|it| !it.starts_with("resource.first")), "{:?}", view.edges());
    assert!(view.edges().iter().any(|it| it.starts_with("resource.last")), "{:?}", view.edges());
    world.finish(child).exits(0);

    let (child, mut terminal, _) = on_a_terminal(&world, "up --yes --ui");
    read_through(&mut terminal, WAITING);
    interrupt(&child);
    world.finish(child).exits(0);
}

#[test]
fn nobody_is_waited_for_in_a_pipeline() {
    let mut world = gated();
    world.write("open", "");
    world.ok("up --yes --ui").says("Watch at").never_says(WAITING);
    world.ok("up --yes --ui").never_says("Watch at");

    for (command, is_ci) in [("destroy", true), ("up", false)] {
        world.variables = if is_ci { &[("CI", "true")] } else { &[] };
        let (child, mut terminal, _) = started(&world, &format!("{command} --yes --ui"), is_ci);
        world.finish(child).exits(0);
        let mut screen = Vec::new();
        // Linux ends a terminal that nobody holds with an error.
        _ = std::io::copy(&mut terminal, &mut screen);
        let screen = String::from_utf8(screen).unwrap();
        assert!(screen.contains("Applied ") && !screen.contains(WAITING), "{screen}");
    }
}

#[test]
fn an_interruption_is_shown_while_it_drains_and_at_the_prompt() {
    let world = gated();
    let (child, site) = at_the_gate(&world, "up --yes --ui");
    let mut view = site.follow();
    interrupt(&child);
    view.until(|it| it.status["phase"] == "stopping");
    world.write("open", "");
    world.finish(child).exits(130);
    assert_eq!(view.until_the_end().status["phase"], "interrupted");
    assert!(view.stages().contains(&"resource.last['a'] create waits".into()));

    for arguments in ["up --ui", "up --ui --lock-timeout 1m"] {
        let (child, mut terminal, site) = on_a_terminal(&world, arguments);
        let mut view = site.follow();
        read_through(&mut terminal, "to go on: ");
        interrupt(&child);
        world.finish(child).exits(130);
        assert_eq!(view.until_the_end().status["phase"], "interrupted");
    }
}

#[test]
fn a_signal_ends_a_plan_that_is_still_being_made() {
    let world = gated();
    rustix::fs::mkfifoat(rustix::fs::CWD, world.path("slow.yaml"), 0o600.into()).unwrap();
    let child = world.start("up --yes --ui --inputs slow.yaml");
    // This returns once the program reads its inputs, which never come.
    let _writer = File::create(world.path("slow.yaml")).unwrap();
    interrupt(&child);
    assert_eq!(world.finish(child).code, None);
}

#[test]
fn browsers_that_stall_hold_nothing_up() {
    // The addresses alone are more than a connection's buffers take.
    let keys = Vec::from_iter((0..400).map(|it| format!("'{it}{}'", "k".repeat(20_000))));
    let body = format!(
        "inputs: {{ keys: {{ type: list(string) }} }}
        actions: {{ {GATE} }}
        resources: {{ id: std.random-id {{ @depends-on: [action.gate], @for-each: input.keys, byte-length: 1 }} }}"
    );
    let world = World::with(&body, GRANT);
    world.write("keys.yaml", format!("keys: [{}]", keys.join(", ")));
    world.ok("plan -o dev.plan --inputs keys.yaml");
    let (child, site) = at_the_gate(&world, "apply dev.plan --ui");
    let _stalled = site.follow();
    let _mute = Vec::from_iter((0..50).map(|_| TcpStream::connect(&site.host).unwrap()));
    world.write("open", "");
    let messages = world.finish(child).exits(0).stderr;
    assert!(messages.contains("Applied 401 steps"));
}
