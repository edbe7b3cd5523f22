//! `#[extent(N)]`: a launch whose extent is read from a tensor.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

#[kernel]
fn stamp<N>(#[each] y: &mut Tensor<u32, (N,)>, #[extent(N)] count: &Tensor<u32, ()>) {
    y.write(N * 100 + count[()]);
}

#[test]
fn the_grid_ends_at_the_count_and_the_rest_is_kept() {
    on_every_device(|device| {
        for count in [0, 1, 257, 600] {
            // A launch that replaced every element would skip these zeros.
            drop(Tensor::full(device, (600,), 7u32)?);
            let mut y = Tensor::zeros(device, (600,))?;
            stamp::launch(&mut y, &Tensor::scalar(device, count)?)?;
            let expected = (0..600).map(|i| if i < count { 101 * count } else { 0 });
            assert_eq!(y.to_vec()?, Vec::from_iter(expected));
        }
        Ok(())
    });
}

#[test]
fn a_count_past_the_capacity_is_a_fault_that_writes_nothing_outside() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (9,))?;
        stamp::launch(&mut y.slice_mut::<0>(..4)?, &Tensor::scalar(device, 5)?)?;
        let error = y.to_vec().unwrap_err();
        assert!(
            matches!(
                error,
                Error::ExtentTooLarge {
                    argument: "count",
                    found: 5,
                    limiting: "y",
                    allowed: 4,
                    ..
                }
            ),
            "{error}"
        );
        Ok(())
    });
}

#[test]
fn an_index_past_the_count_is_a_fault() {
    #[kernel]
    fn last<N>(
        #[extent(N)] _count: &Tensor<u32, ()>,
        x: &Tensor<u32, (N,)>,
        #[each] y: &mut Tensor<u32, ()>,
    ) {
        y.write(x[3]);
    }

    on_every_device(|device| {
        let x = Tensor::from_slice(device, (Fixed::<4>,), &[1, 2, 3, 4])?;
        let mut y = Tensor::zeros(device, ())?;
        last::launch(&Tensor::scalar(device, 4)?, &x, &mut y)?;
        assert_eq!(y.to_scalar()?, 4);
        last::launch(&Tensor::scalar(device, 3)?, &x, &mut y)?;
        assert!(matches!(
            y.to_scalar(),
            Err(Error::OutOfRange {
                index: 3,
                bound: 3,
                ..
            })
        ));
        Ok(())
    });
}

#[test]
fn two_axes_are_cut_and_rows_keep_their_strides() {
    #[kernel]
    fn corner<M, N>(
        #[extent(M)] _rows: &Tensor<u32, ()>,
        #[extent(N)] _columns: &Tensor<u32, ()>,
        #[strided] x: &Tensor<u32, (M, N)>,
        #[each] y: &mut Tensor<u32, (M, N)>,
    ) {
        let (m, n) = y.index();
        y.write(x[(m, n)] * 1000 + x.line::<4>((m, 0)).sum());
    }

    on_every_device(|device| {
        let counts = Tensor::from_slice(device, (2,), &[3, 2])?;
        let x = Tensor::from_fn(device, (3, 4), |(m, n)| (4 * m + n + 1) as u32)?;
        let mut y = Tensor::zeros(device, (3, 4))?;
        corner::launch(&counts.at::<0>(1)?, &counts.at::<0>(0)?, &x, &mut y)?;
        let expected = [[1006, 2006, 3006, 0], [5018, 6018, 7018, 0], [0; 4]];
        assert_eq!(y.to_vec()?, expected.as_flattened());
        Ok(())
    });
}

#[kernel]
fn keep_odd<N>(
    #[each] x: &Tensor<u32, (N,)>,
    #[scatter] kept: &mut Tensor<u32, (N,)>,
    #[scatter] count: &mut Tensor<u32, ()>,
) {
    if x.read() % 2 == 1 {
        kept[count.fetch_add((), 1)] = x.read();
    }
}

#[kernel(workgroup = 8, requires(B == N.div_ceil(8)))]
fn sum_blocks<N, B>(
    #[extent(N)] _count: &Tensor<u32, ()>,
    #[tile(8)] x: &Tensor<u32, (N,)>,
    #[scatter] sums: &mut Tensor<u32, (B,)>,
) {
    let (start,) = x.origin();
    let sum = workgroup_sum(x.get_or(start + local_id(), 0));
    if local_id() == 0 {
        sums[start / 8] = sum;
    }
}

#[test]
fn tiles_follow_a_compaction_and_a_relation_is_about_the_capacity() {
    on_every_device(|device| {
        let x = Tensor::from_fn(device, (38,), |(i,)| i as u32)?;
        let mut kept = Tensor::full(device, (38,), 1000)?;
        let mut count = Tensor::zeros(device, ())?;
        let mut sums = Tensor::full(device, (5,), 77)?;
        keep_odd::launch(&x, &mut kept, &mut count)?;
        sum_blocks::launch(&count, &kept, &mut sums)?;
        let sums = sums.to_vec()?;
        assert_eq!(sums[..3].iter().sum::<u32>(), 19 * 19);
        assert_eq!(sums[3..], [77, 77]);
        Ok(())
    });
}

#[test]
fn only_the_count_is_checked() -> Result<()> {
    #[kernel]
    fn copy<N>(
        #[extent(N)] _count: &Tensor<u32, ()>,
        x: &Tensor<f32, (N,)>,
        #[each] y: &mut Tensor<f32, (N,)>,
    ) {
        y.write(x[y.index()]);
    }

    assert_eq!(describe::<copy>().params[0].extent_of, Some("N"));
    let shader = tensor_core::wgsl::<copy, _>()?;
    assert_eq!(shader.matches("; // line").count(), 1, "{shader}");
    Ok(())
}

#[kernel]
fn sort_out<N, M>(
    #[each] x: &mut Tensor<u32, (N,)>,
    #[scatter] small: &mut Tensor<u32, (M,)>,
    #[scatter] large: &mut Tensor<u32, (M,)>,
) {
    if x.read() < M {
        small.fetch_add(x.read(), 1);
    } else if x.read() < 2 * M {
        large.fetch_add(x.read() - M, 1);
    }
    x.write(x.read() + 1);
}

#[test]
fn two_outputs_may_both_be_empty() {
    on_every_device(|device| {
        let mut x = Tensor::from_slice(device, (2,), &[4, 7])?;
        let empty = || Tensor::zeros(device, (0,));
        sort_out::launch(&mut x, &mut empty()?, &mut empty()?)?;
        assert_eq!(x.to_vec()?, [5, 8]);
        Ok(())
    });
}
