//! Counts bytes: atomics in shared memory, and then in a `#[scatter]` output.

use tensor_core::prelude::*;

dims!(Bytes, Bins = 256);

/// Each workgroup counts a tile by itself, so that few updates reach the slower global memory.
const TILE: usize = 4096;

#[kernel(workgroup = 256)]
fn histogram<N>(
    #[tile(TILE)] bytes: &Tensor<u8, (N,)>,
    #[scatter] counts: &mut Tensor<u32, (Bins,)>,
) {
    let mut tile_counts = Shared::<u32, 256>::zeroed();
    let (start,) = bytes.origin();
    // Neighbouring invocations read neighbouring bytes.
    for i in (start + local_id()..N.min(start + TILE)).step_by(workgroup_size()) {
        tile_counts.fetch_add(bytes[i] as u32, 1);
    }
    barrier();
    let bin = local_id();
    counts.fetch_add(bin, tile_counts[bin]);
}

fn main() -> Result<(), tensor_core::Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let data: Vec<u8> = (0..100_003u64).map(|i| (i * i % 251) as u8).collect();

    let device = Device::auto()?;
    let bytes = Tensor::from_slice(&device, (Bytes(data.len()),), &data)?;
    let mut counts = Tensor::zeros(&device, (Bins,))?;
    histogram::launch(&bytes, &mut counts)?;

    let mut expected = [0; 256];
    data.iter()
        .for_each(|&byte| expected[usize::from(byte)] += 1);
    assert_eq!(counts.to_vec()?, expected);
    println!("counted {} bytes on {device}", data.len());
    Ok(())
}
