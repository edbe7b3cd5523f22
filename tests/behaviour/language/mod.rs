//! The kernel language means what Rust means.

/// Declares a test that compiles the same items as plain Rust and under `#[device_fn]`, and
/// compares their `run(x: i32) -> [i32; _]` on every device. Items under `types` get no attribute.
macro_rules! like_rust {
    ($test:ident: types { $($types:item)* } $($item:item)*) => {
        #[test]
        #[allow(clippy::all, reason = "the forms under test are odd on purpose")]
        fn $test() {
            mod plain {
                #[allow(unused_imports)]
                use tensor_core::prelude::*;
                $($types)*
                $($item)*
            }
            mod device {
                use tensor_core::prelude::*;
                $($types)*
                $(#[device_fn] $item)*

                #[kernel(workgroup = 64)]
                pub fn tabulate<M, N>(x: &Tensor<i32, (M,)>, #[each] y: &mut Tensor<i32, (M, N)>) {
                    let (m, n) = y.index();
                    y.write(run(x[m])[n as u32]);
                }
            }
            let inputs = Vec::from_iter(-9..24);
            let expected: Vec<_> = inputs.iter().map(|&x| plain::run(x)).collect();
            tests::on_every_device(|device| {
                let x = tensor_core::Tensor::from_slice(device, (inputs.len(),), &inputs)?;
                let mut y = tensor_core::Tensor::zeros(device, (inputs.len(), expected[0].len()))?;
                device::tabulate::launch(&x, &mut y)?;
                for ((x, found), expected) in inputs.iter().zip(y.to_vec()?.chunks(expected[0].len())).zip(&expected) {
                    assert_eq!(found, expected, "for x = {x}");
                }
                Ok(())
            });
        }
    };
    ($test:ident: $($item:item)*) => {
        like_rust!($test: types {} $($item)*);
    };
}

mod abstraction;
mod atomics;
mod bindings;
mod both_sides;
mod brain;
mod casts;
mod closures;
mod control;
mod doubles;
mod enums;
mod everyday;
mod exact;
mod extensions;
mod extremes;
mod faults;
mod floats;
mod fragments;
mod integers;
mod iterators;
mod lines;
mod maths;
mod meeting;
mod narrow;
mod overloads;
mod panics;
mod poison;
mod races;
mod rounding;
mod scans;
mod signatures;
mod size;
mod soundness;
mod standard;
mod subgroups;
mod widths;

use tensor_core::{Device, Element, Result, Tensor};

fn vector<E: Element>(device: &Device, data: &[E]) -> Result<Tensor<E, (usize,)>> {
    Tensor::from_slice(device, (data.len(),), data)
}

/// The number of the one line of `source` that ends with the comment `mark`.
pub fn marked_line(source: &str, mark: &str) -> u32 {
    let mut marked = (1..)
        .zip(source.lines())
        .filter(|(_, line)| line.ends_with(&format!("// {mark}")));
    let (Some((number, _)), None) = (marked.next(), marked.next()) else {
        panic!("`{mark}` must mark one line")
    };
    number
}

/// Every pair of `values`, as a list of left sides and a list of right sides.
fn pairs<T: Copy>(values: &[T]) -> (Vec<T>, Vec<T>) {
    values
        .iter()
        .flat_map(|&a| values.iter().map(move |&b| (a, b)))
        .unzip()
}
