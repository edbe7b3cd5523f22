//! A struct that can't reach a device

use tensor_core::prelude::*;

#[derive(Clone, Copy)]
//~ mend Copy => Copy, DeviceValue
struct Settings {
    level: f32,
}

#[kernel]
fn fill<N>(settings: Settings, #[each] y: &mut Tensor<f32, (N,)>) {
    //~ at Settings
    //~ says `Settings` can't reach a device
    //~ says #[derive(DeviceValue)]
    y.write(settings.level);
}

fn main() {}
