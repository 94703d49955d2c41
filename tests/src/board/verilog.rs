//! Runs the generated Verilog under Verilator as a shared library in this process: the chip models
//! respond at every clock edge, which is too frequent for a pipe.
#![allow(unsafe_code)]

use std::ffi::c_void;

use fimdram_bitstreams::{Design, LinkKind};
use fimdram_driver::rtl::verilator::Simulator;
use libloading::Library;

use super::pins::{Fpga, Inputs, Outputs};

type StepFunction = unsafe extern "C" fn(*mut c_void, *const Inputs, *mut Outputs);

/// The model is never freed, because Verilator's runtime keeps thread-local pointers to it.
pub struct VerilatedFpga {
    board: *mut c_void,
    step: StepFunction,
}

// SAFETY: this value has the only pointer to the model, which has its own context and starts no
// threads.
unsafe impl Send for VerilatedFpga {}

impl VerilatedFpga {
    pub fn new(design: &Design, link: LinkKind) -> VerilatedFpga {
        let board = design.verilog().replace("module top(", "module board(");
        let define = if link == LinkKind::Fifo { "-DFIFO" } else { "-DUART" };
        let simulator = Simulator {
            verilog: &(board + include_str!("wrapper.v")),
            harness: include_str!("harness.cpp"),
            options: &[define, "-CFLAGS", "-fPIC", "-LDFLAGS", "-shared"],
        };
        let path = simulator.build(|| ()).unwrap();
        // SAFETY: the library is built from harness.cpp, whose functions have these types. It is
        // never unloaded.
        unsafe {
            let library = Box::leak(Box::new(Library::new(path).unwrap()));
            let new = library.get::<unsafe extern "C" fn() -> *mut c_void>(b"board_new").unwrap();
            VerilatedFpga { board: new(), step: *library.get(b"board_step").unwrap() }
        }
    }
}

impl Fpga for VerilatedFpga {
    fn step_edge(&mut self, inputs: Inputs) -> Outputs {
        let mut outputs = Outputs::default();
        // SAFETY: the model is never freed, and the two structs have the sizes of wrapper.v's two
        // vectors.
        unsafe { (self.step)(self.board, &inputs, &mut outputs) };
        outputs
    }
}
