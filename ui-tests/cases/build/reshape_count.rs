//! A reshape between fixed shapes of different sizes

use tensor_core::prelude::*;

fn main() -> tensor_core::Result<()> {
    let x = Tensor::<f32, _>::zeros(&Device::cpu(), (Fixed::<6>,))?;
    x.reshape((Fixed::<2>, Fixed::<4>)).map(drop)
    //~ at the library
    //~ says hold different numbers of elements
    //~ mend <4> => <3>
}
