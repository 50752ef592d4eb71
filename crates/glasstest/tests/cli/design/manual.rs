//! The worked examples in the manual.

use crate::support::{Project, assert_page_is_true};

#[test]
fn the_manual_shows_what_its_commands_print() {
    let project = Project::of_example("design");
    for page in ["design", "pairwise", "classes", "decisions", "states", "compare"] {
        assert_page_is_true(&project, page);
    }
}
