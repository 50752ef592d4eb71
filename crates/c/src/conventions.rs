//! How C calls, and what its standard library does.

use glasstest_model::Type;
use glasstest_model::conventions::{Calls, Conventions, Layout, Library, Receiver, Words};
use glasstest_model::{Habits, Unset};

pub static CONVENTIONS: Conventions = Conventions {
    calls: Calls {
        receiver: Receiver::Parameter(""),
        constructors: Words::NONE,
        initialisers: Words::NONE,
        loaders: Words::NONE,
        implicit_methods: Words::NONE,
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
        has_pointers: true,
        operators_see_contents: false,
        has_keyword_arguments: false,
        has_keyed_literals: false,
        can_call_fields: true,
    },
    library: Library {
        computing: Words(
            "abs labs llabs fabs ceil floor round sqrt pow exp log log2 log10 sin cos tan fmod fmin fmax atof atoi atol
             calloc malloc free strdup strndup memcmp strcmp strncmp strcasecmp strlen strnlen strspn strcspn
             isalnum isalpha isdigit islower isprint isspace isupper isxdigit tolower toupper __ctype_*
             printf fprintf vprintf vfprintf puts fputs putchar putc fputc fflush perror __assert_fail __builtin_expect",
        ),
        copying: Words::NONE,
        picking: Words("memchr strchr strrchr strstr strpbrk realloc bsearch"),
        changing: Words("memcpy memmove memset strcat strcpy strncat strncpy sprintf snprintf vsnprintf qsort"),
        exiting: Words("exit _exit _Exit abort"),
        unknown: Words::NONE,
        ordinary_namespaces: Words("*"),
        stateful_types: Words::NONE,
        filling: Words::NONE,
        calling: Words("bsearch qsort"),
        currying: Words::NONE,
        applying: Words::NONE,
        output_keywords: Words::NONE,
        iterating: Words::NONE,
        external: Words("fprintf vfprintf fputs fputc putc"),
        state: Words::NONE,
        array_modules: Words::NONE,
        types: Words::NONE,
        plain_types: Words::NONE,
        function_types: Words::NONE,
    },
    layout: Layout { stand_in_return: Some(stand_in_return), ..Layout::OF_C },
    habits: Habits::with(Unset::FaultUnlessFilledIn),
};

fn stand_in_return(of: &Type) -> Option<&'static str> {
    matches!(of, Type::Bool | Type::Integer { .. } | Type::Float { .. } | Type::Pointer(_) | Type::Text)
        .then_some("return 0;")
}
