//! Files, and tensors that are known only at run time.

mod conversions;
mod dynamic_launch;
mod loading;
mod npy;
mod raw_parts;
mod safetensors;

use tensor_core::io::FileProblem;
use tensor_core::{Error, Result};

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90868376\n";

/// Why a file was refused. The message must be one line.
#[track_caller]
fn problem<T: std::fmt::Debug>(result: Result<T>) -> FileProblem {
    let Err(error @ Error::File { problem, .. }) = &result else { panic!("{result:?}") };
    assert_eq!(error.to_string().lines().count(), 1, "{error}");
    *problem
}
