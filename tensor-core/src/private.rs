//! What generated code uses. Nothing here is part of the API.

#![allow(missing_docs)]

pub use tensor_core_macros::{device_fn, dimension, role};

pub use crate::element::brain::{TakenAsFloat, TakenAsNumber};
pub use crate::element::storable::Values;
pub use crate::gate::{After, Check, Impossible, Never, Pass};
pub use crate::io::hidden::{Load, Walk, load_field};
pub use crate::lang::blocks::{BlockAxes, BlockAxis, LARGEST_BLOCK, LoadBlock, Output, Span};
pub use crate::lang::check::*;
pub use crate::lang::constants::{Constant, constant};
pub use crate::lang::hidden::{Body, Finding, Findings, No, Source};
pub use crate::lang::memory::Held;
pub use crate::lang::value::{Form, TooLarge, Unread, Words};
pub use crate::lang::variants::{encode_variant, enum_form, variant_tag};
pub use crate::lang::{
    Call, DeviceValue, Each, Grid, InKernel, Input, Scatter, Steps, SupportedLine, Tile,
};
pub use crate::launch::values::{Passes, PassesMut, holding};
pub use crate::launch::{
    Arg, Definition, HasExample, HasNoExample, Message, ParamType, PartsOf, Row, ShapeParts,
    StandIns, absent, codec, definition, example, launch, launch_structs, shape_arg, tensor_arg,
};
pub use crate::shape::{
    Alignment, Declared, DimInfo, Divides, Resizable, Stretches, alignment_of, dim_info,
};
pub use crate::{
    AsView, AsViewMut, Dim, Element, Error, Fixed, Float, HasRows, Idx, Instance, Int, Kernel,
    Lanes, MultipleOf, Number, Plain, Role, Shape, Storable, Tensor, Tensors, View, bf16, dims,
    roles,
};

pub mod factors {
    pub use crate::shape::factors::{Factors, Rest, Unknown, kind_of_rest, power_of, rest_of};
}

pub mod marked {
    pub use crate::lang::memory::marked::*;
}

pub mod signature {
    pub use crate::lang::signature::*;
}

pub mod structs {
    pub use crate::launch::fields::*;
}

pub const fn element_type<E: Element>() -> crate::ElementType {
    E::TYPE
}

pub fn fixed<D: crate::FixedDim>() {}

/// Stands for a type that a kernel's turbofish leaves out. Being unsized, it is never a real one.
pub struct LeftOpen(pub [()]);
