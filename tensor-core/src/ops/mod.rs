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
mod gather;
mod matmul;
mod operand;
mod pipelines;
mod pool;
mod reduce;
mod roll;
mod rows;
mod walk;

pub use activation::Activation;
pub use attention::{Attention, Key, Query, Value};
pub use concat::concat;
pub use conv::{ChannelsFirst, ChannelsLast, Conv, ConvLayouts, ConvShapes, GroupedConvShapes};
pub use description::{OpDescription, OperandDescription};
pub use elementwise::*;
pub use epilogue::Epilogue;
pub use folding::{AcceptsElement, AcceptsShape};
pub use gather::{gather, index_select};
pub use matmul::{LinearShapes, Matmul, MatmulShapes, linear, matmul};
pub use operand::{Holds, Mask};
pub use pool::{Pool, PoolShape};
pub use reduce::{argmax, argmin, max, mean, min, sum};
pub use roll::{Shifts, roll};
pub use rows::{layer_norm, softmax};
