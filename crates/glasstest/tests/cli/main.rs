//! End-to-end tests: the real binary in front of real interpreters, compilers and test runners.

mod affected;
mod c;
mod check;
mod compare;
mod design;
mod edges;
mod editor;
mod faults;
mod general;
mod generate;
mod graph;
mod html;
mod java;
mod javascript;
mod limits;
mod mutation;
mod packages;
mod parsers;
mod paths;
mod python;
mod random_programs;
mod rust;
mod slices;
mod support;
mod tutorial;
