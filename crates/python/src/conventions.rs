//! How Python calls, and what its standard library does.

use glasstest_model::conventions::{Calls, Conventions, Layout, Library, Receiver, Words};
use glasstest_model::{Binding, Habits, Unset};

pub static CONVENTIONS: Conventions = Conventions {
    calls: Calls {
        receiver: Receiver::FirstParameter { static_marks: Words("staticmethod"), class_marks: Words("classmethod") },
        constructors: Words("__init__ __new__ __post_init__"),
        initialisers: Words::NONE,
        loaders: Words::NONE,
        implicit_methods: Words("__* visit_*"),
        indexing_methods: Words("__getitem__ __setitem__"),
        forwarding_methods: Words("__getattr__ __getattribute__ __setattr__ __setitem__ __delitem__"),
        updating_methods: Words("__iadd__ __isub__ __imul__ __itruediv__ __ipow__ __iand__ __ior__ __ixor__"),
        attribute_holders: Words("type __class__"),
        tables_of_fields: Words("__dict__"),
        accessor_marks: Words("*property setter"),
        open_class_marks: Words("Protocol"),
        public_mark: None,
        module_loaders: Words::NONE,
        package_files: Words("__init__"),
        has_absolute_imports: true,
        shares_names: false,
        has_pointers: false,
        operators_see_contents: true,
        has_keyword_arguments: true,
        has_keyed_literals: false,
        can_call_fields: true,
    },
    library: Library {
        computing: Words(
            "abs all any ascii bin bool bytes callable chr complex divmod float format hasattr hash hex id int isinstance
             issubclass len oct ord pow print range repr round str sum type deepcopy dumps loads pprint
             capitalize casefold center count decode encode endswith find index isalnum isalpha isdigit isdecimal islower
             isnumeric isspace isupper isdisjoint issubset issuperset join ljust lower lstrip partition removeprefix
             removesuffix replace rfind rindex rjust rpartition rsplit rstrip split splitlines startswith strip title
             translate upper zfill bit_length group groups groupdict match fullmatch search findall finditer sub span
             isoformat strftime total_seconds debug info warning error exception critical warn sleep
             math.* re.* operator.* string.* statistics.* bisect.bisect* stdout.* stderr.* logging.debug logging.info logging.warning logging.error
             date datetime time timedelta timezone fromisoformat fromordinal fromtimestamp strptime combine astimezone
             toordinal timetuple timestamp isocalendar isoweekday weekday utcoffset now today utcnow time.* calendar.*
             is_integer as_integer_ratio quantize to_integral* to_bytes from_bytes fromhex isascii isidentifier
             isprintable expandtabs swapcase maketrans getvalue digest hexdigest dir object slice struct.pack
             struct.unpack* struct.calcsize base64.b* binascii.* unicodedata.* textwrap.* fnmatch.* html.* platform.*
             inspect.is* os.fspath quote quote_plus unquote unquote_plus urlencode urljoin urlparse urlsplit
             urlunparse urlunsplit
             path.abspath path.basename path.dirname path.isabs path.join path.norm* path.relpath path.split*",
        ),
        copying: Words(
            "bytearray copy defaultdict deque dict enumerate filter frozenset items keys list map most_common namedtuple
             reversed set sorted tuple values zip union intersection difference symmetric_difference
             chain combinations* permutations product zip_longest fromkeys
             dataclasses.replace",
        ),
        picking: Words(
            "cast get getattr iter max min super vars reduce partial wraps lru_cache cache dataclass re.finditer
             property staticmethod classmethod setter abstractmethod contextmanager with_traceback
             logging.getLogger",
        ),
        changing: Words(
            "add append appendleft clear discard extend extendleft insert pop popitem popleft remove reverse rotate
             setdefault sort update next setattr delattr heapify heappop heappush heappushpop heapreplace insort
             write writelines put
             get() operator.setitem operator.delitem path.append path.insert",
        ),
        exiting: Words("exit quit sys.exit os._exit os.abort"),
        unknown: Words::NONE,
        ordinary_namespaces: Words(
            "abc bisect builtins bytes collections contextlib copy dataclasses date datetime dict environ float functools
             heapq int itertools json list parse pprint set str typing warnings",
        ),
        stateful_types: Words::NONE,
        filling: Words::NONE,
        calling: Words(
            "cache dataclass defaultdict dumps filter insort iter loads lru_cache map max min partial reduce sort sorted sub
             subn wraps bisect* call
             property setter contextmanager",
        ),
        currying: Words("partial"),
        applying: Words::NONE,
        output_keywords: Words("file out"),
        iterating: Words("iter open enumerate filter map reversed zip chain cycle groupby islice finditer reader *Reader *IO"),
        external: Words("write* read_* flush execute* commit exists is_file is_dir iterdir glob open mkdir touch unlink"),
        state: Words("environ os.environ sys.argv sys.path sys.modules"),
        array_modules: Words("numpy pandas scipy torch cupy xarray"),
        types: Words("bytes defaultdict deque dict frozenset list set str tuple Dict List Set Tuple"),
        plain_types: Words::NONE,
        function_types: Words::NONE,
    },
    layout: Layout {
        line_comment: "#",
        empty_statement: "pass",
        blocks_need_a_statement: true,
        needs_declarations: false,
        checks_handlers: false,
        stand_in_return: None,
    },
    habits: Habits {
        unavoidable: &[Binding::Unpacked, Binding::Item],
        updates_in_place: true,
        is_built_in,
        ..Habits::with(Unset::Fault)
    },
};

/// In any version, or on any system. The interpreter gives modules and classes their names with two underscores.
pub fn is_built_in(name: &str) -> bool {
    ruff_python_stdlib::builtins::is_python_builtin(name, u8::MAX, false)
        || name.starts_with("__") && name.ends_with("__")
        || ["WindowsError", "_"].contains(&name)
}
