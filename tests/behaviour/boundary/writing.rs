//! Metadata, and writes through links that lead nowhere yet.

use std::fs;

use tensor_core::Result;
use tensor_core::io::{DataType, HostTensor, read_safetensors, write_safetensors_with_metadata};

#[test]
fn metadata_is_written_in_order_and_read_back() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.safetensors");
    let x = HostTensor::from_slice("x", &[], &[1.5f32])?.convert(DataType::F8E4M3)?;
    write_safetensors_with_metadata(&path, [&x], [("z", "old"), ("größe", "\"\n"), ("z", "")])?;
    let bytes = fs::read(&path).unwrap();
    assert_eq!(
        String::from_utf8_lossy(&bytes[8..bytes.len() - 1]).trim_end(),
        r#"{"__metadata__":{"größe":"\"\n","z":""},"x":{"dtype":"F8_E4M3","shape":[],"data_offsets":[0,1]}}"#
    );
    let checkpoint = read_safetensors(&path)?;
    write_safetensors_with_metadata(&path, [&checkpoint.read("x")?], checkpoint.metadata())?;
    assert_eq!(fs::read(&path).unwrap(), bytes);

    write_safetensors_with_metadata(&path, [], [("a", "new"), ("z", "new")])?;
    let merged = checkpoint.merge(read_safetensors(&path)?)?;
    assert_eq!(
        Vec::from_iter(merged.metadata().values()),
        ["new", "\"\n", ""]
    );
    Ok(())
}

#[test]
#[cfg(unix)]
fn a_write_never_replaces_a_link() -> Result<()> {
    use std::os::unix::fs::symlink;
    use tensor_core::io::{FileProblem, read_npy, write_npy, write_safetensors};

    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("inner")).unwrap();
    let links = [
        ("first", "inner/second"),
        ("inner/second", "../x.npy"),
        ("latest", "x.safetensors"),
        ("loop", "loop"),
        ("lost", "absent/x.npy"),
    ];
    for (link, target) in links {
        symlink(target, path(link)).unwrap();
    }
    let x = HostTensor::from_slice("x", &[1], &[1])?;
    write_npy(path("first"), &x)?;
    assert_eq!(read_npy(path("x.npy"))?, x);
    write_safetensors(path("latest"), [&x])?;
    assert_eq!(read_safetensors(path("x.safetensors"))?.read("x")?, x);
    for link in ["loop", "lost"] {
        assert!(matches!(
            super::problem(write_npy(path(link), &x)),
            FileProblem::Io(_)
        ));
    }
    assert!(links.iter().all(|(link, _)| path(link).is_symlink()));
    Ok(())
}
