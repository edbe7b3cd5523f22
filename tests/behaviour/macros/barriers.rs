//! A barrier may sit behind anything that the whole workgroup agrees on.

use tensor_core::prelude::*;
use tests::on_every_device;

/// Passes each invocation's `value` to the one before it, `steps` times. Only `steps` guards barriers.
#[device_fn]
fn rotated(ring: &mut SharedSlice<u32>, value: u32, steps: u32) -> u32 {
    let mut value = if value > 1000 { 0 } else { value };
    for _ in 0..steps {
        ring[local_id()] = value;
        barrier();
        value = ring[(local_id() + 1) % 8];
        barrier();
    }
    value
}

#[device_fn]
fn rotated_once_if(ring: &mut SharedSlice<u32>, value: u32, condition: bool) -> u32 {
    rotated(ring, value, condition as u32)
}

#[kernel(workgroup = 8)]
fn rotate<N>(steps: u32, table: &Tensor<u32, (usize,)>, #[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let mut ring = Shared::<u32, 8>::new();
    let ((start,), lane) = (y.origin(), local_id());
    if start >= N {
        return;
    }
    let mut value = lane;
    // Invocations that part and meet again don't count.
    for turn in 0..8 {
        if turn == lane {
            break;
        }
    }
    value = rotated(&mut ring, value, steps);
    value = rotated_once_if(&mut ring, value, N > 4 && start == 0);
    if table[start] == 1 {
        value = rotated(&mut ring, value, 1);
    }
    if workgroup_any(value == 3) {
        value = rotated(&mut ring, value, workgroup_broadcast(lane + 1));
    }
    let mut left = steps;
    while left > 1 {
        value = rotated(&mut ring, value, 1);
        left -= 1;
    }
    y[lane] = value;
}

#[test]
fn scalars_extents_origins_inputs_and_votes_guard_barriers() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (8,))?;
        rotate::launch(2, &Tensor::from_slice(device, (1,), &[1])?, &mut y)?;
        assert_eq!(y.to_vec()?, [6, 7, 0, 1, 2, 3, 4, 5]);
        Ok(())
    });
}

#[test]
fn a_field_that_agrees_guards_a_barrier_beside_one_that_varies() {
    #[derive(Clone, Copy)]
    struct Turn {
        value: u32,
        steps: u32,
    }

    #[device_fn]
    impl Turn {
        fn run(&self, ring: &mut SharedSlice<u32>) -> u32 {
            rotated(ring, self.value, self.steps)
        }
    }

    #[device_fn]
    fn run_pair(ring: &mut SharedSlice<u32>, (steps, value): (u32, u32)) -> u32 {
        Turn {
            value: value + 10,
            steps: steps * 2,
        }
        .run(ring)
    }

    #[kernel(workgroup = 8)]
    fn turn<N>(steps: u32, #[tile(8)] y: &mut Tensor<u32, (N,)>) {
        let mut ring = Shared::<u32, 8>::new();
        let first = Turn {
            value: local_id(),
            steps: steps + 1,
        };
        if first.steps > 0 {
            barrier();
        }
        let value = first.run(&mut ring);
        y[local_id()] = run_pair(&mut ring, (steps.min(1), value + 100));
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (8,))?;
        turn::launch(1, &mut y)?;
        assert_eq!(y.to_vec()?, [114, 115, 116, 117, 110, 111, 112, 113]);
        Ok(())
    });
}

#[test]
fn a_guard_that_hides_in_a_chosen_tuple_fails_at_the_first_launch() -> tensor_core::Result<()> {
    #[device_fn]
    fn wait_if(conditions: (bool, bool)) {
        if conditions.0 {
            barrier();
        }
    }

    #[kernel(workgroup = 8)]
    fn split<N, const VARIES: bool>(#[tile(8)] y: &mut Tensor<u32, (N,)>) {
        wait_if(if VARIES {
            (local_id() < 4, true)
        } else {
            (true, local_id() < 4)
        });
        y[local_id()] = 1;
    }

    let mut y = Tensor::zeros(&Device::cpu(), (8,))?;
    split::<false>::launch(&mut y)?;
    let error = split::<true>::launch(&mut y)
        .expect_err("half of the workgroup would wait")
        .to_string();
    assert!(error.contains("barrier"), "{error}");
    Ok(())
}
