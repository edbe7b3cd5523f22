//! A tuner's choices: when they can't serve a launch, and when many keep them in one file.

use std::path::{Path, PathBuf};

use tensor_core::prelude::*;
use tensor_core::{Error, Result, Tuner, tune};
use tests::on_every_device;

#[kernel]
fn bump<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() + 1.0);
}

fn tuner(device: &Device, folder: &Path) -> Tuner {
    Tuner::with_cache(device, "bump", Some(folder.into()))
}

/// Tunes for `size` with no kernel. Gives the last candidate to run, and how many runs it took.
fn settle(tuner: &Tuner, size: usize) -> (usize, usize) {
    (1..)
        .map(|runs| (tune!(tuner, [size], L in [1, 4] => Ok(L)).unwrap(), runs))
        .find(|_| tuner.is_settled([size]))
        .unwrap()
}

/// Makes the tuner's file hold `lines`, and gives its path.
fn plant(device: &Device, folder: &Path, lines: &[u8]) -> PathBuf {
    settle(&tuner(device, folder), 0);
    let mut files = std::fs::read_dir(folder).unwrap();
    let path = files.next().unwrap().unwrap().path();
    let text = std::fs::read_to_string(&path).unwrap();
    let header = text.split_inclusive('\n').next().unwrap();
    std::fs::write(&path, [header.as_bytes(), lines].concat()).unwrap();
    path
}

#[test]
fn a_choice_that_cannot_serve_a_launch_gives_way_and_stays_the_choice() {
    on_every_device(|device| {
        let folder = tempfile::tempdir().unwrap();
        plant(device, folder.path(), b"[8]\tL in [1, 4]\t1\n");
        let tuner = tuner(device, folder.path());
        let mut x = Tensor::zeros(device, (12,))?;
        for (start, expected) in [(0, 4), (1, 1), (4, 4)] {
            let mut part = x.slice_mut::<0>(start..start + 8)?;
            let used = tune!(tuner, [8], L in [1, 4] => bump::<L>::launch(&mut part).map(|()| L))?;
            assert_eq!(used, expected);
        }
        assert_eq!(
            x.to_vec()?,
            [1., 2., 2., 2., 3., 3., 3., 3., 2., 1., 1., 1.]
        );
        Ok(())
    });
}

#[test]
fn a_launch_that_nothing_can_serve_does_not_spoil_the_search() -> Result<()> {
    let device = Device::cpu();
    let tuner = Tuner::with_cache(&device, "bump", None);
    let launch = |length: usize| {
        let mut x = Tensor::zeros(&device, (length,))?;
        tune!(tuner, [0], L in [2, 4] => bump::<L>::launch(&mut x).map(|()| L))
    };
    for expected in [2, 4, 2, 4, 2, 4] {
        assert!(matches!(launch(3), Err(Error::LineMisfit { .. })));
        assert!(!tuner.is_settled([0]));
        assert_eq!(launch(8)?, expected);
    }
    assert!(tuner.is_settled([0]));
    assert!(matches!(launch(3), Err(Error::LineMisfit { .. })));
    Ok(())
}

#[test]
fn a_file_of_format_1_opens_and_outlives_a_damaged_line() {
    let device = Device::cpu();
    let folder = tempfile::tempdir().unwrap();
    let lines = b"[1]\tL in [1, 4]\t1\n\xff\n[2]\tL in [1, 4]\t0\n[3]\tL in [1, 4]\t1";
    let path = plant(&device, folder.path(), lines);
    let header = concat!(
        "tensor-core tuning 1 0.1.0 \"CPU device DeviceBuilder { optimize: true, portable: false, ",
        "memory_limit: 18446744073709551615, cpu_subgroup_size: 32 }\" \"bump\"\n"
    );
    assert!(std::fs::read(path).unwrap().starts_with(header.as_bytes()));
    for runs_for_the_cut_line in [6, 1] {
        let tuner = tuner(&device, folder.path());
        assert_eq!(settle(&tuner, 1), (4, 1));
        assert_eq!(settle(&tuner, 2), (1, 1));
        assert_eq!(settle(&tuner, 3).1, runs_for_the_cut_line);
    }
}

/// Eight threads, each with a tuner of its own, share 200 sizes from `first` on.
fn tune_in_threads(folder: &Path, first: usize) {
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || {
                let tuner = tuner(&Device::cpu(), folder);
                for size in (first + thread..first + 200).step_by(8) {
                    settle(&tuner, size);
                }
            });
        }
    });
}

fn count_kept(folder: &Path, sizes: usize) -> usize {
    let tuner = tuner(&Device::cpu(), folder);
    (0..sizes)
        .filter(|&size| settle(&tuner, size).1 == 1)
        .count()
}

#[test]
fn tuners_of_one_name_lose_none_of_each_others_choices() {
    let folder = tempfile::tempdir().unwrap();
    tune_in_threads(folder.path(), 0);
    assert_eq!(count_kept(folder.path(), 200), 200);
}

#[cfg(unix)]
#[test]
fn nor_do_processes() {
    let in_own_process = |setup: &str| {
        tests::in_own_process("runtime::tuning::nor_do_processes", setup, || {
            let folder = PathBuf::from(std::env::var("FOLDER")?);
            tune_in_threads(&folder, std::env::var("FIRST")?.parse()?);
            Ok(())
        })
    };
    if std::env::var_os("TENSOR_CORE_TEST_IS_ALONE").is_some() {
        return in_own_process(":");
    }
    let folder = tempfile::tempdir().unwrap();
    std::thread::scope(|scope| {
        for first in [0, 200, 400] {
            let setup = format!("export FOLDER='{}' FIRST={first}", folder.path().display());
            scope.spawn(move || in_own_process(&setup));
        }
    });
    assert_eq!(count_kept(folder.path(), 600), 600);
}
