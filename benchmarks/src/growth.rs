//! How the host's work grows with the number of tensors. Ten times as many should take about ten
//! times as long.

use std::error::Error;
use std::time::Instant;

use tensor_core::prelude::*;
use tensor_core::{Tuner, interop, tune};

const FEW: usize = 2_000;
const MANY: usize = 20_000;
/// Linear growth gives a ratio of 10, and quadratic growth 100.
const WORST_RATIO: f64 = 40.0;
/// A step that takes fewer seconds than this is too short to judge.
const NOISE: f64 = 0.25;

type Small = Tensor<u32, (usize,)>;
type Scenario = fn(&Device, usize, &mut Steps) -> Result<(), Box<dyn Error>>;

/// Fills `y` with `x[place]`, which may be out of range.
#[kernel]
fn pick<N, M>(x: &Tensor<u32, (N,)>, place: u32, #[each] y: &mut Tensor<u32, (M,)>) {
    y.write(x[place]);
}

/// The seconds that each step of a scenario took.
#[derive(Default)]
struct Steps(Vec<(&'static str, f64)>);

impl Steps {
    fn time<T>(&mut self, name: &'static str, step: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = step();
        self.0.push((name, start.elapsed().as_secs_f64()));
        result
    }
}

fn repeat(
    count: usize,
    make: impl Fn() -> tensor_core::Result<Small>,
) -> tensor_core::Result<Vec<Small>> {
    (0..count).map(|_| make()).collect()
}

/// Writes each of `tensors`, with a fault if `place` is not 0.
fn fill(device: &Device, tensors: &mut [Small], place: u32) -> tensor_core::Result<()> {
    let x = Tensor::from_slice(device, (1,), &[7])?;
    for y in tensors {
        pick::launch(&x, place, y)?;
    }
    device.sync()
}

fn untouched(device: &Device, count: usize, steps: &mut Steps) -> Result<(), Box<dyn Error>> {
    let tensors = steps.time("make zeros", || {
        repeat(count, || Tensor::zeros(device, (4,)))
    })?;
    steps.time("drop them", || drop(tensors));
    Ok(steps.time("trim", || device.trim_memory())?)
}

fn uploaded(device: &Device, count: usize, steps: &mut Steps) -> Result<(), Box<dyn Error>> {
    let tensors = steps.time("upload", || {
        repeat(count, || Tensor::from_slice(device, (4,), &[1; 4]))
    })?;
    steps.time("drop them", || drop(tensors));
    Ok(steps.time("trim", || device.trim_memory())?)
}

fn poisoned(device: &Device, count: usize, steps: &mut Steps) -> Result<(), Box<dyn Error>> {
    let mut tensors = repeat(count, || Tensor::zeros(device, (4,)))?;
    steps.time("fault into each", || fill(device, &mut tensors, 1))?;
    let faults = steps.time("read the faults", || {
        tensors.iter().filter(|y| y.to_vec().is_err()).count()
    });
    if faults != count || device.check().is_ok() {
        return Err("a fault was lost".into());
    }
    steps.time("drop them", || drop(tensors));
    Ok(steps.time("trim", || device.trim_memory())?)
}

fn wrapped(device: &Device, count: usize, steps: &mut Steps) -> Result<(), Box<dyn Error>> {
    let buffer = interop::lend(&Tensor::<u32, _>::zeros(device, (4,))?)?;
    let mut tensors = steps.time("wrap one buffer", || {
        repeat(count, || interop::wrap(device, (4,), &buffer))
    })?;
    steps.time("launch into each", || fill(device, &mut tensors, 0))?;
    steps.time("drop them", || drop(tensors));
    Ok(())
}

fn tuned(_: &Device, count: usize, steps: &mut Steps) -> Result<(), Box<dyn Error>> {
    let folder = std::env::temp_dir().join(format!("tensor-core-growth-{}", std::process::id()));
    let settle = || -> tensor_core::Result<()> {
        let tuner = Tuner::with_cache(&Device::cpu(), "growth", Some(folder.clone()));
        // A tenth as many, since each is a write to disk.
        for size in 0..count / 10 {
            while !tuner.is_settled([size]) {
                tune!(tuner, [size], ONLY in [1] => Ok(ONLY))?;
            }
        }
        Ok(())
    };
    steps.time("tune a tenth", settle)?;
    steps.time("find the choices", settle)?;
    Ok(std::fs::remove_dir_all(folder)?)
}

pub fn report(device: &Device) -> Result<(), Box<dyn Error>> {
    let mut scenarios: Vec<Scenario> = vec![untouched, uploaded, poisoned, tuned];
    if interop::handles(device).is_ok() {
        scenarios.push(wrapped);
    }
    // The kernel is compiled before anything is timed.
    fill(device, &mut [Tensor::zeros(device, (4,))?], 0)?;
    println!("{:20} {FEW:>9} {MANY:>9}     ratio", "seconds to");
    let mut steep = Vec::new();
    for scenario in scenarios {
        let mut few = Steps::default();
        let mut many = Steps::default();
        scenario(device, FEW, &mut few)?;
        scenario(device, MANY, &mut many)?;
        for ((name, few), (_, many)) in few.0.into_iter().zip(many.0) {
            println!("{name:20} {few:9.4} {many:9.4} {:9.1}", many / few);
            if many > NOISE.max(WORST_RATIO * few) {
                steep.push(name);
            }
        }
    }
    if steep.is_empty() {
        Ok(())
    } else {
        Err(format!("these steps grow too fast: {}", steep.join(", ")).into())
    }
}
