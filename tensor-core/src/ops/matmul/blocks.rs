//! The product on blocks.

use super::plan::Problem;
use crate::block::Block;
use crate::element::Real;
use crate::error::Result;
use crate::ops::Epilogue;
use crate::ops::pipelines::blockings;
use crate::prelude::*;

/// `c = epilogue(a * bᵀ + bias + addend)`.
#[kernel(workgroup = WORKGROUP)]
fn block_matmul<
    F: Real,
    E: Epilogue,
    B,
    M,
    K,
    N,
    const HEIGHT: usize,
    const WIDTH: usize,
    const DEPTH: usize,
    const WORKGROUP: usize,
>(
    a: &Tensor<F, (B, M, K)>,
    b: &Tensor<F, (B, N, K)>,
    #[strided] bias: Option<&Tensor<F, (N,)>>,
    #[strided] addend: Option<&Tensor<F, (B, M, N)>>,
    epilogue: E,
    #[block(1, HEIGHT, WIDTH)] c: &mut Tensor<F, (B, M, N)>,
) {
    let (batch, rows, columns) = c.spans();
    let mut sum = Block::full((rows, columns), 0.0f32);
    for depth in a.spans_along::<2, DEPTH>() {
        sum += a
            .load((batch, rows, depth))
            .dot(b.load((batch, columns, depth)).transpose());
    }
    if let Some(bias) = bias {
        sum += bias.load((columns,)).cast::<f32>();
    }
    if let Some(addend) = addend {
        sum += addend.load((batch, rows, columns)).cast::<f32>();
    }
    c.store(sum.map(|sum| epilogue.apply(sum) as F));
}

blockings! {
    Sizes, launch_in;
    Narrow {
        Largest: 128 x 256 x 64, 256, 500;
        Larger: 128 x 192 x 64, 256, 380;
        Large: 128 x 128 x 64, 256, 260;
        Medium: 64 x 128 x 64, 128, 155;
        Small: 64 x 64 x 128, 128, 120;
        Smallest: 64 x 32 x 128, 128, 110;
        SomeRows: 32 x 32 x 256, 128, 85;
        FewRows: 16 x 32 x 256, 128, 70;
        FewLongRows: 16 x 128 x 128, 128, 140;
    }
    Wide {
        LargestWide: 256 x 128 x 32, 256, 725;
        LargerWide: 128 x 96 x 32, 256, 300;
        MediumWide: 64 x 128 x 32, 128, 198;
        SmallWide: 64 x 64 x 32, 128, 122;
        SmallestWide: 32 x 32 x 64, 128, 50;
    }
    Cores {
        LargeOnCores: 128 x 128 x 64, 128, 100;
        SmallOnCores: 64 x 64 x 128, 128, 28;
        FewRowsOnCores: 4 x 64 x 1024, 128, 15;
    }
}

impl<F: Real> Problem<'_, F> {
    pub(super) fn launch_blocks(
        &self,
        sizes: Sizes,
        epilogue: impl Epilogue,
        c: &mut ViewMut<'_, F, (usize, usize, usize)>,
    ) -> Result<()> {
        let (bias, addend) = (self.bias.as_ref(), self.addend.as_ref());
        launch_in!(
            sizes,
            F,
            block_matmul(&self.a, &self.b, bias, addend, epilogue, c)
        )
    }
}
