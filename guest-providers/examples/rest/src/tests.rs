//! The resource's methods, called natively: no component is built.

use gabion_sdk::{Duration, Prior, Resource};

use crate::Api;
use crate::note::{Note, Saved};
use crate::service::{Service, TOKEN};

fn start() -> (Service, Api) {
    let service = Service::start();
    let url = service.url.clone();
    (service, Api { url, token: TOKEN.to_owned(), timeout: Duration::from_secs(60) })
}

fn note(text: &str) -> Note {
    Note { board: "home".to_owned(), text: text.to_owned(), priority: None }
}

#[test]
fn an_update_keeps_the_id_and_reads_back() {
    let (_service, api) = start();
    let saved = note("milk").create(&api).unwrap();
    let prior = Prior::new(&api, &note("eggs"), note("milk"), saved, None).unwrap();
    assert!(prior.changed(Note::TEXT) && !prior.changed(Note::BOARD));

    let saved = note("eggs").update(&api, prior).unwrap();
    let found = note("eggs").read(&api, Some(saved)).unwrap().unwrap();
    assert_eq!(found.outputs.id, "n1");
    assert_eq!(found.inputs.get(Note::TEXT).unwrap(), "eggs");
}

#[test]
fn create_and_delete_are_safe_to_repeat() {
    let (service, api) = start();
    let attempts = [note("milk").create(&api).unwrap(), note("milk").create(&api).unwrap()];
    assert_eq!(service.store().notes.len(), 1);
    for saved in attempts {
        note("milk").delete(&api, saved).unwrap();
        assert!(Note::lookup(&api, "n1").unwrap().is_none());
    }
}

#[test]
fn a_refused_read_is_an_error_and_never_an_absence() {
    let (_service, api) = start();
    let api = Api { token: "wrong".to_owned(), ..api };
    let read = note("milk").read(&api, Some(Saved { id: "n1".to_owned() }));
    assert!(read.err().unwrap().to_string().contains("401"));
}
