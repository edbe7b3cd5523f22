#!/usr/bin/env bash
# Times `cargo check` after an edit, in a program with KERNELS kernels and five launches of each.
# Usage: ui-tests/check-time.sh KERNELS [--print]
set -euo pipefail
cd "$(dirname "$0")"
kernels=${1:?give the number of kernels, a multiple of 4}

# Four kernels: lines, typed indices, roles with a helper, and a tiled reduction.
group() {
    cat <<RUST
#[kernel]
fn scale$1<F: Float, M, N, const L: usize>(factor: F, x: &Tensor<Line<F, L>, (M, N)>, #[each] y: &mut Tensor<Line<F, L>, (M, N)>) {
    y.write(x[y.index()] * factor.splat() + 1.0);
}

#[kernel]
fn product$1<M, K, N>(a: &Tensor<f32, (M, K)>, b: &Tensor<f32, (K, N)>, #[each] c: &mut Tensor<f32, (M, N)>) {
    let (m, n) = c.index();
    let mut sum = 0.0;
    for k in a.axis::<1>() {
        sum += a[(m, k)] * b[(k, n)];
    }
    c.write(sum);
}

#[device_fn]
fn squared$1<F: Float>(x: F) -> F {
    x * x
}

#[kernel]
fn miss$1<M, N>(logits: &Tensor<f32, (M, N), Logits>, labels: &Tensor<f32, (M, N), Labels>, #[each] out: &mut Tensor<f32, (M, N)>) {
    let at = out.index();
    out.write(squared$1(logits[at] - labels[at]));
}

#[kernel(workgroup = 64)]
fn normalise$1<M, N>(x: &Tensor<f32, (M, N)>, #[tile(1, ..)] y: &mut Tensor<f32, (M, N)>) {
    let mut sums = Shared::<f32, 64>::zeroed();
    let ((row, _), lane) = (y.origin(), local_id());
    for column in (lane..N).step_by(64) {
        sums[lane] += x[(row, column)];
    }
    for step in 0..6 {
        barrier();
        if lane < 32 >> step {
            sums[lane] += sums[lane + (32 >> step)];
        }
    }
    barrier();
    for column in (lane..N).step_by(64) {
        y[(0, column)] = x[(row, column)] / sums[0];
    }
}
RUST
    # Each launch of a kernel has its own types.
    for side in Batch Seq Head usize 'Fixed<8>'; do
        cat <<RUST

fn run$1_${side//[<>]/}(x: &Square<$side>, logits: &Square<$side, Logits>, labels: &Square<$side, Labels>, y: &mut Square<$side>) -> tensor_core::Result<()> {
    scale$1::<4>::launch(2.0, x, y)?;
    product$1::launch(x, logits, y)?;
    miss$1::launch(logits, labels, y)?;
    normalise$1::launch(x, y)
}
RUST
    done
}

program() {
    echo '#![allow(dead_code, non_snake_case)]
use tensor_core::prelude::*;
dims!(Batch, Seq, Head = 64);
roles!(Logits, Labels);
type Square<D, R = Plain> = Tensor<f32, (D, D), R>;
fn main() {}'
    for number in $(seq $((kernels / 4))); do group "$number"; done
}

if [[ ${2-} == --print ]]; then
    program
    exit
fi
mkdir -p examples
trap 'rm examples/many_kernels.rs; rmdir examples' EXIT
source=$(program)

# Checks the program, after replacing the first $2 in it with $3.
check() {
    source=${source/"$2"/"$3"}
    echo "$source" > examples/many_kernels.rs
    TIMEFORMAT="$1: %R s elapsed, %U s user, %S s system"
    time cargo check --quiet --package ui-tests --example many_kernels
}
check "first check, with dependencies" "" ""
check "a number changed" "+ 1.0" "+ 2.0"
check "a line added to the first kernel" "    y.write(" $'    let _unused = 0;\n    y.write('
