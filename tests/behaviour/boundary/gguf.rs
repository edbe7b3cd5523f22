//! GGUF files, which the tests write for themselves.

use std::fs;

use tensor_core::io::{Checkpoint, DataType, FileProblem, GgufValue, Load, Loader, read_gguf};
use tensor_core::prelude::*;
use tensor_core::quantized::{Q4_0, Q4_K, Q6_K, Q8_0, Quantized};
use tensor_core::{Error, Result};
use tests::{Random, on_each_back_end, shared_gpu};

use super::block_formats::{decode, encode, random_blocks};
use super::gguf_writer::{File, LIST, TEXT, list, open, text};
use super::{LFS_POINTER, problem};

fn load<T: Load>(device: &Device, file: &Checkpoint, name: &str) -> Result<T> {
    Loader::new(device, file).prefix(name).convert().load()
}

#[test]
fn metadata_and_plain_tensors_are_read() -> Result<()> {
    let tokens = Vec::from_iter((0..20_000).map(|i| format!("tök{i}")));
    let spelt = Vec::from_iter(tokens.iter().flat_map(|token| text(token)));
    let mut file = File {
        version: 2,
        alignment: 256,
        ..File::new()
    }
    .pair("general.alignment", 4, &256u32.to_le_bytes())
    .pair("name", TEXT, &text("tiny"))
    .pair("tokens", LIST, &list(TEXT, 20_000, &spelt))
    .pair("nested", LIST, &list(LIST, 1, &list(7, 2, &[0, 1])))
    .pair("single", 6, &0.5f32.to_le_bytes())
    .pair("double", 12, &0.1f64.to_le_bytes());
    let integers = [
        (0, 1),
        (1, 1),
        (2, 2),
        (3, 2),
        (4, 4),
        (5, 4),
        (10, 8),
        (11, 8),
    ];
    for (ty, size) in integers {
        file = file.pair(&format!("ones.{ty}"), ty, &vec![0xff; size]);
    }
    use DataType::{BF16, F16, F32, F64, I8, I16, I32, I64};
    let types = [
        (0, F32),
        (1, F16),
        (24, I8),
        (25, I16),
        (26, I32),
        (27, I64),
        (28, F64),
        (30, BF16),
    ];
    let bytes = |ty: DataType| Vec::from_iter((0..6 * ty.size()).map(|i| (i + ty.size()) as u8));
    for (code, ty) in types {
        file = file.tensor(ty.name(), code, &[2, 3], &bytes(ty));
    }
    let file = file.open()?;

    let values = file.gguf_metadata();
    assert_eq!(
        Vec::from_iter(file.metadata()),
        [(&"name".into(), &"tiny".into())]
    );
    assert_eq!(values["general.alignment"].as_usize(), Some(256));
    assert_eq!(
        ["single", "double"].map(|key| values[key].as_f64()),
        [Some(0.5), Some(0.1)]
    );
    let found = values["tokens"].as_list().unwrap().iter();
    assert!(found.filter_map(GgufValue::as_str).eq(&tokens));
    let inner = GgufValue::List([false, true].map(GgufValue::Bool).into());
    assert_eq!(values["nested"], GgufValue::List(vec![inner]));
    for (ty, size) in integers {
        let expected = if ty % 2 == 1 {
            -1
        } else {
            (1 << (8 * size)) - 1
        };
        assert_eq!(values[&format!("ones.{ty}")], GgufValue::Integer(expected));
    }
    for (_, ty) in types {
        let tensor = file.read(ty.name())?;
        assert_eq!((tensor.data_type(), tensor.shape()), (ty, &[2, 3][..]));
        assert_eq!(tensor.as_bytes(), bytes(ty));
    }
    Ok(())
}

dims!(Hidden = 512, Inner);

#[derive(Load)]
struct Mixed {
    a: Quantized<Q8_0, (Inner, Hidden)>,
    b: Quantized<Q4_0, (Inner, Hidden)>,
    c: Quantized<Q4_K, (Inner, Hidden)>,
    d: Quantized<Q6_K, (Inner, Hidden)>,
}

#[test]
fn blocks_load_as_they_are_or_converted() -> Result<()> {
    let random = &mut Random::new(1);
    let a = random_blocks::<Q8_0>(random, 1536);
    let b = random_blocks::<Q4_0>(random, 1536);
    let c = random_blocks::<Q4_K>(random, 1536);
    let d = random_blocks::<Q6_K>(random, 1536);
    let file = File::new()
        .tensor("a", 8, &[3, 512], &a)
        .tensor("b", 2, &[3, 512], &b)
        .tensor("c", 12, &[3, 512], &c)
        .tensor("d", 14, &[3, 512], &d)
        .tensor("experts", 12, &[2, 3, 256], &c)
        .open()?;
    on_each_back_end(|device| {
        let mixed: Mixed = Loader::new(device, &file).load()?;
        assert_eq!((&mixed.a.to_blocks()?, &mixed.b.to_blocks()?), (&a, &b));
        assert_eq!(mixed.c.dequantize::<f32>()?.to_vec()?, decode::<Q4_K>(&c));
        assert_eq!(mixed.d.dequantize::<f32>()?.to_vec()?, decode::<Q6_K>(&d));

        let experts: Tensor<bf16, (usize, usize, usize)> = load(device, &file, "experts")?;
        let expected = decode::<Q4_K>(&c).into_iter().map(bf16::from_f32);
        assert_eq!(experts.to_vec()?, Vec::from_iter(expected));
        let other: Quantized<Q8_0, (Inner, Hidden)> = load(device, &file, "d")?;
        assert_eq!(other.to_blocks()?, encode::<Q8_0>(&decode::<Q6_K>(&d)));
        Ok(())
    });

    let loader = Loader::new(&Device::cpu(), &file).prefix("c");
    let error = loader.load::<Tensor<f32, (Inner, Hidden)>>().unwrap_err();
    assert!(
        error
            .to_string()
            .contains("`c` is Q4_K [3, 512], but f32 ["),
        "{error}"
    );
    let error = file.read("c").unwrap_err();
    assert!(
        error.to_string().contains("`c` holds blocks of Q4_K"),
        "{error}"
    );
    Ok(())
}

#[test]
fn blocks_of_a_large_matrix_land_in_their_rows() -> Result<()> {
    let Some(device) = shared_gpu() else {
        return Ok(());
    };
    // Three rows repeat for over 4 MiB, and no piece is a multiple of three rows.
    let pattern = random_blocks::<Q8_0>(&mut Random::new(2), 3 * 2048);
    let blocks = pattern.repeat(650);
    let file = File::new().tensor("w", 8, &[1950, 2048], &blocks).open()?;
    let matrix: Quantized<Q8_0, (usize, usize)> = load(device, &file, "w")?;
    assert!(matrix.to_blocks()? == blocks);
    let floats: Tensor<f32, (usize, usize)> = load(device, &file, "w")?;
    assert!(floats.to_vec()? == decode::<Q8_0>(&pattern).repeat(650));
    Ok(())
}

#[test]
fn other_types_are_refused_only_when_asked_for() -> Result<()> {
    let file = File::new()
        .tensor("five", 13, &[1, 256], &[0; 176])
        .tensor("new", 99, &[1], &[0])
        .tensor("x", 0, &[], &2f32.to_le_bytes())
        .open()?;
    let device = Device::cpu();
    assert_eq!(
        load::<Tensor<f32, ()>>(&device, &file, "x")?.to_scalar()?,
        2.0
    );
    let error = load::<Quantized<Q8_0, (usize, usize)>>(&device, &file, "five").unwrap_err();
    assert!(
        error.to_string().contains("`five` is Q5_K [1, 256]"),
        "{error}"
    );
    assert_eq!(problem(file.read("five")), FileProblem::UnsupportedType);
    let error = file.read("new").unwrap_err();
    assert!(
        error.to_string().contains("`new` holds GGUF type 99"),
        "{error}"
    );
    Ok(())
}

#[track_caller]
fn assert_refused(result: Result<Checkpoint>, expected: FileProblem, says: &str) {
    let message = result.as_ref().err().map(Error::to_string);
    assert_eq!(problem(result), expected, "{message:?}");
    assert!(message.as_ref().unwrap().contains(says), "{message:?}");
}

#[test]
fn a_bad_header_is_refused_with_its_cause() {
    use FileProblem::{BadHeader, LfsPointer, Truncated, WrongFormat};
    let new = File::new;
    let one = || new().tensor("x", 0, &[16], &[0; 64]);
    let deep = (0..100).fold(list(0, 0, &[]), |inner, _| list(LIST, 1, &inner));
    let huge = u64::MAX.to_le_bytes();
    for (file, expected, says) in [
        (
            File {
                version: 1,
                ..new()
            },
            BadHeader,
            "version 1 of GGUF",
        ),
        (
            File {
                version: 3 << 24,
                ..new()
            },
            BadHeader,
            "big-endian",
        ),
        (
            new().pair("k", 13, &[0]),
            BadHeader,
            "`k` has the unknown type 13",
        ),
        (
            new().pair("k", 0, &[0]).pair("k", 0, &[0]),
            BadHeader,
            "`k` twice",
        ),
        (new().pair("k", LIST, &deep), BadHeader, "nest over 8 deep"),
        (
            new().pair("k", TEXT, &huge),
            Truncated,
            "a string in the header",
        ),
        (
            new().pair("k", LIST, &list(4, 1 << 62, &[])),
            Truncated,
            "the list `k`",
        ),
        (
            new().pair("general.alignment", 4, &[0; 4]),
            BadHeader,
            "not a power of two",
        ),
        (
            one().record("x", 0, &[0], 0),
            BadHeader,
            "two tensors named `x`",
        ),
        (one().record("y", 0, &[2], 32), BadHeader, "`y` overlaps"),
        (
            one().record("y", 0, &[0], 4),
            BadHeader,
            "`y` starts at byte 4",
        ),
        (
            one().record("y", 0, &[1], u64::MAX - 31),
            Truncated,
            "`y` takes 4 bytes",
        ),
        (
            one().record("y", 0, &[1; 9], 0),
            BadHeader,
            "`y` claims 9 axes",
        ),
        (
            one().record("y", 0, &[1 << 40, 0, 1 << 40], 0),
            BadHeader,
            "too large",
        ),
        (
            one().record("y", 12, &[8, 32], 64),
            BadHeader,
            "a row of `y` has 32 weights",
        ),
    ] {
        assert_refused(file.open(), expected, says);
    }
    for (place, says) in [(8, "its table of tensors"), (16, "its metadata")] {
        let mut bytes = one().bytes();
        bytes[place..][..8].copy_from_slice(&huge);
        assert_refused(open(&bytes), Truncated, says);
    }
    assert_refused(open(b"<html>"), WrongFormat, "a web page, not a GGUF file");
    assert_refused(open(LFS_POINTER), LfsPointer, "Git LFS");
}

#[test]
fn a_long_file_does_not_excuse_an_absurd_header() -> std::io::Result<()> {
    for (ty, value, says) in [
        (LIST, list(0, 100 << 20, &[]), "8388608 values in all"),
        (
            TEXT,
            (200u64 << 20).to_le_bytes().into(),
            "claims 209715200 bytes",
        ),
    ] {
        let file = tempfile::NamedTempFile::new()?;
        fs::write(&file, File::new().pair("k", ty, &value).bytes())?;
        file.as_file().set_len(256 << 20)?;
        assert_refused(read_gguf(&file), FileProblem::BadHeader, says);
    }
    Ok(())
}

#[test]
fn damage_is_harmless() {
    let whole = File::new()
        .pair("k", LIST, &list(TEXT, 1, &text("a")))
        .tensor("x", 8, &[1, 32], &[1; 34])
        .bytes();
    for length in 0..whole.len() {
        assert_eq!(
            problem(open(&whole[..length])),
            FileProblem::Truncated,
            "at {length}"
        );
    }
    let device = Device::cpu();
    let mut random = Random::new(3);
    for _ in 0..500 {
        let mut bytes = whole.clone();
        bytes[random.below(whole.len())] = random.bits() as u8;
        let loaded: Result<Tensor<f32, (usize, usize)>> =
            open(&bytes).and_then(|file| load(&device, &file, "x"));
        assert!(loaded.map_or(true, |x| x.len() <= 34));
    }
}
