//! Files, and tensors that are known only at run time.

pub mod block_formats;
mod bytes;
#[cfg(unix)]
mod cache_folder;
mod conversions;
mod device_conversions;
mod dynamic_launch;
mod gguf;
mod gguf_writer;
mod loading;
mod npy;
mod npz;
mod quantized;
mod quantized_loading;
mod raw_parts;
mod rounding;
mod safetensors;
mod shards;
mod writing;

use tensor_core::io::{FileProblem, HostTensor};
use tensor_core::{Error, Result};
use tests::Random;

const LFS_POINTER: &[u8] =
    b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90868376\n";

/// Why a file was refused. The message must be one line.
#[track_caller]
fn problem<T: std::fmt::Debug>(result: Result<T>) -> FileProblem {
    let Err(error @ Error::File { problem, .. }) = &result else {
        panic!("{result:?}")
    };
    assert_eq!(error.to_string().lines().count(), 1, "{error}");
    *problem
}

/// Damages `whole`, a file with one tensor of 8 bytes, in many ways.
fn assert_damage_is_harmless(whole: &[u8], read: impl Fn(&[u8]) -> Result<HostTensor>) {
    for length in 0..whole.len() {
        assert_eq!(
            problem(read(&whole[..length])),
            FileProblem::Truncated,
            "at {length} bytes"
        );
    }
    let mut random = Random::new(3);
    for _ in 0..500 {
        let mut bytes = whole.to_vec();
        bytes[random.below(whole.len())] = random.bits() as u8;
        assert!(read(&bytes).map_or(true, |x| x.as_bytes().len() == 8));
    }
}
