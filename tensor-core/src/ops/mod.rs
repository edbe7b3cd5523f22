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

pub use crate::shape::AxesOf;
pub use activation::Activation;
pub use attention::{Attention, GroupsInto, Key, Query, Value};
pub use concat::{concat, concat_tuple};
pub use conv::{
    ChannelsFirst, ChannelsLast, Conv, ConvFilterGradient, ConvInputGradient, ConvLayouts,
    ConvShapes, ConvTranspose, Gradient, GroupedConvShapes,
};
pub use description::{ConvDescription, ConvDirection, OpDescription, OperandDescription};
pub use elementwise::*;
pub use epilogue::Epilogue;
pub use folding::{AcceptsElement, AcceptsShape};
pub use gated::gated;
pub use gather::{gather, index_select};
pub use matmul::{
    LinearShapes, Matmul, MatmulShapes, Projection, Weights, linear, matmul, project,
};
pub use methods::Methods;
pub use moving::{
    PadMode, ResizeGrid, arange, flip, gather_elements, index_add, one_hot, pad, resize_bilinear,
    resize_nearest, scatter, scatter_add, split, stack, tile, tril, triu,
};
pub use operand::{Holds, Mask};
pub use order::{Order, argsort, sort, top_k};
pub use pool::{Pool, PoolShape, global_average_pool, global_max_pool};
pub use random::{Philox, random_bits, random_normal, random_uniform};
pub use reduce::{all, any, argmax, argmin, max, mean, min, prod, sum};
pub use roll::{Shifts, roll};
pub use rotary::{Pairing, rotary};
pub use rows::{layer_norm, log_softmax, rms_norm, softmax};
pub use sample::Sample;
pub use scan::{Associative, cumprod, cumsum, scan};
pub use statistics::{
    BatchNormed, batch_norm, batch_norm_training, cross_entropy, group_norm, logsumexp, var,
};
