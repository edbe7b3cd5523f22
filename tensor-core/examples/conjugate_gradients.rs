//! Solves a sparse system by conjugate gradients. The matrix is one argument, and no step reads
//! anything back.

use tensor_core::Result;
use tensor_core::prelude::*;

const SIDE: usize = 32;
const STEPS: usize = 80;

type Vector = Tensor<f32, (usize,)>;

/// A square matrix in compressed sparse rows.
#[derive(Tensors)]
struct Csr<Starts, Entries> {
    /// Where each row starts among the entries, and then where the last one ends.
    starts: Tensor<u32, (Starts,)>,
    columns: Tensor<u32, (Entries,)>,
    values: Tensor<f32, (Entries,)>,
}

/// One row of a matrix, times `x`.
#[device_fn(host)]
fn row_times(starts: &[u32], columns: &[u32], values: &[f32], row: usize, x: &[f32]) -> f32 {
    let (start, end) = (starts[row] as usize, starts[row + 1] as usize);
    let entries = columns[start..end].iter().zip(&values[start..end]);
    entries
        .map(|(&column, value)| value * x[column as usize])
        .sum()
}

/// `above / below`, or 0 once the residual has vanished.
#[device_fn(host)]
fn ratio(above: f32, below: f32) -> f32 {
    if below > 0.0 { above / below } else { 0.0 }
}

#[kernel(requires(S == N + 1))]
fn multiply<S, E, N>(a: &Csr<S, E>, x: &Tensor<f32, (N,)>, #[each] y: &mut Tensor<f32, (N,)>) {
    let (row,) = y.index();
    y.write(row_times(
        &a.starts[..],
        &a.columns[..],
        &a.values[..],
        row as usize,
        &x[..],
    ));
}

/// Moves `x` to the minimum along the direction `p`, and keeps `r` its residual.
#[kernel]
fn descend<N>(
    rr: &Tensor<f32, ()>,
    pap: &Tensor<f32, ()>,
    p: &Tensor<f32, (N,)>,
    ap: &Tensor<f32, (N,)>,
    #[each] x: &mut Tensor<f32, (N,)>,
    #[each] r: &mut Tensor<f32, (N,)>,
) {
    let alpha = ratio(rr[()], pap[()]);
    x.write(x.read() + alpha * p[x.index()]);
    r.write(r.read() - alpha * ap[r.index()]);
}

/// Makes the next direction conjugate to all earlier ones.
#[kernel]
fn turn<N>(
    rr: &Tensor<f32, ()>,
    last_rr: &Tensor<f32, ()>,
    r: &Tensor<f32, (N,)>,
    #[each] p: &mut Tensor<f32, (N,)>,
) {
    p.write(r[p.index()] + ratio(rr[()], last_rr[()]) * p.read());
}

fn solve(a: &Csr<usize, usize>, b: &Vector) -> Result<Vector> {
    let dot = |a: &Vector, b: &Vector| ops::sum(&ops::mul(a, b)?, Axis::<0>);
    let mut x = Tensor::zeros(b.device(), b.shape())?;
    let mut ap = Tensor::zeros(b.device(), b.shape())?;
    let mut r = b.contiguous()?;
    let mut p = b.contiguous()?;
    let mut rr = dot(&r, &r)?;
    for _ in 0..STEPS {
        multiply::launch(a, &p, &mut ap)?;
        descend::launch(&rr, &dot(&p, &ap)?, &p, &ap, &mut x, &mut r)?;
        let last_rr = std::mem::replace(&mut rr, dot(&r, &r)?);
        turn::launch(&rr, &last_rr, &r, &mut p)?;
    }
    Ok(x)
}

fn solve_on_host(multiply: impl Fn(&[f32]) -> Vec<f32>, b: &[f32]) -> Vec<f32> {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    let mut x = vec![0.0; b.len()];
    let mut r = b.to_vec();
    let mut p = b.to_vec();
    for _ in 0..STEPS {
        let ap = multiply(&p);
        let last_rr = dot(&r, &r);
        let alpha = ratio(last_rr, dot(&p, &ap));
        for i in 0..b.len() {
            x[i] += alpha * p[i];
            r[i] -= alpha * ap[i];
        }
        let beta = ratio(dot(&r, &r), last_rr);
        for (p, r) in p.iter_mut().zip(&r) {
            *p = r + beta * *p;
        }
    }
    x
}

/// One implicit step of heat flow on a square plate: the starts, columns and values of its matrix.
fn plate() -> (Vec<u32>, Vec<u32>, Vec<f32>) {
    let mut starts = vec![0];
    let mut entries = Vec::new();
    for cell in 0..SIDE * SIDE {
        let neighbours = [
            cell.checked_sub(SIDE),
            (cell % SIDE > 0).then(|| cell - 1),
            (cell % SIDE + 1 < SIDE).then_some(cell + 1),
            (cell / SIDE + 1 < SIDE).then_some(cell + SIDE),
        ];
        entries.push((cell as u32, 4.1));
        entries.extend(
            neighbours
                .iter()
                .flatten()
                .map(|&other| (other as u32, -1.0)),
        );
        starts.push(entries.len() as u32);
    }
    let (columns, values) = entries.into_iter().unzip();
    (starts, columns, values)
}

fn largest_difference(a: &[f32], b: &[f32]) -> f32 {
    let differences = a.iter().zip(b).map(|(a, b)| (a - b).abs());
    differences.max_by(f32::total_cmp).unwrap_or(0.0)
}

fn main() -> Result<()> {
    let (starts, columns, values) = plate();
    let b = Vec::from_iter((0..SIDE * SIDE).map(|cell| (cell as f32 * 12.9898).sin()));

    let device = Device::auto()?;
    let a = Csr {
        starts: Tensor::from_slice(&device, (starts.len(),), &starts)?,
        columns: Tensor::from_slice(&device, (columns.len(),), &columns)?,
        values: Tensor::from_slice(&device, (values.len(),), &values)?,
    };
    let x = solve(&a, &Tensor::from_slice(&device, (b.len(),), &b)?)?.to_vec()?;

    let multiply = |x: &[f32]| {
        Vec::from_iter((0..x.len()).map(|row| row_times(&starts, &columns, &values, row, x)))
    };
    let difference = largest_difference(&x, &solve_on_host(multiply, &b));
    assert!(
        difference < 1e-4,
        "the device and the host differ by {difference}"
    );
    let residual = largest_difference(&multiply(&x), &b);
    assert!(residual < 1e-4, "a residual of {residual} is left");
    println!(
        "solved for {} unknowns on {device}, to a residual of {residual:.1e}",
        x.len()
    );
    Ok(())
}
