//! The default of a type that stays on the host

use tensor_core::prelude::*;

#[derive(Default)]
//~ mend Default => Default, DeviceValue
struct Total(f32);

#[kernel]
fn map<N>(x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    y.write(Total::default().0 + x[0]);
    //~ at Total
    //~ says derive(Default, DeviceValue)
}

fn main() {}
