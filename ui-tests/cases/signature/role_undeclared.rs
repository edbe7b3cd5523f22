//! A struct as a role

use tensor_core::prelude::*;

struct Query;
//~ mend struct Query; => roles!(Query);

#[kernel]
fn clear<N>(#[each] y: &mut Tensor<f32, (N,), Query>) {
    //~ at Query
    //~ says declare it with `roles!(Query)`
    y.write(0.0);
}

fn main() {}
