//! The kernels that Samsung's PIMLibrary recorded.

use std::fs;

use crate::common::{TestDirectory, resolve_repository_path};

fn read_recording(name: &str) -> String {
    fs::read_to_string(resolve_repository_path("../shared/other-tools/pimlibrary").join(name))
        .unwrap()
}

#[test]
#[ignore = "needs ../shared/other-tools"]
fn kernels_pass_check_in_issue_order_and_replay() {
    let directory = TestDirectory::new();
    for (kernel, rules_violated_by_reordering) in [
        ("add", &["result-not-ready"][..]),
        ("relu", &["result-not-ready"]),
        ("gemv", &["missing-fence", "result-not-ready"]),
    ] {
        let requests = read_recording(&format!("fmtd32_{kernel}.dat"));
        directory.write("kernel.dat", &requests);
        directory.run("check kernel.dat").assert_output(0, &["issued order: no violations"]);
        let lines = requests.lines().filter(|line| !line.contains("\tB"));
        directory.write("unfenced.dat", Vec::from_iter(lines).join("\n"));
        directory.run("check unfenced.dat").assert_output(1, &["missing-fence"]);

        let loaded = read_recording(&format!("{kernel}_loaded.stream"));
        for revision in [1, 2] {
            directory.write("loaded.stream", format!("# revision: {revision}\n{loaded}"));
            directory.run("replay loaded.stream").assert_output(0, &["no mismatches"]);
        }
        let report = directory.run("check loaded.stream --json").parse_json();
        let mut violated_rules = Vec::from_iter(report["broken"].as_object().unwrap().keys());
        violated_rules.sort();
        assert_eq!(violated_rules, rules_violated_by_reordering, "{kernel}");
    }
}
