//! Usage errors, and standard streams that are closed, full or a terminal.

use std::fs::File;
use std::io::{self, Read, Write};

use crate::harness::{World, pseudo_terminal};

#[test]
fn usage_errors_exit_with_64() {
    let world = World::empty();
    for (arguments, message) in [
        ("", "Usage: gabion"),
        ("plna", "plan"),
        ("plan --parallelism 0", "--parallelism"),
        ("up --lock-timeout soon", "--lock-timeout"),
        ("plan --format unobin", "possible values: text, json"),
        ("plan -out=dev.plan", "write `-o FILE`"),
        ("plan --destroy -out dev.plan", "write `-o FILE`"),
        ("plan --ui", "unexpected argument"),
        ("apply 1 --ui --server http://127.0.0.1:1", "'--ui' cannot be used with '--server"),
        ("up --ui --server http://127.0.0.1:1", "'--ui' cannot be used with '--server"),
    ] {
        assert_eq!(world.run(arguments).exits(64).says(message).stdout, "");
    }
}

#[test]
fn version_and_completion_need_no_project() {
    let world = World::empty();
    assert_eq!(world.ok("version").stdout, format!("gabion {}\n", env!("CARGO_PKG_VERSION")));
    world.ok("completion bash").says("--detailed-exitcode");
}

#[test]
fn completion_offers_nothing_that_is_hidden() {
    let world = World::empty();
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        let script = world.ok(&format!("completion {shell}")).says("force-unlock").stdout;
        for hidden in ["manual", "worker", "asset-cache-dir"] {
            assert!(!script.contains(hidden), "{shell} offers {hidden}");
        }
    }
}

#[test]
fn each_command_that_is_shown_has_a_manual_page() {
    let world = World::empty();
    world.ok("manual pages");
    assert!(world.read("pages/gabion.1").contains(r"gabion\-state(1)"));
    let page = world.read("pages/gabion-state-show.1");
    assert!(page.contains(r"\fBgabion state show\fR [OPTIONS] <ADDRESS>"), "{page}");
    assert!(page.contains(r"\-\-reveal"), "{page}");
    let names = world.names("pages").join(" ");
    assert!(!["manual", "worker", "help"].iter().any(|it| names.contains(it)), "{names}");
    world.fails("manual pages/gabion.1").says("cannot write manual pages");
}

#[test]
fn a_closed_pipe_stops_nothing() {
    let world = World::hello();
    for arguments in ["up --yes", "state list", "completion bash", "--help"] {
        let (_, closed) = io::pipe().unwrap();
        let mut command = world.command(arguments);
        world.execute(command.stdout(closed.try_clone().unwrap()).stderr(closed)).exits(0);
    }
    assert_eq!(world.names("out"), ["en.txt", "fr.txt"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_result_that_cannot_be_written_is_a_failure() {
    let world = World::empty();
    let full = File::options().write(true).open("/dev/full").unwrap();
    world.execute(world.command("version").stdout(full)).exits(1).says("cannot write to standard");
}

/// Runs `up` on a new pseudo-terminal, types `answer`, and gives the exit code and the screen.
fn up_on_a_terminal(world: &World, answer: &str, no_color: &str) -> (Option<i32>, String) {
    let (mut controller, device) = pseudo_terminal();
    let mut command = world.command("up");
    command.env("NO_COLOR", no_color).env("TERM", "xterm");
    command.stdin(device.try_clone().unwrap()).stdout(device.try_clone().unwrap()).stderr(device);
    let mut child = command.spawn().unwrap();
    drop(command);

    controller.write_all(answer.as_bytes()).unwrap();
    let mut screen = Vec::new();
    // Linux reports the end of a terminal as an error.
    _ = controller.read_to_end(&mut screen);
    (child.wait().unwrap().code(), String::from_utf8(screen).unwrap())
}

#[test]
fn a_terminal_is_asked_and_gets_colour_unless_it_declines() {
    let world = World::hello();
    let (code, screen) = up_on_a_terminal(&world, "y\n", "1");
    assert!(code == Some(1) && screen.contains("Apply this plan?"), "{screen}");
    assert!(!screen.contains('\x1b') && !world.path("out").exists(), "{screen}");

    let (code, screen) = up_on_a_terminal(&world, "yes\n", "");
    assert!(code == Some(0) && screen.contains("\x1b[32m+ resource.site"), "{screen}");
    assert_eq!(world.names("out"), ["en.txt", "fr.txt"]);
}

#[test]
fn a_terminal_sees_the_running_steps_on_a_board_that_is_cleared_at_the_end() {
    let world = World::with(
        "actions: { nap: std.exec-command { argv: ['sleep', '1'] } }",
        "exec: ['sleep']",
    );
    let (code, screen) = up_on_a_terminal(&world, "yes\n", "1");
    assert!(
        code == Some(0)
            && screen.contains("0/1 steps")
            && screen.contains("  running action.nap (0s)"),
        "{screen}"
    );
    let (_, last) = screen.rsplit_once("\x1b[2K").unwrap();
    assert!(last.contains("Applied 1 step") && !last.contains("/1 steps"), "{last:?}");
}
