//! A `Fixed` extent of zero

use tensor_core::prelude::*;

fn main() -> tensor_core::Result<()> {
    Tensor::<f32, _>::ones(&Device::cpu(), (Fixed::<0>,)).map(drop)
    //~ at the library
    //~ says a fixed extent can't be zero
    //~ mend Fixed::<0> => 0
}
