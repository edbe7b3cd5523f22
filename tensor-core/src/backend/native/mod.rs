//! The native device: runs kernels on the CPU's cores, with its vector instructions.
//!
//! Nothing is compiled to machine code. A kernel becomes a list of [`steps`], each of which applies
//! one precompiled routine to hundreds of lanes, so that choosing the routine costs next to nothing.
//!
//! | Part | Job |
//! | --- | --- |
//! | [`translate`] | Makes steps of a program. A lane is an invocation, or an element of a block. |
//! | [`registers`] | Drops what is not needed, and lets values share room. |
//! | [`machine`] | Goes through the steps, with a mask of lanes for branches and loops. |
//! | [`routines`] | The work of each step, built for every instruction set. |
//! | [`crew`] | Deals workgroups to threads. |

mod buffer;
mod crew;
mod device;
mod instructions;
mod machine;
mod mask;
mod registers;
mod routines;
mod shuffles;
mod steps;
mod translate;
mod vector;

pub use device::Native;
