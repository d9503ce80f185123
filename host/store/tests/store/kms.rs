//! The `kms` encrypter, on moto.

use std::rc::Rc;

use gabion_state::{Encrypter, ErrorKind};
use gabion_store::open_encrypter;
use gabion_test_servers::{Fault, Proxy, kms_key, moto};
use serde_json::json;

use crate::memory::MemoryStore;
use crate::support::*;
use crate::{aws_context, backend};

fn kms(key: &str, endpoint: &str) -> Rc<dyn Encrypter> {
    let fields = json!({ "key-id": key, "aws": { "endpoint-url": endpoint, "max-attempts": 3 } });
    open_encrypter(&backend("kms", &fields.to_string()), &aws_context()).unwrap().encrypter
}

#[tokio::test]
async fn a_run_asks_for_one_data_key_and_only_its_own_key_opens_it() {
    let (proxy, key, store) = (Proxy::to(moto()), kms_key(), Rc::new(MemoryStore::new()));
    let session = lock(&repository(store.clone(), kms(&key, &proxy.url))).await;
    for name in ["a", "b", "c"] {
        record(&session, put(name)).await.unwrap();
    }
    session.release().await;
    assert_eq!(proxy.take_count(), 1);

    assert_eq!(keys(&repository(store.clone(), kms(&key, &proxy.url))).await, ["a", "b", "c"]);
    assert_eq!(proxy.take_count(), 1);
    let error = repository(store, kms(&kms_key(), moto())).load().await.unwrap_err();
    assert!(error.to_string().contains("AccessDeniedException"), "{error}");
}

#[tokio::test]
async fn a_service_that_is_down_is_not_taken_for_damage() {
    let (proxy, key, store) = (Proxy::to(moto()), kms_key(), Rc::new(MemoryStore::new()));
    let open = || repository(store.clone(), kms(&key, &proxy.url));
    record(&lock(&open()).await, put("a")).await.unwrap();

    proxy.follow(|_| Fault::Unavailable);
    assert_eq!(open().load().await.unwrap_err().kind(), ErrorKind::KeyUnavailable);
    let mut faults = vec![Fault::Unavailable, Fault::DropReply];
    proxy.follow(move |_| faults.pop().unwrap_or(Fault::None));
    assert_eq!(keys(&open()).await, ["a"]);
}
