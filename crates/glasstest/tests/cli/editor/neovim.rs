//! A real client, set up as the manual says.

use std::fs;
use std::path::Path;

use super::measured;
use crate::support::{repository, search_path_with, tools};

#[test]
fn neovim_shows_a_gap_and_the_action_closes_it() {
    let manual = fs::read_to_string(repository().join("docs/editors.md")).unwrap();
    let set_up = manual.split_once("```lua\n").unwrap().1.split_once("```").unwrap().0;
    let mut project = measured();
    let home = project.cache.join("neovim");
    fs::create_dir_all(&home).unwrap();
    fs::write(home.join("init.lua"), set_up).unwrap();
    project =
        project.with_variable("PATH", search_path_with(Path::new(env!("CARGO_BIN_EXE_glasstest")).parent().unwrap()));
    for name in ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
        project = project.with_variable(name, &home);
    }

    let (neovim, script) =
        (tools().join("editor/bin/nvim"), repository().join("crates/glasstest/tests/cli/editor/neovim.lua"));
    let [neovim, init, script] = [&neovim, &home.join("init.lua"), &script].map(|it| it.display().to_string());
    let seen = project.plain(&[&neovim, "--headless", "-u", &init, "-l", &script]).succeeded().stdout;
    let expected = "\
gap: 6:20 `member` was never true
lens: complexity 3 · line 3/3 · branch 2/2 · mcdc 1/2
hover: 2    F   T   true    never
opened: test_fee_fee.py
lens: complexity 3 · line 3/3 · branch 2/2 · mcdc 2/2
gaps: 0
";
    assert_eq!(seen, expected);
}
