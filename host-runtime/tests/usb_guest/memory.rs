//! Tests a command that needs more than the guest's 512 MiB. No allocation fails, so without the
//! tool's own check the OOM killer would terminate the process.

use crate::guest::Guest;

#[test]
#[ignore = "needs QEMU and openFPGALoader"]
fn reports_physical_memory_exhaustion() {
    let mut guest = Guest::boot(&[]);
    // On the emulated CPU, an infinite source file exhausts memory much faster than large tensors.
    let expected = "\"error\": \"out of memory: the process uses";
    guest.assert_command("fimdram run /dev/zero --out results --json", 2, &[expected]);
    guest.assert_command("test ! -e results && fimdram example", 0, &["mlp"]);
}
