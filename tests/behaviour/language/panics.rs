//! What Rust panics on is a fault, with its message and its line.

use tensor_core::Error;
use tensor_core::prelude::*;
use tests::on_every_device;

use super::marked_line;

#[device_fn]
fn sign(n: i32) -> i32 {
    match n {
        ..=-1 => -1,
        1.. => 1,
        _ => unreachable!("{n} has no sign"), // unreachable
    }
}

#[kernel]
fn risk<N>(which: u32, n: i32, #[each] y: &mut Tensor<i32, (N,)>) {
    let items = [1, 2, 3];
    let positive = (n > 0).then_some(n);
    let mut result = n;
    match which {
        0 => assert!(n > 0),                                    // assert
        1 => assert!(n > 0, "{n} and {} are low", n as f32),    // message
        2 => assert_eq!(n + 1, 3),                              // equal
        3 => assert_ne!(n, 0, "no zeros"),                      // unequal
        4 if n == 0 => panic!("bad input"),                     // panic
        5 => result = sign(n),                                  // helper
        6 => result = positive.unwrap(),                        // unwrap
        7 => result = positive.expect("a positive number"),     // expect
        8 => result = 5i32.clamp(1, n),                         // clamp
        9 => result = n.ilog2() as i32,                         // logarithm
        10 => result = items[..(5 - n) as usize].len() as i32,  // slice
        11 => result = items.chunks(n as usize).count() as i32, // chunks
        12 => debug_assert!(n != 0),                            // debug
        _ => {}
    }
    y.write(result);
}

#[test]
fn each_panic_has_its_message_and_its_line() {
    let mut cases = vec![
        ("assert", "assertion failed: n > 0"),
        ("message", "0 and 0.0 are low"),
        (
            "equal",
            "assertion `n + 1 == 3` failed, with 1 on the left and 3 on the right",
        ),
        (
            "unequal",
            "assertion `n != 0` failed, with 0 on the left and 0 on the right: no zeros",
        ),
        ("panic", "bad input"),
        ("unreachable", "entered unreachable code: 0 has no sign"),
        ("unwrap", "called `unwrap` on `None`"),
        ("expect", "a positive number"),
        (
            "clamp",
            "`clamp` needs its bounds in order, but has 1 and 0",
        ),
        ("logarithm", "`ilog2` needs a positive number"),
        ("slice", "a slice ends at 5, but there are 3 items"),
        ("chunks", "`chunks` needs a size above zero"),
    ];
    cases.extend(cfg!(debug_assertions).then_some(("debug", "assertion failed: n != 0")));
    on_every_device(|device| {
        for (which, (mark, expected)) in (0..).zip(&cases) {
            let mut y = Tensor::zeros(device, (3,))?;
            risk::launch(which, 2, &mut y)?;
            y.to_vec()?;
            risk::launch(which, 0, &mut y)?;
            let result = y.to_vec();
            let Err(Error::Panicked {
                location, message, ..
            }) = result
            else {
                panic!("{mark}: {result:?}")
            };
            assert_eq!(message, *expected);
            assert_eq!(location.line, marked_line(include_str!("panics.rs"), mark));
        }
        Ok(())
    });
}

#[kernel(workgroup = 8)]
fn halve_together<N>(#[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let mut n = y[local_id()];
    if n == 0 {
        panic!("zero at {}", local_id());
    }
    while n != 1 {
        assert!(n.is_multiple_of(2));
        n /= 2;
    }
    y[local_id()] = workgroup_sum(n);
}

#[test]
fn a_panic_leaves_nobody_waiting_at_a_barrier() {
    on_every_device(|device| {
        let mut y = super::vector(device, &[1, 2, 4, 8, 1, 2, 4, 8])?;
        halve_together::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [8; 8]);
        let mut y = super::vector(device, &[1, 2, 4, 0, 1, 2, 4, 8])?;
        halve_together::launch(&mut y)?;
        let error = y.to_vec().unwrap_err().to_string();
        assert!(error.contains("zero at 3"), "{error}");
        Ok(())
    });
}
