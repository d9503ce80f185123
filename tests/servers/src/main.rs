//! For the benchmark: MinIO behind 20 ms of delay. It prints its URL, and then answers each line of input
//! with the number of requests since the last.

use std::time::Duration;

use gabion_test_servers::{Fault, Proxy, minio};

fn main() {
    let proxy = Proxy::to(minio());
    proxy.follow(|_| Fault::Delay(Duration::from_millis(20)));
    println!("{}", proxy.url);
    for _ in std::io::stdin().lines().map_while(Result::ok) {
        println!("{}", proxy.take_count());
    }
}
