//! The Java front end.
