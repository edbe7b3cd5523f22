//! Reads that trust no length, from a file, from memory or from a member of an archive.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;

#[cfg(any(feature = "gguf", feature = "safetensors"))]
use memmap2::MmapOptions;
use parking_lot::Mutex;

use super::FileProblem;
use super::refusal::{file_error, io_error};
#[cfg(any(feature = "gguf", feature = "safetensors"))]
use super::{checkpoint::Access, data::Bytes};
use crate::error::{Error, Result, reserve};

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";

/// Bytes that can be read from any place.
pub(super) trait Contents: Send + Sync {
    /// Appends `length` bytes from `offset` on, or as many as there are.
    fn append(&self, offset: u64, length: u64, bytes: &mut Vec<u8>) -> io::Result<usize>;

    /// Lends `length` bytes from `offset` on, if they lie in a file or in memory as they are, and
    /// all are there.
    #[cfg(any(feature = "gguf", feature = "safetensors"))]
    fn map(&self, _offset: u64, _length: u64) -> Option<Bytes> {
        None
    }
}

impl Contents for Mutex<File> {
    fn append(&self, offset: u64, length: u64, bytes: &mut Vec<u8>) -> io::Result<usize> {
        let mut file = self.lock();
        file.seek(SeekFrom::Start(offset))?;
        (&mut *file).take(length).read_to_end(bytes)
    }

    #[cfg(any(feature = "gguf", feature = "safetensors"))]
    fn map(&self, offset: u64, length: u64) -> Option<Bytes> {
        let file = self.lock();
        // Touching a page past the end kills the process, and the file may have shrunk.
        if length == 0 || file.metadata().ok()?.len() < offset.checked_add(length)? {
            return None;
        }
        let mut options = MmapOptions::new();
        options.offset(offset).len(length.try_into().ok()?);
        // SAFETY: the file has these bytes now, and the map lasts for one tensor's upload. No
        // program can keep another from changing a file meanwhile, so `Loader` says not to.
        let map = unsafe { options.map(&*file) }.ok()?;
        Some(Bytes::Borrowed(Box::new(map)))
    }
}

/// A file that is open for reading.
pub(super) struct Input {
    pub path: Box<Path>,
    /// Its name in the archive at `path`, if it is in one.
    member: Option<String>,
    pub contents: Box<dyn Contents>,
    pub length: u64,
    /// Its first bytes, which tell formats apart.
    pub start: Vec<u8>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| io_error(path, "read", error);
        if !fs::metadata(path).map_err(failed)?.is_file() {
            let problem = FileProblem::Io(io::ErrorKind::InvalidInput);
            let cause = "it is a folder, a pipe or a device, not a file";
            return Err(file_error(path, problem, cause));
        }
        let file = File::open(path).map_err(failed)?;
        let length = file.metadata().map_err(failed)?.len();
        Self::new(path, None, Box::new(Mutex::new(file)), length)
    }

    pub fn new(
        path: &Path,
        member: Option<String>,
        contents: Box<dyn Contents>,
        length: u64,
    ) -> Result<Self> {
        let mut input = Self {
            path: path.into(),
            member,
            contents,
            length,
            start: Vec::new(),
        };
        input.start = input.read(0, length.min(64), "its start")?;
        if input.start.starts_with(b"version https://git-lfs.") {
            let cause = "it is a Git LFS pointer, not the data";
            return Err(input.error(FileProblem::LfsPointer, cause));
        }
        Ok(input)
    }

    /// Fails unless the file has `length` bytes at `offset`.
    pub fn require(&self, offset: u64, length: u64, what: &str) -> Result<()> {
        let left = self.length.saturating_sub(offset);
        if length > left {
            let cause = format!(
                "it is truncated, or its header is wrong: {what} takes {length} bytes, with {left} left"
            );
            return Err(self.error(FileProblem::Truncated, cause));
        }
        Ok(())
    }

    /// Fails unless the file ends after the `length` bytes of data at `offset`.
    #[cfg(any(feature = "npy", feature = "safetensors"))]
    pub fn require_data(&self, offset: u64, length: u64) -> Result<()> {
        self.require(offset, length, "the data")?;
        match self.length - offset {
            found if found == length => Ok(()),
            found => Err(self.error(
                FileProblem::BadHeader,
                format!("its header describes {length} bytes of data, but {found} follow"),
            )),
        }
    }

    /// Allocates only what the file really holds.
    pub fn read(&self, offset: u64, length: u64, what: &str) -> Result<Vec<u8>> {
        self.require(offset, length, what)?;
        let mut bytes = reserve(usize::try_from(length).unwrap_or(usize::MAX))?;
        match self.contents.append(offset, length, &mut bytes) {
            Ok(count) if count as u64 == length => Ok(bytes),
            Ok(_) => {
                let cause = "it was truncated after it was opened";
                Err(self.error(FileProblem::Truncated, cause))
            }
            // What the system didn't refuse, the decompressor or the checksum did.
            Err(error) if self.member.is_some() && error.raw_os_error().is_none() => {
                let cause = format!("its data is damaged: {error}");
                Err(self.error(FileProblem::Damaged, cause).with_source(error))
            }
            Err(error) => Err(io_error(&self.path, "read", error)),
        }
    }

    /// A tensor's bytes. What can't be mapped is read, which also names any fault.
    #[cfg(any(feature = "gguf", feature = "safetensors"))]
    pub fn data(&self, offset: u64, length: u64, access: Access) -> Result<Bytes> {
        let map = match access {
            Access::Copy => None,
            Access::Map => self.contents.map(offset, length),
        };
        match map {
            Some(map) => Ok(map),
            None => self.read(offset, length, "the data").map(Bytes::Owned),
        }
    }

    pub fn error(&self, problem: FileProblem, cause: impl AsRef<str>) -> Error {
        match &self.member {
            Some(name) => file_error(&self.path, problem, format!("`{name}`: {}", cause.as_ref())),
            None => file_error(&self.path, problem, cause),
        }
    }

    /// Says what the file is, where that is plain, since it is not `expected`.
    pub fn wrong_format(&self, expected: &str) -> Error {
        let is = |found: &str| {
            let cause = format!("it is {found}, not {expected}");
            self.error(FileProblem::WrongFormat, cause)
        };
        match self.start.as_slice() {
            [] => self.error(FileProblem::Truncated, "it is empty"),
            start if start.starts_with(NPY_MAGIC) => is("a .npy file"),
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => is("a safetensors file"),
            [b'P', b'K', 3, 4, ..] => is("a zip archive, such as a .npz or PyTorch file")
                .with_fix("open a .npz file with `read_npz`, or convert the file"),
            [0x80, 2..=5, ..] => is("a Python pickle"),
            [b'G', b'G', b'U', b'F', ..] => is("a GGUF file")
                .with_fix("open it with `read_gguf`, which needs the feature `gguf`"),
            [b'<', ..] => is("a web page"),
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
                is("UTF-16 text").with_fix("check the path, or save the file as UTF-8")
            }
            _ => self.error(FileProblem::WrongFormat, format!("it is not {expected}")),
        }
    }
}
