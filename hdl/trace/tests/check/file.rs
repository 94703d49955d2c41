//! File-level checks: channels, violation counts, allowed rules and rule names.

use fimdram_arch::CommandKind::{Pre, Ref};
use fimdram_arch::{Channel, Target};
use fimdram_trace::check::{MAX_VIOLATIONS_PER_RULE, Rule, check_file};
use fimdram_trace::text::Reader;

use crate::builder::{assert_single_violation, check_text};

/// Returns a stream with 1,000 unwritten reads in each of two channels, then one SB-mode register
/// write.
fn build_invalid_stream() -> String {
    let reads = (0..2000).map(|row| format!("{} RD 0 0 {row} 0\n", row % 2));
    reads.chain(["1 WR 0 0 16383 1\n".into()]).collect()
}

#[test]
fn counts_all_violations_and_stores_first_per_rule() {
    let report = check_text(&build_invalid_stream(), &[]);
    let counts: Vec<_> = report.violated.iter().collect();
    assert_eq!(counts, [(Rule::RegisterWriteInSb, 1), (Rule::UnwrittenRead, 2000)]);
    let lines: Vec<_> = report.violations.iter().map(|violation| violation.line).collect();
    assert_eq!(lines, (1..=MAX_VIOLATIONS_PER_RULE).chain([2001]).collect::<Vec<_>>());
    assert_eq!((report.line_count, report.is_valid()), (2001, false));
}

#[test]
fn counts_allowed_rules_separately_without_suppression() {
    let report = check_text(&build_invalid_stream(), &[Rule::UnwrittenRead]);
    assert_eq!((report.violated.sum_counts(), report.allowed.get(Rule::UnwrittenRead)), (1, 2000));
    assert_eq!(assert_single_violation(report, Rule::RegisterWriteInSb).channel, Channel(1));

    let report = check_text("0 WR 0 0 16383 1\n0 RD 0 0 0 0", &[Rule::RegisterWriteInSb]);
    assert_single_violation(report, Rule::UnwrittenRead);
}

#[test]
fn checks_channels_independently() {
    assert!(check_text("9 0 ACT 0 0 0 -\n9 1 ACT 0 0 0 -\n0 2 ACT 0 0 0 -", &[]).is_valid());
    assert_eq!(
        assert_single_violation(check_text("0 WR 0 0 0 0\n1 RD 0 0 0 0", &[]), Rule::UnwrittenRead)
            .line,
        2
    );
}

#[test]
fn returns_error_for_malformed_line() {
    let mut reader = Reader::new("0 RD 0 0 0 0\n0 RD 0 0".as_bytes()).unwrap();
    assert_eq!(check_file(&mut reader, &Target::aam(), &[]).unwrap_err().line, 2);
}

#[test]
fn manual_lists_every_rule_name() {
    let manual = include_str!("../../../../docs/streams.md");
    for rule in Rule::list_for_target(&Target::aam()) {
        assert_eq!(rule.to_string().parse(), Ok(rule));
        assert!(manual.contains(&format!("| `{rule}` |")), "docs/streams.md lacks {rule}");
    }
    assert_eq!("pre-to-ref".parse(), Ok(Rule::CommandDelay(Pre, Ref)));
    assert_eq!("tRP".parse::<Rule>().unwrap_err().to_string(), "there is no rule named `tRP`");
}
