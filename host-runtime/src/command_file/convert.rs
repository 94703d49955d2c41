//! Converts a trace or a stream to another tool's format, and another tool's requests to a stream.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fmt;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use fimdram_arch::{Channel, Target};
use fimdram_trace::text::{
    Dialect, ExternalTraceWriter, Format, Record, write_header, write_transaction,
};
use serde::Serialize;

use super::error::CommandFileError;
use super::parking::ParkingChecker;
use crate::format::format_count;
use crate::load::CommandFile;

/// The output format of a conversion.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub enum OutputFormat {
    /// DRAMsim3's timed commands
    Dramsim3,
    /// DRAMsim3's READ and WRITE requests
    Dramsim3Requests,
    /// Ramulator's timed commands
    Ramulator,
    /// Ramulator's LD and ST requests
    RamulatorRequests,
    /// PIMLibrary's requests, with data
    Pimlibrary,
    /// The native stream format. A trace converts to its RDs and WRs, with a fence after each
    Stream,
}

impl OutputFormat {
    /// Returns whether the output is a directory with one file per channel.
    pub fn is_per_channel(self) -> bool {
        self.get_channel_file_extension().is_some()
    }

    fn get_channel_file_extension(self) -> Option<&'static str> {
        match self {
            OutputFormat::Dramsim3 => Some("trace"),
            OutputFormat::Ramulator => Some("csv"),
            _ => None,
        }
    }

    fn to_dialect(self) -> Option<Dialect> {
        match self {
            OutputFormat::Dramsim3 => Some(Dialect::Dramsim3),
            OutputFormat::Dramsim3Requests => Some(Dialect::Dramsim3Requests),
            OutputFormat::Ramulator => Some(Dialect::Ramulator),
            OutputFormat::RamulatorRequests => Some(Dialect::RamulatorRequests),
            OutputFormat::Pimlibrary => Some(Dialect::PimLibrary),
            OutputFormat::Stream => None,
        }
    }
}

/// The result of a conversion. It serialises to the JSON of `fimdram convert`.
#[derive(Clone, Debug, Serialize)]
pub struct ConversionSummary {
    /// The output file or directory.
    #[serde(skip)]
    pub output_path: PathBuf,
    /// The name of the target.
    pub target: String,
    /// The number of input lines converted.
    #[serde(rename = "lines")]
    pub line_count: u64,
    /// The paths of the files written.
    pub files: Vec<String>,
    /// The configuration with which the other simulator maps the requests to the intended banks.
    #[serde(skip)]
    pub address_map: Option<String>,
}

impl fmt::Display for ConversionSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(
            f,
            "wrote {}: {} from {} for {}",
            self.output_path.display(),
            format_count(self.files.len(), "file", "files"),
            format_count(self.line_count, "line", "lines"),
            self.target
        )?;
        self.address_map.iter().try_for_each(|map| writeln!(f, "the addresses are for {map}"))
    }
}

enum RecordWriter<W: Write> {
    Foreign(Box<ExternalTraceWriter<W>>),
    Stream(W),
}

impl<W: Write> RecordWriter<W> {
    fn new(dialect: Option<Dialect>, target: &Target, mut file: W) -> io::Result<Self> {
        if let Some(dialect) = dialect {
            let writer = ExternalTraceWriter::new(dialect, &target.geometry, file)?;
            return Ok(RecordWriter::Foreign(writer.into()));
        }
        let mut header = Vec::new();
        write_header(&mut header, target);
        file.write_all(&header).map(|()| RecordWriter::Stream(file))
    }

    fn write_record(&mut self, record: &Record, target: &Target) -> io::Result<()> {
        let Record { channel, payload: item, expected, .. } = record;
        let file = match self {
            RecordWriter::Foreign(writer) => return writer.write_payload(*channel, item),
            RecordWriter::Stream(file) => file,
        };
        let (mut text, geometry) = (Vec::new(), &target.geometry);
        for transaction in item.to_transactions() {
            write_transaction(&mut text, geometry, *channel, &transaction, expected.as_ref());
        }
        file.write_all(&text)
    }

    fn finish_file(self) -> io::Result<()> {
        match self {
            RecordWriter::Foreign(writer) => writer.finish(),
            RecordWriter::Stream(mut file) => file.flush(),
        }
    }
}

fn describe_address_map(format: OutputFormat, target: &Target) -> Option<String> {
    let channel_count = target.geometry.channels.next_power_of_two();
    let (channel_count, mapping) = match format {
        _ if target.geometry.request_address_map.is_some() => return None,
        OutputFormat::RamulatorRequests => {
            (channel_count.div_ceil(2), "CacheLineInterleave and RoBaRaCoCh")
        }
        OutputFormat::Dramsim3Requests => (channel_count, "rorabgbachco"),
        _ => return None,
    };
    let channels = format_count(channel_count, "channel", "channels");
    Some(format!("{channels} of HBM, mapped by {mapping}"))
}

/// Converts `file` to `format`. `create_file` opens each output file: `output_path` itself, or for
/// a [per-channel](OutputFormat::is_per_channel) format, a file in that directory.
pub fn convert_file<W: Write, E: From<CommandFileError>>(
    mut file: CommandFile,
    format: OutputFormat,
    output_path: &Path,
    mut create_file: impl FnMut(&Path) -> Result<W, E>,
) -> Result<ConversionSummary, E> {
    let (path, target) = (file.path.clone(), file.target.clone());
    let (dialect, extension) = (format.to_dialect(), format.get_channel_file_extension());
    if format.is_per_channel() && file.reader.format() == Some(Format::Stream) {
        return Err(CommandFileError::MissingCycles(path).into());
    }
    let get_file_path = |channel: Channel| match extension {
        Some(extension) => output_path.join(format!("channel{channel}.{extension}")),
        None => output_path.to_owned(),
    };
    let wrap_violation =
        |violation| CommandFileError::MissingPark { path: path.clone(), violation };
    let wrap_write_error = |cause| CommandFileError::WriteFile { path: output_path.into(), cause };
    let is_request_format = dialect.is_some_and(|dialect| dialect.format() == Format::Stream);
    let mut parking_checker = is_request_format.then(|| ParkingChecker::new(&target));
    let (mut writers, mut line_count) = (BTreeMap::new(), 0);
    while let Some(record) = file.read_record().map_err(CommandFileError::File)? {
        if let Some(checker) = &mut parking_checker {
            checker.check_record(&record).map_err(wrap_violation)?;
        }
        let writer = match writers.entry(extension.map_or(Channel(0), |_| record.channel)) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let output = BufWriter::new(create_file(&get_file_path(record.channel))?);
                let writer = RecordWriter::new(dialect, &target, output);
                entry.insert(writer.map_err(wrap_write_error)?)
            }
        };
        writer.write_record(&record, &target).map_err(wrap_write_error)?;
        line_count += 1;
    }
    parking_checker.map_or(Ok(()), ParkingChecker::check_end_of_file).map_err(wrap_violation)?;
    if line_count == 0 {
        return Err(CommandFileError::Empty(path).into());
    }
    let files =
        writers.keys().map(|&channel| get_file_path(channel).display().to_string()).collect();
    writers.into_values().try_for_each(RecordWriter::finish_file).map_err(wrap_write_error)?;
    Ok(ConversionSummary {
        output_path: output_path.to_owned(),
        address_map: describe_address_map(format, &target),
        target: target.name,
        line_count,
        files,
    })
}
