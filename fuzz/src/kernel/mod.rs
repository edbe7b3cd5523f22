//! Random kernels, compared with the [model](crate::model) of a launch.

mod compare;
mod feature;
mod launch;
mod parent;
mod placement;
mod programs;
mod trial;

pub use compare::compare;
pub use feature::Feature;
pub use programs::CASES;
