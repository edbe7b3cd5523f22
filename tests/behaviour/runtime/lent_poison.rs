//! A fault stays with a lent or wrapped buffer, whatever becomes of its tensors.

use tensor_core::interop::{self, wgpu};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::Foreign;

use super::{increment, pick};

fn wrap(device: &Device, length: usize, buffer: &wgpu::Buffer) -> Result<Tensor<u32, (usize,)>> {
    interop::wrap(device, (length,), buffer)
}

/// Faults at `place`, which must not be 0.
fn spoil(y: &mut Tensor<u32, (usize,)>, place: u32) -> Result<()> {
    pick::launch(&Tensor::zeros(y.device(), (1,))?, place, y)
}

#[track_caller]
fn assert_spoilt(y: &Tensor<u32, (usize,)>, place: u32) {
    let found = y.to_vec();
    assert!(
        matches!(found, Err(Error::OutOfRange { index, .. }) if index == place),
        "{found:?}"
    );
}

#[test]
fn a_fault_outlasts_the_tensor_that_was_lent_or_wrapped() -> Result<()> {
    let Some(foreign @ Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    for is_known_before_the_drop in [false, true] {
        let own = Tensor::zeros(device, (4,))?;
        let lent = interop::lend(&own)?;
        let wrapped = foreign.buffer(&[0; 16]);
        for (mut y, buffer) in [(own, &lent), (wrap(device, 4, &wrapped)?, &wrapped)] {
            spoil(&mut y, 5)?;
            if is_known_before_the_drop {
                assert_spoilt(&y, 5);
            }
            drop(y);
            device.trim_memory()?;
            assert_spoilt(&wrap(device, 4, buffer)?, 5);

            let mut next = Tensor::zeros(device, (4,))?;
            increment::launch(&wrap(device, 4, buffer)?, &mut next)?;
            assert_spoilt(&next, 5);

            wrap(device, 4, buffer)?.write(&[1, 2, 3, 4])?;
            assert_eq!(wrap(device, 4, buffer)?.to_vec()?, [1, 2, 3, 4]);
        }
    }
    Ok(())
}

#[test]
fn a_poison_ends_when_all_that_it_reached_is_replaced() -> Result<()> {
    let Some(foreign @ Foreign { device, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let buffer = foreign.buffer(&[0; 16]);
    spoil(&mut wrap(device, 3, &buffer)?, 7)?;
    wrap(device, 2, &buffer)?.write(&[1, 2])?;
    let whole = wrap(device, 4, &buffer)?;
    assert_spoilt(&whole, 7);
    wrap(device, 3, &buffer)?.write(&[1, 2, 3])?;
    assert_eq!(whole.to_vec()?, [1, 2, 3, 0]);
    Ok(())
}

#[test]
fn a_poisoned_buffer_is_freed_and_its_successors_are_clean() -> Result<()> {
    let Some(foreign @ Foreign { device, raw, .. }) = &Foreign::open() else {
        return Ok(());
    };
    let allocations = || {
        raw.generate_allocator_report()
            .map(|report| report.allocations.len())
    };
    let round = || {
        let mut y = wrap(device, 1, &foreign.buffer(&[9, 0, 0, 0]))?;
        assert_eq!(y.to_vec()?, [9]);
        spoil(&mut y, 3)?;
        assert_spoilt(&y, 3);
        drop(y);
        device.sync()
    };
    round()?;
    let before = allocations();
    (0..50).try_for_each(|_| round())?;
    assert_eq!(allocations(), before);
    Ok(())
}
