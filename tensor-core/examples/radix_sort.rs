//! A stable radix sort of structs by a float key, four bits at a time.

use tensor_core::lang::workgroup_exclusive_sum;
use tensor_core::prelude::*;

const BLOCK: usize = 256;
const BITS: u32 = 4;
const DIGITS: usize = 1 << BITS;

#[derive(Clone, Copy, Default, PartialEq, DeviceValue)]
struct Entry {
    key: f32,
    id: u32,
}

#[device_fn(host)]
impl Entry {
    /// The key's bits, changed so that they sort as the floats do.
    fn rank(&self) -> u32 {
        let bits = self.key.to_bits();
        if self.key.is_sign_negative() {
            !bits
        } else {
            bits | 1 << 31
        }
    }

    fn digit(&self, shift: u32) -> u32 {
        (self.rank() >> shift) % DIGITS as u32
    }
}

/// Counts each digit in each block of entries.
#[kernel(workgroup = BLOCK)]
fn count_digits<N, B>(
    shift: u32,
    #[tile(BLOCK)] entries: &Tensor<Entry, (N,)>,
    #[scatter] counts: &mut Tensor<u32, (Fixed<DIGITS>, B)>,
) {
    let (start,) = entries.origin();
    let me = local_id();
    let mut here = Shared::<u32, DIGITS>::zeroed();
    if start + me < N {
        here.fetch_add(entries[start + me].digit(shift), 1);
    }
    barrier();
    if me < DIGITS {
        counts[(me, start / BLOCK)] = here[me];
    }
}

/// Replaces each count with the sum of all before it: those of lower digits, and of earlier blocks.
#[kernel(workgroup = BLOCK)]
fn scan<B>(#[tile(.., ..)] counts: &mut Tensor<u32, (Fixed<DIGITS>, B)>) {
    let mut carried = 0;
    for start in (0..DIGITS * B).step_by(BLOCK) {
        let i = start + local_id();
        let place = (i < DIGITS * B).then(|| (i / B, i % B));
        let count = place.map_or(0, |place| counts[place]);
        let before = carried + workgroup_exclusive_sum(count);
        if let Some(place) = place {
            counts[place] = before;
        }
        carried += workgroup_sum(count);
    }
}

/// How many earlier invocations have this `digit`. One scan of a `u64` counts four digits.
#[device_fn]
fn equal_before(digit: u32) -> u32 {
    let shift = 16 * (digit % 4);
    let mut equal = 0;
    for group in 0..DIGITS / 4 {
        let is_mine = digit / 4 == group;
        let before = workgroup_exclusive_sum(u64::from(is_mine) << shift);
        if is_mine {
            equal = (before >> shift) as u16 as u32;
        }
    }
    equal
}

/// Moves each entry to the place of its digit in its block, behind its equals.
#[kernel(workgroup = BLOCK)]
fn distribute<N, B>(
    shift: u32,
    #[tile(BLOCK)] entries: &Tensor<Entry, (N,)>,
    starts: &Tensor<u32, (Fixed<DIGITS>, B)>,
    #[scatter] sorted: &mut Tensor<Entry, (N,)>,
) {
    let (start,) = entries.origin();
    let i = start + local_id();
    // Invocations past the end come last, so they delay nobody.
    let entry = entries.get_or(i, Entry::default());
    let digit = entry.digit(shift);
    let place = starts[(digit, start / BLOCK)] + equal_before(digit);
    if i < N {
        sorted[place] = entry;
    }
}

fn shifts() -> impl Iterator<Item = u32> {
    (0..u32::BITS).step_by(BITS as usize)
}

fn sort(entries: &mut Tensor<Entry, (usize,)>) -> tensor_core::Result<()> {
    let device = entries.device();
    let mut sorted = Tensor::zeros(device, entries.shape())?;
    let mut counts = Tensor::zeros(device, (Fixed, entries.len().div_ceil(BLOCK)))?;
    for shift in shifts() {
        count_digits::launch(shift, entries, &mut counts)?;
        scan::launch(&mut counts)?;
        distribute::launch(shift, entries, &counts, &mut sorted)?;
        std::mem::swap(entries, &mut sorted);
    }
    Ok(())
}

fn main() -> tensor_core::Result<()> {
    // Each key comes several times, so an unstable sort would show.
    let key = |id: u32| ((id % 1500) as f32 * 12.9898).sin() * 100.0;
    let mut data = Vec::from_iter((0..10_000).map(|id| Entry { key: key(id), id }));

    let device = Device::auto()?;
    let mut entries = Tensor::from_slice(&device, (data.len(),), &data)?;
    sort(&mut entries)?;

    for shift in shifts() {
        data.sort_by_key(|entry| entry.digit(shift));
    }
    assert!(
        entries.to_vec()? == data,
        "the device and the host disagree"
    );
    assert!(data.is_sorted_by_key(|entry| (entry.key, entry.id)));
    println!("sorted {} entries on {device}", data.len());
    Ok(())
}
