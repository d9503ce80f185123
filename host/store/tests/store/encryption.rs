use std::fs;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use gabion_lang::Digest;
use gabion_state::{Encrypter, ErrorKind, Noop, PayloadType, Store, envelope};
use gabion_store::{Context, check, hidden, open_encrypter};

use crate::memory::MemoryStore;
use crate::support::*;
use crate::{CHILD_ROOT, KEY, OTHER_KEY, backend, context, env_key, spawn_child};

async fn sealed_plan(encrypter: &dyn Encrypter) -> Vec<u8> {
    envelope::seal(encrypter, PayloadType::Plan, &id("dev"), b"hunter2").await.unwrap()
}

#[tokio::test]
async fn an_envelope_opens_only_for_its_key_purpose_and_stack() {
    let (key, other_key) = (env_key(KEY).unwrap(), env_key(OTHER_KEY).unwrap());
    let (sealed, clear) = (sealed_plan(&*key).await, sealed_plan(&Noop).await);
    let header = envelope::peek(&sealed).unwrap();
    assert_eq!((header.encrypter, header.stack), (key.backend(), id("dev")));
    let opened = envelope::open(&*key, PayloadType::Plan, &id("dev"), &sealed).await;
    assert_eq!(opened.unwrap(), b"hunter2");
    assert_ne!(sealed, sealed_plan(&*key).await);

    let refusal = async |encrypter: &dyn Encrypter, payload_type, stack, bytes: &[u8]| {
        envelope::open(encrypter, payload_type, &id(stack), bytes).await.unwrap_err().to_string()
    };
    assert_eq!(
        [
            refusal(&*other_key, PayloadType::Plan, "dev", &sealed).await,
            refusal(&*key, PayloadType::Plan, "prod", &sealed).await,
            refusal(&*key, PayloadType::State, "dev", &sealed).await,
            refusal(&*key, PayloadType::Plan, "dev", &clear).await,
            refusal(&Noop, PayloadType::Plan, "dev", &sealed).await,
        ],
        [
            "the plan was encrypted with another key than that of `env-key { env-var: 'KEY' }`",
            "the plan belongs to the stack app/dev, not to app/prod",
            "the state file holds a plan, not a state snapshot",
            "the plan is not encrypted, but the stack asks for `env-key { env-var: 'KEY' }`",
            "the plan is encrypted with `env-key { env-var: 'KEY' }`, but the stack asks for no encryption",
        ]
    );
}

#[tokio::test]
async fn a_header_edited_with_a_fresh_checksum_fails_authentication() {
    let key = env_key(KEY).unwrap();
    let mut edited: serde_json::Value = serde_json::from_slice(&sealed_plan(&*key).await).unwrap();
    let header = format!(
        r#"[2,"plan","app","prod",{{"name":"env-key","body":{{"env-var":"KEY"}}}},{}]"#,
        edited["key"]
    );
    let checksum = Digest::of_parts([header.as_str(), edited["ciphertext"].as_str().unwrap()]);
    edited["checksum"] = checksum.to_string().into();
    edited["stack"] = "prod".into();
    let bytes = edited.to_string().into_bytes();
    let error = envelope::open(&*key, PayloadType::Plan, &id("prod"), &bytes).await.unwrap_err();
    assert!(error.to_string().contains("fails authentication"), "{error}");
}

#[tokio::test]
async fn no_changed_byte_of_a_last_batch_passes_for_sound_torn_or_a_wrong_key() {
    for encrypter in [env_key(KEY).unwrap(), Rc::new(Noop)] {
        let store = Rc::new(MemoryStore::new());
        let repository = repository(store.clone(), encrypter);
        record(&lock(&repository).await, put("a")).await.unwrap();
        let (key, original) = store.objects().pop_last().unwrap();
        for (position, byte) in original.iter().enumerate() {
            for other in [byte ^ 1, b' ', b'"', b'\\'].into_iter().filter(|other| other != byte) {
                let mut changed = original.clone();
                changed[position] = other;
                store.compare_and_swap(&key, &original, &changed).await.unwrap();
                let kind = repository.load().await.unwrap_err().kind();
                assert!(matches!(kind, ErrorKind::Damaged | ErrorKind::UnsupportedFormat));
                store.compare_and_swap(&key, &changed, &original).await.unwrap();
            }
        }
    }
}

#[tokio::test]
async fn the_payload_is_hidden() {
    let sealed = sealed_plan(&*env_key(KEY).unwrap()).await;
    let envelope: serde_json::Value = serde_json::from_slice(&sealed).unwrap();
    let ciphertext = BASE64.decode(envelope["ciphertext"].as_str().unwrap()).unwrap();
    assert_eq!(ciphertext.len(), 12 + 7 + 16);
    assert!(!ciphertext.windows(7).any(|window| window == b"hunter2"));
}

#[tokio::test]
async fn a_key_may_end_with_a_line_break_and_a_bad_one_is_never_quoted() {
    let root = tempfile::tempdir().unwrap();
    let fingerprint = env_key(KEY).unwrap().key_label().await;
    let key_file = backend("key-file", r#"{"path": "my.key"}"#);
    let marked = format!("\u{feff}{KEY}\r\n");
    let redirected = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [KEY.into(), format!("{KEY}\n").into_bytes(), marked.into_bytes(), redirected] {
        fs::write(root.path().join("my.key"), saved).unwrap();
        let opened = open_encrypter(&key_file, &context(root.path(), true)).unwrap();
        assert_eq!(opened.created_key, None);
        assert_eq!(opened.encrypter.key_label().await, fingerprint);
    }
    assert_eq!(
        ["", "hunter2!", "aHVudGVyMg=="].map(|key| env_key(key).err().unwrap().to_string()),
        [
            "the variable KEY, which holds the state's key, is not set",
            "the variable KEY does not hold a key: it is not base64",
            "the variable KEY does not hold a key: it has 7 bytes",
        ]
    );
}

#[test]
fn a_key_file_is_made_only_where_allowed_and_never_replaced() {
    let root = tempfile::tempdir().unwrap();
    let (key_file, path) = (backend("key-file", "{}"), root.path().join("state.key"));
    let error = open_encrypter(&key_file, &context(root.path(), false)).err().unwrap();
    assert_eq!(error.to_string(), format!("the key file {} does not exist", path.display()));
    assert!(!path.exists());

    let opened = open_encrypter(&key_file, &context(root.path(), true)).unwrap();
    assert_eq!(opened.created_key.as_ref(), Some(&path));
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o600);

    fs::write(&path, "").unwrap();
    assert!(open_encrypter(&key_file, &context(root.path(), true)).is_err());
    assert_eq!(fs::read(&path).unwrap(), b"");
}

#[tokio::test]
async fn sixteen_processes_agree_on_one_new_key() {
    if let Some(root) = std::env::var_os(CHILD_ROOT) {
        std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        let key_file = backend("key-file", r#"{"path": "new/directory/key"}"#);
        let opened = open_encrypter(&key_file, &context(Path::new(&root), true)).unwrap();
        let fingerprint = opened.encrypter.key_label().await.unwrap();
        println!("\nkey {fingerprint} made {}", opened.created_key.is_some());
        return;
    }
    let root = tempfile::tempdir().unwrap();
    let test = "encryption::sixteen_processes_agree_on_one_new_key";
    let mut children: Vec<_> = (0..16).map(|_| spawn_child(test, root.path())).collect();
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    let outputs = children.into_iter().map(|child| child.wait_with_output().unwrap().stdout);
    let report = String::from_utf8(outputs.flatten().collect()).unwrap();

    let directory = root.path().join("new/directory");
    let key = env_key(&fs::read_to_string(directory.join("key")).unwrap()).unwrap();
    assert_eq!(report.matches(&key.key_label().await.unwrap()).count(), 16);
    assert_eq!(report.matches("made true").count(), 1);
    assert_eq!(fs::read_dir(directory).unwrap().count(), 1);
}

#[test]
fn bad_settings_are_explained() {
    let (local, noop) = (backend("local", r#"{"path": "state"}"#), backend("noop", "{}"));
    assert_eq!(check(&local, &noop), Ok(()));
    for (name, fields, problem) in [
        ("s3", "{}", "cannot be used: missing field `bucket`"),
        (
            "s3",
            r#"{"bucket": "a/b"}"#,
            "cannot be used: `bucket` must be the bucket's name alone, with any path in `prefix`",
        ),
        (
            "s3",
            r#"{"bucket": "a", "prefix": "../b"}"#,
            "cannot be used: `prefix` must be a path such as 'team/state'",
        ),
        (
            "s3",
            r#"{"bucket": "a", "lease": "2h"}"#,
            "cannot be used: `lease` must be a duration from '1s' to '1h'",
        ),
        (
            "s3",
            r#"{"bucket": "a", "aws": {"region": "a.b/"}}"#,
            r#"cannot be used: "a.b/" is not a region, such as 'us-east-1'"#,
        ),
        ("gcs", "{}", "is not supported: Gabion keeps no state in Google Cloud"),
        ("disk", "{}", "does not exist; there are `local` and `s3`"),
        ("local", "{}", "needs a `path`"),
        ("local", r#"{"path": ""}"#, "has an empty `path`"),
        ("local", r#"{"path": true}"#, "needs a string in `path`, not a boolean"),
        ("local", r#"{"dir": "a"}"#, "has no field `dir`; it takes only `path`"),
    ] {
        let error = check(&backend(name, fields), &noop).unwrap_err();
        assert_eq!(error.to_string(), format!("the store `{name}` {problem}"));
    }
    for (name, fields, problem) in [
        ("kms", "{}", "cannot be used: missing field `key-id`"),
        ("gcp-kms", "{}", "is not supported: Gabion keeps no keys in Google Cloud"),
        ("aes", "{}", "does not exist; there are `key-file`, `env-key`, `kms` and `noop`"),
        ("noop", r#"{"path": "a"}"#, "has no field `path`; it takes no fields"),
        ("env-key", "{}", "needs an `env-var`"),
        ("env-key", r#"{"env-var": "AA=="}"#, "needs the name of a variable"),
        ("key-file", r#"{"path": "~/key"}"#, "does not expand `~`"),
        ("key-file", r#"{"path": "$HOME/key"}"#, "does not expand `$`"),
        ("key-file", r#"{"path": "%APPDATA%/key"}"#, "does not expand `%`"),
    ] {
        let error = check(&local, &backend(name, fields)).unwrap_err().to_string();
        assert!(error.starts_with(&format!("the encrypter `{name}` {problem}")), "{error}");
    }
}

#[test]
fn the_store_and_keys_are_hidden_from_providers() {
    let config_directory = Some(Path::new("/config"));
    let context = Context { config_directory, ..context(Path::new("/project"), false) };
    let hide =
        |store, encrypter| hidden(&backend("local", store), &encrypter, &id("dev"), &context);

    let found = hide(r#"{"path": "./s"}"#, backend("key-file", r#"{"path": "k"}"#)).unwrap();
    assert_eq!(found.paths, ["/project/s", "/config/state.key", "/project/k"].map(PathBuf::from));
    let found = hide(r#"{"path": "."}"#, backend("env-key", r#"{"env-var": "KEY"}"#)).unwrap();
    assert_eq!(found.paths, ["/project/app", "/config/state.key"].map(PathBuf::from));
    assert_eq!(found.variables, ["KEY"]);
}
