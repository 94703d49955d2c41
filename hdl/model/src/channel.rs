//! One pseudo-channel: its control state, its units and its banks.

use fimdram_arch::isa::Instruction;
use fimdram_arch::state::{ChannelState, Effect};
use fimdram_arch::target::Control;
use fimdram_arch::{Address, Burst, Column, Command, Fault, Target};

use crate::banks::Banks;
#[cfg(target_arch = "x86_64")]
use crate::lanes::f16c;
use crate::lanes::op::LaneOp;
use crate::lanes::portable;
use crate::units::PimUnits;

/// An illegal command, which the channel did not execute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("command {position}: {fault}")]
pub struct CommandError {
    /// The command's index, counted from power-on.
    pub position: u64,
    /// The reason that the command is illegal.
    pub fault: Fault,
}

/// An untimed functional model of one channel.
#[derive(Debug)]
pub struct ChannelModel {
    state: ChannelState,
    units: PimUnits,
    banks: Banks,
    position: u64,
}

impl ChannelModel {
    /// Creates a channel in its power-on state. Unwritten locations read as zero.
    pub fn new(target: &Target) -> ChannelModel {
        ChannelModel {
            state: ChannelState::new(target),
            units: PimUnits::new(&target.geometry),
            banks: Banks::new(&target.geometry),
            position: 0,
        }
    }

    /// Returns the control state: open rows, mode and microkernel.
    pub fn state(&self) -> &ChannelState {
        &self.state
    }

    /// Returns the size of the storage allocated for written rows, in bytes.
    pub fn get_allocated_bytes(&self) -> usize {
        self.banks.get_allocated_bytes()
    }

    /// Executes `commands` and appends the data of RDs to `reads`. Stops at the first illegal
    /// command.
    pub fn run_commands(
        &mut self,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), CommandError> {
        #[cfg(target_arch = "x86_64")]
        if f16c::is_available() {
            #[allow(unsafe_code)]
            // SAFETY: the processor has the features that the function is compiled for.
            return unsafe { self.run_f16c(commands, reads) };
        }
        self.run_portable(commands, reads)
    }

    /// Like [`ChannelModel::run_commands`], but never uses SIMD intrinsics.
    pub fn run_portable(
        &mut self,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), CommandError> {
        self.run_with(commands, reads, portable::execute_op)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,f16c")]
    fn run_f16c(
        &mut self,
        commands: &[Command],
        reads: &mut Vec<Burst>,
    ) -> Result<(), CommandError> {
        self.run_with(commands, reads, |op| f16c::execute_op(op))
    }

    /// Always inlined, so that it is compiled with the caller's target features.
    #[inline(always)]
    fn run_with(
        &mut self,
        commands: &[Command],
        reads: &mut Vec<Burst>,
        execute_op: impl Fn(&LaneOp) + Copy,
    ) -> Result<(), CommandError> {
        let mut commands = commands.iter();
        while let Some(command) = commands.next() {
            let position = self.position;
            let effect = self
                .state
                .apply_command(command)
                .map_err(|fault| CommandError { position, fault })?;
            self.position += 1;
            let (address, data) = match command {
                Command::Read(address) => (*address, &Burst::ZERO),
                Command::Write(address, data) => (*address, data),
                _ => continue,
            };
            let Address { bank, row, column } = address;
            let (units, banks, target) = (&self.units, &mut self.banks, self.state.target());
            let (bank_in_unit, unit) =
                (target.geometry.get_bank_in_unit(bank), target.geometry.get_unit_index(bank));
            match effect {
                Effect::None => {}
                Effect::Read => reads.push(banks.get_vector(bank_in_unit, row, column)[unit].get()),
                Effect::ReadGrf(grf) => reads.push(units.get_grf(grf)[unit].get()),
                Effect::Write => {
                    banks.allocate_row(bank_in_unit, row).get_vector(bank_in_unit, row, column)
                        [unit]
                        .set(*data)
                }
                Effect::WriteRegister(register) => units.write_register(register, data),
                Effect::Load(grf) => portable::copy_vector(
                    banks.get_vector(bank_in_unit, row, column),
                    false,
                    units.get_grf(grf),
                ),
                Effect::Store(grf) | Effect::NopStore(grf) => {
                    let by_instruction = matches!(effect, Effect::NopStore(_));
                    let row =
                        if by_instruction { target.rows.to_instruction_row(row) } else { row };
                    portable::copy_vector(
                        units.get_grf(grf),
                        false,
                        banks.allocate_row(bank_in_unit, row).get_vector(bank_in_unit, row, column),
                    );
                }
                Effect::Execute(slot) => {
                    let repeat_count =
                        self.execute_trigger(slot, address, data, commands.as_slice(), execute_op);
                    commands = commands.as_slice()[repeat_count..].iter();
                }
            }
        }
        Ok(())
    }

    /// Executes the instruction in CRF slot `slot` for the trigger at `address`. Leading commands
    /// of `next_commands` that repeat it at consecutive columns are executed in the same call, so
    /// that operands are resolved once. Returns the number of those commands.
    #[inline(always)]
    fn execute_trigger(
        &mut self,
        slot: u8,
        address: Address,
        data: &Burst,
        next_commands: &[Command],
        execute_op: impl Fn(&LaneOp),
    ) -> usize {
        let Instruction::Lanes(instruction) = *self.state.get_instruction(slot) else { return 0 };
        let mut repeat_count = 0;
        if instruction.auto && !instruction.operands[0].kind.is_srf() {
            // The column count is a multiple of the GRF size, so these columns exist.
            let last_column = address.column.0 | (self.state.target().geometry.registers - 1) as u8;
            let is_next_trigger = |&(column, command): &(u8, &Command)| {
                let expected = Address { column: Column(column), ..address };
                matches!(command, Command::Read(read) if *read == expected)
            };
            repeat_count = (address.column.0 + 1..last_column + 1)
                .zip(next_commands)
                .take_while(is_next_trigger)
                .count();
            repeat_count = self.state.repeat_trigger(repeat_count);
            self.position += repeat_count as u64;
        }
        let target = self.state.target();
        if target.control == Control::Host {
            self.units.load_immediates(data);
        }
        self.units.execute_instruction(
            &instruction,
            (address, 1 + repeat_count),
            target,
            &mut self.banks,
            execute_op,
        );
        repeat_count
    }
}
