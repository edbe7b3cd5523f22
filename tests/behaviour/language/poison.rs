//! A fault poisons what is computed from it, until that is overwritten.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::vector;

#[kernel]
fn gather<M, N>(
    table: &Tensor<f32, (M,)>,
    places: &Tensor<u32, (N,)>,
    #[each] y: &mut Tensor<f32, (N,)>,
) {
    y.write(table[places[y.index()]]);
}

#[kernel]
fn copy<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(x[y.index()]);
}

#[kernel]
fn add_to<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(y.read() + x[y.index()]);
}

#[kernel]
fn copy_positive<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    if x[y.index()] > 0.0 {
        y.write(x[y.index()]);
    }
}

type Pair = Tensor<f32, (usize,)>;

fn gathered(device: &Device, place: u32) -> Result<Pair> {
    let mut y = Tensor::zeros(device, (2,))?;
    gather::launch(
        &vector(device, &[1.0, 2.0])?,
        &vector(device, &[0, place])?,
        &mut y,
    )?;
    Ok(y)
}

fn is_poisoned(tensor: &Pair) -> bool {
    matches!(
        tensor.to_vec(),
        Err(Error::OutOfRange {
            kernel: "gather",
            index: 9,
            ..
        })
    )
}

#[test]
fn poison_follows_the_data_and_nothing_else() {
    on_every_device(|device| {
        let (good, bad) = (gathered(device, 1)?, gathered(device, 9)?);
        let [mut before, mut after, mut later] =
            [(); 3].map(|()| Tensor::zeros(device, (2,)).unwrap());
        copy::launch(&after, &mut before)?;
        copy::launch(&bad, &mut after)?;
        drop(bad);
        add_to::launch(&after, &mut later)?;
        assert!(is_poisoned(&later) && is_poisoned(&after) && is_poisoned(&after));
        assert!(after.to_device(&Device::cpu()).is_err());
        assert_eq!(
            (good.to_vec()?, before.to_vec()?),
            (vec![1.0, 2.0], vec![0.0; 2])
        );
        assert_eq!(gathered(device, 0)?.to_vec()?, [1.0, 1.0]);
        Ok(())
    });
}

#[test]
fn only_a_whole_overwrite_ends_the_poison() {
    on_every_device(|device| {
        let (good, mut y) = (vector(device, &[3.0, -4.0])?, gathered(device, 9)?);
        add_to::launch(&good, &mut y)?;
        copy_positive::launch(&good, &mut y)?;
        assert!(is_poisoned(&y));
        copy::launch(&good, &mut y)?;
        assert_eq!(y.to_vec()?, [3.0, -4.0]);
        let (mut written, mut cleared) = (gathered(device, 9)?, gathered(device, 9)?);
        written.write(&[5.0, 6.0])?;
        cleared.clear();
        assert_eq!(
            (written.to_vec()?, cleared.to_vec()?),
            (vec![5.0, 6.0], vec![0.0; 2])
        );
        Ok(())
    });
}

#[test]
fn check_reports_a_fault_once_without_a_read() -> Result<()> {
    for device in [Device::cpu()].into_iter().chain(tests::gpu()) {
        drop(gathered(&device, 1)?);
        device.check()?;
        drop(gathered(&device, 9)?);
        // More launches than the GPU has slots for reports.
        let (table, places, mut y) = (
            vector(&device, &[1.0])?,
            vector(&device, &[0])?,
            Tensor::zeros(&device, (1,))?,
        );
        (0..5000).try_for_each(|_| gather::launch(&table, &places, &mut y))?;
        assert!(matches!(
            device.check(),
            Err(Error::OutOfRange {
                kernel: "gather",
                index: 9,
                bound: 2,
                ..
            })
        ));
        device.check()?;
        assert_eq!(y.to_vec()?, [1.0]);
    }
    Ok(())
}
