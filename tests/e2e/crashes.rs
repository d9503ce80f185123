//! Kills at random moments, a store that fails, and runs that race.
//!
//! `GABION_KILLS=50` makes each test kill that many runs.

use std::process::{Child, Stdio};
use std::time::Instant;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::process::{Pid, Resource, Rlimit, prlimit};

use crate::harness::{WRITE_OUT, World, program};

const STATE: &str = ".gabion/state/factory/dev";

pub fn files(count: usize) -> World {
    let body = format!(
        "resources: {{ file: std.fs-file {{
           @for-each: {{ for n in @core.range({count}): $'{{{{ n }}}}' => n }}
           path: $'out/{{{{ @each.key }}}}', content: @each.key
         }} }}"
    );
    World::with(&body, WRITE_OUT)
}

fn start_quietly(world: &World, arguments: &str) -> Child {
    world.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

/// Kills `command` in new worlds, each time at a random share of the time that it takes whole.
pub fn kill_at_random(prepare: impl Fn() -> World, command: &str, recover: impl Fn(&World, usize)) {
    let kills = std::env::var("GABION_KILLS").map_or(4, |count| count.parse().unwrap());
    let (world, start) = (prepare(), Instant::now());
    world.ok(command);
    let (mut whole, mut random, mut killed) = (start.elapsed(), fastrand::Rng::with_seed(7), 0);
    while killed < kills {
        let world = prepare();
        let mut child = start_quietly(&world, command);
        std::thread::sleep(whole.mul_f64(random.f64()));
        child.kill().unwrap();
        if child.wait().unwrap().success() {
            whole = whole.mul_f64(0.9);
            continue;
        }
        recover(&world, killed);
        killed += 1;
    }
}

/// Runs `up` or `destroy` alone, and checks that it leaves just what it should.
#[track_caller]
pub fn check_finish(world: &World, count: usize, destroys: bool, flags: &str) {
    let (command, left) = if destroys { ("destroy --yes", 0) } else { ("up --yes", count) };
    world.ok(&format!("{command} {flags}"));
    let files = world.files("out");
    assert_eq!(
        files.len(),
        left,
        "{:?}",
        files.keys().filter(|it| it.starts_with('.')).collect::<Vec<_>>()
    );
    assert!(files.iter().all(|(name, content)| name.as_bytes() == content));
    assert_eq!(world.ok("state list").never_says("without a result").stdout.lines().count(), left);
}

/// As [`check_finish`], and the local store holds nothing stray.
#[track_caller]
fn finish(world: &World, count: usize, destroys: bool) {
    check_finish(world, count, destroys, "");
    let is_expected = |name: &String| {
        ["current", "lock", "snapshots/", "copies/", "journal/"]
            .iter()
            .any(|it| name.starts_with(it))
    };
    assert!(world.names(STATE).iter().all(is_expected), "{:?}", world.names(STATE));
    assert!(
        world.names("../home").iter().all(|name| name.ends_with(".key")),
        "{:?}",
        world.names("../home")
    );
    if world.path(STATE).join("current").exists() {
        world.ok("state verify");
    }
}

#[test]
fn a_killed_apply_needs_only_up_or_only_destroy() {
    kill_at_random(
        || files(1000),
        "up --yes",
        |world, number| finish(world, 1000, number % 2 == 1),
    );
}

fn with_history() -> World {
    let world = files(3);
    world.ok("up --yes");
    world.write("pulled.json", world.ok("state pull").stdout);
    (0..12).for_each(|_| _ = world.ok("state push pulled.json --force"));
    world
}

#[test]
fn after_a_killed_rekey_one_key_opens_everything() {
    const NEW: &str = "key-file { path: '../home/new.key' }";
    let prepare = || {
        let world = with_history();
        world.edit("dev.ub", "key-file {}", NEW);
        world
    };
    kill_at_random(prepare, "state rekey", |world, number| {
        // Before its one decisive write, the rekey has not happened: go on with it, or go back.
        if world.run("state list").code != Some(0) {
            if number % 2 == 0 {
                _ = world.ok("state rekey")
            } else {
                world.edit("dev.ub", NEW, "key-file {}")
            }
        }
        finish(world, 3, number % 3 == 0);
        assert!(world.ok("state snapshots list").stdout.lines().count() >= 13);
    });
}

#[test]
fn a_killed_gc_needs_only_up_or_only_destroy() {
    kill_at_random(with_history, "state snapshots gc --keep 1", |world, number| {
        finish(world, 3, number % 2 == 0)
    });
}

/// An apply that has made its first file. Nobody reads its events yet, and they are more than a pipe holds,
/// so it cannot end. It ignores the signal for a file that is too large, and so gets the error.
fn in_mid_apply() -> (World, Child) {
    let mut world = files(400);
    world.ok("plan -o saved");
    world.write(
        "apply.sh",
        format!("trap '' XFSZ; exec '{}' apply saved --format json", program().display()),
    );
    world.program = Some("sh".into());
    let mut child = world.start("apply.sh");
    world.program = None;
    world.await_file(&mut child, "out/0");
    (world, child)
}

/// Kills an apply, and gives two or more files whose creates are journalled and have left nothing.
fn killed_before_some_calls() -> (World, Vec<String>) {
    let (world, mut child) = in_mid_apply();
    child.kill().unwrap();
    child.wait().unwrap();
    let pulled: serde_json::Value = serde_json::from_str(&world.ok("state pull").stdout).unwrap();
    let intents = pulled["intents"].as_array().unwrap().iter();
    let paths = intents.map(|it| it["entry"]["inputs"]["path"].as_str().unwrap().to_owned());
    let unmade = Vec::from_iter(paths);
    unmade.iter().for_each(|it| _ = std::fs::remove_file(world.path(it)));
    if unmade.len() < 2 { killed_before_some_calls() } else { (world, unmade) }
}

#[test]
fn a_file_that_another_has_put_where_a_create_was_journalled_is_left_alone() {
    let (world, unmade) = killed_before_some_calls();
    world.write(&unmade[0], "theirs");
    world.write(&unmade[1], "");
    world.fails("up --yes").says("exists already");
    world.ok("destroy --yes");
    assert_eq!(world.names("out").len(), 2);
    assert_eq!([world.read(&unmade[0]), world.read(&unmade[1])], ["theirs", ""]);
}

#[test]
fn so_is_one_with_the_very_content_and_what_the_create_has_left_beside_it_goes() {
    let (world, unmade) = killed_before_some_calls();
    let name = &unmade[0]["out/".len()..];
    world.write(&unmade[0], name);
    let time = std::time::UNIX_EPOCH + std::time::Duration::new(1 << 30, 1);
    std::fs::File::open(world.path(&unmade[0])).unwrap().set_modified(time).unwrap();
    let digest = gabion_lang::Digest::of(name).to_string();
    world.write(&format!("out/.gabion-{}.tmp", &digest[..32]), name);
    world.ok("destroy --yes");
    assert_eq!(world.names("out"), [name]);
}

#[test]
fn a_new_file_that_a_power_cut_has_torn_is_written_again_or_removed() {
    for destroys in [false, true] {
        let (world, unmade) = killed_before_some_calls();
        // They are made by the creates that were journalled, and then state forgets that they were.
        world.write("pulled.json", world.ok("state pull").stdout);
        world.ok("up --yes");
        world.ok("state push pulled.json --force");
        let pulled = world.read("pulled.json");
        let unknown = world.names("out").into_iter().map(|it| format!("out/{it}"));
        for path in unknown.filter(|it| !pulled.contains(&format!("\"{it}\""))) {
            std::fs::remove_file(world.path(&path)).unwrap();
        }
        for (path, length) in [(&unmade[0], 0), (&unmade[1], unmade[1].len() - "out/".len())] {
            let marked = std::fs::metadata(world.path(path)).unwrap().modified().unwrap();
            let torn = std::fs::File::create(world.path(path)).unwrap();
            torn.set_len(length as u64).unwrap();
            torn.set_modified(marked).unwrap();
        }
        finish(&world, 400, destroys);
    }
}

#[test]
fn a_store_that_fills_up_loses_nothing() {
    // The first limit stops the next batch, and the second only the snapshot.
    for (bytes, destroys) in [(100, false), (100, true), (60_000, false), (60_000, true)] {
        let (world, child) = in_mid_apply();
        let limit = Rlimit { current: Some(bytes), maximum: Some(bytes) };
        prlimit(Some(Pid::from_child(&child)), Resource::Fsize, limit).unwrap();
        world.finish(child).exits(1).says("gabion.state.store");
        finish(&world, 400, destroys);
    }
}

#[test]
fn a_store_that_turns_unwritable_loses_nothing() {
    for destroys in [false, true] {
        let (world, child) = in_mid_apply();
        // Permissions would not stop root, but a link to nowhere does.
        let (journal, nowhere) = (world.path(STATE).join("journal"), world.path("nowhere"));
        std::os::unix::fs::symlink("absent/absent", &nowhere).unwrap();
        let exchange =
            || renameat_with(CWD, &journal, CWD, &nowhere, RenameFlags::EXCHANGE).unwrap();
        exchange();
        world.finish(child).exits(1).says("gabion.state.store");
        exchange();
        finish(&world, 400, destroys);
    }
}

#[test]
fn of_two_applies_at_once_exactly_one_runs() {
    let body = "actions: { gate: std.exec-script {
        script: 'echo run >> started; while [ ! -e open ] && [ -e dev.ub ]; do sleep 0.02; done'
    } }";
    for _ in 0..5 {
        let world = World::with(body, "exec: ['sh']");
        world.ok("plan -o saved");
        let mut runs = vec![world.start("apply saved"), world.start("apply saved")];
        let loser = loop {
            if let Some(position) =
                runs.iter_mut().position(|run| run.try_wait().unwrap().is_some())
            {
                break runs.remove(position);
            }
            std::thread::yield_now();
        };
        world.finish(loser).exits(1).says(&format!("process {}", runs[0].id()));
        world.write("open", "");
        world.finish(runs.remove(0)).exits(0);
        assert_eq!(world.read("started"), "run\n");
    }
}
