//! A project's settings, source files and test command.
