//! How JavaScript calls, and what its standard library does.

use glasstest_model::conventions::{Calls, Conventions, Layout, Library, Receiver, Words};
use glasstest_model::{Habits, Unset};

pub static CONVENTIONS: Conventions = Conventions {
    calls: Calls {
        receiver: Receiver::Keyword("this"),
        constructors: Words("constructor"),
        initialisers: Words::NONE,
        loaders: Words("<static>"),
        implicit_methods: Words("toString valueOf toJSON then next [Symbol.*"),
        indexing_methods: Words::NONE,
        forwarding_methods: Words::NONE,
        updating_methods: Words::NONE,
        attribute_holders: Words("prototype constructor globalThis global window"),
        tables_of_fields: Words::NONE,
        accessor_marks: Words("get set"),
        open_class_marks: Words::NONE,
        public_mark: None,
        module_loaders: Words("require import"),
        package_files: Words("index"),
        has_absolute_imports: false,
        shares_names: false,
        has_pointers: false,
        operators_see_contents: true,
        has_keyword_arguments: false,
        has_keyed_literals: true,
        can_call_fields: true,
    },
    library: Library {
        computing: Words(
            "BigInt Boolean Number String Symbol isFinite isNaN parseFloat parseInt structuredClone encodeURI* decodeURI*
             charAt charCodeAt codePointAt endsWith every findIndex has hasOwn hasOwnProperty includes indexOf isArray
             join keys lastIndexOf localeCompare match matchAll normalize padEnd padStart repeat replace replaceAll search
             some split startsWith substr substring test toFixed toLowerCase toString toUpperCase trim* getTime
             console.* stdout.* stderr.* Math.* Number.* String.* JSON.* path.* assert assert.* require import
             Date Date.* Symbol.for Object.is Object.getOwnPropertyNames isBuffer byteLength toISOString toJSON toLocale*
             toPrecision getUTC* getFullYear getMonth getDate getDay getHours getMinutes getSeconds getMilliseconds
             getTimezoneOffset util.format util.inspect captureStackTrace",
        ),
        copying: Words(
            "Array concat entries filter flat flatMap forEach from fromEntries map of slice toReversed toSorted toSpliced
             values",
        ),
        picking: Words(
            "at find findLast get reduce reduceRight valueOf freeze bind Promise.* then catch finally Proxy Object.create
             getPrototypeOf getOwnPropertyDescriptor",
        ),
        changing: Words(
            "add clear copyWithin delete fill pop push reverse set shift sort splice unshift next exec write
             Object.assign Object.defineProperty Object.defineProperties",
        ),
        exiting: Words("process.exit process.abort"),
        unknown: Words::NONE,
        ordinary_namespaces: Words("Array BigInt Buffer Error Object Reflect Symbol prototype"),
        stateful_types: Words::NONE,
        filling: Words::NONE,
        calling: Words(
            "bind catch every filter finally find* flatMap forEach from map reduce* replace* some sort then toSorted
             parse stringify throws doesNotThrow rejects doesNotReject try"),
        currying: Words("bind"),
        applying: Words("apply call"),
        output_keywords: Words::NONE,
        iterating: Words("entries keys values matchAll"),
        external: Words("write end query"),
        state: Words("process.env process.argv"),
        array_modules: Words::NONE,
        types: Words("Array Map Set WeakMap WeakSet Date RegExp Promise ReadonlyArray"),
        plain_types: Words::NONE,
        function_types: Words::NONE,
    },
    layout: Layout::OF_C,
    habits: Habits::with(Unset::Undefined),
};
