//! The kernel, and what it looks at.

use tensor_core::prelude::*;

use crate::trace::{Camera, Material, Sphere};
use crate::vector::Vec3;

#[kernel(workgroup = 64)]
pub fn render<S, H, W>(
    camera: Camera,
    spheres: &Tensor<Sphere, (S,)>,
    #[each] image: &mut Tensor<Vec3, (H, W)>,
) {
    let (row, column) = image.index();
    image.write(camera.pixel(&spheres[..], row as u32, column as u32));
}

pub fn scene() -> [Sphere; 5] {
    let sphere = |[x, y, z]: [f32; 3], radius, material| Sphere {
        centre: Vec3::new(x, y, z),
        radius,
        material,
    };
    let metal = |tint, roughness| Material::Metal { tint, roughness };
    [
        sphere([0.0, -40.5, -3.0], 40.0, Material::Matte(Vec3::ONE * 0.6)),
        sphere(
            [0.0, 0.0, -3.0],
            0.5,
            Material::Matte(Vec3::new(0.8, 0.2, 0.1)),
        ),
        sphere([-1.1, 0.0, -3.2], 0.5, metal(Vec3::ONE * 0.9, 0.0)),
        sphere([1.1, 0.0, -3.2], 0.5, metal(Vec3::new(0.9, 0.7, 0.3), 0.3)),
        sphere(
            [-3.0, 6.0, 1.0],
            4.5,
            Material::Light(Vec3::new(3.0, 2.6, 2.0)),
        ),
    ]
}

/// A colour's bytes, with a gamma of 2.
pub fn bytes(colour: Vec3) -> [u8; 3] {
    [colour.x, colour.y, colour.z].map(|channel| (channel.sqrt() * 255.0).round() as u8)
}
