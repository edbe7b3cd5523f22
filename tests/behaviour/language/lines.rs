//! Lines: lanes, lane-wise operations and ragged edges.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

#[kernel]
fn lane_wise<F: Float, N, const L: usize>(
    x: &Tensor<Line<F, L>, (N,)>,
    #[each] y: &mut Tensor<Line<F, L>, (N,)>,
) {
    let (i,) = y.index();
    let line = x[i];
    let mut result = select(
        line.lanes_lt(0.0),
        -line * 2.0,
        line.max(3.0) + line.sum().splat(),
    );
    result[i % L] += line.dot(line);
    result[0] -= line.max_lane() - line.min_lane();
    if line.lanes_gt(4.0).any() && !line.lanes_ge(0.0).all() {
        result += Line::splat(F::ONE);
    }
    y.write(result);
}

fn check_lane_wise<F: Float, const L: usize>(device: &Device) -> tensor_core::Result<()>
where
    Lanes<L>: SupportedLine,
{
    let data: Vec<f32> = (0..40).map(|i| (i * 7 % 11 - 4) as f32).collect();
    let mut expected = Vec::new();
    for (i, line) in data.chunks(L).enumerate() {
        let (low, high) = line.iter().fold((f32::MAX, f32::MIN), |(low, high), &x| {
            (low.min(x), high.max(x))
        });
        let sum: f32 = line.iter().sum();
        let mut result: Vec<f32> = line
            .iter()
            .map(|&x| if x < 0.0 { -x * 2.0 } else { x.max(3.0) + sum })
            .collect();
        result[i % L] += line.iter().map(|x| x * x).sum::<f32>();
        result[0] -= high - low;
        expected.extend(
            result
                .iter()
                .map(|x| F::from_f32(x + f32::from(high > 4.0 && low < 0.0))),
        );
    }
    let x = vector(
        device,
        &data.iter().map(|&x| F::from_f32(x)).collect::<Vec<_>>(),
    )?;
    let mut y = Tensor::zeros(device, x.shape())?;
    lane_wise::<L>::launch(&x, &mut y)?;
    assert_eq!(y.to_vec()?, expected, "in lines of {L}");
    Ok(())
}

#[test]
fn lines_of_every_size_work_lane_by_lane() {
    on_every_device(|device| {
        check_lane_wise::<f32, 1>(device)?;
        check_lane_wise::<f32, 4>(device)?;
        check_lane_wise::<f32, 8>(device)?;
        check_lane_wise::<f16, 1>(device)?;
        check_lane_wise::<f16, 2>(device)?;
        check_lane_wise::<f16, 8>(device)
    });
}

#[kernel]
fn waves<F: Float, N>(#[each] x: &mut Tensor<Line<F, 2>, (N,)>) {
    let (sines, cosines) = x.read().sin_cos();
    let (sine, cosine) = x.read()[0].sin_cos();
    x.write(sines - cosines * 2.0 + (sine * 4.0 - cosine).splat());
}

#[test]
fn lines_and_generic_floats_have_sin_cos() {
    fn check<F: Float>(device: &Device, tolerance: f64) -> tensor_core::Result<()> {
        let angles = [0.5f64, -2.0];
        let mut x = vector(device, &angles.map(|angle| F::from_f32(angle as f32)))?;
        waves::launch(&mut x)?;
        for (found, angle) in x.to_vec()?.into_iter().zip(angles) {
            let expected =
                angle.sin() - angle.cos() * 2.0 + angles[0].sin() * 4.0 - angles[0].cos();
            assert!(
                (f64::from(found.to_f32()) - expected).abs() < tolerance,
                "at {angle}"
            );
        }
        Ok(())
    }
    on_every_device(|device| check::<f32>(device, 1e-6).and(check::<f16>(device, 4e-3)));
}

#[kernel]
fn scramble<N>(x: &Tensor<Line<u8, 4>, (N,)>, #[each] y: &mut Tensor<Line<i8, 4>, (N,)>) {
    let [a, b, c, d] = x[y.index()].cast::<i32>().to_array();
    let turned = Line::from_array([d, c, b, a]);
    y.write((((turned << 1) ^ turned) / Line::from_array([1, 2, -3, 4])).cast());
}

#[test]
fn lines_convert_to_arrays_and_to_other_elements() {
    let data = [1u8, 200, 77, 255, 0, 128, 31, 64];
    let lane = |line: &[u8], lane: usize| {
        (((i32::from(line[3 - lane]) << 1) ^ i32::from(line[3 - lane])) / [1, 2, -3, 4][lane]) as i8
    };
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (8,))?;
        scramble::launch(&vector(device, &data)?, &mut y)?;
        assert_eq!(
            y.to_vec()?,
            data.chunks(4)
                .flat_map(|line| [0, 1, 2, 3].map(|i| lane(line, i)))
                .collect::<Vec<_>>()
        );
        Ok(())
    });
}

#[kernel(workgroup = 4)]
fn add_line_sums<F: Float, M, N>(x: &Tensor<F, (M, N)>, #[tile(1, 16)] y: &mut Tensor<F, (M, N)>) {
    let (row, start) = y.origin();
    let line = x.line::<4>((row, start / 4 + local_id()));
    y.write_line((0, local_id()), line + line.sum().splat());
}

fn check_ragged<F: Float>(device: &Device, columns: usize) -> tensor_core::Result<()> {
    let data: Vec<f32> = (0..3 * columns).map(|i| i as f32).collect();
    let lines = data.chunks(columns).flat_map(|row| row.chunks(4));
    let expected: Vec<F> = lines
        .flat_map(|line| {
            line.iter()
                .map(|x| F::from_f32(x + line.iter().sum::<f32>()))
        })
        .collect();
    let x = Tensor::from_slice(
        device,
        (3, columns),
        &data.iter().map(|&x| F::from_f32(x)).collect::<Vec<_>>(),
    )?;
    let mut y = Tensor::zeros(device, x.shape())?;
    add_line_sums::launch(&x, &mut y)?;
    assert_eq!(y.to_vec()?, expected, "with {columns} columns");
    Ok(())
}

#[test]
fn lines_of_a_scalar_tensor_stop_at_its_ragged_edge() {
    on_every_device(|device| {
        [1, 7, 16, 21]
            .into_iter()
            .try_for_each(|n| check_ragged::<f32>(device, n).and(check_ragged::<f16>(device, n)))
    });
}

#[kernel(workgroup = 2, allow(missing_origin))]
fn through_shared<N>(
    x: &Tensor<Line<f16, 4>, (N,)>,
    #[tile(8)] y: &mut Tensor<Line<f16, 4>, (N,)>,
) {
    let mut lines = Shared::<Line<f16, 4>, 2>::new();
    let me = local_id();
    lines[me] = x[me];
    barrier();
    lines[0][me] = lines[1][3 - me];
    barrier();
    y[me] = lines[1 - me];
}

#[test]
fn one_lane_of_a_shared_line_can_be_written() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (8,))?;
        through_shared::launch(
            &vector(device, &[0u8, 1, 2, 3, 4, 5, 6, 7].map(f16::from))?,
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [4u8, 5, 6, 7, 7, 6, 2, 3].map(f16::from));
        Ok(())
    });
}

#[kernel]
fn make_line<N, const HOW: u32, const L: usize>(#[each] y: &mut Tensor<f32, (N,)>) {
    let line: Line<f32, L> = match HOW {
        0 => y.read().splat(),
        1 => Line::from_array([1.0; L]),
        _ => 1.0,
    };
    y.write(line.sum());
}

#[test]
fn a_line_size_from_a_constant_is_checked_at_the_launch() -> tensor_core::Result<()> {
    let y = &mut vector(&Device::cpu(), &[1.0])?;
    let outcomes = [
        (make_line::<0, 0>::launch(y), 0),
        (make_line::<1, 0>::launch(y), 0),
        (make_line::<2, 0>::launch(y), 0),
        (make_line::<0, 3>::launch(y), 3),
    ];
    for (outcome, size) in outcomes {
        let error = outcome.unwrap_err().to_string();
        assert!(
            error.contains(&format!("line size {size} is not supported")),
            "{error}"
        );
    }
    make_line::<1, 4>::launch(y)?;
    assert_eq!(y.to_vec()?, [4.0]);
    Ok(())
}
