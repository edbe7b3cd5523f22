//! What the formats share: reads that trust no length, and writes that are all or nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::Path;

use parking_lot::Mutex;

use super::FileProblem;
use crate::error::{Error, Result, reserve};

pub(super) const NPY_MAGIC: &[u8] = b"\x93NUMPY";

pub(super) fn file_error(path: &Path, problem: FileProblem, cause: impl Into<String>) -> Error {
    // A cause may quote the file, which must not break the line or steer a terminal.
    let cause = cause
        .into()
        .chars()
        .take(300)
        .map(|c| if c.is_control() { ' ' } else { c })
        .collect();
    Error::File {
        path: path.display().to_string(),
        problem,
        cause,
        fix: problem.fix(),
        source: None,
    }
}

fn io_error(path: &Path, verb: &str, error: &io::Error) -> Error {
    file_error(
        path,
        FileProblem::Io(error.kind()),
        format!("can't {verb} it: {error}"),
    )
}

/// A file that is open for reading.
pub(super) struct Input {
    path: Box<Path>,
    file: Mutex<File>,
    pub length: u64,
    /// Its first bytes, which tell formats apart.
    pub start: Vec<u8>,
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |error| io_error(path, "read", &error);
        if !fs::metadata(path).map_err(failed)?.is_file() {
            let problem = FileProblem::Io(io::ErrorKind::InvalidInput);
            return Err(file_error(
                path,
                problem,
                "it is a folder, a pipe or a device, not a file",
            ));
        }
        let file = File::open(path).map_err(failed)?;
        let length = file.metadata().map_err(failed)?.len();
        let mut input = Self {
            path: path.into(),
            file: Mutex::new(file),
            length,
            start: Vec::new(),
        };
        input.start = input.read(0, length.min(64), "its start")?;
        if input.start.starts_with(b"version https://git-lfs.") {
            return Err(input.error(
                FileProblem::LfsPointer,
                "it is a Git LFS pointer, not the data",
            ));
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
        let (mut bytes, mut file) = (
            reserve(usize::try_from(length).unwrap_or(usize::MAX))?,
            self.file.lock(),
        );
        let read = file
            .seek(SeekFrom::Start(offset))
            .and_then(|_| (&mut *file).take(length).read_to_end(&mut bytes));
        if read.map_err(|error| io_error(&self.path, "read", &error))? as u64 != length {
            return Err(self.error(
                FileProblem::Truncated,
                "it was truncated after it was opened",
            ));
        }
        Ok(bytes)
    }

    pub fn error(&self, problem: FileProblem, cause: impl Into<String>) -> Error {
        file_error(&self.path, problem, cause)
    }

    /// Says what the file is, where that is plain, since it is not `expected`.
    pub fn wrong_format(&self, expected: &str) -> Error {
        let cause = match self.start.as_slice() {
            [] => return self.error(FileProblem::Truncated, "it is empty"),
            start if start.starts_with(NPY_MAGIC) => "a .npy file",
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => "a safetensors file",
            [b'P', b'K', 3, 4, ..] => "a zip archive, such as a .npz or PyTorch file",
            [0x80, 2..=5, ..] => "a Python pickle",
            [b'G', b'G', b'U', b'F', ..] => "a GGUF file",
            [b'<', ..] => "a web page",
            _ => return self.error(FileProblem::WrongFormat, format!("it is not {expected}")),
        };
        self.error(
            FileProblem::WrongFormat,
            format!("it is {cause}, not {expected}"),
        )
    }
}

/// Writes `parts` beside `path`, and only then puts them in its place.
pub(super) fn write_atomically<'a>(
    path: &Path,
    parts: impl IntoIterator<Item = &'a [u8]>,
) -> Result<()> {
    replace(path, parts).map_err(|error| io_error(path, "write", &error))
}

fn replace<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    let write = |file: &File| {
        let mut writer = BufWriter::new(file);
        parts
            .into_iter()
            .try_for_each(|part| writer.write_all(part))?;
        writer.flush()
    };
    let old = fs::metadata(path).ok();
    match &old {
        // A pipe or a device has no old contents to keep, and must not be renamed over.
        Some(old) if !old.is_file() => return write(&File::create(path)?),
        Some(old) if old.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        _ => {}
    }
    // Through a link, it is the target that gets replaced.
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    // Made as any new file is, since a temporary file's own permissions are its owner's alone.
    let new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    write(new.as_file())?;
    new.as_file().sync_all()?;
    new.persist(&path).map(drop).map_err(|error| error.error)
}
