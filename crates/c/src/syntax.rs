//! Parses preprocessed text with libclang, and copies out the functions of measured files as plain data.
//!
//! All use of libclang is here. It goes through `clang-sys`, because the `clang` crate allows one thread per process.

#![allow(non_upper_case_globals)] // libclang's constants, as patterns.

use std::ffi::{CStr, CString, c_int};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::ptr::null_mut;
use std::sync::{Arc, OnceLock};

use clang_sys::*;
use glasstest_model::{Literal, Record, Type};

use crate::preprocessed::Preprocessed;

pub const MISSING_LIBCLANG: &str = if cfg!(target_os = "macos") {
    "measuring C needs libclang; install it with `xcode-select --install`, or set LIBCLANG_PATH"
} else {
    "measuring C needs libclang; install it with `sudo apt install libclang-dev` (Fedora: `clang-libs`), or set LIBCLANG_PATH"
};

/// The text may come from gcc. These let clang read what only gcc has, and what newer clangs refuse by default.
const LENIENCY: [&str; 14] = [
    "-xc",
    "-undef",
    "-Wno-everything",
    "-ferror-limit=0",
    "-fno-spell-checking",
    "-fbracket-depth=5000",
    "-D_Float16=float",
    "-D_Float32=float",
    "-D_Float32x=double",
    "-D_Float64=double",
    "-D_Float64x=long double",
    "-D_Float128=long double",
    "-D__builtin_va_arg_pack()=0",
    "-D__builtin_va_arg_pack_len()=0",
];

const NOT_ATOMIC: [&str; 2] = ["-D_Atomic(type)=__typeof__(type)", "-D_Atom_q=volatile"];

#[derive(Debug)]
pub struct Node {
    pub kind: CXCursorKind,
    /// Positions in [`Preprocessed::tokens`]. A statement's closing semicolon may be left out.
    pub tokens: Range<usize>,
    /// The token that names a declaration or a label; for a reference, the one that names its target.
    pub name: usize,
    pub role: Role,
    /// Of a variable or a cast; for a function, what it returns; for a binary operator, what its left operand is converted to.
    pub ty: Type,
    /// Set for a constant expression, unless it is a part of a larger one.
    pub value: Option<Literal>,
    /// Whether it is made of nothing but literals, enumerators and sizes.
    pub is_constant: bool,
    /// Of a variable's declaration.
    pub is_volatile: bool,
    /// Of a member.
    pub is_in_union: bool,
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    None,
    StaticVariable,
    ExternalVariable,
    /// An expression whose type is an array.
    Array,
    /// A call that never comes back.
    Halting,
    /// A choice of `_Generic` whose type shows that it was not made.
    NotChosen,
}

#[derive(Default)]
pub struct Syntax {
    /// The definitions whose bodies open in a measured file.
    pub functions: Vec<Node>,
    /// The variables outside functions that measured files define.
    pub globals: Vec<Global>,
    /// The token at which each error lies, and its message.
    pub errors: Vec<(usize, String)>,
    /// The structs that those functions take, return or are given pointers to.
    pub records: Vec<Record>,
}

pub struct Global {
    /// From its name to the end of its initial value.
    pub tokens: Range<usize>,
    pub is_static: bool,
}

/// Loads libclang for this thread, and gives its path.
pub fn load() -> Option<&'static Path> {
    static LIBRARY: OnceLock<Option<Arc<SharedLibrary>>> = OnceLock::new();
    let library =
        LIBRARY.get_or_init(|| load_from_known_place().or_else(|| load_manually().ok()).map(Arc::new)).as_ref()?;
    set_library(Some(library.clone()));
    Some(library.path())
}

/// `clang-sys` can be given a path only in this variable. It is unset again, as the user's own builds read it too.
fn load_from_known_place() -> Option<SharedLibrary> {
    const VARIABLE: &str = "LIBCLANG_PATH";
    let find = || glasstest_runner::installation::libclang().or_else(debians);
    let path = std::env::var_os(VARIABLE).is_none().then(find)??;
    // SAFETY: Rust's own uses of the environment take a lock. Of the C code in this process, libclang is not loaded yet,
    // and SQLite doesn't run while source is being read.
    unsafe { std::env::set_var(VARIABLE, path) };
    let library = load_manually();
    // SAFETY: as above.
    unsafe { std::env::remove_var(VARIABLE) };
    library.ok()
}

/// The newest that Debian or Ubuntu has installed, if nothing points to another. The search by `clang-sys` takes longer than
/// all the rest of a command on a small file.
fn debians() -> Option<PathBuf> {
    let configurer = std::env::split_paths(&std::env::var_os("PATH")?).find(|it| it.join("llvm-config").is_file());
    let is_directed = configurer.is_some_and(|it| it != Path::new("/usr/bin"))
        || ["LLVM_CONFIG_PATH", "LD_LIBRARY_PATH"].iter().any(|it| std::env::var_os(it).is_some());
    let library = |entry: std::fs::DirEntry| {
        let version: u32 = entry.file_name().to_str()?.strip_prefix("llvm-")?.parse().ok()?;
        Some((version, entry.path().join("lib/libclang.so.1"))).filter(|it| it.1.is_file())
    };
    let folders = std::fs::read_dir("/usr/lib").ok().filter(|_| !is_directed)?;
    folders.flatten().filter_map(library).max().map(|it| it.1)
}

/// `flags` are those of the compiler's that change what preprocessed text means.
pub fn parse(unit: &Preprocessed, flags: &[String]) -> Result<Syntax, String> {
    crate::depth::check(unit)?;
    load().ok_or(MISSING_LIBCLANG)?;
    // Where the compiler has no such types, the C library defines them.
    let defines_floats = unit.text.contains("typedef float _Float32;");
    let lenient = LENIENCY.into_iter().filter(|it| !(defines_floats && it.starts_with("-D_Float")));
    let text = without_atomics(unit);
    let lenient = lenient.chain(text.iter().flat_map(|_| NOT_ATOMIC)).chain(unit.is_c23.then_some("-std=gnu2x"));
    let text = text.as_ref().unwrap_or(&unit.text);
    let flags: Vec<CString> = lenient.chain(flags.iter().map(String::as_str)).flat_map(CString::new).collect();
    let flags: Vec<_> = flags.iter().map(|it| it.as_ptr()).collect();
    let name = c"glasstest.c".as_ptr();
    let mut file = CXUnsavedFile { Filename: name, Contents: text.as_ptr().cast(), Length: text.len() as _ };
    // SAFETY: the name, flags and text outlive the translation unit, and no cursor or diagnostic outlives that.
    unsafe {
        let index = clang_createIndex(0, 0);
        let parsed = clang_parseTranslationUnit(index, name, flags.as_ptr(), flags.len() as c_int, &mut file, 1, 0);
        let syntax = (!parsed.is_null()).then(|| Reader { unit }.read(parsed));
        clang_disposeTranslationUnit(parsed);
        clang_disposeIndex(index);
        syntax.ok_or_else(|| "libclang can't read it".to_string())
    }
}

/// gcc's `<stdatomic.h>` passes atomic objects to built-ins that clang allows only plain ones. This gives the text in
/// which [`NOT_ATOMIC`] makes them plain, with every token where it was.
fn without_atomics(unit: &Preprocessed) -> Option<String> {
    let mut text = (unit.text.contains("_Atomic") && !unit.text.contains("__c11_atomic")).then(|| unit.text.clone())?;
    for token in (0..unit.tokens.len()).filter(|&it| unit.word(it) == "_Atomic" && unit.word(it + 1) != "(") {
        let span = unit.tokens[token].span;
        text.replace_range(span.start as usize..span.end as usize, "_Atom_q");
    }
    Some(text)
}

/// Only made while a translation unit is alive, which is all that the calls to libclang below require.
struct Reader<'u> {
    unit: &'u Preprocessed,
}

impl Reader<'_> {
    fn read(&self, parsed: CXTranslationUnit) -> Syntax {
        // SAFETY: see `Reader`.
        unsafe {
            let error = |index| {
                let diagnostic = clang_getDiagnostic(parsed, index);
                let place = self.token(clang_getDiagnosticLocation(diagnostic));
                let is_error = clang_getDiagnosticSeverity(diagnostic) >= CXDiagnostic_Error;
                let error = is_error.then(|| (place, string(clang_getDiagnosticSpelling(diagnostic))));
                clang_disposeDiagnostic(diagnostic);
                error
            };
            let is_measured = |cursor: &CXCursor| {
                let last = self.tokens(*cursor).end.saturating_sub(1);
                self.unit.word(last) == "}" && self.unit.tokens[last].origin.is_some()
            };
            let global = |&cursor: &CXCursor| {
                let (name, storage) =
                    (self.token(clang_getCursorLocation(cursor)), clang_Cursor_getStorageClass(cursor));
                let is_defined = storage != CX_SC_Extern && self.unit.tokens.get(name)?.origin.is_some();
                is_defined.then(|| Global { tokens: name..self.tokens(cursor).end, is_static: storage == CX_SC_Static })
            };
            let top_level = children(clang_getTranslationUnitCursor(parsed));
            let globals = top_level.iter().filter(|it| it.kind == CXCursor_VarDecl).filter_map(global).collect();
            let functions = top_level.into_iter().filter(|it| it.kind == CXCursor_FunctionDecl).filter(is_measured);
            let (functions, mut records) = (Vec::from_iter(functions), Vec::new());
            for &function in &functions {
                note_record(clang_getCursorResultType(function), &mut records);
                for at in 0..clang_Cursor_getNumArguments(function) {
                    let declared = clang_getCursorType(clang_Cursor_getArgument(function, at as u32));
                    note_record(declared, &mut records);
                    note_record(clang_getPointeeType(clang_getCanonicalType(declared)), &mut records);
                }
            }
            Syntax {
                functions: functions.into_iter().map(|it| self.node(it)).collect(),
                records,
                globals,
                errors: (0..clang_getNumDiagnostics(parsed)).filter_map(error).collect(),
            }
        }
    }

    fn token(&self, location: CXSourceLocation) -> usize {
        let mut offset = 0;
        // SAFETY: see `Reader`.
        unsafe { clang_getExpansionLocation(location, null_mut(), null_mut(), null_mut(), &mut offset) };
        self.unit.token_at(offset)
    }

    fn tokens(&self, cursor: CXCursor) -> Range<usize> {
        // SAFETY: see `Reader`.
        unsafe {
            let extent = clang_getCursorExtent(cursor);
            self.token(clang_getRangeStart(extent))..self.token(clang_getRangeEnd(extent))
        }
    }

    fn node(&self, cursor: CXCursor) -> Node {
        // SAFETY: see `Reader`.
        unsafe {
            let (kind, ty) = (cursor.kind, clang_getCanonicalType(clang_getCursorType(cursor)));
            let mut inner = children(cursor);
            inner.retain(|it| {
                clang_isExpression(it.kind) + clang_isStatement(it.kind) > 0
                    || matches!(it.kind, CXCursor_VarDecl | CXCursor_TypedefDecl | CXCursor_LabelRef)
                    || it.kind == CXCursor_ParmDecl && kind == CXCursor_FunctionDecl
            });
            let mut nodes: Vec<Node> = inner.iter().map(|&it| self.node(it)).collect();
            if kind == CXCursor_FunctionDecl {
                // The parameters of a function that it returns a pointer to are among its children too.
                let own =
                    (0..clang_Cursor_getNumArguments(cursor)).map(|it| clang_Cursor_getArgument(cursor, it as u32));
                let own: Vec<_> = own.map(|it| self.token(clang_getCursorLocation(it))).collect();
                nodes.retain(|it| it.kind == CXCursor_CompoundStmt || own.contains(&it.name));
                inner.clear();
            }
            let is_reference = matches!(kind, CXCursor_DeclRefExpr | CXCursor_LabelRef);
            let target = if is_reference { clang_getCursorReferenced(cursor) } else { cursor };
            let is_constant = match kind {
                CXCursor_IntegerLiteral | CXCursor_FloatingLiteral | CXCursor_CharacterLiteral => true,
                CXCursor_DeclRefExpr => target.kind == CXCursor_EnumConstantDecl,
                CXCursor_UnaryExpr => evaluate(cursor).is_some(),
                CXCursor_CStyleCastExpr => nodes.last().is_some_and(|it| it.is_constant),
                CXCursor_UnexposedExpr
                | CXCursor_ParenExpr
                | CXCursor_UnaryOperator
                | CXCursor_BinaryOperator
                | CXCursor_ConditionalOperator => !nodes.is_empty() && nodes.iter().all(|it| it.is_constant),
                _ => false,
            };
            for (node, &child) in nodes.iter_mut().zip(&inner) {
                if node.is_constant && !is_constant {
                    node.value = evaluate(child);
                }
                let has_its_type = || clang_equalTypes(clang_getCanonicalType(clang_getCursorType(child)), ty) != 0;
                if kind == CXCursor_GenericSelectionExpr && !has_its_type() {
                    node.role = Role::NotChosen;
                }
            }
            let ty = match kind {
                CXCursor_FunctionDecl => type_of(clang_getCursorResultType(cursor)),
                CXCursor_VarDecl | CXCursor_ParmDecl | CXCursor_CStyleCastExpr => type_of(clang_getCursorType(cursor)),
                _ if is_constant || kind == CXCursor_ConditionalOperator => type_of(ty),
                CXCursor_BinaryOperator if let Some(&left) = inner.first() => type_of(clang_getCursorType(left)),
                _ => Type::Unknown,
            };
            let (tokens, name) = (self.tokens(cursor), self.token(clang_getCursorLocation(target)));
            let is_volatile = kind == CXCursor_VarDecl
                && clang_isVolatileQualifiedType(clang_getCanonicalType(clang_getCursorType(cursor))) != 0;
            Node {
                kind,
                tokens,
                name,
                role: role_of(cursor),
                ty,
                value: None,
                is_constant,
                is_in_union: kind == CXCursor_MemberRefExpr && is_in_union(clang_getCursorReferenced(cursor)),
                is_volatile,
                children: nodes,
            }
        }
    }
}

fn children(parent: CXCursor) -> Vec<CXCursor> {
    extern "C" fn collect(child: CXCursor, _: CXCursor, found: CXClientData) -> CXChildVisitResult {
        // SAFETY: `found` is the vector below.
        unsafe { &mut *found.cast::<Vec<CXCursor>>() }.push(child);
        CXChildVisit_Continue
    }
    let mut found = Vec::<CXCursor>::new();
    // SAFETY: see `Reader`.
    unsafe { clang_visitChildren(parent, collect, (&raw mut found).cast()) };
    found
}

fn string(text: CXString) -> String {
    // SAFETY: the string is copied before it is freed.
    unsafe {
        let pointer = clang_getCString(text);
        let copy = if pointer.is_null() { String::new() } else { CStr::from_ptr(pointer).to_string_lossy().into() };
        clang_disposeString(text);
        copy
    }
}

fn evaluate(cursor: CXCursor) -> Option<Literal> {
    // SAFETY: the result is read before it is freed.
    unsafe {
        let result = Some(clang_Cursor_Evaluate(cursor)).filter(|it| !it.is_null())?;
        let value = match clang_EvalResult_getKind(result) {
            CXEval_Int => Some(match clang_EvalResult_getAsLongLong(result) {
                ..0 if clang_EvalResult_isUnsignedInt(result) != 0 => Literal::Other { truthy: true },
                value => Literal::Integer(value),
            }),
            CXEval_Float => Some(Literal::Float(clang_EvalResult_getAsDouble(result))),
            _ => None,
        };
        clang_EvalResult_dispose(result);
        value
    }
}

/// Also through structs with no name.
fn is_in_union(field: CXCursor) -> bool {
    // SAFETY: the cursors are of a unit that is alive.
    unsafe {
        let record = clang_getCursorSemanticParent(field);
        record.kind == CXCursor_UnionDecl || clang_Cursor_isAnonymousRecordDecl(record) != 0 && is_in_union(record)
    }
}

fn role_of(cursor: CXCursor) -> Role {
    // SAFETY: see `Reader`.
    unsafe {
        match cursor.kind {
            CXCursor_VarDecl => match clang_Cursor_getStorageClass(cursor) {
                CX_SC_Static => Role::StaticVariable,
                CX_SC_Extern => Role::ExternalVariable,
                _ => Role::None,
            },
            CXCursor_CallExpr => {
                // The attribute follows the function's own parameters; inside them it would be a callback's.
                let callee = string(clang_getTypeSpelling(clang_getCursorType(clang_getCursorReferenced(cursor))));
                let halts = callee.starts_with("void (") && callee.ends_with("__attribute__((noreturn))");
                if halts { Role::Halting } else { Role::None }
            }
            _ if clang_getArrayElementType(clang_getCanonicalType(clang_getCursorType(cursor))).kind
                != CXType_Invalid =>
            {
                Role::Array
            }
            _ => Role::None,
        }
    }
}

/// Notes a struct, or the items of an array of them, with those inside it. Its fields must be whole, and have names.
fn note_record(declared: CXType, records: &mut Vec<Record>) {
    // SAFETY: see `Reader`.
    unsafe {
        let ty = clang_getCanonicalType(declared);
        if clang_getArrayElementType(ty).kind != CXType_Invalid {
            return note_record(clang_getArrayElementType(ty), records);
        }
        let declaration = clang_getCursorDefinition(clang_getTypeDeclaration(ty));
        let (CXCursor_StructDecl, Type::Named(name)) = (declaration.kind, type_of(declared)) else { return };
        if name.contains('(') || records.iter().any(|it| it.name == name) {
            return;
        }
        let mut members = children(declaration);
        let is_odd = |it: &CXCursor| clang_Cursor_isBitField(*it) + clang_Cursor_isAnonymousRecordDecl(*it) > 0;
        let has_odd_ones = members.iter().any(is_odd);
        members.retain(|it| it.kind == CXCursor_FieldDecl);
        if has_odd_ones || members.is_empty() {
            return;
        }
        let field = |&cursor: &CXCursor| {
            let declared = clang_getCursorType(cursor);
            note_record(declared, records);
            let length = usize::try_from(clang_getArraySize(clang_getCanonicalType(declared))).ok();
            (string(clang_getCursorSpelling(cursor)), type_of(declared), length)
        };
        let fields = members.iter().map(field).collect();
        records.push(Record { name, fields });
    }
}

fn type_of(declared: CXType) -> Type {
    // SAFETY: see `Reader`.
    unsafe {
        let ty = clang_getCanonicalType(declared);
        let bits = || u8::try_from(clang_Type_getSizeOf(ty) * 8).ok();
        match ty.kind {
            CXType_Invalid => Type::Unknown,
            CXType_Void => Type::Nothing,
            CXType_Bool => Type::Bool,
            CXType_Char_U..=CXType_UInt128 => Type::Integer { bits: bits(), signed: false },
            CXType_Char_S..=CXType_Int128 => Type::Integer { bits: bits(), signed: true },
            CXType_Float..=CXType_LongDouble => Type::Float { bits: bits().unwrap_or(64) },
            CXType_Enum => type_of(clang_getEnumDeclIntegerType(clang_getTypeDeclaration(ty))),
            CXType_Pointer => Type::Pointer(type_of(clang_getPointeeType(ty)).into()),
            CXType_ConstantArray | CXType_IncompleteArray | CXType_VariableArray => {
                Type::List(type_of(clang_getArrayElementType(ty)).into())
            }
            // The spelling of a type with no name goes on to give a path.
            _ => Type::Named(string(clang_getTypeSpelling(declared)).split(" at ").next().unwrap_or("").into()),
        }
    }
}
