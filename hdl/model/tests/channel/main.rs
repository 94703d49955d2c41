//! Black-box tests of a channel: DRAM commands in, read data out.

mod accesses;
mod faults;
mod host;
mod instructions;
mod sequencing;
