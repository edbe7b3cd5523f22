//! A `Fixed` extent that quantised blocks don't divide

use tensor_core::prelude::*;
use tensor_core::quantized::{Q8_0, Quantized};

fn main() -> tensor_core::Result<()> {
    let x = Tensor::<f32, _>::zeros(&Device::cpu(), (2, Fixed::<48>))?;
    //~ mend 48 => 64
    Quantized::<Q8_0, _>::quantize(&x).map(drop)
    //~ at the library
    //~ says quantised rows are whole blocks
}
