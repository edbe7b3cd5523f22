//! The kernel that moves particles.

use tensor_core::prelude::*;

dims!(
    pub Particles,
    /// A position in pixels from the top left corner, and a velocity in pixels a frame.
    pub State = 4,
);

pub const GRAVITY: f32 = 0.45;

#[kernel]
pub fn advance<N>(#[each] particles: &mut Tensor<Line<f32, 4>, (N, State)>) {
    let [x, y, across, down] = particles.read().to_array();
    particles.write(Line::from_array([
        x + across,
        y + down,
        across,
        down + GRAVITY,
    ]));
}
