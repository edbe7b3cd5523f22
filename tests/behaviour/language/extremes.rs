//! Kernels that are very long, very large or empty in some way, or that hold code which never runs.

use tensor_core::Error;
use tensor_core::prelude::*;
use tests::on_every_device;

use super::{marked_line, vector};

/// Shader compilers allow 127 nested blocks.
macro_rules! long_choices {
    ($($n:literal)*) => {
        like_rust! { a_match_may_have_more_arms_than_a_shader_may_nest:
            fn scramble(key: i32, x: i32) -> i32 {
                let mut total = x;
                let extra = match key {
                    n if n < -100 => return n,
                    $($n => {
                        total *= key;
                        x
                    })*
                    n if n % 2 == 0 => n,
                    _ => return total,
                };
                total + extra
            }
            pub fn run(x: i32) -> [i32; 4] {
                [scramble(x, x), scramble(13 * x, x), scramble(70, x), scramble(1000, x)]
            }
        }

        #[kernel]
        fn long_chain<N>(#[each] x: &mut Tensor<u32, (N,)>) {
            let key = x.read();
            $(if key == $n { x.write(3 * key + 1); } else)* { x.write(0); }
        }
    };
}
long_choices! {
    0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39
    40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73 74 75 76
    77 78 79 80 81 82 83 84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109
    110 111 112 113 114 115 116 117 118 119 120 121 122 123 124 125 126 127 128 129 130 131 132 133 134 135
}

#[kernel]
fn sum_below<const TURNS: usize, N>(#[each] x: &mut Tensor<u32, (N,)>) {
    let (key, mut total) = (x.read(), 0);
    #[unroll]
    for i in 0..TURNS {
        if key == i as u32 {
            break;
        }
        total += i as u32;
    }
    x.write(total);
}

#[test]
fn deep_nesting_is_right_or_refused() {
    fn sums<const TURNS: usize>(device: &Device) -> Result<(), Error> {
        let mut x = vector(device, &Vec::from_iter(0..200))?;
        sum_below::<TURNS>::launch(&mut x)?;
        assert_eq!(
            x.to_vec()?,
            Vec::from_iter((0..200).map(|key| (0..key.min(TURNS as u32)).sum::<u32>()))
        );
        Ok(())
    }
    let is_too_deep = |error: &Error| matches!(error, Error::OverLimit { limit, .. } if limit.starts_with("nested"));
    on_every_device(|device| {
        sums::<70>(device)?;
        if device.to_string().contains("llvmpipe") {
            assert!(sums::<90>(device).is_err_and(|error| is_too_deep(&error)));
        } else {
            sums::<150>(device)?;
        }
        let mut x = vector(device, &[2, 135, 136])?;
        let launched = long_chain::launch(&mut x);
        if device.is_cpu() || device.to_string().contains("CUDA") {
            assert_eq!(launched.and_then(|()| x.to_vec())?, [7, 406, 0]);
        } else {
            assert!(launched.is_err_and(|error| is_too_deep(&error)));
        }
        Ok(())
    });
}

/// The last `clear` reaches the first by 2^60 paths.
#[kernel]
fn avoid_multiples<N>(#[each] x: &mut Tensor<i32, (N,)>) {
    let (value, mut clear) = (x.read(), true);
    #[unroll]
    for i in 0..60 {
        let (above, below) = (clear && value != 3 * i, clear && value != -5 * i);
        clear = above && below;
    }
    if clear {
        x.write(1);
    }
}

#[test]
fn a_condition_may_share_its_parts_many_times_over() {
    on_every_device(|device| {
        let mut x = vector(device, &[177, 178, 180, -295, -6])?;
        avoid_multiples::launch(&mut x)?;
        assert_eq!(x.to_vec()?, [177, 1, 1, -295, 1]);
        Ok(())
    });
}

like_rust! { an_empty_array_may_be_indexed_where_that_never_happens:
    fn weigh<const N: usize>(weights: [i32; N], x: i32) -> i32 {
        let mut total = x;
        for i in 0..N {
            total += weights[i];
        }
        if (x as usize) < N { total * weights[x as usize] } else { total }
    }
    pub fn run(x: i32) -> [i32; 2] {
        [weigh([x; 0], x), weigh([x, 5], x)]
    }
}

#[kernel]
fn pick_weight<const COUNT: usize, N>(#[each] x: &mut Tensor<u32, (N,)>) {
    let weights = [7; COUNT];
    x.write(weights[x.read()] + 1); // nothing to pick
}

#[test]
fn an_index_into_an_empty_array_is_a_fault() {
    on_every_device(|device| {
        let mut x = vector(device, &[0])?;
        pick_weight::<0>::launch(&mut x)?;
        let Err(Error::OutOfRange {
            location,
            index: 0,
            bound: 0,
            ..
        }) = x.to_vec()
        else {
            panic!("no fault")
        };
        assert_eq!(
            location.line,
            marked_line(include_str!("extremes.rs"), "nothing to pick")
        );
        Ok(())
    });
}

#[kernel]
fn huge_grid<N>(#[each] x: &mut Tensor<u32, (N,)>) {
    let grid = [[1; 60_000]; 60_000];
    x.write(grid[x.read()][0]);
}

#[test]
fn a_huge_nested_array_is_an_error_before_it_is_built() -> Result<(), Error> {
    let mut x = vector(&Device::cpu(), &[0])?;
    let Err(Error::InvalidKernel { problem, .. }) = huge_grid::launch(&mut x) else {
        panic!("no error")
    };
    assert_eq!(problem, "an array of 3600000000 items is too long");
    Ok(())
}

// The conditions prove each operand valid, and only afterwards is it found to be a constant.
like_rust! { a_zero_divisor_may_lie_in_code_that_never_runs:
    pub fn run(x: i32) -> [i32; 1] {
        let (mut divisors, mut next) = ([x, x], 0);
        next += 1;
        divisors[next] = 0;
        let divisor = divisors[next];
        if 0 <= x && x < divisor { [x / divisor] } else { [x] }
    }
}

like_rust! { a_far_index_may_lie_in_code_that_never_runs:
    pub fn run(x: i32) -> [i32; 4] {
        let (mut items, mut places, mut next) = ([x; 4], [x, x], 0);
        next += 1;
        places[next] = 7;
        let place = places[next];
        if 0 <= place && place < x && x <= 4 {
            items[place as usize] += 1;
        }
        items[(x & 3) as usize] = 9;
        items
    }
}

#[kernel(requires(limits[0] > 0))]
fn cap<const COUNT: usize, N>(limits: [u32; COUNT], #[each] x: &mut Tensor<u32, (N,)>) {
    x.write(x.read().min(limits[0]));
}

#[test]
fn a_relation_on_an_empty_array_is_an_error() -> Result<(), Error> {
    let mut x = vector(&Device::cpu(), &[7])?;
    let Err(Error::InvalidKernel { problem, .. }) = cap::launch([], &mut x) else {
        panic!("no error")
    };
    assert_eq!(
        problem,
        "`limits[0] > 0` can't be checked before the launch"
    );
    Ok(())
}
