//! State in MinIO and keys in moto: races, pauses, kills and a network that fails.

use std::io::Write;
use std::process::Child;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::channel;
use std::time::Duration;

use gabion_test_servers::{BUCKET, Fault, Proxy, SECRET_KEY, VARIABLES, kms_key, minio, moto};
use rustix::process::{Pid, Signal, kill_process};

use crate::crashes::{check_finish, files, kill_at_random};
use crate::harness::{LOCAL_STATE, World};
use crate::interruptions::at_the_prompt;

/// Long enough for any dead holder's lease to end. It only turns a hang into a failure.
const WAIT: &str = "--lock-timeout 120s";

/// A `state` block with a prefix that nothing else uses.
fn s3(endpoint: &str, lease: &str) -> String {
    static NEXT: AtomicUsize = AtomicUsize::new(0);
    let prefix = NEXT.fetch_add(1, Ordering::Relaxed);
    format!(
        "state: s3 {{ bucket: '{BUCKET}', prefix: 'team/{prefix}', lease: '{lease}', \
         aws: {{ endpoint-url: '{endpoint}' }} }}"
    )
}

fn kms(key: &str, aws: &str) -> String {
    format!("kms {{ key-id: '{key}', aws: {{ {aws} }} }}")
}

fn with_keys(mut world: World) -> World {
    world.variables = &VARIABLES;
    world.edit("dev.ub", "stack: {", "stack: {\nfactory: { name: 'app' }");
    world
}

fn on_s3(world: World, endpoint: &str, lease: &str) -> World {
    world.edit("dev.ub", LOCAL_STATE, &s3(endpoint, lease));
    with_keys(world)
}

fn signal(child: &Child, signal: Signal) {
    kill_process(Pid::from_child(child), signal).unwrap();
}

/// Holds the lock until the test makes the file `go`.
const HOLD: &str = "actions: { hold: std.exec-command {
  @trigger: 'always'
  argv: ['sh', '-c', 'echo run >> runs; while test ! -e go; do sleep 0.05; done']
} }";

#[test]
fn of_eight_racing_processes_one_wins() {
    let world = on_s3(World::with(HOLD, "exec: ['sh']"), minio(), "30s");
    for round in 1..=20 {
        world.ok("plan -o saved");
        let mut rivals: Vec<_> = (0..8).map(|_| world.start("apply saved")).collect();
        while rivals.len() > 1 {
            match rivals.iter_mut().position(|it| it.try_wait().unwrap().is_some()) {
                Some(ended) => _ = world.finish(rivals.remove(ended)).exits(1).says("is locked"),
                None => std::thread::sleep(Duration::from_millis(10)),
            }
            let runs = std::fs::read_to_string(world.path("runs")).unwrap_or_default();
            if runs.lines().count() > round {
                world.write("go", "");
                panic!("two runs hold the lock in round {round}");
            }
        }
        world.write("go", "");
        world.finish(rivals.remove(0)).exits(0);
        assert_eq!(world.read("runs").lines().count(), round);
        std::fs::remove_file(world.path("go")).unwrap();
    }
    world.ok("state verify");
}

#[test]
fn a_holder_paused_past_its_lease_changes_nothing() {
    let late = "resources: { late: std.fs-file { path: 'out/late', content: action.hold.stdout } }";
    for successor in ["destroy --yes", "state snapshots gc --keep 1", "state rekey"] {
        let world = World::with(&format!("{HOLD}\n{late}"), "exec: ['sh'], write: ['out']");
        let world = on_s3(world, minio(), "1s");
        let mut paused = world.start("up --yes");
        world.await_file(&mut paused, "runs");
        signal(&paused, Signal::STOP);
        if successor == "state rekey" {
            world.edit("dev.ub", "key-file {}", "key-file { path: '../home/new.key' }");
        }
        let taken_over = world.run(&format!("{successor} {WAIT}"));
        let before = world.run("state pull").stdout;

        world.write("go", "");
        signal(&paused, Signal::CONT);
        taken_over.exits(0);
        world.finish(paused).exits(1).says("another run took over");
        assert_eq!(world.ok("state pull").stdout, before);
        assert_eq!(world.names("out"), [""; 0]);
        world.ok("state verify");
    }
}

#[test]
fn a_lease_is_renewed_at_the_prompt_and_given_back_at_an_interrupt() {
    let world = on_s3(files(1), minio(), "10m");
    let (asking, _terminal) = at_the_prompt(&world);
    signal(&asking, Signal::INT);
    world.finish(asking).exits(130);
    world.ok("up --yes");

    let (proxy, (sender, renewals)) = (Proxy::to(minio()), channel());
    let world = on_s3(files(1), &proxy.url, "1s");
    let (asking, mut terminal) = at_the_prompt(&world);
    proxy.follow(move |request| {
        if request.method() == "PUT" && request.uri().path().ends_with("/lock") {
            _ = sender.send(());
        }
        Fault::None
    });
    (0..2).for_each(|_| renewals.recv_timeout(Duration::from_secs(120)).unwrap());
    terminal.write_all(b"yes\n").unwrap();
    world.finish(asking).exits(0);
    world.ok("plan --detailed-exitcode");
}

#[test]
fn a_gc_that_has_lost_its_lease_deletes_nothing() {
    let (proxy, (sender, held_up)) = (Proxy::to(minio()), channel());
    let world = on_s3(files(1), &proxy.url, "10m");
    world.ok("up --yes");
    proxy.follow(move |request| match request.uri().query() {
        Some(query) if query.contains("snapshots") => {
            _ = sender.send(());
            Fault::Unavailable
        }
        _ => Fault::None,
    });
    let gc = world.start("state snapshots gc --keep 1");
    held_up.recv_timeout(Duration::from_secs(120)).unwrap();
    world.edit("dev.ub", &proxy.url, minio());
    world.ok("state force-unlock");
    world.ok("destroy --yes");
    proxy.follow(|_| Fault::None);
    world.finish(gc).exits(1).says("another run took over");
    world.ok("state verify");
}

#[test]
fn a_killed_apply_loses_nothing_and_its_lease_ends() {
    kill_at_random(
        || on_s3(files(300), minio(), "1s"),
        "up --yes",
        |world, number| check_finish(world, 300, number % 2 == 1, WAIT),
    );
}

#[test]
fn a_network_that_drops_delays_and_refuses_loses_nothing() {
    let proxy = Proxy::to(minio());
    let mut random = fastrand::Rng::with_seed(10);
    proxy.follow(move |request| match random.u8(0..16) {
        0 => Fault::Unavailable,
        1 => Fault::DropRequest,
        2 => Fault::DropReply,
        3 => Fault::SpoilReply,
        4 => Fault::Delay(Duration::from_millis(random.u64(1..200))),
        5 if request.headers().contains_key("if-none-match") => Fault::Conflict,
        _ => Fault::None,
    });
    let world = on_s3(files(200), &proxy.url, "30s");
    check_finish(&world, 200, false, "");
    world.ok("plan --detailed-exitcode");
    check_finish(&world, 200, true, "");
}

#[test]
fn every_write_may_lose_its_first_answer() {
    let proxy = Proxy::to(minio());
    let mut answered = std::collections::HashSet::new();
    proxy.follow(move |request| {
        let write = (request.uri().clone(), request.headers().get("x-amz-content-sha256").cloned());
        match request.method() != "GET" && answered.insert(write) {
            true => Fault::DropReply,
            false => Fault::None,
        }
    });
    let world = on_s3(files(5), &proxy.url, "30s");
    check_finish(&world, 5, false, "");
    world.ok("state verify");
    check_finish(&world, 5, true, "");
}

#[test]
fn a_server_that_ignores_conditions_is_refused() {
    for header in ["If-None-Match", "If-Match"] {
        let proxy = Proxy::to(minio());
        proxy.follow(move |request| match request.headers().contains_key(header) {
            true => Fault::Accept,
            false => Fault::None,
        });
        let world = on_s3(files(1), &proxy.url, "30s");
        world.fails("up --yes").says(&format!("ignores {header},"));
        assert_eq!(world.names("out"), [""; 0]);
    }
}

#[test]
fn results_that_miss_the_store_go_to_a_file_that_push_accepts() {
    let proxy = Proxy::to(minio());
    let world = on_s3(files(200), &proxy.url, "3s");
    // The store is lost before any result can reach it. Four slots have announced fewer than 200 calls by then.
    let out = world.path("out");
    proxy.follow(move |_| match out.read_dir().is_ok_and(|mut files| files.next().is_some()) {
        true => Fault::DropRequest,
        false => Fault::None,
    });
    let run = world.fails("up --yes --parallelism 4");
    let made = world.names("out").len();
    assert!(0 < made && made < 200, "{made}");

    let (name, sealed) = world.files(".gabion").pop_first().unwrap();
    run.says(&format!("state push -c dev.ub [TMP]/project/.gabion/{name}"));
    assert!(!String::from_utf8(sealed).unwrap().contains("out/"));

    proxy.follow(|_| Fault::None);
    world.ok("state list").says("without a result");
    world.ok(&format!("state push .gabion/{name} {WAIT}"));
    assert_eq!(world.ok("state list").never_says("without a result").stdout.lines().count(), made);
    check_finish(&world, 200, false, "");
    world.fails(&format!("state push .gabion/{name}")).says("--force");
}

#[test]
fn a_stack_moves_between_stores_and_between_encrypters() {
    let world = with_keys(files(3));
    world.ok("up --yes");
    let (bucket, endpoint) = (s3(minio(), "30s"), format!("endpoint-url: '{}'", moto()));
    let move_to = |from: &str, to: &str| {
        world.write("pulled.json", world.ok("state pull").stdout);
        world.edit("dev.ub", from, to);
        world.ok("state push pulled.json");
        world.ok("plan --detailed-exitcode");
    };
    move_to(LOCAL_STATE, &bucket);

    let file = "key-file {}".to_owned();
    let keys = [file.clone(), kms(&kms_key(), &endpoint), kms(&kms_key(), &endpoint), file];
    for pair in keys.windows(2) {
        world.edit("dev.ub", &pair[0], &pair[1]);
        world.fails("state list");
        let mut rekey = world.command("state rekey");
        if pair[1] == keys[0] {
            world
                .fails("state rekey")
                .says("an AWS endpoint or identity that the stack file does not");
            rekey.args(["--from", &pair[0]]);
        }
        world.execute(&mut rekey).exits(0);
        world.ok("state verify");
        world.ok("plan -o saved --detailed-exitcode");
        world.ok("apply saved");
    }
    move_to(&bucket, "state: local { path: 'back' }");
}

#[test]
fn profiles_and_roles_sign_the_requests() {
    let (proxy, (sender, signatures)) = (Proxy::to(moto()), channel());
    proxy.follow(move |request| {
        let signature = request.headers().get("authorization");
        _ = sender.send(signature.map_or("Credential=none", |it| it.to_str().unwrap()).to_owned());
        Fault::None
    });
    let role = "assume-role: { role-arn: 'arn:aws:iam::123456789012:role/state' }";
    let web = "assume-role-with-web-identity: {
      role-arn: 'arn:aws:iam::123456789012:role/state', web-identity-token-file: 'TOKEN'
    }";
    for (identity, first, last) in [
        ("", "dummy/", "dummy/"),
        ("profile: 'team'", "of-team/", "of-team/"),
        (role, "dummy/", "ASIA"),
        (web, "none", "ASIA"),
        (&format!("profile: 'team', {role}"), "of-team/", "ASIA"),
    ] {
        let world = with_keys(files(1));
        let profile = "[team]\naws_access_key_id = of-team\naws_secret_access_key = dummy\n";
        world.write("../home/.aws/credentials", profile);
        world.write("token", "dummy-token\n");
        let identity = identity.replace("TOKEN", world.path("token").to_str().unwrap());
        let aws = format!("endpoint-url: '{}', {identity}", proxy.url);
        world.edit("dev.ub", "key-file {}", &kms(&kms_key(), &aws));
        world.ok("up --yes");
        let seen: Vec<_> = signatures.try_iter().collect();
        assert!(seen[0].contains(&format!("Credential={first}")), "{seen:?}");
        assert!(seen.last().unwrap().contains(&format!("Credential={last}")), "{seen:?}");
    }
}

#[test]
fn a_profile_may_name_the_endpoint() {
    let world = on_s3(files(1), minio(), "30s");
    world.edit("dev.ub", &format!("endpoint-url: '{}'", minio()), "");
    // Should the service's own be passed over, the general one still keeps requests on this machine.
    let (general, own) = (Proxy::to(minio()), Proxy::to(minio()));
    let config = format!(
        "[default]\nendpoint_url = {}\nservices = own\n[services own]\ns3 =\n  endpoint_url = {}\n",
        general.url, own.url
    );
    world.write("../home/.aws/config", config);
    world.execute(world.command("up --yes").env("HTTPS_PROXY", &general.url)).exits(0);
    assert_eq!((general.take_count(), own.take_count() > 0), (0, true));
}

#[test]
fn a_missing_bucket_key_or_right_is_named() {
    let world = on_s3(files(1), minio(), "30s");
    let mut command = world.command("up --yes");
    world
        .execute(command.env("AWS_SECRET_ACCESS_KEY", "wrong-secret"))
        .exits(1)
        .says("SignatureDoesNotMatch")
        .never_says("wrong-secret");
    let mut command = world.command("plan");
    world.execute(command.env("AWS_SESSION_TOKEN", "a\r")).exits(1).says("or a line ending");
    let encrypter = kms("alias/absent", &format!("endpoint-url: '{}'", moto()));
    world.edit("dev.ub", "key-file {}", &encrypter);
    world.fails("up --yes").says("cannot use the KMS key alias/absent: NotFoundException");
    world.edit("dev.ub", &format!("bucket: '{BUCKET}'"), "bucket: 'absent'");
    world.fails("plan").says("s3://absent/team/").says("NoSuchBucket");
    assert_eq!(world.names("out"), [""; 0]);
}

#[test]
fn the_credentials_of_the_store_do_not_reach_programs() {
    let body = "actions: { show: std.exec-command { argv: ['sh', '-c', 'env > seen'] } }";
    let world = on_s3(
        World::with(body, "exec: ['sh'], env: ['AWS_REGION', 'AWS_SECRET_ACCESS_KEY']"),
        minio(),
        "30s",
    );
    world.ok("up --yes");
    let seen = world.read("seen");
    assert!(seen.contains("AWS_REGION=") && !seen.contains(SECRET_KEY), "{seen}");
}
