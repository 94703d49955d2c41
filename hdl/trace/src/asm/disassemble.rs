//! Disassembles a stream to text that assembles to the same stream.

use super::instruction::assemble_word;
use super::parse::list_mode_flags;
use super::stream_line::StreamLine;
use fimdram_arch::address::{Address, Bank, Channel};
use fimdram_arch::command::{Burst, Transaction};
use fimdram_arch::isa::{WORDS_PER_BURST, host, unpack_words};
use fimdram_arch::mode::ModeWord;
use fimdram_arch::target::{Control, Register, Target};

/// Returns text that assembles to `word`, and a trailing comment. The comment is empty unless
/// `word` sets ignored bits, which require a raw `WORD`.
fn format_word(word: u32, target: &Target) -> (String, String) {
    let text = target.disassemble_word(word);
    match assemble_word(&text, target) == Ok(word) {
        true => (text, String::new()),
        false => (format!("WORD {word:#010x}"), format!(" # {text}")),
    }
}

/// Returns a line that assembles to exactly `word`, including its ignored bits.
pub fn disassemble_word(word: u32, target: &Target) -> String {
    let (text, comment) = format_word(word, target);
    text + &comment
}

/// Consecutive stream lines that merge into one statement, which the next line may extend.
#[derive(Debug)]
enum PendingStatement {
    /// RDs, or WRs of zeros, to consecutive columns.
    Columns { name: &'static str, first: Address, count: u8 },
    /// CRF writes, starting at burst index `first`.
    Kernel { bank: Bank, first: usize, words: Vec<u32> },
}

/// Writes assembly text for the lines of a stream.
#[derive(Debug)]
pub struct Disassembler<'a> {
    target: &'a Target,
    channel: Channel,
    /// For each channel, whether its last mode word enabled PIM.
    in_pim: Vec<bool>,
    pending: Option<PendingStatement>,
}

impl<'a> Disassembler<'a> {
    /// Creates a disassembler at the start of a stream.
    pub fn new(target: &'a Target) -> Self {
        let in_pim = vec![false; target.geometry.channels];
        Disassembler { target, channel: Channel(0), in_pim, pending: None }
    }

    /// Consumes `line`, whose address must be within the target, and appends completed text to
    /// `out`.
    pub fn push_line(&mut self, line: &StreamLine, out: &mut String) {
        if line.channel != self.channel {
            self.flush(out);
            self.channel = line.channel;
            *out += &format!("let channel = {}\n", line.channel);
        }
        let text = match (line.transaction, line.expected) {
            (Transaction::Fence, _) => Some("FENCE".into()),
            (Transaction::Read(address), expected) => self.disassemble_read(address, expected, out),
            (Transaction::Write(address, data), _) => self.disassemble_write(address, data, out),
        };
        if let Some(text) = text {
            self.flush(out);
            out.extend([&text, "\n"]);
        }
    }

    /// Appends the pending statement to `out`. Call it at the end of the stream.
    pub fn flush(&mut self, out: &mut String) {
        match self.pending.take() {
            None => {}
            Some(PendingStatement::Columns { name, first, count }) => {
                let end = format!("..{}", first.column.0 + count);
                out.extend([
                    name,
                    " ",
                    &format_address(first),
                    if count > 1 { &end } else { "" },
                    "\n",
                ]);
            }
            Some(PendingStatement::Kernel { bank, first, words }) => {
                let from = format!(" from {}", first * WORDS_PER_BURST);
                out.extend(["kernel", if first > 0 { &from } else { "" }, &format_via(bank), "\n"]);
                // The assembler pads the last burst with zeros, so omit them.
                let last_used = words.iter().rposition(|&word| word != 0).unwrap_or(0);
                for &word in &words[..=last_used.max(words.len() - WORDS_PER_BURST)] {
                    out.extend(["    ", &disassemble_word(word, self.target), "\n"]);
                }
                *out += "end\n";
            }
        }
    }

    /// Returns the statement for an RD, or `None` if it was merged into the pending statement.
    fn disassemble_read(
        &mut self,
        address: Address,
        expected: Option<Burst>,
        out: &mut String,
    ) -> Option<String> {
        let register = self.target.find_register(address.row, address.column);
        let data = expected.map_or_default(format_hex_data);
        match register.and_then(Register::to_grf_operand) {
            Some(grf) => Some(format!(
                "GET {}{}{data}",
                self.target.format_operand(grf),
                format_via(address.bank)
            )),
            None if expected.is_some() => Some(format!("RD {}{data}", format_address(address))),
            None => self.add_column("RD", address, out),
        }
    }

    /// Returns the statement for a WR, or `None` if it was merged into the pending statement.
    fn disassemble_write(
        &mut self,
        address: Address,
        data: Burst,
        out: &mut String,
    ) -> Option<String> {
        let (target, via) = (self.target, format_via(address.bank));
        let in_pim = &mut self.in_pim[self.channel.index()];
        match target.find_register(address.row, address.column) {
            Some(Register::Mode) => {
                let mut word = ModeWord::decode(data);
                *in_pim = word.pim;
                if word.encode() == data {
                    let set = list_mode_flags(&mut word).into_iter().filter(|(_, set)| **set);
                    let flags = String::from_iter(set.flat_map(|(name, _)| [" ", name]));
                    return Some(format!("MODE{flags}{via}"));
                }
            }
            Some(Register::Crf(burst_index)) => {
                let (burst_index, words) = (usize::from(burst_index), unpack_words(data));
                let remaining_words = target.geometry.crf_words - burst_index * WORDS_PER_BURST;
                if words.iter().skip(remaining_words).all(|&word| word == 0) {
                    return self.add_words(address.bank, burst_index, &words, out);
                }
            }
            Some(register) => {
                let name = register
                    .to_grf_operand()
                    .map_or("SRF".into(), |grf| target.format_operand(grf));
                return Some(format!("SET {name}{via}{}", format_hex_data(data)));
            }
            None if *in_pim
                && target.control == Control::Host
                && !target.rows.is_reserved(address.row) =>
            {
                if let Some(operation) = self.format_host_operation(address, data) {
                    return Some(operation);
                }
            }
            None if data == Burst::ZERO => return self.add_column("WR", address, out),
            None => {}
        }
        Some(format!("WR {}{}", format_address(address), format_hex_data(data)))
    }

    /// Formats `data` as a host-driven operation. Returns `None` if an unused lane is non-zero.
    fn format_host_operation(&self, address: Address, data: Burst) -> Option<String> {
        let (multiplier, addend) = (data.0[host::MULTIPLIER_LANE], data.0[host::ADDEND_LANE]);
        let word = host::extract_word(&data);
        let (text, comment) = format_word(word, self.target);
        let immediates = match (multiplier, addend) {
            (0, 0) => String::new(),
            _ => format!(" with {}, {}", format_fp16(multiplier), format_fp16(addend)),
        };
        (host::pack_operation(word, multiplier, addend) == data)
            .then(|| format!("{text} at {}{immediates}{comment}", format_address(address)))
    }

    fn add_column(
        &mut self,
        command: &'static str,
        address: Address,
        out: &mut String,
    ) -> Option<String> {
        match &mut self.pending {
            Some(PendingStatement::Columns { name, first, count })
                if (*name, first.bank, first.row) == (command, address.bank, address.row)
                    && first.column.0 + *count == address.column.0 =>
            {
                *count += 1
            }
            _ => {
                self.flush(out);
                self.pending =
                    Some(PendingStatement::Columns { name: command, first: address, count: 1 });
            }
        }
        None
    }

    fn add_words(
        &mut self,
        write_bank: Bank,
        burst_index: usize,
        new_words: &[u32],
        out: &mut String,
    ) -> Option<String> {
        match &mut self.pending {
            Some(PendingStatement::Kernel { bank, first, words })
                if *bank == write_bank && *first + words.len() / WORDS_PER_BURST == burst_index =>
            {
                words.extend(new_words)
            }
            _ => {
                self.flush(out);
                self.pending = Some(PendingStatement::Kernel {
                    bank: write_bank,
                    first: burst_index,
                    words: new_words.to_vec(),
                });
            }
        }
        None
    }
}

fn format_address(Address { bank, row, column }: Address) -> String {
    format!("{bank}, {row}, {column}")
}

fn format_via(bank: Bank) -> String {
    if bank == Bank(0) { String::new() } else { format!(" via {bank}") }
}

fn format_hex_data(data: Burst) -> String {
    format!(", hex {}", faster_hex::hex_string(&data.to_bytes()))
}

/// Formats an FP16 value. A NaN is written in hex to preserve its payload.
fn format_fp16(bits: u16) -> String {
    let value = half::f16::from_bits(bits);
    if value.is_nan() { format!("{bits:#06x}") } else { value.to_string() }
}
