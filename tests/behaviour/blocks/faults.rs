//! What only a launch can find wrong with a block kernel.

use tensor_core::block::Block;
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

#[kernel(workgroup = 32)]
fn risk<N>(which: u32, x: &Tensor<u32, (usize, N)>, #[block(4)] y: &mut Tensor<u32, (N,)>) {
    let (own,) = y.spans();
    let mut result = x.load((0, own));
    match which {
        0 => result = 12 / result,
        1 => result = x.load((1, own)),
        2 => result = result.map(|n| if n < 6 { n } else { panic!("{n} is too large") }),
        _ => {
            for other in x.spans_along::<1, 4>() {
                result += Block::full(other, 1);
            }
        }
    }
    y.store(result);
}

#[test]
fn faults_are_those_of_elements_that_exist() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (1, 5), &[1, 2, 3, 4, 6])?;
        let run = |which| -> Result<Vec<u32>> {
            let mut y = Tensor::zeros(device, (5,))?;
            risk::launch(which, &x, &mut y)?;
            y.to_vec()
        };
        assert_eq!(run(0)?, [12, 6, 4, 3, 2]);
        let messages = ["index 1", "6 is too large", "spans of different lengths"];
        for (which, message) in (1..).zip(messages) {
            let text = run(which).unwrap_err().to_string();
            assert!(text.contains(message) && text.contains(file!()), "{text}");
        }
        Ok(())
    });
}

/// Its type doesn't show what it uses, since all invocations get one result.
#[device_fn]
fn crowd() -> u32 {
    workgroup_size()
}

#[kernel]
fn nosy<N>(#[block(4)] y: &mut Tensor<u32, (N,)>) {
    y.store(y.load() + crowd());
}

#[test]
fn a_helper_cannot_count_invocations() -> Result<()> {
    let error = nosy::launch(&mut Tensor::zeros(&Device::cpu(), (4,))?).unwrap_err();
    assert!(matches!(error, Error::InvalidKernel { .. }), "{error:?}");
    assert!(error.to_string().contains("no `workgroup_size`"), "{error}");
    Ok(())
}

#[kernel(workgroup = 128)]
fn product_of_picks<M, K, N, Pool>(
    a: &Tensor<f16, (M, K)>,
    pool: &Tensor<f16, (Pool, N)>,
    picks: &Tensor<u32, (K,)>,
    #[block(64, 128)] c: &mut Tensor<f32, (M, N)>,
) {
    let (rows, columns) = c.spans();
    let mut sum = Block::full((rows, columns), 0.0f32);
    for depth in a.spans_along::<1, 64>() {
        let b = Block::from_fn((depth, columns), |(k, n)| pool[(picks[k], n)]);
        sum += a.load((rows, depth)).dot(b);
    }
    c.store(sum);
}

#[test]
fn a_bad_index_in_a_gathered_factor_is_reported() {
    on_every_device(|device| {
        let a = Tensor::full(device, (3, 104), f16::ONE)?;
        let pool = Tensor::from_fn(device, (5, 72), |(row, _)| f16::from_f32(row as f32))?;
        let run = |bad_place: usize| {
            let pick = |(k,): (usize,)| if k == bad_place { 9 } else { k as u32 % 4 };
            let mut c = Tensor::zeros(device, (3, 72))?;
            product_of_picks::launch(&a, &pool, &Tensor::from_fn(device, (104,), pick)?, &mut c)?;
            c.to_vec()
        };
        assert_eq!(run(usize::MAX)?, [156.0; 3 * 72]);
        for bad_place in [0, 45, 103] {
            let error = run(bad_place).unwrap_err();
            assert!(
                matches!(
                    error,
                    Error::OutOfRange {
                        index: 9,
                        bound: 5,
                        ..
                    }
                ),
                "{error}"
            );
        }
        Ok(())
    });
}
