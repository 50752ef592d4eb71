//! How Java calls, and what its standard library does.

use glasstest_model::Type;
use glasstest_model::conventions::{Calls, Conventions, Layout, Library, Receiver, Words};
use glasstest_model::{Binding, Habits, Unset};

pub static CONVENTIONS: Conventions = Conventions {
    calls: Calls {
        receiver: Receiver::Keyword("this"),
        constructors: Words::NONE,
        initialisers: Words("<fields> <initialiser>"),
        loaders: Words("<static*"),
        implicit_methods: Words(
            "toString equals hashCode compareTo compare iterator hasNext next close run call apply accept test",
        ),
        indexing_methods: Words::NONE,
        forwarding_methods: Words::NONE,
        updating_methods: Words::NONE,
        attribute_holders: Words::NONE,
        tables_of_fields: Words::NONE,
        accessor_marks: Words::NONE,
        open_class_marks: Words::NONE,
        public_mark: None,
        module_loaders: Words::NONE,
        package_files: Words::NONE,
        has_absolute_imports: false,
        shares_names: true,
        has_pointers: false,
        operators_see_contents: true,
        has_keyword_arguments: false,
        has_keyed_literals: false,
        can_call_fields: false,
    },
    library: Library {
        computing: Words(
            "charAt codePointAt compareTo contains* count endsWith equals* format hashCode hasNext indexOf isBlank isEmpty
             isPresent join lastIndexOf length matches name ordinal repeat size split startsWith strip substring sum
             toCharArray toLowerCase toString toUpperCase trim valueOf *Value *Match getClass getMessage binarySearch
             debug info warn error out.* err.* Math.* String.* Integer.* Long.* Double.* Float.* Boolean.* Character.*
             replaceFirst printStackTrace currentTimeMillis nanoTime Pattern.* Objects.hash*
             Objects.isNull Objects.nonNull Byte.* Short.* Collections.empty* Optional.empty Charset.forName Instant.*
             Duration.* BigInteger.* BigDecimal.* getSimpleName isInstance isAssignableFrom",
        ),
        copying: Words(
            "clone collect copyOf* distinct filter flatMap forEach limit map mapTo* boxed of range rangeClosed skip sorted
             stream toArray toList Collectors.* Comparator.*
             ofNullable singleton singletonList singletonMap Stream.concat",
        ),
        picking: Words(
            "asList entrySet findFirst get getFirst getKey getLast getOrDefault iterator keySet max min orElse* peek*
             reduce requireNonNull subList unmodifiable* values
             getCause synchronized*",
        ),
        changing: Words(
            "add addAll addFirst addLast append clear compute* delete* fill insert merge next* offer* poll* pop push put*
             remove* replaceAll retainAll reverse set setCharAt setLength sort swap write *AndGet getAnd*",
        ),
        exiting: Words("System.exit"),
        unknown: Words("Files.*"),
        ordinary_namespaces: Words("*"),
        stateful_types: Words("ByteBuffer CharBuffer IntBuffer Formatter Matcher *Reader *InputStream"),
        filling: Words("toArray toChars"),
        calling: Words(
            "*Match *AndGet getAnd* binarySearch collect compute* filter flatMap forEach map* max merge min orElse* peek
             reduce removeIf replaceAll requireNonNull sort sorted toArray debug info warn error *By comparing* to*Map
             collectingAndThen filtering flatMapping reducing summ* averaging* toCollection"),
        currying: Words::NONE,
        applying: Words::NONE,
        output_keywords: Words::NONE,
        iterating: Words::NONE,
        external: Words("read* write* flush close execute* commit exists createNewFile mkdir*"),
        state: Words::NONE,
        array_modules: Words::NONE,
        types: Words(
            "List ArrayList LinkedList Map HashMap TreeMap LinkedHashMap Set HashSet TreeSet LinkedHashSet Deque ArrayDeque
             Queue PriorityQueue Stack Collection Optional StringBuilder StringBuffer Integer Long Double Character",
        ),
        plain_types: Words(
            "extends super boolean byte char short int long float double Boolean Byte Short Float Number BigInteger BigDecimal
             String CharSequence Class Date Calendar Locale TimeZone Duration Instant Charset File Path Pattern Entry",
        ),
        function_types: Words::NONE,
    },
    layout: Layout { checks_handlers: true, stand_in_return: Some(stand_in_return), ..Layout::OF_C },
    habits: Habits {
        unavoidable: &[Binding::Item, Binding::Caught, Binding::Matched],
        needs_jump_after_exit: true,
        ..Habits::with(Unset::Refused)
    },
};

fn stand_in_return(of: &Type) -> Option<&'static str> {
    match of {
        Type::Unknown => None,
        Type::Bool => Some("return false;"),
        Type::Integer { .. } | Type::Float { .. } => Some("return 0;"),
        _ => Some("return null;"),
    }
}
