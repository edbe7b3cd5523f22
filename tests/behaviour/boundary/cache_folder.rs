//! Where tuning choices are kept. If it moved, every user's would be lost.

use std::{env, fs};

use tensor_core::prelude::*;
use tensor_core::{Tuner, tune};
use tests::in_own_process;

#[kernel]
fn clear<N, const L: usize>(#[each] x: &mut Tensor<Line<f32, L>, (N,)>) {
    x.write(x.read() * 0.0);
}

#[test]
fn the_first_variable_that_is_set_gives_the_folder() {
    let in_home = if cfg!(target_os = "macos") {
        "home/Library/Caches/tensor-core"
    } else {
        "home/.cache/tensor-core"
    };
    let cases = [
        (
            "TENSOR_CORE_CACHE=own XDG_CACHE_HOME=xdg LOCALAPPDATA=local",
            "own",
        ),
        (
            "TENSOR_CORE_CACHE= XDG_CACHE_HOME=xdg LOCALAPPDATA=local",
            "xdg/tensor-core",
        ),
        (
            "TENSOR_CORE_CACHE= XDG_CACHE_HOME= LOCALAPPDATA=local",
            "local/tensor-core",
        ),
        ("TENSOR_CORE_CACHE= XDG_CACHE_HOME= LOCALAPPDATA=", in_home),
    ];
    for (variables, expected) in cases {
        let scratch = tempfile::tempdir().unwrap();
        let setup = format!(
            "cd '{}'; export HOME=\"$PWD/home\" EXPECTED={expected} {variables}",
            scratch.path().display()
        );
        let name = "boundary::cache_folder::the_first_variable_that_is_set_gives_the_folder";
        in_own_process(name, &setup, || {
            let device = Device::cpu();
            let tuner = Tuner::new(&device, "clear");
            let mut x = Tensor::zeros(&device, (2,))?;
            while !tuner.is_settled([2]) {
                tune!(tuner, [2], L in [1, 2] => clear::<L>::launch(&mut x))?;
            }
            assert_eq!(fs::read_dir(env::var("EXPECTED")?)?.count(), 1);
            Ok(())
        });
    }
}
