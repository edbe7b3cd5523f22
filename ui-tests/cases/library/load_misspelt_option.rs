//! A misspelt option of `#[derive(Load)]`

use tensor_core::io::{Load, Loader};
use tensor_core::prelude::*;

#[derive(Load)]
struct Norm {
    #[load(nane = "weight")]
    //~ at nane
    //~ says did you mean `name`
    //~ mend nane => name
    gain: Tensor<f32, (usize,)>,
}

fn load(loader: Loader<'_>) -> tensor_core::Result<Norm> {
    loader.load()
}

fn main() {}
