//! Comparing a struct without `PartialEq`

use tensor_core::prelude::*;

struct Cell(u32, u32);
//~ mend struct => #[derive(PartialEq)] struct

#[device_fn]
fn is_corner(cell: Cell) -> bool {
    cell == Cell(0, 0)
    //~ at ==
    //~ says can't compare `Cell`
    //~ says derive(PartialEq)
}

fn main() {}
