//! What the page is told.

use super::{GATE, GRANT, at_the_gate, gated};
use crate::harness::World;
use crate::misbehaving;

/// It imports, as `bad`, a provider that logs what it is told to.
fn with_a_talker(body: &str) -> World {
    let world = misbehaving::world(body, "");
    world.edit("dev.ub", "write: ['good']", GRANT);
    world
}

#[test]
fn a_late_browser_gets_all_so_far_and_then_the_rest() {
    let world = gated();
    world.ok("plan -o dev.plan");
    let (child, site) = at_the_gate(&world, "apply dev.plan --ui --format json");
    let mut views = [site.follow(), site.follow()];
    for view in &mut views {
        view.until(|it| it.has_started("action.gate"));
        assert_eq!(view.status["phase"], "applying");
        assert_eq!(view.edges(), ["action.gate -> resource.last", "resource.first -> action.gate"]);
        let stages = [
            "action.gate rerun start",
            "resource.first create done",
            "resource.last['a'] create waits",
            "resource.last['b'] create waits",
        ];
        assert_eq!(view.stages(), stages);
    }

    world.write("open", "");
    // The browsers read on only when the program is gone.
    let lines = world.finish(child).exits(0).json();
    assert!(lines.iter().all(|it| it["kind"].as_str().unwrap().starts_with("apply-")));
    for view in &mut views {
        assert_eq!(view.until_the_end().status["phase"], "succeeded");
        assert!(view.steps.values().all(|it| it["stage"] == "done" && it["elapsed"].is_u64()));
        assert!(view.status["conclusions"][0].as_str().unwrap().starts_with("Applied 4 steps"));
    }
}

#[test]
fn rounds_composites_and_data_sources_make_one_graph() {
    let body = format!(
        "actions: {{ {GATE} }}
        data-sources: {{ note: std.fs-file {{ path: 'out/note' }} }}
        resources: {{
          id: std.random-id {{ @depends-on: [action.gate], byte-length: 2, prefix: data-source.note.content }}
          call: lib.pair {{ @for-each: ['a', 'b'], word: resource.id.hex }}
          late: std.random-id {{ @for-each: [resource.id.hex], byte-length: 1 }}
        }}"
    );
    let world = World::with(&body, GRANT);
    world.edit("factory.ub", "imports: {", "imports: { lib: './lib',");
    world.write("out/note", "n");
    world.write(
        "lib/pair.ub",
        "pair: resource {
          inputs: { word: { type: string } }
          imports: { std: 'gabion:std' }
          resources: { inner: std.random-id { byte-length: 1, prefix: input.word } }
          outputs: { hex: { value: resource.inner.hex } }
        }",
    );
    let (child, site) = at_the_gate(&world, "up --yes --ui");
    let mut view = site.follow();
    view.until(|it| it.has_started("action.gate"));
    let edges = [
        "action.gate -> resource.id",
        "data-source.note -> resource.id",
        "resource.call/resource.inner -> resource.call",
        "resource.id -> resource.call/resource.inner",
        "resource.id -> resource.late",
    ];
    assert_eq!(view.edges(), edges);
    assert_eq!(view.graph["nodes"][5]["address"], "resource.late");
    assert_eq!(view.graph["nodes"][5]["isDeferred"], true);

    world.write("open", "");
    view.until_the_end();
    world.finish(child).exits(0).says("Round 2:").never_says("Watch at");
    assert_eq!(view.edges(), edges);
    assert_eq!((&view.status["phase"], &view.status["round"]), (&"succeeded".into(), &2.into()));
    assert_eq!(view.status["conclusions"].as_array().unwrap().len(), 2);
    assert_eq!(view.stages().iter().filter(|it| it.ends_with("create done")).count(), 4);
}

#[test]
fn a_failure_and_a_log_come_without_their_secret() {
    const SECRET: &str = "canary-7a1c";
    let body = format!(
        "inputs: {{ word: {{ type: string, @sensitive: true }} }}
        resources: {{ talk: bad.attempt {{ operation: 'log', text: input.word }} }}
        actions: {{
          {GATE}
          bad: std.exec-command {{
            @depends-on: [action.gate, resource.talk]
            argv: ['sh', '-c', 'echo it is $0 >&2; exit 3', input.word]
          }}
          never: std.exec-command {{ @depends-on: [action.bad], argv: ['sh', '-c', ':'] }}
        }}
        outputs: {{ word: {{ value: input.word }} }}"
    );
    let world = with_a_talker(&body);
    let (child, site) = at_the_gate(&world, &format!("up --yes --ui --input word={SECRET}"));
    let mut view = site.follow();
    world.write("open", "");
    world.finish(child).exits(1);

    assert_eq!(view.until_the_end().status["phase"], "failed");
    assert!(view.stages().contains(&"action.never rerun waits".into()));
    let message = view.steps["action.bad"]["fault"]["message"].as_str().unwrap();
    assert!(message.contains("it is <sensitive>"), "{message}");
    let line = view.lines.iter().find(|it| it["address"] == "resource.talk").unwrap();
    assert_eq!(line["text"], "<sensitive>");
    assert!(!view.heard.contains(SECRET));
}

#[test]
fn only_the_last_lines_are_kept() {
    let gate = GATE.replace("argv:", "@depends-on: [resource.talk], argv:");
    let text = String::from_iter((1..=6000).map(|number| format!("{number}\\n")));
    let talk = format!("talk: bad.attempt {{ operation: 'log', text: '{text}' }}");
    let world = with_a_talker(&format!("resources: {{ {talk} }}\nactions: {{ {gate} }}"));
    // The log goes to the terminal too, and must not fill its pipe.
    world.ok("plan -o dev.plan");
    let mut child = world.start("apply dev.plan --ui");
    let site = super::Site::announced_on(child.stderr.as_mut().unwrap());
    std::thread::scope(|scope| {
        scope.spawn(|| world.finish(child).exits(0));
        site.follow().until(|it| it.has_started("action.gate"));
        let mut late = site.follow();
        world.write("open", "");
        late.until_the_end();
        let has = |text: &str| late.lines.iter().any(|it| it["text"] == text);
        assert_eq!((late.lines.len(), has("1"), has("6000")), (5000, false, true));
    });
}
