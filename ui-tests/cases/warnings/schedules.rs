//! Mistakes of a schedule are warnings, even where warnings are denied

#![deny(warnings)]

use tensor_core::prelude::*;

#[kernel(workgroup = 64)]
fn reverse<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    block[local_id()] = y[local_id()];
    y[local_id()] = block[63 - local_id()];
    //~ at data_race
    //~ says put a `barrier()` between the two
}

#[kernel(workgroup = 64)]
fn accumulate<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
    let mut sums = Shared::<f32, 64>::new();
    sums[local_id()] += y[local_id()];
    //~ at unwritten_read
    //~ says `Shared::zeroed()`
    y[local_id()] = sums[local_id()];
}

#[kernel(workgroup = 128)]
fn stage<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
    let mut block = Shared::<f32, 64>::new();
    block[local_id()] = y[local_id()];
    //~ at out_of_range
    //~ says invocation 64 goes to index 64 of `block`
    y[local_id()] = 2.0 * block[local_id()];
}

#[kernel(workgroup = 4)]
fn broadcast<N>(#[tile(4)] y: &mut Tensor<f32, (N,)>) {
    y[local_id()] = subgroup_shuffle(y[local_id()], 4);
    //~ at inactive_lane
    //~ says lane 4 doesn't make this call
}

#[kernel(workgroup = 32)]
fn exchange<N>(#[tile(32)] y: &mut Tensor<f32, (N,)>) {
    y[local_id()] = subgroup_shuffle_xor(y[local_id()], 16);
    //~ at assumed_subgroup_size
    //~ says `subgroup_size()`
}

#[kernel(workgroup = 64)]
fn fill<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
    y[local_id()] = 1.0;
    //~ at unwritten_tile
    //~ says only 64 of the 128 elements
}

#[kernel]
fn total<N>(#[tile(64)] x: &Tensor<f32, (N,)>, #[scatter] sum: &mut Tensor<f32, (Fixed<1>,)>) {
    let (start,) = x.origin();
    sum.fetch_add(0, x.get_or(start + local_id(), 0.0));
    //~ at overlapping_tiles
    //~ says add `workgroup = 64`
}

#[kernel(workgroup = 64)]
fn largest<N>(#[tile(64)] x: &Tensor<u32, (N,)>, #[scatter] most: &mut Tensor<u32, (Fixed<1>,)>) {
    most.fetch_max(0, x[local_id()]);
    //~ at missing_origin
    //~ says `x.origin()`
}

#[kernel]
fn shift<Rows, Columns>(x: &Tensor<f32, (Rows, Columns)>, #[each] y: &mut Tensor<f32, (Rows, Columns)>) {
    let (row, column) = y.index();
    y.write(x.get_or((column + 1, row + 1), 0.0));
    //~ at swapped_axes
    //~ says come from `Columns` and `Rows`
}

/// The same, mended. None draws a warning.
mod twins {
    use super::*;

    #[kernel(workgroup = 64)]
    fn reverse<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
        let mut block = Shared::<f32, 64>::new();
        block[local_id()] = y[local_id()];
        barrier();
        y[local_id()] = block[63 - local_id()];
    }

    #[kernel(workgroup = 64)]
    fn accumulate<N>(#[tile(64)] y: &mut Tensor<f32, (N,)>) {
        let mut sums = Shared::<f32, 64>::zeroed();
        sums[local_id()] += y[local_id()];
        y[local_id()] = sums[local_id()];
    }

    #[kernel(workgroup = 128)]
    fn stage<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
        let mut block = Shared::<f32, 128>::new();
        block[local_id()] = y[local_id()];
        y[local_id()] = 2.0 * block[local_id()];
    }

    #[kernel(workgroup = 4)]
    fn broadcast<N>(#[tile(4)] y: &mut Tensor<f32, (N,)>) {
        y[local_id()] = subgroup_shuffle(y[local_id()], 3);
    }

    #[kernel(workgroup = 32)]
    fn exchange<N>(#[tile(32)] y: &mut Tensor<f32, (N,)>) {
        y[local_id()] = subgroup_shuffle_xor(y[local_id()], subgroup_size() / 2);
    }

    #[kernel(workgroup = 128)]
    fn fill<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
        y[local_id()] = 1.0;
    }

    #[kernel(workgroup = 64)]
    fn total<N>(#[tile(64)] x: &Tensor<f32, (N,)>, #[scatter] sum: &mut Tensor<f32, (Fixed<1>,)>) {
        let (start,) = x.origin();
        sum.fetch_add(0, x.get_or(start + local_id(), 0.0));
    }

    #[kernel(workgroup = 64)]
    fn largest<N>(#[tile(64)] x: &Tensor<u32, (N,)>, #[scatter] most: &mut Tensor<u32, (Fixed<1>,)>) {
        most.fetch_max(0, x[x.origin().0 +local_id()]);
    }

    #[kernel]
    fn shift<Rows, Columns>(x: &Tensor<f32, (Rows, Columns)>, #[each] y: &mut Tensor<f32, (Rows, Columns)>) {
        let (row, column) = y.index();
        y.write(x.get_or((row + 1, column + 1), 0.0));
    }
}

#[kernel(workgroup = 64, allow(unwritten_tile))]
fn every_other<N>(#[tile(128)] y: &mut Tensor<f32, (N,)>) {
    y[2 * local_id()] = 1.0;
}

fn main() {
    // trybuild shows the warnings only of a program that fails.
    let unused = 0;
    //~ mend unused => _
}
