//! `.npy` files, built here byte by byte.

use std::fs;

use tensor_core::Result;
use tensor_core::io::{DataType, FileProblem, HostTensor, read_npy, write_npy};
use tensor_core::prelude::*;
use tests::on_every_device;

use super::{LFS_POINTER, assert_damage_is_harmless, problem};

pub fn file(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = (header.len() as u32).to_le_bytes();
    [
        b"\x93NUMPY",
        &[version, 0][..],
        &length[..if version == 1 { 2 } else { 4 }],
        header.as_bytes(),
        data,
    ]
    .concat()
}

pub fn header(descr: &str, fortran_order: &str, shape: &str) -> String {
    format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n")
}

pub fn plain(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    file(1, &header(descr, "False", shape), data)
}

fn read(bytes: &[u8]) -> Result<HostTensor> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    fs::write(&path, bytes).unwrap();
    read_npy(path)
}

#[test]
fn fortran_order_loads_row_major() {
    on_every_device(|device| {
        let columns = [1, 4, 2, 5, 3, 6].map(i32::to_be_bytes).concat();
        let x = read(&file(1, &header("'>i4'", "True", "(2, 3)"), &columns))?;
        assert_eq!(
            x.to_tensor::<i32, (Fixed<2>, Fixed<3>)>(device)?.to_vec()?,
            [1, 2, 3, 4, 5, 6]
        );
        Ok(())
    });
    let x = read(&file(
        1,
        &header("'|u1'", "True", "(2, 3, 4)"),
        &Vec::from_iter(0..24),
    ))
    .unwrap();
    assert_eq!(
        x.as_bytes(),
        Vec::from_iter((0..24).map(|flat| flat / 12 + flat / 4 % 3 * 2 + flat % 4 * 6))
    );
}

#[test]
fn every_version_padding_and_spelling_loads() -> Result<()> {
    let data = [1.5f64, -2.0].map(f64::to_be_bytes).concat();
    let usual = header("'>f8'", "False", "(2,)");
    let files = [
        file(1, &usual, &data),
        file(2, &(usual.clone() + &" ".repeat(70_000)), &data),
        file(3, &(usual.clone() + " "), &data),
        file(1, &header("'>f8'", "False", "(2L,)"), &data),
        file(
            1,
            r#"{"shape":(2,),"fortran_order":True,"descr":">f8"}"#,
            &data,
        ),
    ];
    for bytes in files {
        let x = read(&bytes)?;
        assert_eq!((x.name(), x.data_type()), ("x", DataType::F64));
        assert_eq!(x.convert(DataType::F32)?.to_vec::<f32>()?, [1.5, -2.0]);
    }
    Ok(())
}

#[test]
fn rank_zero_and_empty_arrays_load() -> Result<()> {
    let scalar = read(&plain("'<f2'", "()", &[0x00, 0x3c]))?;
    assert_eq!(
        scalar.to_tensor::<f16, ()>(&Device::cpu())?.to_vec()?,
        [f16::ONE]
    );
    assert_eq!(
        read(&file(1, &header("'<f4'", "True", "(3, 0)"), &[]))?.shape(),
        [3, 0]
    );
    assert_eq!(
        read(&plain("'|b1'", "(2,)", &[0, 2]))?.to_vec::<bool>()?,
        [false, true]
    );
    Ok(())
}

#[test]
fn the_first_of_several_arrays_loads() -> Result<()> {
    let first = plain("'|u1'", "(2,)", &[1, 2]);
    let empty = plain("'<f4'", "(0,)", &[]);
    assert_eq!(
        read(&[&first[..], &empty, &first].concat())?.as_bytes(),
        [1, 2]
    );
    assert_eq!(read(&[&empty[..], &first].concat())?.shape(), [0]);
    assert_eq!(
        read(&[&first[..], &first[..20]].concat())?.as_bytes(),
        [1, 2]
    );
    Ok(())
}

#[test]
fn an_empty_array_with_a_huge_extent_is_refused_for_that_extent() {
    on_every_device(|device| {
        let cases = [
            (
                "(0, 5000000000)",
                "has an extent of 5000000000, and the largest is 4294967295",
            ),
            (
                "(0, 70000, 70000)",
                "is empty, but its other extents multiply to over",
            ),
        ];
        for (shape, words) in cases {
            let x = read(&plain("'<f4'", shape, &[]))?.convert(DataType::F16)?;
            let error = match x.shape().len() {
                2 => x.to_tensor::<f16, (usize, usize)>(device).err(),
                _ => x.to_tensor::<f16, (usize, usize, usize)>(device).err(),
            };
            assert!(format!("{error:?}").contains(words), "{error:?}");
        }
        Ok(())
    });
}

#[test]
fn hostile_files_name_their_cause() {
    use FileProblem::*;
    let cases = [
        (LFS_POINTER.to_vec(), LfsPointer),
        (b"PK\x03\x04 a zip archive".to_vec(), WrongFormat),
        (plain("'|O'", "(2,)", b"\x80\x04pickle"), ObjectArray),
        (
            plain("[('a', '<i4'), ('b', '|O')]", "(1,)", &[]),
            ObjectArray,
        ),
        (plain("[('a', '<i4')]", "(1,)", &[0; 4]), UnsupportedType),
        (plain("'<c8'", "(1,)", &[0; 8]), UnsupportedType),
        (plain("'<U3'", "(1,)", &[0; 12]), UnsupportedType),
        (plain("'<M8[ns]'", "(1,)", &[0; 8]), UnsupportedType),
        (plain("'<f4'", "(1000000000000,)", &[0; 4]), Truncated),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}".to_vec(), Truncated),
        (plain("'<f4'", "(4294967296, 4294967296)", &[]), BadHeader),
        (
            plain("'<f4'", "(0, 4294967296, 4294967296)", &[]),
            BadHeader,
        ),
        (
            plain("'<f4'", "(0xffffffffff, 0xffffffffff)", &[]),
            BadHeader,
        ),
        (plain("'<f4'", "(1-4294967296, 2)", &[]), BadHeader),
        (plain("'<f4'", "(-1,)", &[]), BadHeader),
        (plain("'<f4'", "(1,)", &[0; 8]), BadHeader),
        (plain("'<f4'", &"(".repeat(1000), &[]), BadHeader),
        (file(1, "{'descr': '<f4'}", &[]), BadHeader),
        (file(4, &header("'<f4'", "False", "()"), &[0; 4]), BadHeader),
    ];
    for (bytes, expected) in cases {
        assert_eq!(problem(read(&bytes)), expected, "{}", bytes.escape_ascii());
    }
}

#[test]
fn headers_are_read_as_python_reads_them() -> Result<()> {
    let headers = [
        "{'descr':'<i2','fortran_order':False,'shape':(1,2)}",
        " {\n\t'shape' : ( 1L , 2L , ) ,\r\n \"descr\" : '<i2' , 'fortran_order' : True , } \n",
    ];
    for text in headers {
        let x = read(&file(1, text, &[1, 0, 2, 1]))?;
        assert_eq!(
            (x.shape(), x.data_type()),
            (&[1, 2][..], DataType::I16),
            "{text}"
        );
        assert_eq!(x.convert(DataType::I32)?.to_vec::<i32>()?, [1, 258]);
    }
    for descr in ["'=u4'", "'|u4'", "'u4'"] {
        assert_eq!(
            read(&plain(descr, "()", &258u32.to_ne_bytes()))?.to_vec::<u32>()?,
            [258],
            "{descr}"
        );
    }
    assert_eq!(
        read(&plain("'|u1'", &format!("({})", "1, ".repeat(64)), &[7]))?.shape(),
        [1; 64]
    );
    Ok(())
}

#[test]
fn a_malformed_header_says_what_is_wrong() {
    let shaped = |shape: &str| header("'<f4'", "False", shape);
    let cases = [
        (
            "['descr']".to_owned(),
            "expected `{`, but found `['descr']`",
        ),
        (
            "{descr: '<f4'}".to_owned(),
            "expected a string, but found `descr: '<f4'}`",
        ),
        ("{'descr' '<f4'}".to_owned(), "expected `:`"),
        ("{'descr': '<f4\"}".to_owned(), "expected a string"),
        ("{'descr': '<f4' 'shape': ()}".to_owned(), "expected `}`"),
        (
            "{'descr': '<f4', ".to_owned(),
            "expected a string, but it ends",
        ),
        (
            "{'descr': '<f4', 'shape': ()}".to_owned(),
            "it has no `fortran_order`",
        ),
        (
            "{'fortran_order': False, 'shape': ()}".to_owned(),
            "it has no `descr`",
        ),
        (
            "{'descr': '<f4', 'fortran_order': False}".to_owned(),
            "it has no `shape`",
        ),
        (header("4", "False", "()"), "expected a string"),
        (header("'<f4'", "0", "()"), "expected `True` or `False`"),
        (header("'<f4'", "Falsey", "()"), "expected `}`"),
        (shaped("(), 'shape': ()"), "it has `shape` twice"),
        (shaped("(), 'strides': ()"), "the unknown key `strides`"),
        (shaped("()") + "{}", "expected nothing after the dictionary"),
        (shaped("[1]"), "expected `(`"),
        (shaped("(,)"), "expected an extent"),
        (shaped("(1 1)"), "expected `)`"),
        (shaped("(1.0,)"), "expected `)`"),
        (
            shaped(&"(一".repeat(20)),
            "expected an extent, but found `一(一",
        ),
        (shaped("(18446744073709551616,)"), "an extent is too large"),
        (
            shaped(&format!("({})", "1, ".repeat(65))),
            "it has over 64 axes",
        ),
    ];
    for (text, cause) in cases {
        let error = read(&file(3, &text, &[0; 4])).unwrap_err();
        assert!(error.to_string().contains(cause), "{text} gave: {error}");
        assert_eq!(problem(Err::<HostTensor, _>(error)), FileProblem::BadHeader);
    }
}

#[test]
fn every_truncation_is_found_and_no_corruption_panics() {
    assert_damage_is_harmless(&plain("'<f4'", "(2, 1)", &[0; 8]), read);
}

#[test]
fn written_files_are_aligned_and_read_back() -> Result<()> {
    use DataType::*;
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.npy");
    for data_type in [F64, F32, F16, I64, I32, I16, I8, U64, U32, U16, U8, Bool] {
        for (shape, values) in [(&[][..], &[1u8][..]), (&[3], &[1, 0, 1]), (&[2, 0], &[])] {
            let x = HostTensor::from_slice("x", shape, values)?.convert(data_type)?;
            write_npy(&path, &x)?;
            assert_eq!(
                (fs::read(&path).unwrap().len() - x.as_bytes().len()) % 64,
                0
            );
            assert_eq!(read_npy(&path)?, x);
        }
    }
    let old = fs::read(&path).unwrap();
    assert_eq!(
        problem(write_npy(
            &path,
            &HostTensor::from_slice("x", &[], &[bf16::ONE])?
        )),
        FileProblem::UnsupportedType
    );
    assert_eq!(fs::read(&path).unwrap(), old);
    Ok(())
}
