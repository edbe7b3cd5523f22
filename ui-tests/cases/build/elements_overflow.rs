//! More elements than fit in `u32`

use tensor_core::prelude::*;

fn main() -> tensor_core::Result<()> {
    Tensor::<f32, _>::zeros(&Device::cpu(), (Fixed::<65536>, Fixed::<65536>)).map(drop)
    //~ at the library
    //~ says more elements than fit in `u32`
    //~ mend 65536 => 16
}
