//! JEDEC's names for timing constraints.

use fimdram_arch::command::CommandKind::{self, Act, Pre, Rd, Ref, Wr};
use fimdram_arch::target::Scope;

/// Returns the JEDEC parameter that constrains the delay from `from` to `to` in `scope`, if any.
pub(super) fn get_parameter_name(
    from: CommandKind,
    to: CommandKind,
    scope: Scope,
) -> Option<&'static str> {
    let select = |long, short| if scope == Scope::OtherGroup { short } else { long };
    Some(match (from, to) {
        (Act, Rd) => "tRCDRD",
        (Act, Wr) => "tRCDWR",
        (Act, Pre) if scope == Scope::SameBank => "tRAS",
        (Act, Act | Ref) if scope == Scope::SameBank => "tRC",
        (Act, Act | Ref) => select("tRRD_L", "tRRD_S"),
        (Pre, Act | Ref) => "tRP",
        (Pre, Pre) => "tPPD",
        (Rd, Rd) | (Wr, Wr) => select("tCCD_L", "tCCD_S"),
        (Rd, Wr) => "tRTW",
        (Wr, Rd) => select("CWL + BL/2 + tWTR_L", "CWL + BL/2 + tWTR_S"),
        (Rd, Pre) => "tRTP",
        (Wr, Pre) => "CWL + BL/2 + tWR",
        (Ref, _) => "tRFC",
        _ => return None,
    })
}
