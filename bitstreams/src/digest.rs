//! The hash function of manifests.

use sha2::{Digest, Sha256};

/// Returns the SHA-256 of `bytes`, in hex.
pub(crate) fn compute_sha256(bytes: impl AsRef<[u8]>) -> String {
    faster_hex::hex_string(&Sha256::digest(bytes))
}
