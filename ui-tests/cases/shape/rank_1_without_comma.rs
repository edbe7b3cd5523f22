//! A bare number as a shape

use tensor_core::prelude::*;

fn run(device: &Device) -> tensor_core::Result<()> {
    Tensor::<f32, _>::zeros(device, 8usize)?;
    //~ at 8
    //~ says is not a shape
    //~ says `(n,)`
    //~ mend 8usize => (8,)
    Ok(())
}

fn main() {}
