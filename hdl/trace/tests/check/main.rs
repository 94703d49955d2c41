//! Valid and invalid inputs for each checker rule.

mod builder;
mod dram;
mod external_tools;
mod file;
mod microkernel;
mod modes;
mod order;
mod reads;
mod reference;
mod strict;
mod timing;
mod variants;
