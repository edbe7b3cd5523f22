//! Two fields that load one tensor

use tensor_core::{io::Load, prelude::*};

#[derive(Load)]
struct Projections {
    query: Tensor<f32, (usize, usize)>,
    #[load(name = "query")]
    //~ at #[load
    //~ says two fields load `query`
    //~ mend query => k
    key: Tensor<f32, (usize, usize)>,
}

fn main() {}
