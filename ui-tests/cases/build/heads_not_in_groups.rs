//! Unnamed heads of queries that don't make even groups

use tensor_core::ops::{Attention, Key, Query, Value};
use tensor_core::prelude::*;

fn main() -> tensor_core::Result<()> {
    let device = Device::cpu();
    let q = Tensor::<f32, _>::ones(&device, (1, 5, Fixed::<9>, 8))?.with_role(Query);
    let k = Tensor::<f32, _>::ones(&device, (1, 5, Fixed::<2>, 8))?.with_role(Key);
    //~ mend <2> => <3>
    let v = Tensor::ones(&device, k.shape())?.with_role(Value);
    Attention::grouped(&q, &k, &v).run().map(drop)
    //~ at the library
    //~ says must be a multiple of that of the keys
}
