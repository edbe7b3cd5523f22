//! NumPy's `.npz` format: a zip archive of `.npy` files.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use flate2::read::DeflateDecoder;
use rawzip::{
    CompressionMethod, ErrorKind, ReaderAt, ZipArchive, ZipArchiveEntryWayfinder,
    ZipFileHeaderRecord, ZipLocator,
};

use super::array::Array;
use crate::error::{Error, Result};
use crate::io::checkpoint::Entry;
use crate::io::data::{Data, Stored};
use crate::io::input::{Contents, Input};
use crate::io::refusal::io_error;
use crate::io::{Checkpoint, FileProblem};

/// Deflate's best case turns two bits into 258 bytes.
const LARGEST_EXPANSION: u64 = 1032;
/// Where macOS's archiver puts a twin of each file, for its attributes.
const ATTRIBUTES: &str = "__MACOSX/";

type Archive = ZipArchive<Arc<Input>>;

/// Opens a `.npz` file, as NumPy's `savez` and `savez_compressed` write it. Each array is read, and
/// checked against its checksum, when it is asked for.
///
/// ```
/// # use tensor_core::io::{HostTensor, write_npy};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("weights.npz");
/// # write_npy(&path, &HostTensor::from_slice("bias", &[2], &[1.0f32, 2.0])?)?;
/// # let array = std::fs::read(&path)?;
/// # let mut archive = rawzip::ZipArchiveWriter::new(std::fs::File::create(&path)?);
/// # let (mut member, config) = archive.new_file("bias.npy").start()?;
/// # let mut writer = config.wrap(&mut member);
/// # std::io::Write::write_all(&mut writer, &array)?;
/// # let (_, descriptor) = writer.finish()?;
/// # member.finish(descriptor)?;
/// # archive.finish()?;
/// // After `np.savez(path, bias=np.float32([1, 2]))`:
/// let arrays = tensor_core::io::read_npz(&path)?;
/// assert_eq!(arrays.read("bias")?.to_vec::<f32>()?, [1.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_npz(path: impl AsRef<Path>) -> Result<Checkpoint> {
    open(Input::open(path.as_ref())?)
}

impl Checkpoint {
    /// As [`read_npz`], for the bytes of a file, which it keeps.
    ///
    /// ```
    /// // What `np.savez` writes for no arrays.
    /// let file = [&b"PK\x05\x06"[..], &[0; 18]].concat();
    /// assert_eq!(tensor_core::io::Checkpoint::from_npz_bytes(file)?.names().count(), 0);
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn from_npz_bytes(bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Result<Self> {
        open(Input::of_bytes(bytes)?)
    }
}

fn open(input: Input) -> Result<Checkpoint> {
    let input = Arc::new(input);
    if !matches!(
        input.start[..],
        [b'P'] | [b'P', b'K'] | [b'P', b'K', 3 | 5, ..]
    ) {
        return Err(input.wrong_format("a .npz file"));
    }
    let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
    let archive = ZipLocator::new()
        .locate_in_reader(Arc::clone(&input), &mut buffer, input.length)
        .map_err(|(_, error)| zip_error(&input, error))?;
    let archive = Arc::new(archive);

    let mut checkpoint = Checkpoint::empty(input.path.display().to_string());
    let mut records = archive.entries(&mut buffer);
    let mut count = 0;
    while let Some(record) = records
        .next_entry()
        .map_err(|error| zip_error(&input, error))?
    {
        count += 1;
        let member = String::from_utf8_lossy(record.file_path().as_bytes());
        if let Some(name) = member
            .strip_suffix(".npy")
            .filter(|name| !name.starts_with(ATTRIBUTES))
        {
            let array = Array::open(open_member(&archive, &record, &member)?)?;
            // Of two members with one name, NumPy too takes the later.
            checkpoint
                .entries
                .insert(name.to_owned(), entry(array, name.to_owned()));
        }
    }
    if count < archive.entries_hint() {
        let cause = format!("it lists {count} of its {} members", archive.entries_hint());
        return Err(input.error(FileProblem::BadHeader, cause));
    }
    if count > 0 && checkpoint.entries.is_empty() {
        let cause = "it is a zip archive with no .npy file in it, such as a PyTorch file";
        return Err(input.error(FileProblem::WrongFormat, cause));
    }
    Ok(checkpoint)
}

fn entry(array: Array, name: String) -> Entry {
    Entry {
        stored: array
            .data_type()
            .map(Stored::Elements)
            .map_err(|_| format!("{:.40?}", array.header.descr)),
        shape: array.header.shape.clone(),
        read: Box::new(move |_| array.read(&name).map(Data::from)),
    }
}

/// Refuses a member whose sizes its archive can't hold, before any of it is read.
fn open_member(
    archive: &Arc<Archive>,
    record: &ZipFileHeaderRecord<'_>,
    name: &str,
) -> Result<Input> {
    let input = archive.get_ref();
    let method = record.compression_method();
    let is_deflated = method == CompressionMethod::DEFLATE;
    let unsupported = |how: &str| {
        let error = input.error(FileProblem::WrongFormat, format!("`{name}` is {how}"));
        Err(error.with_fix("save it with NumPy's `savez` or `savez_compressed`"))
    };
    if record.flags().is_encrypted() {
        return unsupported("encrypted");
    }
    if !is_deflated && method != CompressionMethod::STORE {
        return unsupported(&format!("compressed by method {method}, not by deflate"));
    }
    let stored = record.compressed_size_hint();
    let length = record.uncompressed_size_hint();
    input.require(record.local_header_offset(), stored, &format!("`{name}`"))?;
    if length > stored.saturating_mul(if is_deflated { LARGEST_EXPANSION } else { 1 }) {
        let cause = format!("`{name}` claims {length} bytes, which its {stored} bytes can't hold");
        return Err(input.error(FileProblem::BadHeader, cause));
    }
    let member = Member {
        archive: Arc::clone(archive),
        place: record.wayfinder(),
        is_deflated,
    };
    Input::new(&input.path, Some(name.to_owned()), Box::new(member), length)
}

fn zip_error(input: &Input, error: rawzip::Error) -> Error {
    let refusal = match error.kind() {
        ErrorKind::IO(error) if error.raw_os_error().is_some() => {
            io_error(&input.path, "read", error.kind().into())
        }
        ErrorKind::MissingEndOfCentralDirectory | ErrorKind::Eof | ErrorKind::IO(_) => input.error(
            FileProblem::Truncated,
            "it is truncated: the list of its members is missing",
        ),
        _ => input.error(
            FileProblem::BadHeader,
            format!("the list of its members is malformed: {error}"),
        ),
    };
    refusal.with_source(error)
}

impl ReaderAt for Input {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        // A damaged offset may be too large to seek to.
        if offset >= self.length {
            return Ok(0);
        }
        let mut bytes = Vec::with_capacity(buffer.len());
        let count = self
            .contents
            .append(offset, buffer.len() as u64, &mut bytes)?;
        buffer[..count].copy_from_slice(&bytes);
        Ok(count)
    }
}

struct Member {
    archive: Arc<Archive>,
    place: ZipArchiveEntryWayfinder,
    is_deflated: bool,
}

impl Contents for Member {
    /// Every read starts from the member's first byte, so one that reaches the last has been
    /// compared with the checksum.
    fn append(&self, offset: u64, length: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
        let entry = self
            .archive
            .get_entry(self.place)
            .map_err(io::Error::other)?;
        let plain: Box<dyn Read> = if self.is_deflated {
            Box::new(DeflateDecoder::new(entry.reader()))
        } else {
            Box::new(entry.reader())
        };
        let mut reader = entry.verifying_reader(plain);
        io::copy(&mut (&mut reader).take(offset), &mut io::sink())?;
        reader.take(length).read_to_end(bytes)
    }
}
