//! The language-neutral model of a program, and what a front end must provide.
