use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::thread::JoinHandle;
use std::time::Duration;

use super::url::Url;
use crate::{Error, http};

/// Gives each answer in turn: a status with any headers, and a body. It ends with the requests it got.
fn serve(answers: &[(&str, &str)]) -> (String, JoinHandle<Vec<String>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    let whole = |(head, body): &(&str, &str)| {
        let length = body.len();
        format!("HTTP/1.1 {head}\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{body}")
    };
    let answers: Vec<_> = answers.iter().map(whole).collect();
    let exchange = move |answer: String| {
        let mut stream = BufReader::new(listener.accept().unwrap().0);
        let mut request = String::new();
        while stream.read_line(&mut request).unwrap() > 2 {}
        let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
        let length = length.map_or(0, |length| length.parse().unwrap());
        stream.by_ref().take(length).read_to_string(&mut request).unwrap();
        stream.get_mut().write_all(answer.as_bytes()).unwrap();
        request
    };
    (origin, std::thread::spawn(move || answers.into_iter().map(exchange).collect()))
}

#[test]
fn text_in_a_url_stays_text_and_bodies_are_json() {
    let (origin, server) = serve(&[("201 Created", r#"{"id":7}"#)]);
    let request = http::post(format!("{origin}/a b/?x=1")).segment("../é?").query("q", "a&b=c #");
    let response =
        request.bearer("t").json(&BTreeMap::from([("n".to_owned(), 1_i64)])).send().unwrap();
    assert_eq!(response.json::<BTreeMap<String, i64>>().unwrap()["id"], 7);
    assert!(response.json::<bool>().unwrap_err().to_string().contains("unexpected body"));

    let seen = &server.join().unwrap()[0];
    assert!(seen.starts_with("POST /a%20b/..%2F%C3%A9%3F?x=1&q=a%26b%3Dc%20%23 "), "{seen}");
    assert!(seen.contains("authorization: Bearer t\r\n") && seen.ends_with(r#"{"n":1}"#), "{seen}");
}

#[test]
fn mistakes_are_found_before_anything_is_sent() {
    let good = || http::delete("http://service.invalid/notes");
    assert_eq!(good().check(), Ok(()));
    for (request, reason) in [
        (http::get("service.invalid"), "must start with http://"),
        (http::get("http://"), "no valid host"),
        (http::get("http://service.invalid:99999"), "no valid host"),
        (http::Request::new("GET /", "http://service.invalid"), "not an HTTP method"),
        (good().segment(""), "cannot be a segment"),
        (good().segment(".."), "cannot be a segment"),
        (good().header("a b", "c"), "not the name of a header"),
        (good().bearer("t\r\nx: y"), "line break"),
    ] {
        let error = request.check().unwrap_err();
        assert!(error.to_string().contains(reason), "{error}");
    }
}

#[test]
fn a_status_says_whether_the_call_can_be_repeated() {
    let outcome = |method, head| {
        let (origin, _) = serve(&[(head, "why")]);
        match http::Request::new(method, origin).send().unwrap().found() {
            Ok(response) => format!("{:?}", response.map(|response| response.status())),
            Err(Error::Retry { after, .. }) => format!("retry {after:?}"),
            Err(Error::Invalid { .. }) => "invalid".to_owned(),
            Err(error) => error.to_string().split_once(" answered ").unwrap().1.to_owned(),
        }
    };
    assert_eq!(outcome("GET", "200 OK"), "Some(200)");
    assert_eq!(outcome("GET", "404 No"), "None");
    assert_eq!(outcome("GET", "403 No"), "403 Forbidden: why");
    assert_eq!(outcome("POST", "422 No"), "invalid");
    assert_eq!(outcome("POST", "429 No\r\nretry-after: 3"), "retry Some(3s)");
    assert_eq!(outcome("GET", "504 No"), "retry None");
    assert_eq!(outcome("POST", "504 No"), "504 Gateway Timeout: why");

    let (origin, _) = serve(&[("303 Made\r\nlocation: /it", ""), ("503 Busy", "")]);
    assert!(matches!(http::post(origin).send().unwrap().success(), Err(Error::Failed(_))));
}

#[test]
fn a_redirect_does_not_turn_a_delete_into_a_get() {
    let (origin, server) = serve(&[("301 Moved\r\nlocation: /new", ""), ("200 OK", "")]);
    http::delete(origin).send().unwrap();
    assert!(server.join().unwrap()[1].starts_with("DELETE /new "));
}

#[test]
fn a_location_is_resolved_against_the_request() {
    let base = Url::parse("HTTPS://A.test:443/b/c?d#e").unwrap();
    for (location, expected) in [
        ("x", "https://a.test/b/x"),
        ("/x?u=http://y", "https://a.test/x?u=http://y"),
        ("?x", "https://a.test/b/c?x"),
        ("", "https://a.test/b/c?d"),
        ("//z.test", "https://z.test/"),
        ("http://a.test@[::1]:81/x", "http://[::1]:81/x"),
    ] {
        let url = base.join(location).unwrap();
        assert_eq!(url.origin() + &url.path_and_query(), expected);
    }
    assert!(base.join("file:///x").is_err());
}

#[test]
fn size_and_time_are_bounded() {
    let (origin, _) = serve(&[("200 OK", "1234"), ("200 OK", "12345")]);
    let get = || http::get(&origin).max_response_size(4).send();
    assert_eq!(get().unwrap().bytes(), b"1234");
    assert!(get().unwrap_err().to_string().ends_with("over the limit of 4 bytes"));

    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let request = http::get(format!("http://{}", silent.local_addr().unwrap()));
    let error = request.timeout(Duration::from_millis(20)).send().unwrap_err();
    assert!(error.to_string().ends_with("took more than 20 ms"), "{error}");
}
