//! What WASI promises of a file that is open, and the SDK never asks for.

use gabion_sdk::{Error, Result, fs};
use wasip2::filesystem::types::DescriptorFlags;
use wasip2::io::streams::StreamError;

use super::{failed, open_for};

pub(crate) fn exercise(path: &str, to: &str) -> Result<String> {
    let broke = |error: StreamError| Error::failed(format!("{error:?}"));
    fs::write(path, b"abc")?;
    let file = open_for(path, DescriptorFlags::READ | DescriptorFlags::WRITE)?;
    let first = file.append_via_stream().map_err(failed)?;
    let second = file.append_via_stream().map_err(failed)?;
    first.blocking_write_and_flush(b"1").map_err(broke)?;
    fs::rename(path, to)?;
    second.blocking_write_and_flush(b"2").map_err(broke)?;
    fs::write(path, b"another file")?;
    fs::remove_file(to)?;
    first.blocking_write_zeroes_and_flush(2).map_err(broke)?;

    let source = file.read_via_stream(0).map_err(failed)?;
    source.blocking_skip(1).map_err(broke)?;
    second.blocking_splice(&source, 2).map_err(broke)?;
    second.blocking_flush().map_err(broke)?;
    let (content, _) = file.read(100, 0).map_err(failed)?;
    Ok(String::from_utf8_lossy(&content).replace('\0', "0"))
}
