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
