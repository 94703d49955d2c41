//! The build flow: synthesis, place and route, and bitstream packing.

use std::fs;
use std::path::Path;

use fimdram_arch::Target;
use fimdram_gateware::board::LinkKind;

use crate::board::Board;
use crate::constraints;
use crate::digest::compute_sha256;
use crate::error::BuildError;
use crate::image::{Image, Manifest};
use crate::report::NextpnrReport;
use crate::tools::{self, ECPPACK, NEXTPNR, ToolError, YOSYS};

const SEED: u32 = 1;
const YOSYS_OPTIONS: [&str; 3] =
    ["-q", "-p", "read_verilog board.v; synth_ecp5 -top top -json board.json"];
const ECPPACK_OPTIONS: [&str; 3] = ["--compress", "board.config", "board.bit"];

/// A stage of the build flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BuildStage {
    /// Synthesis with yosys.
    Synthesis,
    /// Place and route with nextpnr.
    PlaceAndRoute,
    /// Bitstream packing with ecppack.
    Packing,
}

/// A target, a board and a link kind: the inputs that determine an image.
pub struct Design {
    board: Board,
    link: LinkKind,
    target: String,
    design_hash: String,
    verilog: String,
}

impl Design {
    /// Generates the Verilog for `target` on `board` with `link`.
    pub fn new(board: &Board, link: LinkKind, target: &Target) -> Result<Design, BuildError> {
        if !board.list_link_kinds().any(|available| available == link) {
            return Err(BuildError::NoLink { board: board.name.clone(), link });
        }
        let generated = board.to_spec().generate_design(target, link)?;
        Ok(Design {
            board: board.clone(),
            link,
            target: target.name.clone(),
            design_hash: format!("{:016x}", generated.hash),
            verilog: generated.verilog,
        })
    }

    /// Returns the board-level Verilog.
    pub fn verilog(&self) -> &str {
        &self.verilog
    }

    /// Hashes the Verilog, the pin constraints, the tool versions and the tool options. An image is
    /// stale if its manifest has a different `source_hash`.
    pub fn compute_source_hash(&self) -> String {
        let mut inputs = vec![self.verilog.clone(), self.generate_lpf()];
        inputs.extend(
            tools::list_pinned_tools()
                .chain(YOSYS_OPTIONS)
                .chain(ECPPACK_OPTIONS)
                .map(String::from),
        );
        inputs.extend(self.build_nextpnr_options());
        compute_sha256(inputs.join("\0"))
    }

    /// Runs yosys and returns the netlist in its JSON format.
    pub fn synthesise_netlist(&self) -> Result<Vec<u8>, BuildError> {
        self.run_yosys(tempfile::tempdir()?.path())
    }

    /// Builds the image, which takes minutes. Calls `on_stage` at the start of each stage.
    pub fn build_image(&self, mut on_stage: impl FnMut(BuildStage)) -> Result<Image, BuildError> {
        let build_directory = tempfile::tempdir()?;
        let build_directory = build_directory.path();
        on_stage(BuildStage::Synthesis);
        tools::check_version(NEXTPNR)?;
        let netlist = self.run_yosys(build_directory)?;

        on_stage(BuildStage::PlaceAndRoute);
        fs::write(build_directory.join("board.lpf"), self.generate_lpf())?;
        tools::run_tool(NEXTPNR, build_directory, &self.build_nextpnr_options())?;
        let report: NextpnrReport =
            serde_json::from_slice(&fs::read(build_directory.join("report.json"))?)
                .map_err(|cause| ToolError::Failed { tool: NEXTPNR, log: cause.to_string() })?;
        let clock_mhz = self.board.to_spec().clock_mhz;
        let fmax_mhz = report.check_fmax(clock_mhz)?;
        let input_delay_ns = report.check_input_delay(clock_mhz)?;

        on_stage(BuildStage::Packing);
        tools::run_tool(ECPPACK, build_directory, &ECPPACK_OPTIONS)?;
        let bitstream = fs::read(build_directory.join("board.bit"))?;
        let manifest = Manifest {
            board: self.board.name.clone(),
            loader_board: self.board.loader_board.clone(),
            link: self.link,
            target: self.target.clone(),
            design_hash: self.design_hash.clone(),
            source_hash: self.compute_source_hash(),
            netlist_hash: compute_sha256(netlist),
            bitstream_hash: compute_sha256(&bitstream),
            tools: tools::list_pinned_tools().map(String::from).collect(),
            seed: SEED,
            clock_mhz,
            fmax_mhz,
            input_delay_ns,
            resources: report.collect_resources(),
        };
        Ok(Image { manifest, bitstream })
    }

    fn run_yosys(&self, build_directory: &Path) -> Result<Vec<u8>, BuildError> {
        tools::check_version(YOSYS)?;
        fs::write(build_directory.join("board.v"), &self.verilog)?;
        tools::run_tool(YOSYS, build_directory, &YOSYS_OPTIONS)?;
        Ok(fs::read(build_directory.join("board.json"))?)
    }

    fn generate_lpf(&self) -> String {
        constraints::generate_lpf(&self.board.pins, self.board.to_spec().oscillator_mhz, self.link)
    }

    fn build_nextpnr_options(&self) -> Vec<String> {
        let part = &self.board.part;
        // `--timing-allow-fail`: a timing failure is detected from the report, which contains the
        // Fmax.
        let options = format!(
            "--{} --package {} --speed {} --seed {SEED} --json board.json --lpf board.lpf \
             --textcfg board.config --report report.json --detailed-timing-report \
             --timing-allow-fail --quiet",
            part.device, part.package, part.speed
        );
        options.split(' ').map(String::from).collect()
    }
}
