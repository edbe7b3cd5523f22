//! A kernel's `usize` has 32 bits, whatever the host's has.

use tensor_core::dynamic::{Argument, DynKernel, TensorRef};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

type Offset = usize;
type Words = Tensor<u32, (usize,)>;

/// Runs `launch` on as many zeros as are expected of it, on every device.
fn assert_writes(expected: &[u32], launch: impl Fn(&mut Words) -> Result<()>) {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (expected.len(),))?;
        launch(&mut y)?;
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    });
}

#[test]
fn the_width_is_32_however_it_is_spelt() {
    #[kernel(workgroup = 1, requires(usize::BITS == 32))]
    fn widths(x: usize, #[tile(..)] y: &mut Tensor<u32, (usize,)>) {
        y[0] = usize::BITS - x.leading_zeros();
        y[1] = <usize>::BITS;
        y[2] = core::primitive::usize::BITS;
        y[3] = Offset::BITS;
        y[4] = <Offset>::BITS;
        y[5] = const { usize::BITS - 1 };
        y[6] = const { 8 * size_of::<usize>() };
        y[7] = [0u8; usize::BITS].len();
        y[8] = Shared::<u32, { usize::BITS / 2 }>::new().len();
        y[9] = match x * 32 {
            usize::BITS => 1,
            _ => 0,
        };
        y[10] = matches!(x * 40, 0..=Offset::BITS) as u32;
    }

    assert_writes(&[1, 32, 32, 32, 32, 31, 32, 32, 16, 1, 0], |y| {
        widths::launch(1, y)
    });
}

#[test]
fn other_widths_and_the_hosts_own_arithmetic_are_left_alone() {
    const LEN: usize = 100;
    struct Nibble;
    impl Nibble {
        const BITS: i32 = 4;
    }
    mod packing {
        pub const BITS: u32 = 64;
    }
    type Wide = u64;
    #[allow(non_snake_case, reason = "it must not be taken for a type")]
    mod Layout {
        pub const BITS: u32 = 64;
        pub type Word = usize;
    }
    struct Packed<const LANES: usize>;
    impl Packed<2> {
        const BITS: u32 = 16;
    }
    trait Code {
        const BITS: u32;
    }
    impl Code for Nibble {
        const BITS: u32 = 5;
    }

    #[kernel(workgroup = 1)]
    fn others<C: Code>(#[tile(..)] y: &mut Tensor<u32, (usize,)>) {
        y[0] = Nibble::BITS as u32;
        y[1] = packing::BITS;
        y[2] = Wide::BITS;
        y[3] = const { usize::BITS - LEN.leading_zeros() };
        y[4] = usize::BITS - LEN.leading_zeros();
        y[5] = Layout::BITS;
        y[6] = Layout::Word::BITS;
        y[7] = Packed::<2>::BITS;
        y[8] = C::BITS;
    }

    assert_writes(&[4, 64, 64, 7, 7, 64, 32, 16, 5], others::<Nibble>::launch);
}

#[test]
#[allow(
    deprecated,
    clippy::legacy_numeric_constants,
    reason = "that spelling counts too"
)]
fn the_largest_usize_is_the_largest_u32() {
    const NONE: usize = usize::MAX;

    #[kernel(workgroup = 1)]
    fn sentinels<const LIMIT: usize>(
        none: usize,
        pair: (usize, usize),
        #[tile(usize::MAX)] y: &mut Tensor<u32, (usize,)>,
    ) {
        y[0] = none;
        y[1] = NONE;
        y[2] = LIMIT;
        y[3] = std::usize::MAX;
        y[4] = Offset::MAX;
        y[5] = (pair.0 == usize::MAX && pair.1 == <usize>::MAX) as u32;
        y[6] = usize::MAX.count_ones() + usize::MIN;
        y[7] = const { LIMIT == usize::MAX } as u32;
    }

    let most = u32::MAX;
    assert_writes(&[most, most, most, most, most, 1, 32, 1], |y| {
        sentinels::<{ usize::MAX }>::launch(usize::MAX, (usize::MAX, most as usize), y)
    });
}

#[cfg(target_pointer_width = "64")]
mod past_32_bits {
    use super::*;

    const LARGE: usize = (1 << 32) + 7;

    #[derive(Clone, Copy, DeviceValue)]
    struct Span {
        scale: f32,
        ends: [(u8, usize); 2],
    }

    const SPAN: Span = Span {
        scale: 1.0,
        ends: [(0, 1), (0, LARGE)],
    };

    /// The launch fails with all of `words`, and writes nothing.
    fn assert_refused(words: &[&str], launch: impl Fn(&mut Words) -> Result<()>) {
        on_every_device(|device| {
            let mut y = Tensor::from_slice(device, (1,), &[5])?;
            let message = launch(&mut y).expect_err("it doesn't fit").to_string();
            for word in words.iter().chain(&["4294967303"]) {
                assert!(message.contains(word), "{message}");
            }
            assert_eq!(y.to_vec()?, [5]);
            Ok(())
        });
    }

    #[kernel(requires(count > 0))]
    fn given(count: usize, span: Span, #[each] y: &mut Tensor<u32, (usize,)>) {
        y.write(count + span.ends[1].1 as u32 * span.scale as u32);
    }

    #[test]
    fn an_argument_is_refused_by_name() {
        let small = Span {
            ends: [(0, 2); 2],
            ..SPAN
        };
        // A warm launch checks as a cold one does.
        assert_writes(&[3], |y| given::launch(1, small, y));
        assert_refused(&["argument `count` of `given`"], |y| {
            given::launch(LARGE, small, y)
        });
        assert_refused(&["`span.ends[1].1`"], |y| given::launch(1, SPAN, y));
        assert_refused(&["`span.ends[1].1`"], |y| {
            DynKernel::new::<given, ()>().launch(&[
                Argument::scalar("count", 1usize),
                Argument::scalar("span", SPAN),
                TensorRef::new_mut("y", y).into(),
            ])
        });
    }

    #[test]
    fn the_first_value_past_32_bits_and_the_last_are_refused() -> Result<()> {
        let small = Span {
            ends: [(0, 0); 2],
            ..SPAN
        };
        let mut y = Tensor::zeros(&Device::cpu(), (1,))?;
        for count in [1 << 32, usize::MAX - 1] {
            let result = given::launch(count, small, &mut y);
            assert!(matches!(
                result,
                Err(Error::ArgumentMismatch {
                    argument: "count",
                    what: "value",
                    ..
                })
            ));
        }
        Ok(())
    }

    #[device_fn]
    fn shared_length<const LEN: usize>() -> u32 {
        Shared::<u8, LEN>::new().len()
    }

    #[device_fn]
    fn shared_rows<const LEN: usize>() -> u32 {
        Shared::<[u8; LEN], 1>::new().len()
    }

    /// Each `WAY` lets `K` or `LARGE` in by another door. The branches not taken do no harm.
    #[kernel(workgroup = 1)]
    fn constant<const WAY: u32, const K: usize>(
        x: &Tensor<u32, (usize,)>,
        #[tile(..)] y: &mut Tensor<u32, (usize,)>,
    ) {
        y[0] = match WAY {
            0 => LARGE,
            1 => K,
            2 => const { LARGE / 2 * 2 + 1 },
            3 => LARGE as f32 as u32,
            4 => matches!(SMALL.0, LARGE) as u32,
            5 => SPAN.scale as u32,
            6 => [0u8; K].len(),
            7 => shared_length::<K>(),
            8 => shared_rows::<K>(),
            9 => x.line::<K>(0).sum(),
            _ => 1,
        };
    }

    const SMALL: (usize,) = (u32::MAX as usize,);

    #[test]
    fn a_constant_is_refused_by_name_where_it_is_used() {
        fn launch<const WAY: u32>(y: &mut Words) -> Result<()> {
            constant::<WAY, LARGE>::launch(&Tensor::zeros(y.device(), (8,))?, y)
        }
        assert_refused(&["`LARGE` is", "host_width.rs"], launch::<0>);
        assert_refused(&["`K` is"], launch::<1>);
        assert_refused(&["LARGE / 2"], launch::<2>);
        assert_refused(&["`LARGE` is"], launch::<3>);
        assert_refused(&["`LARGE` is"], launch::<4>);
        assert_refused(&["`SPAN.ends[1].1` is"], launch::<5>);
        assert_refused(&["`K` is"], launch::<6>);
        assert_refused(&["too long"], launch::<7>);
        assert_refused(&["too long"], launch::<8>);
        assert_refused(&["line size"], launch::<9>);
        assert_writes(&[1], launch::<10>);
    }

    #[test]
    fn a_relation_is_not_checked_against_another_number() {
        #[kernel(requires(N < LARGE))]
        fn bounded<N>(#[each] y: &mut Tensor<u32, (N,)>) {
            y.write(1);
        }

        assert_refused(&["`LARGE` is"], bounded::launch);
    }
}
