//! Writes random block kernels, and the same bodies as plain Rust over a model of blocks.
//!
//! Every element is a small integer, so all types hold it exactly and sums may go in any order.

mod expressions;
mod writer;

use std::collections::BTreeSet;
use std::path::Path;
use std::{fs, io};

use writer::{Program, program};

pub fn write(seeds: &BTreeSet<u64>, out: &Path) -> io::Result<()> {
    let mut kernels = String::new();
    let mut models = String::new();
    let mut cases = String::new();
    for &seed in seeds {
        let Program {
            workgroup,
            sizes,
            elements: [a, b, x, y, z],
            body,
        } = program(seed);
        let [rows, columns] =
            sizes.map(|size| size.map_or("..".to_owned(), |size| size.to_string()));
        kernels += &format!(
            "#[kernel(workgroup = {workgroup})]
pub fn b{seed}<M, K, N>(a: &Tensor<{a}, (M, K)>, b: &Tensor<{b}, (K, N)>, x: &Tensor<{x}, (M, N)>, \
#[block({rows}, {columns})] y: &mut Tensor<{y}, (M, N)>, #[scatter] z: &mut Tensor<{z}, (M, K)>) {{\n{}}}\n",
            // A kernel's blocks are `Copy`.
            body.replace(".clone()", "")
        );
        models += &format!(
            "pub fn b{seed}(a: &Matrix, b: &Matrix, x: &Matrix, y: &mut Output<'_>, z: &mut Matrix) {{\n{body}}}\n"
        );
        cases += &format!(
            "Case {{ seed: {seed}, sizes: {sizes:?}, model: models::b{seed}, \
             launch: |device, operands| run(device, operands, |a, b, x, y, z| kernels::b{seed}::launch(a, b, x, y, z)) }},\n"
        );
    }
    fs::write(out.join("blocks.rs"), kernels)?;
    fs::write(out.join("block_models.rs"), models)?;
    fs::write(out.join("block_cases.rs"), format!("&[\n{cases}]"))
}
