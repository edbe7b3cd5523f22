//! Follows rays through a scene of spheres. All of it runs on the host too.

use std::f32::consts::TAU;

use tensor_core::prelude::*;

use crate::vector::Vec3;

const BOUNCES: u32 = 6;
const SKY: Vec3 = Vec3::new(0.35, 0.5, 0.8);

#[derive(Clone, Copy, DeviceValue)]
pub enum Material {
    Matte(Vec3),
    Metal { tint: Vec3, roughness: f32 },
    Light(Vec3),
}

#[derive(Clone, Copy, DeviceValue)]
pub struct Sphere {
    pub centre: Vec3,
    pub radius: f32,
    pub material: Material,
}

#[derive(Clone, Copy)]
struct Ray {
    origin: Vec3,
    /// Of length 1.
    direction: Vec3,
}

struct Hit {
    distance: f32,
    normal: Vec3,
    material: Material,
}

/// The generator PCG32.
struct Random(u64);

#[device_fn(host)]
impl Random {
    fn new(seed: u32) -> Self {
        Self((u64::from(seed) + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    }

    /// A number from 0 to 1.
    fn fraction(&mut self) -> f32 {
        self.0 = self
            .0
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        let mixed = (((self.0 >> 18) ^ self.0) >> 27) as u32;
        (mixed.rotate_right((self.0 >> 59) as u32) >> 8) as f32 / 16_777_216.0
    }

    fn direction(&mut self) -> Vec3 {
        let z = 2.0 * self.fraction() - 1.0;
        let (sin, cos) = (TAU * self.fraction()).sin_cos();
        let radius = (1.0 - z * z).sqrt();
        Vec3::new(radius * cos, radius * sin, z)
    }
}

#[device_fn(host)]
impl Sphere {
    fn hit(&self, ray: Ray) -> Option<Hit> {
        let to_centre = self.centre - ray.origin;
        let nearest = to_centre.dot(ray.direction);
        let miss = to_centre - ray.direction * nearest;
        let inside = self.radius * self.radius - miss.dot(miss);
        let distance = (inside >= 0.0).then(|| nearest - inside.sqrt())?;
        // A ray must not hit the surface that it leaves.
        (distance > 1e-3).then(|| Hit {
            distance,
            normal: (ray.direction * distance - to_centre) / self.radius,
            material: self.material,
        })
    }
}

/// The light that arrives along `ray`, by one random path.
#[device_fn(host)]
fn radiance(spheres: &[Sphere], mut ray: Ray, random: &mut Random) -> Vec3 {
    let mut filter = Vec3::ONE;
    for _ in 0..BOUNCES {
        let hits = spheres.iter().filter_map(|sphere| sphere.hit(ray));
        let Some(hit) = hits.min_by(|a, b| a.distance.total_cmp(&b.distance)) else {
            return filter * SKY;
        };
        let (colour, direction) = match hit.material {
            Material::Light(colour) => return filter * colour,
            Material::Matte(colour) => (colour, hit.normal + random.direction() * 0.999),
            Material::Metal { tint, roughness } => {
                let mirrored = ray.direction - hit.normal * (2.0 * ray.direction.dot(hit.normal));
                (tint, mirrored + random.direction() * roughness)
            }
        };
        filter = filter * colour;
        ray = Ray {
            origin: ray.origin + ray.direction * hit.distance,
            direction: direction.normalised(),
        };
    }
    Vec3::default()
}

/// A camera at the origin that looks along -z.
#[derive(Clone, Copy, DeviceValue)]
pub struct Camera {
    pub width: u32,
    pub height: u32,
    pub samples: u32,
}

#[device_fn(host)]
impl Camera {
    pub fn pixel(self, spheres: &[Sphere], row: u32, column: u32) -> Vec3 {
        let mut random = Random::new(row * self.width + column);
        let mut total = Vec3::default();
        for _ in 0..self.samples {
            let x = column as f32 + random.fraction() - 0.5 * self.width as f32;
            let y = 0.5 * self.height as f32 - row as f32 - random.fraction();
            let ray = Ray {
                origin: Vec3::default(),
                direction: Vec3::new(x, y, -1.4 * self.height as f32).normalised(),
            };
            total += radiance(spheres, ray, &mut random);
        }
        total / self.samples as f32
    }
}
