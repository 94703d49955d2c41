//! The reasons for which a device rejects a command.

/// A command that is illegal in the state of its channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Fault {
    /// The bank, row or column is out of range for the geometry.
    #[error("the bank, row or column is out of range for the target")]
    AddressOutOfRange,
    /// An ACT of an open bank.
    #[error("the bank is already open, but ACT requires a closed bank")]
    BankOpen,
    /// A PRE, RD or WR of a closed bank.
    #[error("the bank is closed, but PRE, RD and WR require an open bank")]
    BankClosed,
    /// An RD or WR of a bank in which another row is open.
    #[error("another row of the bank is open, but RD and WR require the addressed row")]
    WrongRow,
    /// A REF while a bank is open.
    #[error("a bank is open, but REF requires closed banks")]
    RefreshWhileOpen,
    /// The ACT that enters AB mode is issued while a data row is open.
    #[error("AB mode is entered while a data row is open")]
    EntryWhileOpen,
    /// Outside SB mode, a trigger, register write or all-bank move addresses a bank that does not
    /// belong to unit 0.
    #[error("only the banks of unit 0 are addressed outside SB mode")]
    UpperBank,
    /// The program counter is outside the CRF at a trigger or after a JUMP.
    #[error("the program counter is outside the CRF")]
    CrfOverrun,
    /// A trigger follows a cycle of JUMPs and never reaches another instruction.
    #[error("the microkernel executes a cycle consisting only of JUMPs")]
    JumpCycle,
}
