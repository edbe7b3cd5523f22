//! Quantised matrices: their values, their rounding, and kernels that take them.

use tensor_core::block::Block;
use tensor_core::prelude::*;
use tensor_core::quantized::{Activations, Format, Q4_0, Q4_K, Q6_K, Q8_0, Quantized, Writable};
use tensor_core::{Error, Result};
use tests::{Random, on_each_back_end, on_every_device};

use super::block_formats::{decode, encode, random_blocks};

roles!(Weights);

const ROWS: usize = 5;
const WIDTH: usize = 768;

type Matrix<Q> = Quantized<Q, (usize, usize)>;

fn random_matrix<Q: Format>(device: &Device) -> Result<(Matrix<Q>, Vec<f32>)> {
    let blocks = random_blocks::<Q>(&mut Random::new(1), ROWS * WIDTH);
    let matrix = Quantized::from_blocks(device, (ROWS, WIDTH), &blocks)?;
    assert!(matrix.bytes() as f32 <= 1.03 * blocks.len() as f32);
    Ok((matrix, decode::<Q>(&blocks)))
}

/// For each run: its weights, the one that `at` gives on a diagonal, and its product with `x`.
#[kernel]
fn read_runs<Q: Format, Out, In, Rows, Runs>(
    w: &Quantized<Q, (Out, In), Weights>,
    x: &Tensor<f32, (In,)>,
    #[each] y: &mut Tensor<([f32; 32], f32, f32), (Rows, Runs)>,
) {
    let (row, index) = y.index();
    let row = row as u32;
    let index = index as u32;
    let x = Activations::new(std::array::from_fn(|i| {
        x.get_or(32 * index + i as u32, 1.0)
    }));
    let run = w.run(row, index);
    let one = w.at(row % Out, (32 * index + (7 * row + index) % 32) % In);
    y.write((run.weights(), one, run.dot(&x)));
}

fn assert_reads<Q: Format>(device: &Device) -> Result<()> {
    let (matrix, weights) = random_matrix::<Q>(device)?;
    assert_eq!(
        matrix.dequantize::<f32>()?.to_vec()?,
        weights,
        "{}",
        Q::NAME
    );

    // Half are of one sign, which is the worst case for the offsets in `dot`.
    let mut x = Random::new(2).floats(WIDTH);
    x[..WIDTH / 2].iter_mut().for_each(|x| *x = x.abs());
    let runs = WIDTH / 32 + 1;
    let mut y = Tensor::zeros(device, (ROWS + 1, runs))?;
    let activations = Tensor::from_slice(device, (WIDTH,), &x)?;
    read_runs::launch(&matrix.with_role(Weights), &activations, &mut y)?;
    for (place, (found, one, product)) in y.to_vec()?.into_iter().enumerate() {
        let row = place / runs;
        let start = place % runs * 32;
        if row == ROWS || start == WIDTH {
            assert_eq!((found, product), ([0.0; 32], 0.0));
            continue;
        }
        let expected = &weights[row * WIDTH + start..][..32];
        assert_eq!(found, expected, "{}", Q::NAME);
        assert_eq!(one, expected[(7 * row + start / 32) % 32]);

        let x = x[start..][..32].iter().map(|&x| f64::from(x));
        let exact: f64 = x
            .clone()
            .zip(expected)
            .map(|(x, &w)| x * f64::from(w))
            .sum();
        // Each term carries an offset of 256 steps, which is some 32 times the largest weight.
        let peak = expected.iter().fold(0.0f32, |peak, w| peak.max(w.abs()));
        let bound = 128.0 * f64::from(f32::EPSILON * peak) * x.map(f64::abs).sum::<f64>();
        let error = (f64::from(product) - exact).abs();
        assert!(error <= bound, "{}: {product} for {exact}", Q::NAME);
    }
    Ok(())
}

#[test]
fn every_format_is_read_exactly_and_multiplied() {
    on_each_back_end(|device| {
        assert_reads::<Q8_0>(device)?;
        assert_reads::<Q4_0>(device)?;
        assert_reads::<Q4_K>(device)?;
        assert_reads::<Q6_K>(device)
    });
}

#[kernel]
fn project<Q: Format, M, Out, In>(
    x: &Tensor<f32, (M, In)>,
    w: &Quantized<Q, (Out, In)>,
    #[block(16, 16)] y: &mut Tensor<f32, (M, Out)>,
) {
    let (rows, outs) = y.spans();
    let mut sum = Block::full((rows, outs), 0.0);
    for depth in x.spans_along::<1, 32>() {
        sum += x.load((rows, depth)).dot(w.load((outs, depth)).transpose());
    }
    y.store(sum);
}

#[test]
fn a_block_kernel_loads_blocks_of_weights() {
    on_every_device(|device| {
        let (matrix, weights) = random_matrix::<Q6_K>(device)?;
        // Each row picks one column, so the product is exact.
        let picked = |row: usize| 41 * row % WIDTH;
        let x = Tensor::from_fn(device, (19, WIDTH), |(row, column)| {
            f32::from(column == picked(row))
        })?;
        let mut y = Tensor::zeros(device, (19, ROWS))?;
        project::launch(&x, &matrix, &mut y)?;
        let expected = (0..19 * ROWS).map(|i| weights[i % ROWS * WIDTH + picked(i / ROWS)]);
        assert_eq!(y.to_vec()?, Vec::from_iter(expected));

        let narrow = Tensor::zeros(device, (19, 256))?;
        let result = project::launch(&narrow, &matrix, &mut y);
        assert!(matches!(
            result,
            Err(Error::ExtentMismatch {
                dimension: "In",
                expected: 256,
                found: WIDTH,
                ..
            })
        ));
        Ok(())
    });
}

/// Rows of 64 at many scales, with zeros, ties in rounding and ties for the peak.
fn awkward_rows() -> Vec<f32> {
    let mut values = Random::new(3).floats(64 * 40);
    for (row, values) in values.chunks_mut(64).enumerate() {
        values
            .iter_mut()
            .for_each(|x| *x *= 2f32.powi(row as i32 - 24));
    }
    values.extend([0.0; 32].into_iter().chain([-0.0; 32]));
    values.extend((0..64).map(|i| if i % 32 == 9 { 127.0 } else { i as f32 - 31.5 }));
    values.extend((0..64).map(|i| [-8.0, 8.0, 0.5, -0.5, 7.5][i % 5]));
    values
}

fn assert_rounds<Q: Writable>(device: &Device) -> Result<()> {
    let values = awkward_rows();
    let rows = values.len() / 64;
    let x = Tensor::from_slice(device, (rows, 64), &values)?.with_role(Weights);
    let matrix: Quantized<Q, _, Weights> = Quantized::quantize(&x)?;
    assert_eq!(matrix.to_blocks()?, encode::<Q>(&values), "{}", Q::NAME);
    Ok(())
}

#[test]
fn floats_are_rounded_by_the_rules_of_gguf() {
    on_each_back_end(|device| {
        assert_rounds::<Q8_0>(device)?;
        assert_rounds::<Q4_0>(device)
    });
}

#[test]
fn a_view_is_quantised_and_what_does_not_fit_is_named() -> Result<()> {
    let device = Device::cpu();
    let value = |row: usize, column: usize| bf16::from_f32((row * 64 + column) as f32 - 50.0);
    let transposed = |odd: f32| {
        let x = Tensor::from_fn(&device, (65, 3), |(column, row)| match (row, column) {
            (1.., 41) if odd != 0.0 => bf16::from_f32(odd),
            _ => value(row, column),
        })?;
        Matrix::<Q4_0>::quantize(&x.transpose::<0, 1>().slice::<1>(1..)?)
    };
    let values = Vec::from_iter((0..3 * 64).map(|i| value(i / 64, i % 64 + 1).to_f32()));
    assert_eq!(transposed(0.0)?.to_blocks()?, encode::<Q4_0>(&values));

    for (odd, text) in [
        (f32::NAN, "NaN"),
        (f32::INFINITY, "inf"),
        (-524288.0, "-524288.0"),
    ] {
        let message = transposed(odd).unwrap_err().to_string();
        let expected = format!("element 104 of `x` is {text}, which doesn't fit in Q4_0");
        assert!(message.starts_with(&expected), "{message}");
    }
    Ok(())
}

#[test]
fn rows_are_gathered_with_the_faults_of_the_op() {
    on_each_back_end(|device| {
        let (matrix, weights) = random_matrix::<Q4_K>(device)?;
        let indices = Tensor::from_slice(device, (2, 2), &[4, 0, 2, 4])?;
        let rows: Tensor<f16, _> = matrix.gather(&indices.transpose::<0, 1>())?;
        assert_eq!(rows.shape(), (2, 2, WIDTH));
        let expected = [4, 2, 0, 4]
            .map(|row| &weights[row * WIDTH..][..WIDTH])
            .concat();
        assert_eq!(
            rows.to_vec()?,
            Vec::from_iter(expected.into_iter().map(f16::from_f32))
        );

        for index in [ROWS as i32, -1] {
            let indices = Tensor::from_slice(device, (1, 2), &[0, index])?;
            let line = line!() + 1;
            let rows = matrix.gather::<f16, _>(&indices);
            let error = rows.and_then(|rows| rows.to_vec()).unwrap_err().to_string();
            let expected = format!(
                "`gather` at {}:{line}: index {index} is out of range for axis 0 of `table`, of length {ROWS}",
                file!()
            );
            assert!(error.starts_with(&expected), "{error}");
        }
        Ok(())
    });
}

#[test]
fn rows_are_whole_blocks_and_may_be_empty() -> Result<()> {
    let device = Device::cpu();
    let message = |result: Result<Matrix<Q8_0>>| result.unwrap_err().to_string();
    let ragged = Matrix::quantize(&Tensor::<f32, _>::zeros(&device, (2, 48))?);
    assert!(message(ragged).contains("a row has 48 weights, but a block of Q8_0 has 32"));
    let short = Matrix::from_blocks(&device, (2, 32), &[0; 67]);
    assert!(message(short).contains("2 x 32 weights take 68 bytes in Q8_0, but there are 67"));

    for shape in [(0, 32), (3, 0)] {
        let rounded = Matrix::<Q8_0>::quantize(&Tensor::<f32, _>::zeros(&device, shape)?)?;
        let matrix = Matrix::<Q8_0>::from_blocks(&device, shape, &rounded.to_blocks()?)?;
        assert_eq!(matrix.dequantize::<f32>()?.shape(), shape);
    }
    Ok(())
}
