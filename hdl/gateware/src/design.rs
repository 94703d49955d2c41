//! Verilog generation with an embedded design hash.

use rust_hdl_core::prelude::{Block, generate_verilog};
use sha2::{Digest, Sha256};

/// The first eight bytes of the SHA-256 of a design's Verilog.
pub type DesignHash = u64;

/// The value of the embedded hash while the digest is computed.
const PLACEHOLDER: DesignHash = 0xD351_6A5E_ED0F_F1DE;

/// A generated design.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Design {
    /// The Verilog source. Its top-level module is named `top`.
    pub verilog: String,
    /// The hash that the design's [`Core`](crate::Core) reports to the host.
    pub hash: DesignHash,
}

impl Design {
    /// Generates Verilog for the block that `top` returns. `top` must pass its argument to
    /// [`Core::new`](crate::Core::new).
    pub fn generate<B: Block, E>(
        top: impl FnOnce(DesignHash) -> Result<B, E>,
    ) -> Result<Design, E> {
        let mut top = top(PLACEHOLDER)?;
        top.connect_all();
        let unhashed = generate_verilog(&top);
        let digest = Sha256::digest(&unhashed);
        let hash = DesignHash::from_be_bytes(std::array::from_fn(|byte| digest[byte]));
        let verilog = unhashed.replace(&format!("{PLACEHOLDER:016x}"), &format!("{hash:016x}"));
        Ok(Design { verilog, hash })
    }
}
