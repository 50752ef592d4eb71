//! docs/tutorial.md.

use crate::support::{Project, assert_page_is_true};

#[test]
fn its_commands_print_what_it_shows() {
    assert_page_is_true(&Project::of_example("shipping"), "tutorial");
}
