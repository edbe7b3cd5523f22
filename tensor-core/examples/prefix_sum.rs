//! A prefix sum of any length: subgroups scan, then workgroups, and the host recurses on the rest.

use tensor_core::prelude::*;

const BLOCK: usize = 256;

/// Scans each block in place, and notes its total.
#[kernel(workgroup = BLOCK)]
fn scan_blocks<N, B>(
    #[tile(BLOCK)] x: &mut Tensor<u32, (N,)>,
    #[scatter] totals: &mut Tensor<u32, (B,)>,
) {
    // The device chooses the subgroup size, which may be as small as 1.
    let mut subgroup_totals = Shared::<u32, BLOCK>::new();
    let me = local_id();
    // Past the tensor's end, a tile reads as zero and drops writes.
    let mut sum = subgroup_inclusive_sum(x[me]);
    if lane_id() == subgroup_size() - 1 {
        subgroup_totals[subgroup_id()] = sum;
    }
    barrier();
    for earlier in 0..subgroup_id() {
        sum += subgroup_totals[earlier];
    }
    x[me] = sum;
    if me == BLOCK - 1 {
        totals[x.origin().0 / BLOCK] = sum;
    }
}

/// Adds the total of all earlier blocks. The relation proves the index, so it is never checked.
#[kernel(requires(B == N.div_ceil(BLOCK)))]
fn add_earlier_blocks<N, B>(running_totals: &Tensor<u32, (B,)>, #[each] x: &mut Tensor<u32, (N,)>) {
    let (i,) = x.index();
    let block = i / BLOCK;
    if block > 0 {
        x.write(x.read() + running_totals[block - 1]);
    }
}

fn prefix_sum(x: &mut Tensor<u32, (usize,)>) -> Result<(), tensor_core::Error> {
    let mut totals = Tensor::zeros(x.device(), (x.len().div_ceil(BLOCK),))?;
    scan_blocks::launch(x, &mut totals)?;
    if totals.len() > 1 {
        prefix_sum(&mut totals)?;
        add_earlier_blocks::launch(&totals, x)?;
    }
    Ok(())
}

fn main() -> Result<(), tensor_core::Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let mut data: Vec<u32> = (0..70_001).map(|i| i % 13).collect();

    let device = Device::auto()?;
    let mut x = Tensor::from_slice(&device, (data.len(),), &data)?;
    prefix_sum(&mut x)?;

    (1..data.len()).for_each(|i| data[i] += data[i - 1]);
    assert!(x.to_vec()? == data, "the device and the host disagree");
    println!("summed {} numbers on {device}", data.len());
    Ok(())
}
