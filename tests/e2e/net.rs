//! Requests from the program to servers on loopback: the grants and flags, and TLS.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use crate::harness::World;

/// Answers every request with `pong`, under the status 500 if its path is `/broken`, and gives its port.
fn serve<S: Read + Write>(open: impl Fn(TcpStream) -> S + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let answer = move |stream| -> io::Result<()> {
        let mut stream = BufReader::new(open(stream));
        let mut head = String::new();
        while stream.read_line(&mut head)? > 2 {}
        let status = if head.starts_with("GET /broken ") { 500 } else { 200 };
        let rest = "connection: close\r\ncontent-length: 4\r\n\r\npong";
        stream.get_mut().write_all(format!("HTTP/1.1 {status} Whatever\r\n{rest}").as_bytes())?;
        stream.get_mut().flush()
    };
    // A client that distrusts the certificate hangs up, which is no fault of the server's.
    std::thread::spawn(move || listener.incoming().flatten().map(answer).for_each(drop));
    port
}

fn pinging(origin: &str, grant: &str) -> World {
    let body = format!(
        "actions: {{ ping: std.net-http {{ @trigger: 'once', url: '{origin}/ping', timeout: '2m' }} }}
         outputs: {{ answer: {{ value: action.ping.body }} }}"
    );
    World::with(&body, grant)
}

#[test]
fn a_request_needs_its_grant_from_the_stack_file_or_a_flag() {
    let origin = format!("http://127.0.0.1:{}", serve(|stream| stream));
    let line = format!("net: ['{origin}']");
    pinging(&origin, "")
        .fails("up --yes")
        .says(&format!("'gabion:std' has no grant to send GET to '{origin}'"))
        .says(&format!("grants: {{ 'gabion:std': {{ {line} }} }}"));

    pinging(&origin, &line).ok("up --yes").says("answer: 'pong'");
    pinging(&origin, "").ok(&format!("up --yes --allow-net {origin}/")).says("answer: 'pong'");
    pinging(&origin, "").ok("up --yes --allow-all").says("answer: 'pong'");
    pinging(&origin, "").run("plan --allow-net 127.0.0.1").exits(64).says("must start with https");
}

#[test]
fn an_error_status_fails_the_step_unless_that_is_turned_off() {
    let origin = format!("http://127.0.0.1:{}", serve(|stream| stream));
    let world = pinging(&origin, &format!("net: ['{origin}']"));
    world.edit("factory.ub", "/ping'", "/broken'");
    world.fails("up --yes").says("answered 500 Internal Server Error: pong");
    world.edit("factory.ub", "timeout:", "fail-on-error: false, timeout:");
    world.ok("up --yes").says("answer: 'pong'");
}

#[test]
fn tls_trusts_the_roots_of_the_system_and_no_other() {
    let keys = World::empty();
    for name in ["server", "stranger"] {
        let arguments = format!(
            "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE \
             -keyout {name}.key -out {name}.pem"
        );
        let mut openssl = Command::new("openssl");
        let made = openssl.args(arguments.split(' ')).current_dir(keys.path("")).output();
        assert!(made.expect("this test needs `openssl`").status.success());
    }
    let certificate = CertificateDer::from_pem_file(keys.path("server.pem")).unwrap();
    let key = PrivateKeyDer::from_pem_file(keys.path("server.key")).unwrap();
    #[expect(deprecated, reason = "it picks the one crypto provider that is compiled in")]
    let config = ServerConfig::builder().with_no_client_auth();
    let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
    let port = serve(move |stream| {
        StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), stream)
    });

    let up = |origin: &str, roots: &str, proxy: &str| {
        let world = pinging(origin, &format!("net: ['{origin}']"));
        let mut command = world.command("up --yes");
        world.execute(command.env("SSL_CERT_FILE", keys.path(roots)).env("HTTPS_PROXY", proxy))
    };
    let origin = format!("https://127.0.0.1:{port}");
    up(&origin, "server.pem", "").exits(0).says("answer: 'pong'");
    up(&origin, "stranger.pem", "").exits(1).says("UnknownIssuer").says("SSL_CERT_FILE");
    up(&origin, "absent.pem", "").exits(1).says("CA certificates");

    // Through a tunnel, the same server is not the host that was asked for.
    let proxy = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = proxy.local_addr().unwrap().to_string();
    let tunnel = std::thread::spawn(move || {
        let mut client = BufReader::new(proxy.accept().unwrap().0);
        let mut head = String::new();
        while client.read_line(&mut head).unwrap() > 2 {}
        let mut back = client.get_ref().try_clone().unwrap();
        back.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
        let mut server = TcpStream::connect(("127.0.0.1", port)).unwrap();
        let mut answers = server.try_clone().unwrap();
        std::thread::spawn(move || io::copy(&mut answers, &mut back));
        let _ = io::copy(&mut client, &mut server);
        head
    });
    up("https://api.test", "server.pem", &address).exits(1).says("not valid for name");
    assert!(tunnel.join().unwrap().starts_with("CONNECT api.test:443 "));
}
