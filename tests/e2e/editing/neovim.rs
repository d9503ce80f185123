//! A real Neovim, with the settings that `docs/editors.md` gives.

use std::fs;

use super::sample;
use crate::harness::{program, repository};

#[test]
fn neovim_checks_completes_mends_renames_and_formats() {
    let mut world = sample();
    let manual = fs::read_to_string(repository().join("docs/editors.md")).unwrap();
    let settings = manual.split_once("```lua\n").unwrap().1.split_once("```").unwrap().0;
    world.write("../home/init.lua", settings);
    world.write("../home/session.lua", include_str!("session.lua"));
    world.ok("up --yes");

    world.program = Some(repository().join("target/tools/neovim/bin/nvim"));
    assert!(world.program.as_ref().unwrap().exists(), "`cargo xtask test` installs Neovim");
    let mut neovim = world.command("--headless -i NONE -u ../home/init.lua -l ../home/session.lua");
    world.execute(neovim.env("PATH", program().parent().unwrap())).exits(0).says("all is well");

    world.program = None;
    world.ok("fmt --check factory.ub");
    assert!(world.read("site/page.ub").contains("'Its nâme 😀', type: string }, broad: {"));
    world.ok("plan").says("resource.token").never_says("(create)").never_says("(destroy)");
}
