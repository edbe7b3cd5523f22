//! safetensors files, built here byte by byte.

use std::fs;

use tensor_core::io::{
    Checkpoint, DataType, FileProblem, HostTensor, Loader, read_safetensors, write_safetensors,
};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::{LFS_POINTER, assert_damage_is_harmless, problem};

pub fn file(header: &str, data: &[u8]) -> Vec<u8> {
    [
        &(header.len() as u64).to_le_bytes(),
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn one(dtype: &str, shape: &str, end: u64) -> String {
    format!(r#"{{"x":{{"dtype":"{dtype}","shape":{shape},"data_offsets":[0,{end}]}}}}"#)
}

/// Opens `bytes` as a file, and keeps that while `use_it` runs.
fn with<T>(bytes: &[u8], use_it: impl FnOnce(Checkpoint) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.safetensors");
    fs::write(&path, bytes).unwrap();
    use_it(read_safetensors(path)?)
}

fn read(bytes: &[u8]) -> Result<HostTensor> {
    with(bytes, |checkpoint| checkpoint.read("x"))
}

#[test]
fn floats_load_from_any_alignment() {
    on_every_device(|device| {
        for padding in 0..4 {
            let header = one("F32", "[2]", 8) + &" ".repeat(padding);
            let x = read(&file(
                &header,
                &[1.5f32, -2.0].map(f32::to_le_bytes).concat(),
            ))?;
            assert_eq!(x.to_tensor::<f32, (usize,)>(device)?.to_vec()?, [1.5, -2.0]);
        }
        assert_eq!(
            read(&file(&one("U8", "[]", 1), &[9]))?
                .to_tensor::<u8, ()>(device)?
                .to_vec()?,
            [9]
        );
        let empty = read(&file(&one("F16", "[3,0]", 0), &[]))?;
        assert_eq!(
            empty.to_tensor::<f16, (usize, usize)>(device)?.shape(),
            (3, 0)
        );
        Ok(())
    });
}

#[test]
fn metadata_and_unsupported_neighbours_do_no_harm() -> Result<()> {
    let header = r#"{"__metadata__":{"format":"pt"},"x":{"dtype":"I64","shape":[1],"data_offsets":[8,16]},
        "complex":{"dtype":"C64","shape":[1],"data_offsets":[0,8]}}"#;
    with(
        &file(header, &[&[0; 8][..], &(-5i64).to_le_bytes()].concat()),
        |checkpoint| {
            assert_eq!(checkpoint.metadata()["format"], "pt");
            let loader = || Loader::new(&Device::cpu(), &checkpoint).convert();
            assert_eq!(
                loader()
                    .prefix("x")
                    .load::<Tensor<i32, (usize,)>>()?
                    .to_vec()?,
                [-5]
            );
            assert!(matches!(
                loader().prefix("complex").load::<Tensor<f32, (usize,)>>(),
                Err(Error::Checkpoint { .. })
            ));
            assert_eq!(
                problem(checkpoint.read("complex")),
                FileProblem::UnsupportedType
            );
            Ok(())
        },
    )
}

#[test]
fn floats_that_no_device_stores_load_as_f32() {
    let cases: [(&str, &[u8], [f32; 2]); 7] = [
        (
            "F64",
            &[0.1f64, -2.0].map(f64::to_le_bytes).concat(),
            [0.1, -2.0],
        ),
        ("F8_E4M3", &[0x7e, 0x81], [448.0, -1.0 / 512.0]),
        ("F8_E5M2", &[0x7b, 0xfc], [57344.0, f32::NEG_INFINITY]),
        ("F8_E4M3FNUZ", &[0x7f, 0xc0], [240.0, -1.0]),
        ("F8_E5M2FNUZ", &[0x7f, 0xc0], [57344.0, -1.0]),
        ("F8_E8M0", &[127, 130], [1.0, 8.0]),
        ("F4", &[0xf1], [0.5, -6.0]),
    ];
    on_every_device(|device| {
        for (dtype, data, expected) in cases {
            let bytes = file(&one(dtype, "[2]", data.len() as u64), data);
            let x: Tensor<f32, (usize,)> = with(&bytes, |checkpoint| {
                Loader::new(device, &checkpoint).prefix("x").load()
            })?;
            assert_eq!(x.to_vec()?, expected, "{dtype}");
        }
        Ok(())
    });
}

#[test]
fn an_error_keeps_its_source() {
    use std::error::Error as _;

    let folder = tempfile::tempdir().unwrap();
    let absent = || read_safetensors(folder.path().join("absent")).unwrap_err();
    let error = absent();
    let source = error.source().and_then(|source| source.downcast_ref());
    assert_eq!(
        source.map(std::io::Error::kind),
        Some(std::io::ErrorKind::NotFound)
    );
    assert_eq!(
        std::panic::catch_unwind(|| error.clone()).ok(),
        Some(absent())
    );
    let malformed = read(&file("{,}", &[])).unwrap_err();
    assert!(malformed.source().unwrap().to_string().contains("column 2"));
    assert!(read(LFS_POINTER).unwrap_err().source().is_none());
}

#[test]
fn hostile_files_name_their_cause() {
    use FileProblem::*;
    let overlapping = r#"{"x":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},"y":{"dtype":"U8","shape":[2],"data_offsets":[1,3]}}"#;
    let cases = [
        (LFS_POINTER.to_vec(), LfsPointer),
        (b"<!DOCTYPE html><html>".to_vec(), WrongFormat),
        (b"PK\x03\x04 a zip archive".to_vec(), WrongFormat),
        (b"Invalid username or password.".to_vec(), WrongFormat),
        ([&u64::MAX.to_le_bytes()[..], b"{}"].concat(), Truncated),
        (
            file(&one("F32", "[1000000000000]", 4_000_000_000_000), &[0; 4]),
            Truncated,
        ),
        (file(&one("F32", "[1000000000000]", 4), &[0; 4]), BadHeader),
        (
            file(&one("F32", "[4294967296,4294967296]", 0), &[]),
            BadHeader,
        ),
        (
            file(&one("F32", "[0,4294967296,4294967296]", 0), &[]),
            BadHeader,
        ),
        (file(&one("F32", "[-1]", 4), &[0; 4]), BadHeader),
        (file(&one("F32", "[1]", 4), &[0; 8]), BadHeader),
        (file(&one("F31", "[1]", 4), &[0; 4]), BadHeader),
        (file(overlapping, &[0; 3]), BadHeader),
        (
            file(&format!("{{\"x\":{}", "[".repeat(100_000)), &[]),
            BadHeader,
        ),
    ];
    for (bytes, expected) in cases {
        assert_eq!(problem(read(&bytes)), expected, "{}", bytes.escape_ascii());
    }
    let folder = tempfile::tempdir().unwrap();
    assert_eq!(
        problem(read_safetensors(folder.path().join("absent"))),
        Io(std::io::ErrorKind::NotFound)
    );
    assert_eq!(
        problem(read_safetensors(folder.path())),
        Io(std::io::ErrorKind::InvalidInput)
    );
}

#[test]
fn every_truncation_is_found_and_no_corruption_panics() {
    assert_damage_is_harmless(&file(&one("F32", "[2,1]", 8), &[0; 8]), read);
}

#[test]
fn written_files_are_aligned_and_read_back() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.safetensors");
    let tensors = [
        HostTensor::from_slice("flags", &[3], &[true, false, true])?,
        HostTensor::from_slice("größe \"x\"", &[], &[bf16::ONE])?,
        HostTensor::from_slice("none", &[0, 4], &[0f32; 0])?,
        HostTensor::from_bytes("wide", DataType::F64, &[1], 2f64.to_le_bytes().to_vec())?,
    ];
    write_safetensors(&path, &tensors)?;
    let bytes = fs::read(&path).unwrap();
    assert_eq!(
        bytes[bytes.len() - 13..],
        [&2f64.to_le_bytes()[..], &[0x80, 0x3f, 1, 0, 1]].concat()
    );
    assert_eq!((bytes.len() - 13) % 8, 0);
    let checkpoint = read_safetensors(&path)?;
    assert_eq!(
        checkpoint
            .names()
            .map(|name| checkpoint.read(name))
            .collect::<Result<Vec<_>>>()?,
        tensors
    );
    write_safetensors(&path, [])?;
    assert_eq!(read_safetensors(&path)?.names().count(), 0);
    Ok(())
}

#[test]
fn a_failed_write_leaves_the_old_file_whole() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let (path, x) = (
        folder.path().join("out.safetensors"),
        HostTensor::from_slice("x", &[1], &[1])?,
    );
    fs::write(&path, "old").unwrap();
    assert!(matches!(
        write_safetensors(&path, [&x, &x]),
        Err(Error::DuplicateName { .. })
    ));
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert_eq!(
        problem(write_safetensors(&path, [&x])),
        FileProblem::Io(std::io::ErrorKind::PermissionDenied)
    );
    assert!(matches!(
        problem(write_safetensors(path.join("under a file"), [&x])),
        FileProblem::Io(_)
    ));
    assert_eq!(fs::read(&path).unwrap(), b"old");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    Ok(())
}

/// The old bytes are never touched, so a write that stops halfway can't harm them.
#[test]
#[cfg(unix)]
fn a_write_replaces_the_target_of_a_link_and_keeps_its_permissions() -> Result<()> {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let [target, link, old] = ["target", "link", "old"].map(|name| folder.path().join(name));
    fs::write(&target, "old").unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    fs::hard_link(&target, &old)
        .and_then(|()| symlink(&target, &link))
        .unwrap();
    write_safetensors(&link, [&HostTensor::from_slice("x", &[1], &[1])?])?;
    assert_eq!(read_safetensors(&target)?.read("x")?.to_vec::<i32>()?, [1]);
    assert_eq!(
        fs::metadata(&target).unwrap().permissions().mode() & 0o777,
        0o640
    );
    assert_eq!(fs::read(&old).unwrap(), b"old");
    Ok(())
}
