//! Writes that are all or nothing.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::refusal::io_error;
use crate::error::Result;

/// More than any system follows.
const MOST_LINKS: usize = 64;

/// Writes `parts` beside `path`, and only then puts them in its place.
pub(super) fn write_atomically<'a>(
    path: &Path,
    parts: impl IntoIterator<Item = &'a [u8]>,
) -> Result<()> {
    replace(path, parts).map_err(|error| io_error(path, "write", error))
}

fn replace<'a>(path: &Path, parts: impl IntoIterator<Item = &'a [u8]>) -> io::Result<()> {
    let write = |file: &File| {
        let mut writer = BufWriter::new(file);
        parts
            .into_iter()
            .try_for_each(|part| writer.write_all(part))?;
        writer.flush()
    };
    let old = match fs::metadata(path) {
        // A pipe or a device has no old contents to keep, and must not be renamed over.
        Ok(old) if !old.is_file() => return write(&File::create(path)?),
        Ok(old) if old.permissions().readonly() => {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        Ok(old) => Some(old),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = follow_links(path)?;
    if old.is_some() && !target.exists() {
        // An open file that has no name, as under `/dev/fd`.
        return write(&File::create(path)?);
    }
    let folder = target.parent().ok_or(io::ErrorKind::InvalidInput)?;
    // Made as any new file is, since a temporary file's own permissions are its owner's alone.
    let new = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    if let Some(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    write(new.as_file())?;
    new.as_file().sync_all()?;
    new.persist(&target).map(drop).map_err(|error| error.error)
}

/// Where a chain of links ends. Unlike for `fs::canonicalize`, nothing needs to be there yet.
fn follow_links(path: &Path) -> io::Result<PathBuf> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        if !path.is_symlink() {
            return Ok(path);
        }
        path = path.with_file_name(fs::read_link(&path)?);
    }
    Err(io::Error::other("it leads through too many links"))
}
