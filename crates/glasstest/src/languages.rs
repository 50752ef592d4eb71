//! The languages that glasstest knows.

pub static ALL: glasstest_project::Languages = &[
    // One to a line, each the unit struct of its crate.
    &glasstest_javascript::JavaScript,
    &glasstest_python::Python,
    &glasstest_java::Java,
    &glasstest_rust::Rust,
    &glasstest_c::C,
];
