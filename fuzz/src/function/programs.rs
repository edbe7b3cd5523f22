//! The generated programs, in both of their forms.

use tensor_core::prelude::*;

/// Where the generated source is, to look up a line.
pub const SOURCE: &str = concat!(env!("OUT_DIR"), "/device.rs");

#[allow(
    warnings,
    arithmetic_overflow,
    unconditional_panic,
    clippy::all,
    reason = "random code"
)]
mod plain {
    pub type Table = [u32];

    /// A tensor's methods.
    trait AsTensor {
        fn axis<const AXIS: i32>(&self) -> std::ops::Range<usize>;
        fn get_or(&self, index: usize, default: u32) -> u32;
    }

    impl AsTensor for Table {
        fn axis<const AXIS: i32>(&self) -> std::ops::Range<usize> {
            0..self.len()
        }

        fn get_or(&self, index: usize, default: u32) -> u32 {
            self.get(index).copied().unwrap_or(default)
        }
    }

    include!(concat!(env!("OUT_DIR"), "/plain.rs"));
}

#[allow(warnings, clippy::all, reason = "random code")]
mod device {
    use tensor_core::prelude::*;

    pub type Table = Tensor<u32, (usize,)>;

    include!(concat!(env!("OUT_DIR"), "/device.rs"));
}

/// The bits of a program's four arguments.
pub type Input = [u32; 4];
pub type Inputs = Tensor<u32, (usize, Fixed<4>)>;
pub type Words = device::Table;

pub struct Case {
    pub seed: u64,
    pub plain: fn(i32, u32, u32, f32, &[u32]) -> u32,
    pub launch: fn(&Inputs, &Words, &mut Words) -> tensor_core::Result<()>,
}

#[kernel(workgroup = 32)]
fn drive<P: device::Program, N>(
    inputs: &Tensor<u32, (N, Fixed<4>)>,
    table: &Tensor<u32, (usize,)>,
    #[each] results: &mut Tensor<u32, (N,)>,
) {
    let (i,) = results.index();
    results.write(P::run(
        inputs[(i, 0)] as i32,
        inputs[(i, 1)],
        inputs[(i, 2)],
        f32::from_bits(inputs[(i, 3)]),
        table,
    ));
}

#[cfg_attr(
    not(small_batch),
    allow(dead_code, reason = "a batch may have no functions")
)]
const fn case<Plain: plain::Program, P: device::Program + 'static>(seed: u64) -> Case {
    Case {
        seed,
        plain: Plain::run,
        launch: |inputs, table, results| drive::<P>::launch(inputs, table, results),
    }
}

pub static CASES: &[Case] = include!(concat!(env!("OUT_DIR"), "/cases.rs"));
