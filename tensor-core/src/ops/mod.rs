//! Ready-made operations, written in the public kernel language.

mod elementwise;
mod gather;
mod operand;
mod reduce;
mod walk;

pub use elementwise::*;
pub use gather::{gather, index_select};
pub use operand::{Mask, SameElement};
pub use reduce::{argmax, argmin, max, mean, min, sum};
mod activation;
mod attention;
mod conv;
mod description;
mod folding;
mod matmul;
mod rows;

pub use activation::Activation;
pub use attention::{Attention, Key, Query, Value};
pub use conv::{ChannelsFirst, ChannelsLast, Conv, ConvLayouts, ConvShapes, GroupedConvShapes};
pub use description::{OpDescription, OperandDescription};
pub use folding::SameShape;
pub use matmul::{LinearShapes, Matmul, MatmulShapes, linear, matmul};
pub use rows::{layer_norm, softmax};
