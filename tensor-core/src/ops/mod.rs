//! Ready-made operations, written in the public kernel language.

mod activation;
mod attention;
mod concat;
mod conv;
mod description;
mod display;
mod elementwise;
mod epilogue;
mod folding;
mod gated;
mod gather;
mod matmul;
mod methods;
mod moving;
mod operand;
mod order;
mod pipelines;
mod pool;
mod random;
mod reduce;
mod roll;
mod rotary;
mod rows;
mod sample;
mod scan;
mod statistics;
mod walk;

pub use activation::Activation;
pub use attention::{Attention, GroupsInto, Key, Query, Value};
pub use concat::{concat, concat_tuple};
pub use conv::public::*;
pub use description::public::*;
pub use elementwise::*;
pub use epilogue::Epilogue;
pub use folding::{AcceptsElement, AcceptsShape};
pub use gated::gated;
pub use gather::{gather, index_select};
pub use matmul::{
    LinearShapes, Matmul, MatmulShapes, Projection, Weights, linear, matmul, project,
};
pub use methods::public::*;
pub use moving::public::*;
pub use operand::{Holds, Mask};
pub use order::public::*;
pub use pool::public::*;
pub use random::public::*;
pub use reduce::public::*;
pub use roll::{Shifts, roll};
pub use rotary::{Pairing, rotary};
pub use rows::{layer_norm, rms_norm, softmax};
pub use sample::Sample;
pub use scan::public::*;
pub use statistics::public::*;
