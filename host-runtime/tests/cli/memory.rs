//! Runs that exceed the address space limit. `usb_guest` tests physical memory exhaustion.

use crate::common::TestDirectory;

const ADD: &str = "!Vector = tensor<30000000xf16>
func.func @add(%a: !Vector, %b: !Vector) -> !Vector {
  %sum = arith.addf %a, %b : !Vector
  return %sum : !Vector
}";

#[test]
fn reports_allocation_failures_and_removes_outputs() {
    let directory = TestDirectory::new();
    directory.write("add.mlir", ADD);
    let mut errors = Vec::new();
    // Each step is smaller than the arguments, the device's rows or the result, so each fails once.
    for limit_mib in (100..2000).step_by(40) {
        // Without these variables, the address space in use depends on the number of cores.
        let run = directory.run_shell(&format!(
            "ulimit -v {}; RAYON_NUM_THREADS=2 MALLOC_ARENA_MAX=1 \
            \"$FIMDRAM\" run add.mlir --out new/results --report page.html --json",
            limit_mib << 10
        ));
        if run.status == 0 {
            break;
        }
        errors.push(run.assert_output(2, &["out of memory"]).parse_json()["error"].to_string());
        assert_eq!(directory.list_entries(), ["add.mlir"], "with a limit of {limit_mib} MiB");
    }
    assert!(directory.join("new/results/result0.npy").exists(), "no run succeeded: {errors:?}");
    for cause in ["cannot allocate 60000000 bytes", "rows of the device model"] {
        assert!(errors.iter().any(|error| error.contains(cause)), "no `{cause}` in {errors:?}");
    }
}
