//! `exactly(..)` keeps floats as they are written.

use tensor_core::lang::exactly;
use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

/// Each result is one that fusing, regrouping or simplifying would change.
macro_rules! fragile {
    ($(#[$attribute:meta])? $name:ident) => {
        $(#[$attribute])?
        #[allow(clippy::eq_op)]
        fn $name(x: f32, huge: f32, turns: u32) -> [f32; 5] {
            let mut sum = 1.0;
            let mut lost = 0.0;
            for _ in 0..turns {
                let term = x * 1e-8 - lost;
                let next = sum + term;
                lost = (next - sum) - term;
                sum = next;
            }
            let square = x * x;
            [sum, (x + 1e8) - 1e8, x * x - square.floor(), huge * 0.0, huge - huge]
        }
    };
}
fragile!(on_host);
fragile!(
    #[device_fn]
    on_device
);

#[kernel(workgroup = 64)]
fn tabulate<M>(
    huge: f32,
    turns: u32,
    x: &Tensor<f32, (M,)>,
    #[each] y: &mut Tensor<f32, (M, Fixed<5>)>,
) {
    let (m, n) = y.index();
    y.write(exactly(on_device(x[m], huge, turns))[n as u32]);
}

#[test]
fn kahan_summation_survives() {
    let values = [1.1, 2.7, 0.3, 4.9];
    let text = |results: &[f32]| format!("{results:?}");
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (values.len(), Fixed))?;
        tabulate::launch(f32::INFINITY, 1000, &vector(device, &values)?, &mut y)?;
        for (x, found) in values.into_iter().zip(y.to_vec()?.chunks(5)) {
            assert!(found[0] > 1.0);
            assert_eq!(text(found), text(&on_host(x, f32::INFINITY, 1000)));
        }
        Ok(())
    });
}
