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
        indexing_methods: Words::NONE,
        forwarding_methods: Words::NONE,
        updating_methods: Words::NONE,
        attribute_holders: Words::NONE,
        tables_of_fields: Words::NONE,
        accessor_marks: Words::NONE,
        open_class_marks: Words("trait"),
        public_mark: Some("pub"),
        module_loaders: Words::NONE,
        package_files: Words("mod lib main"),
        has_absolute_imports: false,
        shares_names: true,
        has_pointers: true,
        operators_see_contents: true,
        has_keyword_arguments: false,
        has_keyed_literals: true,
        can_call_fields: false,
    },
    library: Library {
        computing: Words(
            "print! println! eprint! eprintln! format! format_args! panic! todo! unimplemented! unreachable!
             abs abs_diff pow powi powf sqrt floor ceil round signum rem_euclid clamp checked_* wrapping_* saturating_*
             len is_* contains* starts_with ends_with eq ne cmp partial_cmp count sum product parse join repeat
             to_string to_lowercase to_uppercase to_ascii_* binary_search* partition_point load default with_capacity
             drop rposition String.* Vec.new
             len_utf8 leading_zeros trailing_zeros count_ones div_ceil to_le_bytes to_be_bytes from_le_bytes
             from_be_bytes to_digit to_string_lossy to_path_buf display",
        ),
        copying: Words(
            "vec! bytes chars char_indices clone cloned collect copied iter keys lines split* to_owned to_vec trim* values
             chunks chunk_by windows partition",
        ),
        picking: Words(
            "dbg! and_then as_* borrow borrow_mut chain enumerate expect filter filter_map first* flat_map fold for_each
             from get get_mut into into_iter iter_mut last* lock map map_* max* min* new ok ok_or* peekable rev
             skip* step_by unwrap* values_mut zip context with_context flatten inspect_err reduce take_while then then_some
             try_for_each Rc.clone Arc.clone
             into_owned into_bytes strip_prefix strip_suffix try_from try_into from_utf8* iter.once then_with",
        ),
        changing: Words(
            "write! writeln! all and_modify any clear dedup* drain entry extend* fetch_* fill find find_map get_or_* insert
             next or_* peek pop* position rfind push* remove replace resize retain reverse set sort* store swap_remove take
             truncate
             copy_from_slice reserve next_back nth write_char write_str
             split_off",
        ),
        exiting: Words("process.exit process.abort"),
        unknown: Words("fs.*"),
        ordinary_namespaces: Words("*"),
        stateful_types: Words::NONE,
        filling: Words::NONE,
        calling: Words(
            "*_by *_by_key *_by_cached_key *_else *_with *_and is_none_or *_map *_while *_each *_modify all and_then any contains* filter
             find fold get_or_init inspect_err map* new partition* position reduce replace retain rfind rposition split* then
             trim* with_context"),
        currying: Words::NONE,
        applying: Words::NONE,
        output_keywords: Words::NONE,
        iterating: Words::NONE,
        external: Words("read read_* write write_all flush exists is_file is_dir"),
        state: Words::NONE,
        array_modules: Words::NONE,
        types: Words("Vec VecDeque HashMap HashSet BTreeMap BTreeSet BinaryHeap String Option Result"),
        plain_types: Words(
            "mut const bool char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 Box Rc Arc Cell RefCell Mutex
             RwLock Cow Range RangeInclusive Ordering Path PathBuf OsStr OsString Duration Instant Formatter",
        ),
        function_types: Words("fn Fn FnMut FnOnce dyn impl"),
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
