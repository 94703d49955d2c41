//! Help, completions and the built-in examples.

use crate::common::{TestDirectory, read_example};

/// Asserts that the help of `command` and of each subcommand has an example. Returns their count.
fn count_examples(directory: &TestDirectory, command: &str) -> usize {
    let help = directory
        .run(&format!("{command}--help"))
        .assert_output(0, &["Example: ", &format!("fimdram {command}")])
        .stdout;
    let example = help.split_once("Example: ").unwrap().1;
    assert!(example.contains(&format!("fimdram {}", command.trim_end())), "{help}");
    let subcommand_list = help.split_once("Commands:\n").map_or("", |(_, rest)| rest);
    let names = subcommand_list
        .lines()
        .map_while(|line| line.split_whitespace().next())
        .filter(|&name| name != "help");
    1 + names.map(|name| count_examples(directory, &format!("{command}{name} "))).sum::<usize>()
}

#[test]
fn every_command_help_contains_example() {
    assert!(count_examples(&TestDirectory::new(), "") >= 15);
}

#[test]
#[cfg(unix)]
fn bash_completes_commands_and_options() {
    let script = r#"source <("$FIMDRAM" completions bash)
        COMP_WORDS=(fimdram expl) COMP_CWORD=1; _fimdram fimdram expl fimdram; echo "${COMPREPLY[@]}"
        COMP_WORDS=(fimdram run --rep) COMP_CWORD=2; _fimdram fimdram --rep run; echo "${COMPREPLY[@]}""#;
    TestDirectory::new().run_shell(script).assert_output(0, &["explain explore\n--report\n"]);
}

#[test]
fn runs_listed_built_in_examples() {
    let directory = TestDirectory::new();
    let list = directory.run("example").stdout;
    assert_eq!(list.lines().count(), 3);
    for line in list.lines() {
        let arguments = line.split('#').next().unwrap().trim().strip_prefix("fimdram ").unwrap();
        directory.run(arguments).assert_output(0, &["\nvalid"]);
    }
    assert_eq!(directory.run("example matvec").stdout, read_example("matvec.mlir"));
    directory.assert_rejects("run example:gemm", &["`gemm`", "fimdram example"]);
}
