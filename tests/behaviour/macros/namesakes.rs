//! A user's function or method means what it means in Rust, though a built-in has its name.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

/// Gives each name a module of kernels that use it in every way, and a test that launches them.
macro_rules! namesakes {
    ($($name:ident)*) => {
        $(mod $name {
            use tensor_core::{Idx, Tensor, device_fn, kernel, lang};
            use tensor_core::lang::{Shared, SharedSlice};

            #[device_fn]
            fn $name(n: u32) -> u32 {
                n + 1
            }

            struct Step(u32);

            #[device_fn]
            impl Step {
                fn $name<const TIMES: usize>(&self) -> u32 {
                    self.0 * TIMES
                }
            }

            struct Twice;

            #[device_fn]
            impl Twice {
                fn $name(n: u32) -> u32 {
                    2 * n
                }
            }

            /// It is not `Copy`, and holds a typed index.
            struct Cursor<N> {
                at: Idx<N>,
                total: u32,
            }

            #[device_fn]
            impl<N: tensor_core::Dim> Cursor<N> {
                fn $name(&mut self, x: &Tensor<u32, (N,)>, to: Idx<N>) {
                    self.total += 10 * x[self.at] + x[to];
                }
            }

            struct Ring(u32);

            #[device_fn]
            impl Ring {
                /// Takes the neighbour's value, `steps` times.
                fn $name(&mut self, ring: &mut SharedSlice<u32>, steps: u32) {
                    for _ in 0..steps {
                        ring[lang::local_id()] = self.0;
                        lang::barrier();
                        self.0 = ring[(lang::local_id() + 1) % 4];
                        lang::barrier();
                    }
                }
            }

            #[kernel(workgroup = 4)]
            pub fn all_ways<N>(steps: u32, x: &Tensor<u32, (N,)>, #[tile(..)] y: &mut Tensor<u32, (usize,)>) {
                let me = lang::local_id();
                let step = Step(2);
                let hundreds = (100, 200);
                let chosen = if $name(0) == 1 { &hundreds.0 } else { &hundreds.1 };
                let mut turns = [0u32; $name(1)].len() + *chosen;
                #[unroll]
                for _ in 0..step.$name::<3>() + Twice::$name($name(4)) {
                    turns += 1;
                }
                y[me] = turns;
                for i in x.axis::<0>() {
                    let mut cursor = Cursor { at: i, total: 0 };
                    for j in x.axis::<0>() {
                        cursor.$name(x, j);
                    }
                    y[4 + me] = cursor.total;
                }
                let mut shared = Shared::<u32, 4>::new();
                let mut ring = Ring(me);
                ring.$name(&mut shared, steps);
                Ring::$name(&mut ring, &mut shared, 1);
                y[8 + me] = ring.0;
            }
        })*

        const LAUNCHES: &[(&str, Launch)] = &[$((stringify!($name), |x, y| $name::all_ways::launch(2, x, y))),*];
    };
}

type Words = Tensor<u32, (usize,)>;
type Launch = fn(&Words, &mut Words) -> Result<()>;

// One name, at least, for each way in which the table of built-ins describes one.
namesakes! {
    index line load sum dot
    read origin axis len get_or write write_line fetch_add swap store new splat rev step_by to_array
    iter pow from fast_div barrier local_id workgroup_any subgroup_sum select
}

#[test]
fn functions_methods_and_associated_functions_may_have_any_name() {
    on_every_device(|device| {
        let x = Tensor::from_slice(device, (2,), &[1, 2])?;
        for (name, launch) in LAUNCHES {
            let mut y = Tensor::zeros(device, (12,))?;
            launch(&x, &mut y)?;
            // The last cursor stands at the 2, and meets the 1 and the 2.
            let expected = [[2 + 100 + 6 + 10; 4], [21 + 22; 4], [3, 0, 1, 2]];
            assert_eq!(y.to_vec()?, expected.concat(), "{name}");
        }
        Ok(())
    });
}

#[derive(Clone, Copy)]
struct Pair(u32, u32);

#[device_fn]
impl Pair {
    fn rev(self) -> Self {
        Pair(self.1, self.0)
    }

    fn iter(self) -> Self {
        self
    }

    fn skip(self, n: u32) -> Self {
        Pair(self.0 + n, self.1)
    }

    fn sum(self) -> u32 {
        10 * self.0 + self.1
    }

    fn launch(n: u32) -> Self {
        Pair(n, 2)
    }

    fn len(&self) -> u32 {
        self.0
    }

    fn max(self, y: &mut Each<u32, (usize,)>) {
        y.write(self.sum());
    }
}

#[test]
fn a_chain_of_them_is_no_iterator_and_one_may_end_a_kernel() {
    #[kernel]
    fn chain(#[each] y: &mut Tensor<u32, (usize,)>) {
        let first = Pair::launch(1).rev().sum();
        Pair(first, 0).iter().skip(3).max(y)
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (1,))?;
        chain::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [240]);
        Ok(())
    });
}

#[test]
fn a_trait_may_lend_such_names_to_lines_numbers_and_generics() {
    #[device_fn]
    trait Summed: Copy {
        fn sum(self) -> u32;

        fn index(self) -> u32 {
            3
        }
    }

    #[device_fn]
    impl Summed for Line<u32, 2> {
        fn sum(self) -> u32 {
            self.sum() + 100
        }
    }

    #[device_fn]
    impl Summed for u32 {
        fn sum(self) -> u32 {
            self + 1000
        }
    }

    #[device_fn]
    fn summed<T: Summed>(value: T) -> u32 {
        value.sum() + [0u32; 5u32.index()].len()
    }

    #[kernel]
    fn lent<N>(x: &Tensor<Line<u32, 2>, (Fixed<2>,)>, #[each] y: &mut Tensor<u32, (N,)>) {
        y.write(summed(x[0]) + summed(x[0].sum()));
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (1,))?;
        lent::launch(&Tensor::from_slice(device, (Fixed,), &[10, 20])?, &mut y)?;
        assert_eq!(y.to_vec()?, [133 + 1033]);
        Ok(())
    });
}

#[test]
fn a_typed_index_is_a_number_to_a_namesake_that_wants_one() {
    struct Total(u32);

    #[device_fn]
    impl Total {
        fn write(&mut self, value: u32) {
            self.0 += value;
        }

        fn min<T: Int>(&self, value: T) -> u32 {
            self.0 + value as u32
        }
    }

    #[kernel]
    fn plain<N>(#[each] y: &mut Tensor<u32, (N,)>) {
        let (i,) = y.index();
        let mut total = Total(10);
        total.write(i);
        y.write(total.min(i) + i.min(i));
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (2,))?;
        plain::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [10, 13]);
        Ok(())
    });
}

#[test]
fn a_guard_that_varies_through_a_namesake_fails_at_the_first_launch() {
    struct Count(u32);

    #[device_fn]
    impl Count {
        fn dot(&mut self, value: u32) {
            self.0 += value;
        }
    }

    #[kernel(workgroup = 4)]
    fn guarded<const WAY: u32>(#[tile(4)] y: &mut Tensor<u32, (usize,)>) {
        let mut count = Count(0);
        count.dot(if WAY == 1 { local_id() } else { 1 });
        let pair = if WAY == 2 {
            Pair(local_id(), 1)
        } else {
            Pair(1, local_id())
        };
        for _ in 0..count.0 + pair.len() {
            barrier();
        }
        y[local_id()] = pair.1;
    }

    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (4,))?;
        guarded::<0>::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [0, 1, 2, 3]);
        for result in [guarded::<1>::launch(&mut y), guarded::<2>::launch(&mut y)] {
            let error: Error = result.expect_err("the invocations take different numbers of turns");
            assert!(error.to_string().contains("barrier"), "{error}");
        }
        Ok(())
    });
}
