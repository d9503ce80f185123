//! `gabion:std`: files, archives, random identifiers and passwords, commands, HTTP requests and functions.
//!
//! It is an ordinary component, with no rights but its grants. After a change here or in the SDK,
//! `cargo xtask components` rebuilds the copy that the host embeds.

mod archive_zipfile;
mod exec_command;
mod exec_script;
mod exec_wait_for;
mod file_reader;
mod files;
mod fs_file;
mod functions;
mod json;
mod mark;
mod net_http;
mod permissions;
mod program;
mod random_id;
mod random_password;
mod tolerance;

gabion_sdk::provider! {
    name: "std",
    description: "Files, archives, random identifiers and passwords, commands, HTTP requests and functions.",
    resources: [archive_zipfile::ArchiveZipfile, fs_file::FsFile, random_id::RandomId, random_password::RandomPassword],
    data_sources: [file_reader::FsFile],
    actions: [
        exec_command::ExecCommand,
        exec_script::ExecScript,
        exec_wait_for::ExecWaitFor,
        net_http::NetHttp,
    ],
    functions: [
        functions::cidr_host,
        functions::cidr_subnet,
        json::from_json,
        json::json_string,
        functions::sha256,
    ],
}
