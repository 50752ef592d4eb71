//! A coverage run, from source files to stored results.
