//! The Rust half of `js/src/buffer.ts`: one buffer, in which a call finds its text and leaves its answer.
//!
//! wasm-bindgen allocates, copies and frees each string, which takes longer than the work on a short one.

use std::cell::Cell;

use wasm_bindgen::prelude::wasm_bindgen;

thread_local! {
    /// It is taken out while it is used, so a call that the engine cuts off leaves no borrow behind.
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

fn with<R>(work: impl FnOnce(&mut Vec<u8>) -> R) -> R {
    let mut buffer = BUFFER.take();
    let result = work(&mut buffer);
    BUFFER.set(buffer);
    result
}

/// Makes the buffer at least this long, with its content kept, and gives its address.
#[wasm_bindgen]
pub fn reserve(length: usize) -> *mut u8 {
    with(|buffer| {
        if buffer.len() < length {
            buffer.resize(length, 0);
        }
        buffer.as_mut_ptr()
    })
}

/// Runs `work` on the bytes that JavaScript has put in the buffer.
pub fn read<R>(length: usize, work: impl FnOnce(&[u8]) -> R) -> R {
    with(|buffer| work(buffer.get(..length).unwrap_or_default()))
}

/// The text of bytes that JavaScript has encoded.
pub fn text(bytes: &[u8]) -> &str {
    str::from_utf8(bytes).unwrap_or_else(|_| std::process::abort())
}

/// The texts that JavaScript has added with `putField`. Each follows a byte that no UTF-8 has.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = &str> {
    bytes.split(|byte| *byte == 0xff).skip(1).map(text)
}

/// Leaves an answer in the buffer, and gives its length.
pub fn write(answer: String) -> usize {
    let length = answer.len();
    with(|buffer| match buffer.get_mut(..length) {
        Some(start) => start.copy_from_slice(answer.as_bytes()),
        None => *buffer = answer.into_bytes(),
    });
    length
}
