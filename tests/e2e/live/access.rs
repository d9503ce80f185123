//! Who gets the page.

use super::{at_the_gate, gated};

#[test]
fn only_the_right_path_and_a_loopback_name_get_anything() {
    let world = gated();
    let (child, site) = at_the_gate(&world, "up --yes --ui");
    let (host, path) = (site.host.as_str(), site.path.as_str());
    assert!(host.starts_with("127.0.0.1:") && path.len() == 34, "{host}{path}");

    let (events, near_miss) = (format!("{path}events"), format!("{}/events", &path[..32]));
    for (method, path, host) in [
        ("GET", "/", host),
        ("GET", "/events", host),
        ("GET", "/page.js", host),
        ("GET", &near_miss, host),
        ("GET", &format!("{path}../factory.ub"), host),
        ("POST", path, host),
        ("GET", path, "example.test"),
        ("GET", &events, "127.0.0.1.example.test"),
        ("GET", &events, ""),
    ] {
        let (head, body) = site.ask(method, path, host);
        assert!(head.contains(" 404 ") && body.is_empty(), "{method} {path} at {host}: {head}");
    }

    // The second is the near end of a tunnel.
    for host in [host, "localhost:8000"] {
        let (head, body) = site.ask("GET", path, host);
        assert!(head.contains(" 200 ") && body.contains("page.js"), "{head}");
        assert!(head.contains("content-security-policy: default-src 'none';"), "{head}");
        assert!(!head.contains("unsafe-") && head.contains("no-referrer"), "{head}");
    }
    let (head, _) = site.ask("GET", path.trim_end_matches('/'), host);
    assert!(head.contains(&format!("location: {path}")), "{head}");
    assert!(site.ask("GET", &format!("{path}THIRD-PARTY-NOTICES.txt"), host).1.contains("dagre"));

    let mut view = site.follow();
    world.write("open", "");
    view.until_the_end();
    world.finish(child).exits(0);
}

#[test]
fn each_run_has_a_path_of_its_own() {
    let world = gated();
    world.write("open", "");
    let path = |command| {
        let messages = world.ok(command).stderr;
        super::Site::announced_on(&mut messages.as_bytes()).path
    };
    assert_ne!(path("up --yes --ui"), path("destroy --yes --ui"));
    world.ok("up --yes").never_says("http://");
}
