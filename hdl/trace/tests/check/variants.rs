//! Rules on targets other than `aam`, and event counts.

use fimdram_arch::Target;
use fimdram_trace::asm::{AsmError, assemble};
use fimdram_trace::check::{CheckReport, FileChecker, Rule};
use fimdram_trace::text::Payload;

use crate::builder::list_violated_rules;

const LOAD: &str = "for bank in 0..16; WR bank, 0, 0..8; end; FENCE";

/// Checks assembly text with `;` between its statements.
fn check_assembly(target: &str, text: &str) -> CheckReport {
    let target = Target::from_toml(&format!("extends = {target}")).unwrap();
    let mut checker = FileChecker::new(&target, &[]);
    let result = assemble::<AsmError>(&text.replace(';', "\n"), &target, |line| {
        checker.check_payload(0, line.channel, &Payload::Transaction(line.transaction));
        Ok(())
    });
    result.unwrap();
    checker.finish()
}

fn check_in_pim_mode(target: &str, setup: &str, body: &str) -> CheckReport {
    check_assembly(
        target,
        &format!(
            "{LOAD}; ENTER; FENCE; {setup}; MODE pim; FENCE; {body}; FENCE; MODE; FENCE; LEAVE"
        ),
    )
}

#[test]
fn host_operations_require_fence_only_on_conflict() {
    let first = "MAC V0, BANK, V8 at 0, 0, 0";
    let seconds = [
        ("MAD V1, BANK, IMM_M, V8 at 1, 0, 1", false),
        ("MOV BANK, V0 at 0, 0, 0", false),
        ("MOV BANK, V1 at 1, 0, 0", false),
        ("RD 0, 0, 1", false),
        ("SET V9, f16 1", false),
        ("MAC V0, BANK, V8 at 0, 0, 1", true),
        ("MOV V8, IMM_A at 0, 0, 1", true),
        ("MOV BANK, V1 at 0, 0x2000, 0", true),
        ("SET V8, f16 1", true),
    ];
    for (second, needs_fence) in seconds {
        assert!(
            check_in_pim_mode("'hd'", "", &format!("{first}; FENCE; {second}")).is_valid(),
            "{second}"
        );
        let violated =
            list_violated_rules(&check_in_pim_mode("'hd'", "", &format!("{first}; {second}")));
        assert_eq!(violated, Vec::from_iter(needs_fence.then_some(Rule::MissingFence)), "{second}");
    }
}

#[test]
fn checks_operand_and_bank_rules_for_host_operations() {
    let cases = [
        ("ADD BANK, V0, V1 at 0, 0, 0", Rule::OperandForm, "ADD BANK, V0, V1"),
        ("WORD 0x1001 at 0, 0, 0", Rule::OperandForm, "ADD V16"),
        ("RESERVED 5 at 0, 0, 0", Rule::ReservedOpcode, "opcode 5"),
        ("MOV V0, BANK at 1, 1, 0", Rule::UnwrittenRead, "BANK reads row 1"),
        ("MOV V0, BANK at 2, 0, 0", Rule::BankOutsideSb, "bank 2"),
    ];
    for (body, rule, expected_text) in cases {
        let first = check_in_pim_mode("'hd'", "", body).violations.remove(0);
        assert!(first.rule == rule && first.message.contains(expected_text), "{first}");
    }
}

#[test]
fn address_independent_triggers_need_no_fence() {
    let kernel = |second| format!("kernel; ADD GRF_A[0], GRF_B[0], GRF_A[0]; {second}; EXIT; end");
    assert!(
        check_in_pim_mode("'aam'", &kernel("MOV GRF_B[0], GRF_A[0]"), "RD 0, 0, 0..2").is_valid()
    );
    let address_dependent =
        check_in_pim_mode("'aam'", &kernel("MOV GRF_B[1], EVEN_BANK"), "RD 0, 0, 0..2");
    assert_eq!(list_violated_rules(&address_dependent), [Rule::MissingFence]);
}

#[test]
fn reports_out_of_range_registers_and_banks() {
    let cases = [
        ("registers = 4", "WORD 0x88800500"),
        ("scalars = 2", "WORD 0x28B00002"),
        ("banks_per_unit = 1", "MOV GRF_A[0], ODD_BANK"),
    ];
    for (size, word) in cases {
        let violated = |target: &str| {
            list_violated_rules(&check_in_pim_mode(
                target,
                &format!("kernel; {word}; EXIT; end"),
                "RD 0, 0, 0",
            ))
        };
        assert!(!violated("'aam'").contains(&Rule::OperandForm), "{word}");
        assert_eq!(violated(&format!("'aam'\ngeometry.{size}"))[0], Rule::OperandForm, "{word}");
    }
}

#[test]
fn plain_controller_requires_parking_and_fences() {
    let mode_cycle = "ENTER; FENCE; LEAVE; FENCE; PARK; FENCE";
    let text = format!("WR 5, 0, 0; FENCE; PARK; FENCE; {mode_cycle}; {mode_cycle}; RD 5, 0, 0");
    let (plain, statements) = ("'aam'\ncontroller = 'plain'", Vec::from_iter(text.split("; ")));
    assert_eq!(check_assembly(plain, &text).violations, []);
    for (index, &statement) in statements.iter().enumerate() {
        let rule = match statement {
            "PARK" => Rule::MissingPark,
            "FENCE" => Rule::MissingFence,
            _ => continue,
        };
        let without = [&statements[..index], &statements[index + 1..]].concat().join(";");
        assert_eq!(list_violated_rules(&check_assembly(plain, &without)), [rule], "{without}");
    }
    assert_eq!(
        list_violated_rules(&check_assembly(plain, "PARK; FENCE; ENTER; FENCE; LEAVE")),
        [Rule::MissingPark]
    );
}

#[test]
fn counts_events_for_every_unit() {
    let setup = "SET SRF, f16 2; kernel; MAC GRF_B[*], EVEN_BANK, SRF_M[0] auto; NOP 1; EXIT; end";
    let events = check_in_pim_mode("'aam'", setup, "RD 0, 0, 0..8; FENCE; WR 1, 1, 0..2").events;
    let (units, triggers) = (8, 8);
    assert_eq!((events.rd, events.wr), (triggers, 128 + 4 + 4 + 2 + 2));
    assert_eq!((events.instructions, events.multiplications), (triggers, triggers * units * 16));
    assert_eq!((events.bank_reads, events.bank_writes), (triggers * units, 128 + 2 * units));
    assert_eq!(
        (events.vector_reads, events.vector_writes),
        ((triggers + 2) * units, triggers * units)
    );
    assert_eq!((events.scalar_reads, events.scalar_writes), (triggers * units, units));
    assert_eq!(events.bursts_returned, 0);
}
