use tensor_core_macros::kernel;

use super::OUTCOMES;
use crate::device::Device;
use crate::error::Result;
use crate::lang::{Shared, barrier, local_id};
use crate::shape::Fixed;
use crate::tensor::Tensor;

const TILE: usize = 8;

#[kernel(workgroup = TILE * TILE)]
fn product<M, K, N>(
    a: &Tensor<f32, (M, K)>,
    b: &Tensor<f32, (K, N)>,
    #[tile(TILE, TILE)] c: &mut Tensor<f32, (M, N)>,
) {
    let mut a_tile = Shared::<[f32; TILE], TILE>::new();
    let mut b_tile = Shared::<[f32; TILE], TILE>::new();
    let (top, left) = c.origin();
    let row = local_id() / TILE;
    let column = local_id() % TILE;
    let mut sum = 0.0;
    for start in (0..K).step_by(TILE) {
        a_tile[row][column] = a.get_or((top + row, start + column), 0.0);
        b_tile[row][column] = b.get_or((start + row, left + column), 0.0);
        barrier();
        for k in 0..TILE {
            sum += a_tile[row][k] * b_tile[k][column];
        }
        barrier();
    }
    c[(row, column)] = sum;
}

#[kernel(workgroup = 64)]
fn tree_sum<N>(#[tile(64)] x: &Tensor<u32, (N,)>, #[scatter] total: &mut Tensor<u32, (Fixed<1>,)>) {
    let mut parts = Shared::<u32, 65>::new();
    let me = local_id();
    parts[me] = x.get_or(x.origin().0 + me, 0);
    let mut stride = 32;
    while stride > 0 {
        barrier();
        if me < stride {
            parts[me] += parts[me + stride];
        }
        stride /= 2;
    }
    if me == 0 {
        total.fetch_add(0, parts[0]);
    }
}

/// Its indices come from the data.
#[kernel(workgroup = 64)]
fn permute<N>(places: &Tensor<u32, (N,)>, #[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let mut block = Shared::<u32, 64>::new();
    block[local_id()] = y[local_id()];
    barrier();
    y[local_id()] = block[places.get_or(y.origin().0 + local_id(), 0)];
}

#[test]
fn a_mutant_that_faults_is_found_unless_data_decides_and_is_never_proven() -> Result<()> {
    OUTCOMES.set(Some(Vec::new()));
    let device = Device::cpu();
    let a = Tensor::zeros(&device, (12, 20))?;
    let b = Tensor::zeros(&device, (20, 9))?;
    product::launch(&a, &b, &mut Tensor::zeros(&device, (12, 9))?)?;
    let x = Tensor::from_fn(&device, (100,), |(i,)| 63 - i as u32 % 64)?;
    tree_sum::launch(&x, &mut Tensor::zeros(&device, (Fixed,))?)?;
    let decided_by_constants = OUTCOMES.replace(Some(Vec::new())).unwrap();
    permute::launch(&x, &mut Tensor::zeros(&device, (100,))?)?;
    let decided_by_data = OUTCOMES.take().unwrap();

    assert_eq!((decided_by_constants.len(), decided_by_data.len()), (11, 3));
    for outcome in &decided_by_constants {
        assert_eq!(
            outcome.is_found,
            [outcome.is_rejected, false],
            "{outcome:?}"
        );
    }
    let without_barrier = &decided_by_data[1];
    assert_eq!(
        without_barrier.is_found,
        [false, true],
        "{without_barrier:?}"
    );
    let all = Vec::from_iter(decided_by_constants.iter().chain(&decided_by_data));
    assert!(all.iter().filter(|outcome| outcome.is_rejected).count() >= 12);
    for outcome in all {
        assert_eq!(outcome.is_proven, [false; 2], "{outcome:?}");
    }
    Ok(())
}
