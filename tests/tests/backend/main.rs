//! End-to-end tests of the compiler's back end.

mod adversary;
mod contracts;
mod cycles;
mod fences;
mod locality;
mod phases;
mod recipes;
mod stages;
