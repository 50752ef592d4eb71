//! How Rust calls, and what its standard library does.

use glasstest_model::Type;
use glasstest_model::conventions::{Calls, Conventions, Layout, Library, Receiver, Words};
use glasstest_model::{Habits, Unset};

pub static CONVENTIONS: Conventions = Conventions {
    calls: Calls {
        receiver: Receiver::Parameter("self"),
        constructors: Words::NONE,
        initialisers: Words::NONE,
        loaders: Words::NONE,
        implicit_methods: Words(
            "fmt eq cmp partial_cmp hash next into_iter deref deref_mut index index_mut drop clone add sub mul div rem neg
             not *_assign",
        ),
        accessor_marks: Words::NONE,
        open_class_marks: Words("trait"),
        module_loaders: Words::NONE,
        package_files: Words("mod lib main"),
        has_absolute_imports: false,
        shares_names: true,
        has_pointers: true,
        operators_see_contents: true,
        has_keyword_arguments: false,
        has_keyed_literals: true,
    },
    library: Library {
        computing: Words(
            "print! println! eprint! eprintln! format! format_args! panic! todo! unimplemented! unreachable!
             abs abs_diff pow powi powf sqrt floor ceil round signum rem_euclid clamp checked_* wrapping_* saturating_*
             len is_* contains* starts_with ends_with eq ne cmp partial_cmp count sum product parse join repeat replace
             to_string to_lowercase to_uppercase to_ascii_* binary_search load default with_capacity drop
             String.* Vec.new",
        ),
        copying: Words(
            "vec! bytes chars char_indices clone cloned collect copied iter keys lines split* to_owned to_vec trim* values
             chunks windows",
        ),
        picking: Words(
            "dbg! and_then as_* borrow borrow_mut chain enumerate expect filter filter_map first* flat_map fold for_each
             from get get_mut into into_iter iter_mut last* lock map map_err map_or max* min* new ok ok_or* peekable rev
             skip step_by unwrap* values_mut zip Rc.clone Arc.clone",
        ),
        changing: Words(
            "write! writeln! all any clear dedup drain entry extend* fetch_* fill find insert next or_* peek pop* position
             push* remove resize retain reverse set sort* store swap_remove take truncate",
        ),
        exiting: Words("process.exit process.abort"),
        types: Words("Vec VecDeque HashMap HashSet BTreeMap BTreeSet BinaryHeap String Option Result"),
    },
    layout: Layout { stand_in_return: Some(stand_in_return), ..Layout::OF_C },
    habits: Habits::with(Unset::Refused),
};

fn stand_in_return(of: &Type) -> Option<&'static str> {
    match of {
        Type::Bool => Some("return false;"),
        Type::Integer { .. } => Some("return 0;"),
        Type::Float { .. } => Some("return 0.0;"),
        Type::Optional(_) => Some("return None;"),
        Type::Text => Some("return String::new();"),
        _ => None,
    }
}
