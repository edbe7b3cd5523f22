//! A rank above 6

use tensor_core::prelude::*;

fn run(device: &Device) -> tensor_core::Result<()> {
    Tensor::<f32, _>::zeros(device, (1, 2, 3, 4, 5, 6, 7))?;
    //~ at (1,
    //~ says at most 6
    //~ mend 6, 7 => 42
    Ok(())
}

fn main() {}
