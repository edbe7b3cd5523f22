//! Splitting a fixed axis into the wrong parts

use tensor_core::prelude::*;

dims!(Hidden = 384, Heads = 12, Head = 64);
//~ mend 64 => 32

fn main() -> tensor_core::Result<()> {
    let x = Tensor::<f32, _>::ones(&Device::cpu(), (Hidden,))?;
    x.split_axis(Axis::<0>, (Heads, Head)).map(drop)
    //~ at the library
    //~ says hold different numbers of elements
}
