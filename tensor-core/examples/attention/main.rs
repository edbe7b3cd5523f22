//! A self-attention block with typed weights. Swap `q` and `k` below, and it doesn't compile.
//!
//! ```text
//! cargo run --release --example attention
//! cargo run --release --example attention -- INPUT.safetensors OUTPUT.safetensors
//! ```
//!
//! Without arguments it makes its own input, and checks the result against plain Rust. With them it
//! reads the fields of `Input` and writes the tensor `context`.

mod exit;
mod reference;

use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use exit::Result;
use tensor_core::io::{HostTensor, Load, Loader, read_safetensors, write_safetensors};
use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

dims!(Batch, Seq, Hidden = 384, Heads = 12, Head = 32);

type ByHead<R> = Tensor<f32, (Batch, Seq, Heads, Head), R>;

#[derive(Load)]
struct Input {
    hidden: Tensor<f32, (Batch, Seq, Hidden)>,
    /// 1 for a real token, and 0 for padding.
    mask: Tensor<i32, (Batch, Seq)>,
    query: Projection<Query>,
    key: Projection<Key>,
    value: Projection<Value>,
}

#[derive(Load)]
struct Projection<R> {
    weight: Tensor<f32, (Hidden, Hidden), R>,
    bias: Tensor<f32, (Hidden,)>,
}

impl<R: Role> Projection<R> {
    /// The result takes the weight's role.
    fn heads(&self, x: &Tensor<f32, (Batch, Seq, Hidden)>) -> Result<ByHead<R>> {
        Ok(ops::linear(x, &self.weight, &self.bias)?.split_axis(Axis::<-1>, (Heads, Head))?)
    }
}

fn attend(input: &Input) -> Result<Tensor<f32, (Batch, Seq, Hidden)>> {
    let q = input.query.heads(&input.hidden)?;
    let k = input.key.heads(&input.hidden)?;
    let v = input.value.heads(&input.hidden)?;
    let context = Attention::new(&q, &k, &v).padding(&input.mask).run()?;
    Ok(context.merge_axes(Axis::<-2>, Hidden)?)
}

fn on_files(from: &Path, to: &Path) -> Result<String> {
    let (checkpoint, device) = (read_safetensors(from)?, Device::auto()?);
    let input: Input = Loader::new(&device, &checkpoint).convert().load()?;
    let start = Instant::now();
    let context = HostTensor::from_tensor("context", &attend(&input)?)?;
    let time = start.elapsed();
    write_safetensors(to, [&context])?;
    Ok(format!(
        "device: {device}\ntime:   {time:.1?}\nwrote {context:?} to {}",
        to.display()
    ))
}

fn on_its_own() -> Result<String> {
    const TOLERANCE: f64 = 1e-5;
    let (device, shape) = (Device::auto()?, (Batch(2), Seq(24)));
    let mut input: Input = Loader::from_fn(&device, reference::random())
        .dim(shape.0)
        .dim(shape.1)
        .load()?;
    input.mask = Tensor::from_fn(&device, shape, |(sentence, token)| {
        i32::from(token < 24 - 9 * sentence)
    })?;

    let timed = || -> Result<_> {
        let start = Instant::now();
        Ok((attend(&input)?.to_vec()?, start.elapsed()))
    };
    let ((_, first), (context, warm)) = (timed()?, timed()?);
    let error = reference::relative_error(&context, &reference::attend(&input)?);
    if error.is_nan() || error > TOLERANCE {
        return Err(format!(
            "on {device} the result is {error:.1e} from plain Rust's, over {TOLERANCE:e}"
        )
        .into());
    }
    Ok(format!(
        "device: {device}\ninput:  {:?}\nerror:  {error:.1e} (relative L2, against plain Rust in f64)\n\
         time:   {warm:.1?} ({first:.1?} the first time, which compiles the kernels)",
        input.hidden.shape()
    ))
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    exit::finish(match &std::env::args_os().skip(1).collect::<Vec<_>>()[..] {
        [] => on_its_own(),
        [from, to] => on_files(from.as_ref(), to.as_ref()),
        _ => Err("usage: attention [INPUT.safetensors OUTPUT.safetensors]".into()),
    })
}
