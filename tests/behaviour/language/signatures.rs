//! What a body learns from its signature: extents, computed sizes, relations and uniform values.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

use super::vector;

dims!(Rows, Width = 3);

#[kernel]
fn mirror<M, N: FixedDim>(x: &Tensor<u32, (M, N)>, #[each] y: &mut Tensor<u32, (M, N)>) {
    let (m, n) = y.index();
    let mut row = [0; N];
    #[unroll]
    for column in 0..N {
        row[N - 1 - column] = x[(m, column)];
    }
    y.write(row[n as u32] + 100 * M + 1000 * x.extent::<-1>() + 10_000 * x.extents().0);
}

#[test]
fn extents_are_values_and_fixed_ones_are_constants() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (Rows(2), Width), &[1, 2, 3, 4, 5, 6])?;
        let mut y = Tensor::zeros(device, x.shape())?;
        mirror::launch(&x, &mut y)?;
        assert_eq!(y.to_vec()?, [3, 2, 1, 6, 5, 4].map(|item| item + 23_200));
        Ok(())
    });
}

#[device_fn]
fn sum_of(items: &SharedSlice<u32>) -> u32 {
    let mut total = 0;
    for i in 0..items.len() {
        total += items[i];
    }
    total
}

#[kernel(workgroup = A * B)]
fn add_tile_sums<N, const A: usize, const B: usize>(#[tile(2 * A * B)] y: &mut Tensor<u32, (N,)>) {
    let mut block = Shared::<u32, { A * B }>::new();
    let mut own = [0; A / A + 1];
    for half in 0..own.len() {
        own[half] = y[half * A * B + local_id()];
    }
    block[local_id()] = own[0] + own[1];
    barrier();
    for half in 0..own.len() {
        y[half * A * B + local_id()] = own[half] + sum_of(&block);
    }
}

#[test]
fn sizes_are_computed_from_const_parameters() {
    let data = Vec::from_iter(0..29u32);
    let expected: Vec<u32> = data
        .chunks(12)
        .flat_map(|tile| tile.iter().map(|x| x + tile.iter().sum::<u32>()))
        .collect();
    on_every_device(|device| {
        let mut y = vector(device, &data)?;
        add_tile_sums::<2, 3>::launch(&mut y)?;
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    });
}

#[kernel(requires(N + shift <= M, shift < 1000))]
fn shifted<M, N>(shift: u32, x: &Tensor<f32, (M,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    y.write(x[i + shift]);
}

#[kernel(requires(P == N.div_ceil(4)))]
fn spread<N, P>(x: &Tensor<f32, (P,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    y.write(x[i / 4]);
}

#[kernel]
fn spread_unproven<N, P>(x: &Tensor<f32, (P,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (i,) = y.index();
    y.write(x[i / 4]);
}

#[test]
fn relations_are_checked_at_launch_and_remove_checks() -> Result<()> {
    assert!(!tensor_core::wgsl::<spread, _>()?.contains("rs_check"));
    assert!(tensor_core::wgsl::<spread_unproven, _>()?.contains("rs_check"));
    on_every_device(|device| {
        let (x, mut y) = (
            vector(device, &[1.0, 2.0, 3.0])?,
            Tensor::zeros(device, (2,))?,
        );
        shifted::launch(1, &x, &mut y)?;
        assert_eq!(y.to_vec()?, [2.0, 3.0]);
        assert!(matches!(
            shifted::launch(2, &x, &mut y),
            Err(Error::Requirement { .. })
        ));
        assert!(matches!(
            shifted::launch(u32::MAX, &x, &mut y),
            Err(Error::Requirement { .. })
        ));
        Ok(())
    });
    Ok(())
}

#[kernel]
fn halve<F: Float, S, const L: usize>(half: F, #[each] x: &mut Tensor<Line<F, L>, S>) {
    x.write(x.read() * half.splat());
}

fn halve_any<F: Float, S: Shape<Last: MultipleOf<4>>>(x: &mut Tensor<F, S>) -> Result<()> {
    halve::<4>::launch(F::from_f32(0.5), x)
}

#[test]
fn generic_callers_state_public_bounds() {
    on_every_device(|device| {
        let mut x = Tensor::from_slice(device, (Rows(1), 2, Fixed::<4>), &[f16::ONE; 8])?;
        halve_any(&mut x)?;
        assert_eq!(x.to_vec()?, [f16::from_f32(0.5); 8]);
        Ok(())
    });
}

#[device_fn]
fn rotate(ring: &mut SharedSlice<u32>) {
    let next = ring[(local_id() + 1) % ring.len()];
    barrier();
    ring[local_id()] = next;
    barrier();
}

#[kernel(workgroup = 16)]
fn rotations<M>(
    turns: u32,
    extra: &Tensor<u32, (M,)>,
    #[tile(1, ..)] y: &mut Tensor<u32, (M, Fixed<16>)>,
) {
    let (mut ring, (row, _)) = (Shared::<u32, 16>::new(), y.origin());
    ring[local_id()] = local_id();
    barrier();
    while workgroup_any(local_id() == 0 && ring[0] != 2) {
        rotate(&mut ring);
    }
    for _ in 0..turns + M + row + extra[row] {
        rotate(&mut ring);
    }
    y[(0, local_id())] = ring[local_id()];
}

#[test]
fn uniform_values_may_guard_a_barrier() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (2, Fixed::<16>))?;
        rotations::launch(1, &vector(device, &[0, 4])?, &mut y)?;
        assert_eq!(
            y.to_vec()?,
            Vec::from_iter((5..21).chain(10..26).map(|i| i % 16))
        );
        Ok(())
    });
}

#[derive(Clone, Copy, DeviceValue)]
struct Best {
    value: f32,
    place: u32,
}

#[kernel(workgroup = 4)]
fn transpose_best(
    #[tile(2, 2)] _grid: (Fixed<2>, Fixed<2>),
    #[scatter] y: &mut Tensor<f32, (Fixed<4>,)>,
) {
    let mut square = Shared::<[Best; 2], 2>::zeroed();
    let (row, column) = (local_id() / 2, local_id() % 2);
    if local_id() != 3 {
        square[row][column] = Best {
            value: 0.5,
            place: local_id(),
        };
    }
    barrier();
    let Best { value, place } = square[column][row];
    y[local_id()] = value + place as f32;
}

#[test]
fn a_shape_can_be_the_grid_and_shared_memory_can_hold_structs() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (Fixed::<4>,))?;
        transpose_best::launch((Fixed::<2>, Fixed::<2>), &mut y)?;
        assert_eq!(y.to_vec()?, [0.5, 2.5, 1.5, 0.0]);
        Ok(())
    });
}

/// A row of an input, and how far it has been read.
struct Cursor<'a, M: Dim, N: Dim> {
    x: &'a Tensor<u32, (M, N)>,
    row: u32,
    column: u32,
}

#[device_fn]
impl<M: Dim, N: Dim> Cursor<'_, M, N> {
    fn take_next(&mut self) -> u32 {
        self.column += 1;
        self.x.get_or((self.row, self.column - 1), 0)
    }
}

#[device_fn]
fn add_to<S: Shape>(y: &mut Each<u32, S>, amount: u32) {
    y.write(y.read() + amount);
}

#[kernel]
fn read_digits<M, N>(x: &Tensor<u32, (M, N)>, #[each] y: &mut Tensor<u32, (M,)>) {
    let mut cursor = Cursor {
        x,
        row: y.index().0 as u32,
        column: 0,
    };
    for scale in [100, 10, 1] {
        add_to(y, scale * cursor.take_next());
    }
}

#[test]
fn structs_hold_inputs_and_helpers_take_outputs() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (2,))?;
        read_digits::launch(&Tensor::from_slice(device, (2, 2), &[1, 2, 3, 4])?, &mut y)?;
        assert_eq!(y.to_vec()?, [120, 340]);
        Ok(())
    });
}

#[kernel]
fn add_all<N, const COUNT: usize>(items: [u32; COUNT], #[each] y: &mut Tensor<u32, (N,)>) {
    for item in items {
        y.write(y.read() + item);
    }
}

#[test]
fn a_loop_over_an_empty_array_does_nothing() {
    on_every_device(|device| {
        let mut y = vector(device, &[1])?;
        add_all::launch([], &mut y)?;
        add_all::launch([20, 300], &mut y)?;
        assert_eq!(y.to_vec()?, [321]);
        Ok(())
    });
}

#[kernel]
fn address_spaces<N>(
    immediate: &Tensor<u32, (N,)>,
    uniform: &Tensor<u32, (N,)>,
    #[each] storage: &mut Tensor<u32, (N,)>,
) {
    storage.write(immediate[storage.index()] - uniform[storage.index()]);
}

#[test]
fn a_tensor_may_have_the_name_of_an_address_space() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (2,))?;
        address_spaces::launch(&vector(device, &[5, 9])?, &vector(device, &[1, 2])?, &mut y)?;
        assert_eq!(y.to_vec()?, [4, 7]);
        Ok(())
    });
}
