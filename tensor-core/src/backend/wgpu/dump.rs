//! Saves the shaders of a portable device as a browser would get them, for its compiler to check.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use super::features::{FOR_BARRIERS, WANTED, browser_dialect};
use super::wgsl::{self, Dialect};
use crate::error::{Error, Result};
use crate::ir::Verified;

const VARIABLE: &str = "TENSOR_CORE_DUMP_WGSL";

pub struct Dump(PathBuf);

impl Dump {
    /// There is one if the environment names a folder, and `device` has no optional features.
    pub fn of(device: &wgpu::Device) -> Option<Self> {
        let folder = std::env::var_os(VARIABLE).filter(|folder| !folder.is_empty())?;
        let is_portable = FOR_BARRIERS.contains(device.features() & WANTED);
        is_portable.then(|| Self(folder.into()))
    }

    pub fn save(&self, program: &Verified, scalar_tensors: bool) -> Result<()> {
        let Self(folder) = self;
        let dialect = Dialect {
            scalar_tensors,
            ..browser_dialect()
        };
        let source = wgsl::write(program, dialect)?.source;
        let mut hasher = DefaultHasher::new();
        source.hash(&mut hasher);
        let name = format!("{}-{:016x}.wgsl", program.name, hasher.finish());
        std::fs::create_dir_all(folder)
            .and_then(|()| std::fs::write(folder.join(name), source))
            .map_err(|error| Error::Environment {
                variable: VARIABLE,
                found: format!("{}`, and writing there gives `{error}", folder.display()),
                expected: "a folder that can be written",
            })
    }
}
