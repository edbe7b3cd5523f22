//! Invocations that part at a jump meet again where it lands, in time for a barrier.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

const CROWD: u32 = 8;

#[kernel(workgroup = 8)]
fn skip_turns<N>(turns: u32, #[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let me = local_id();
    for turn in 0..turns {
        barrier();
        if turn > me {
            continue;
        }
        y[me] += turn;
    }
}

#[test]
fn a_barrier_may_come_before_a_continue_that_only_some_take() {
    on_every_device(|device| {
        let mut y = vector(device, &[0; CROWD as usize])?;
        skip_turns::launch(5, &mut y)?;
        let expected = (0..CROWD).map(|me| (0..=me.min(4)).sum::<u32>());
        assert_eq!(y.to_vec()?, Vec::from_iter(expected));
        Ok(())
    });
}

#[kernel(workgroup = 8)]
fn leave_twice<N>(side: u32, #[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let me = local_id();
    'apart: for row in 0..side {
        for column in 0..side {
            if row * side + column == me {
                break 'apart;
            }
            y[me] += 1;
        }
    }
    'together: for row in 0..side {
        for column in 0..side {
            if row + column == side {
                break 'together;
            }
            barrier();
            y[me] += 100;
        }
    }
}

#[test]
fn a_long_jump_that_all_take_may_follow_one_that_only_some_do() {
    on_every_device(|device| {
        let mut y = vector(device, &[0; CROWD as usize])?;
        leave_twice::launch(3, &mut y)?;
        // All of row 0 and two of row 1 come before the sum is 3.
        assert_eq!(y.to_vec()?, Vec::from_iter((0..CROWD).map(|me| me + 500)));
        Ok(())
    });
}
