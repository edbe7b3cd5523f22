//! Files that are in memory already.

use std::sync::Arc;

use tensor_core::io::{Checkpoint, FileProblem, HostTensor, Loader};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::{LFS_POINTER, assert_damage_is_harmless, gguf_writer, npy, npz, problem, safetensors};

const VALUES: [f32; 2] = [1.5, -2.0];

type Open = fn(Vec<u8>) -> Result<Checkpoint>;

fn data() -> Vec<u8> {
    VALUES.map(f32::to_le_bytes).concat()
}

fn safetensors_file() -> Vec<u8> {
    safetensors::file(&safetensors::one("F32", "[2]", 8), &data())
}

fn npy_file() -> Vec<u8> {
    npy::plain("'<f4'", "(2,)", &data())
}

/// A file of each format whose tensor `x` has the values.
fn checkpoints() -> [(Vec<u8>, Open); 4] {
    let gguf = gguf_writer::File::new().tensor("x", 0, &[2], &data());
    let zipped = |member| npz::archive(&[member], false);
    [
        (safetensors_file(), Checkpoint::from_safetensors_bytes),
        (gguf.bytes(), Checkpoint::from_gguf_bytes),
        (
            zipped(npz::stored("x.npy", &npy_file())),
            Checkpoint::from_npz_bytes,
        ),
        (
            zipped(npz::deflated("x.npy", &npy_file())),
            Checkpoint::from_npz_bytes,
        ),
    ]
}

#[test]
fn every_format_loads_from_bytes() {
    on_every_device(|device| {
        for (file, open) in checkpoints() {
            let checkpoint = open(file)?;
            assert_eq!(checkpoint.read("x")?.to_vec::<f32>()?, VALUES);
            let x: Tensor<f32, (usize,)> = Loader::new(device, &checkpoint).prefix("x").load()?;
            assert_eq!(x.to_vec()?, VALUES);
        }
        Ok(())
    });
    let bias = HostTensor::from_npy_bytes("bias", npy_file());
    assert_eq!(bias, HostTensor::from_slice("bias", &[2], &VALUES));
}

#[test]
fn a_checkpoint_shares_its_bytes_until_it_is_dropped() -> Result<()> {
    let file: Arc<[u8]> = safetensors_file().into();
    let checkpoint = Checkpoint::from_safetensors_bytes(file.clone())?;
    assert_eq!(Arc::strong_count(&file), 2);
    drop(checkpoint);
    assert_eq!(Arc::strong_count(&file), 1);
    Ok(())
}

#[test]
fn bad_bytes_are_refused_as_files_are() {
    for (file, open) in checkpoints() {
        let read = |bytes: &[u8]| open(bytes.to_vec())?.read("x");
        for length in [0, 3, file.len() / 2, file.len() - 1] {
            assert_eq!(problem(read(&file[..length])), FileProblem::Truncated);
        }
        assert_eq!(problem(read(LFS_POINTER)), FileProblem::LfsPointer);
        let page = read(b"<!DOCTYPE html><title>Not found</title>");
        assert!(
            matches!(&page, Err(Error::File { path, cause, .. })
                if path == "<bytes>" && cause.contains("a web page")),
            "{page:?}"
        );
    }
    assert_damage_is_harmless(&npy_file(), |bytes| {
        HostTensor::from_npy_bytes("x", bytes.to_vec())
    });
    assert_damage_is_harmless(&safetensors_file(), |bytes| {
        Checkpoint::from_safetensors_bytes(bytes.to_vec())?.read("x")
    });
}

#[test]
fn an_index_of_shards_says_to_merge_them() {
    let index = br#"{"weight_map":{"x":"a.safetensors"}}"#;
    let error = Checkpoint::from_safetensors_bytes(index).unwrap_err();
    assert!(error.to_string().contains("`merge`"), "{error}");
}
