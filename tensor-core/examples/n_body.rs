//! A step of gravity between all pairs of bodies: first plainly, then through shared memory.

use tensor_core::prelude::*;

// A body is x, y, z and its mass. A velocity is x, y, z and zero.
dims!(Body, Xyzw = 4);
roles!(Position, Velocity);

type Vector = Line<f32, 4>;

const TIME_STEP: f32 = 0.25;
/// Keeps close bodies from flinging each other away, and makes a body's pull on itself zero.
const SOFTENING: f32 = 0.1;
const TILE: usize = 64;

/// The acceleration that `other` gives `me`.
#[device_fn]
fn pull(me: Vector, other: Vector) -> Vector {
    let (mut offset, mass) = (other - me, other[3]);
    offset[3] = 0.0;
    let nearness = (offset.dot(offset) + SOFTENING * SOFTENING).rsqrt();
    offset * (mass * nearness.powi(3)).splat()
}

/// Each invocation reads every body from the tensor.
#[kernel]
fn accelerate<N>(
    bodies: &Tensor<Line<f32, 4>, (N, Xyzw), Position>,
    #[each] velocities: &mut Tensor<Line<f32, 4>, (N, Xyzw), Velocity>,
) {
    let me = bodies[velocities.index()];
    let mut acceleration = Line::splat(0.0);
    for other in bodies.axis::<0>() {
        acceleration += pull(me, bodies[(other, 0)]);
    }
    velocities.write(velocities.read() + acceleration * TIME_STEP.splat());
}

/// A workgroup reads each body from the tensor once, and its invocations share it.
#[kernel(workgroup = TILE)]
fn accelerate_tiled<N>(
    bodies: &Tensor<Line<f32, 4>, (N, Xyzw), Position>,
    #[tile(TILE, ..)] velocities: &mut Tensor<Line<f32, 4>, (N, Xyzw), Velocity>,
) {
    let mut others = Shared::<Vector, TILE>::new();
    let (start, _) = velocities.origin();
    // Past the last body are bodies of no mass, which pull on nothing.
    let me = bodies.get_or((start + local_id(), 0), 0.0);
    let mut acceleration = Line::splat(0.0);
    for first in (0..N).step_by(TILE) {
        others[local_id()] = bodies.get_or((first + local_id(), 0), 0.0);
        barrier();
        for other in 0..TILE {
            acceleration += pull(me, others[other]);
        }
        // Nobody may fetch the next tile while another still reads this one.
        barrier();
    }
    velocities[(local_id(), 0)] += acceleration * TIME_STEP.splat();
}

#[kernel]
fn drift<N>(
    velocities: &Tensor<Line<f32, 4>, (N, Xyzw), Velocity>,
    #[each] bodies: &mut Tensor<Line<f32, 4>, (N, Xyzw), Position>,
) {
    bodies.write(bodies.read() + velocities[bodies.index()] * TIME_STEP.splat());
}

/// Where bodies that start at rest are after one step.
fn step_on_host(bodies: &[[f32; 4]]) -> Vec<f64> {
    let bodies: Vec<[f64; 4]> = bodies.iter().map(|body| body.map(f64::from)).collect();
    let mut moved = bodies.clone();
    for (me, moved) in bodies.iter().zip(&mut moved) {
        for other in &bodies {
            let offset = [0, 1, 2].map(|axis| other[axis] - me[axis]);
            let distance = offset.into_iter().fold(f64::from(SOFTENING), f64::hypot);
            for (place, offset) in moved.iter_mut().zip(offset) {
                *place += other[3] * offset / distance.powi(3) * f64::from(TIME_STEP).powi(2);
            }
        }
    }
    moved.concat()
}

/// The same on the device.
fn step(
    device: &Device,
    start: &[[f32; 4]],
    is_tiled: bool,
) -> Result<Vec<f32>, tensor_core::Error> {
    let mut bodies = Tensor::from_slice(device, (Body(start.len()), Xyzw), start.as_flattened())?
        .with_role(Position);
    let mut velocities = Tensor::zeros(device, bodies.shape())?.with_role(Velocity);
    if is_tiled {
        accelerate_tiled::launch(&bodies, &mut velocities)?;
    } else {
        accelerate::launch(&bodies, &mut velocities)?;
    }
    drift::launch(&velocities, &mut bodies)?;
    bodies.to_vec()
}

fn main() -> Result<(), tensor_core::Error> {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    let body = |i: f32| {
        [
            (i * 1.3).sin(),
            (i * 2.9).sin(),
            (i * 4.7).sin(),
            (2.0 + i.sin()) / 1000.0,
        ]
    };
    let start: Vec<[f32; 4]> = (0..1000).map(|i| body(i as f32)).collect();
    let expected = step_on_host(&start);

    let device = Device::auto()?;
    let both = || Ok([step(&device, &start, false)?, step(&device, &start, true)?]);
    for found in both()? {
        let agree = found
            .into_iter()
            .zip(&expected)
            .all(|(a, b)| (f64::from(a) - b).abs() < 1e-6);
        assert!(agree, "the device and the host disagree");
    }

    // The first launches compiled the kernels, so these are the ones to time.
    let (_, profile) = device.profile(both)?;
    println!("moved {} bodies on {device}\n{profile}", start.len());
    Ok(())
}
