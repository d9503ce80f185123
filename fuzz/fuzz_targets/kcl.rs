//! Any bytes parse as KCL, or are refused with an error that points into the text.

#![no_main]

use gabion_kcl::{MemoryHost, Request};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut host = MemoryHost::default();
    host.files.insert("main.k".to_owned(), bytes.to_vec());
    let Err(error) = gabion_kcl::parse_only(&Request::new("main.k"), &host) else { return };
    for problem in &error.problems {
        for place in problem.place.iter().chain(problem.related.iter().map(|(place, _)| place)) {
            let range = place.range.clone();
            assert!(place.text.get(range.clone()).is_some(), "{range:?} is not a range of the text");
        }
    }
});
