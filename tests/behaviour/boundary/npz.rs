//! `.npz` files, built here byte by byte.

use std::fs;
use std::io::Read;

use tensor_core::Result;
use tensor_core::io::{Checkpoint, FileProblem, HostTensor, Loader, read_npz};
use tensor_core::prelude::*;
use tests::Random;

use super::npy::{file, header, plain};
use super::{LFS_POINTER, problem};

#[derive(Clone)]
pub struct Member {
    name: &'static str,
    method: u64,
    checksum: u64,
    length: u64,
    stored: Vec<u8>,
}

pub fn stored(name: &'static str, bytes: &[u8]) -> Member {
    let mut checksum = flate2::Crc::new();
    checksum.update(bytes);
    Member {
        name,
        method: 0,
        checksum: checksum.sum().into(),
        length: bytes.len() as u64,
        stored: bytes.to_vec(),
    }
}

pub fn deflated(name: &'static str, bytes: &[u8]) -> Member {
    let mut member = stored(name, bytes);
    let mut encoder = flate2::read::DeflateEncoder::new(bytes, Default::default());
    member.method = 8;
    member.stored.clear();
    encoder.read_to_end(&mut member.stored).unwrap();
    member
}

/// Little-endian numbers, each after its width.
fn fields(fields: &[(usize, u64)]) -> Vec<u8> {
    let field = |&(width, value): &(usize, u64)| value.to_le_bytes().into_iter().take(width);
    fields.iter().flat_map(field).collect()
}

/// As NumPy does, it gives every member's own header 64-bit sizes. The list of members has them
/// only if `is_zip64`.
pub fn archive(members: &[Member], is_zip64: bool) -> Vec<u8> {
    const ELSEWHERE: u64 = u64::MAX;
    let narrow = |value: u64| if is_zip64 { ELSEWHERE } else { value };
    let mut bytes = Vec::new();
    let mut list = Vec::new();
    for member in members {
        let name = member.name.as_bytes();
        let [start, size, named] = [bytes.len(), member.stored.len(), name.len()].map(|n| n as u64);
        let common = fields(&[
            (2, 45),
            (2, 0),
            (2, member.method),
            (4, 0),
            (4, member.checksum),
        ]);
        let sizes = fields(&[(8, ELSEWHERE), (2, named), (2, 20)]);
        let extra = fields(&[(2, 1), (2, 16), (8, member.length), (8, size)]);
        bytes.extend(
            [
                b"PK\x03\x04",
                &common[..],
                &sizes,
                name,
                &extra,
                &member.stored,
            ]
            .concat(),
        );

        let mut extra = fields(&[(2, 1), (2, 24), (8, member.length), (8, size), (8, start)]);
        if !is_zip64 {
            extra.clear();
        }
        let sizes = fields(&[(4, narrow(size)), (4, narrow(member.length)), (2, named)]);
        let rest = fields(&[(4, extra.len() as u64), (8, 0), (4, narrow(start))]);
        list.extend(
            [
                b"PK\x01\x02\x2d\x03",
                &common[..],
                &sizes,
                &rest,
                name,
                &extra,
            ]
            .concat(),
        );
    }
    let [count, size, start] = [members.len(), list.len(), bytes.len()].map(|n| n as u64);
    bytes.extend(list);
    if is_zip64 {
        bytes.extend(b"PK\x06\x06");
        bytes.extend(fields(&[
            (8, 44),
            (2, 45),
            (2, 45),
            (8, 0),
            (8, count),
            (8, count),
            (8, size),
            (8, start),
        ]));
        bytes.extend(b"PK\x06\x07");
        bytes.extend(fields(&[(4, 0), (8, start + size), (4, 1)]));
    }
    let [count, size, start] = [count, size, start].map(narrow);
    bytes.extend(b"PK\x05\x06");
    bytes.extend(fields(&[
        (4, 0),
        (2, count),
        (2, count),
        (4, size),
        (4, start),
        (2, 0),
    ]));
    bytes
}

/// Opens `bytes` as a file, and keeps that while `use_it` runs.
fn with<T>(bytes: &[u8], use_it: impl FnOnce(Checkpoint) -> Result<T>) -> Result<T> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npz");
    fs::write(&path, bytes).unwrap();
    use_it(read_npz(path)?)
}

fn read(bytes: &[u8]) -> Result<HostTensor> {
    with(bytes, |arrays| arrays.read("x"))
}

fn counting(length: u8) -> Vec<u8> {
    plain("'|u1'", &format!("({length},)"), &Vec::from_iter(0..length))
}

#[test]
fn stored_compressed_and_zip64_archives_load() -> Result<()> {
    let columns = [1, 4, 2, 5, 3, 6].map(i64::to_be_bytes).concat();
    let columns = file(1, &header("'>i8'", "True", "(2, 3)"), &columns);
    let members = [
        deflated("layer/größe.npy", &columns),
        stored("x.npy", &counting(200)),
        deflated("zeros.npy", &plain("'<f4'", "(100000,)", &[0; 400_000])),
    ];
    for is_zip64 in [false, true] {
        with(&archive(&members, is_zip64), |arrays| {
            assert_eq!(
                Vec::from_iter(arrays.names()),
                ["layer/größe", "x", "zeros"]
            );
            assert_eq!(arrays.read("x")?.to_vec::<u8>()?, Vec::from_iter(0..200));
            assert_eq!(arrays.read("zeros")?.to_vec::<f32>()?, [0.0; 100_000]);
            let loader = Loader::new(&Device::cpu(), &arrays).prefix("layer/größe");
            let rows: Tensor<i32, (Fixed<2>, Fixed<3>)> = loader.load()?;
            assert_eq!(rows.to_vec()?, [1, 2, 3, 4, 5, 6]);
            Ok(())
        })?;
    }
    assert_eq!(
        with(&archive(&[], false), |arrays| Ok(arrays.names().count()))?,
        0
    );
    Ok(())
}

#[test]
fn other_members_do_no_harm() -> Result<()> {
    let records = plain(r"[('a]\'', [('b', '<i4')])]", "(3,)", &[0; 12]);
    let members = [
        stored("x.npy", &counting(1)),
        stored("notes.txt", b"text"),
        stored("__MACOSX/._x.npy", b"attributes"),
        stored("objects.npy", &plain("'|O'", "(2,)", b"\x80\x04pickle")),
        stored("records.npy", &records),
        stored("x.npy", &counting(2)),
    ];
    with(&archive(&members, false), |arrays| {
        assert_eq!(
            format!("{arrays:?}"),
            r#"{"objects": [2], "records": [3], "x": [2]}"#
        );
        assert_eq!(arrays.read("x")?.as_bytes(), [0, 1]);
        assert_eq!(problem(arrays.read("objects")), FileProblem::ObjectArray);
        assert_eq!(
            problem(arrays.read("records")),
            FileProblem::UnsupportedType
        );
        Ok(())
    })
}

#[test]
fn a_huge_claim_is_refused_on_opening() {
    let claim = plain("'|u1'", "(1000000000000,)", &[]);
    let length = claim.len() as u64 + 1_000_000_000_000;
    for member in [stored("x.npy", &claim), deflated("x.npy", &claim)] {
        let open = |member| with(&archive(&[member], true), |_| Ok(()));
        assert_eq!(problem(open(member.clone())), FileProblem::Truncated);
        assert_eq!(
            problem(open(Member { length, ..member })),
            FileProblem::BadHeader
        );
    }
}

#[test]
fn bad_archives_name_their_cause() {
    use FileProblem::*;
    let x = || deflated("x.npy", &counting(200));
    let alone = |member| archive(&[member], false);
    let cases = [
        (LFS_POINTER.to_vec(), LfsPointer),
        (counting(3), WrongFormat),
        (alone(stored("archive/data.pkl", b"\x80\x02")), WrongFormat),
        (alone(stored("x.npy", b"some text")), WrongFormat),
        (alone(Member { method: 14, ..x() }), WrongFormat),
        (alone(Member { checksum: 0, ..x() }), Damaged),
        (
            alone(Member {
                stored: x().stored[..150].to_vec(),
                ..x()
            }),
            Damaged,
        ),
    ];
    for (bytes, expected) in cases {
        assert_eq!(problem(read(&bytes)), expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn every_truncation_is_found_and_no_corruption_changes_a_value() -> Result<()> {
    let whole = archive(&[deflated("x.npy", &counting(8))], true);
    for length in 0..whole.len() {
        assert_eq!(
            problem(read(&whole[..length])),
            FileProblem::Truncated,
            "at {length} bytes"
        );
    }
    let expected = read(&whole)?;
    let mut random = Random::new(3);
    for _ in 0..500 {
        let mut bytes = whole.clone();
        bytes[random.below(whole.len())] = random.bits() as u8;
        assert!(read(&bytes).map_or(true, |found| found == expected));
    }
    Ok(())
}
