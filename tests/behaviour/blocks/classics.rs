//! A product, a softmax and attention, which have no masks and must be right for every shape.

use tensor_core::block::{Block, One};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::{Bounded, EPSILON, Random, assert_each_within, on_every_device};

use super::on_cpu_and_cuda;

roles!(Query, Key, Value);

#[kernel]
fn product<M, K, N>(
    a: &Tensor<f16, (M, K)>,
    b: &Tensor<f16, (K, N)>,
    #[block(128, 256)] c: &mut Tensor<f16, (M, N)>,
) {
    let (rows, columns) = c.spans();
    let mut sum = Block::full((rows, columns), 0.0f32);
    for depth in a.spans_along::<1, 64>() {
        sum += a.load((rows, depth)).dot(b.load((depth, columns)));
    }
    c.store(sum.cast::<f16>());
}

#[kernel]
fn softmax<M, N>(x: &Tensor<f32, (M, N)>, #[block(4, ..)] y: &mut Tensor<f32, (M, N)>) {
    let rows = x.load(y.spans());
    let weights = (rows - rows.max_along::<1>()).exp();
    y.store(weights / weights.sum_along::<1>());
}

#[kernel]
fn attend<B, Q, K, H, D>(
    scale: f32,
    q: &Tensor<f16, (B, Q, H, D), Query>,
    k: &Tensor<f16, (B, K, H, D), Key>,
    v: &Tensor<f16, (B, K, H, D), Value>,
    #[block(1, 128, 1, ..)] out: &mut Tensor<f16, (B, Q, H, D)>,
) {
    let (batch, queries, head, width) = out.spans();
    let query = q.load((batch, queries, head, width));
    let mut peak = Block::full((queries, One), f32::NEG_INFINITY);
    let mut total = Block::full((queries, One), 0.0f32);
    let mut sum = Block::full((queries, width), 0.0f32);
    for keys in k.spans_along::<1, 128>() {
        let scores = query.dot(k.load((batch, keys, head, width)).transpose()) * scale;
        let most = peak.max(scores.max_along::<1>());
        let weights = (scores - most).exp();
        let shrink = (peak - most).exp();
        total = total * shrink + weights.sum_along::<1>();
        sum = sum * shrink
            + weights
                .cast::<f16>()
                .dot(v.load((batch, keys, head, width)));
        peak = most;
    }
    out.store((sum / total).cast::<f16>());
}

fn halves(random: &mut Random, count: usize) -> Vec<f16> {
    let floats = random.floats(count).into_iter();
    floats.map(f16::from_f32).collect()
}

#[test]
fn a_product_is_right_for_ragged_and_empty_shapes() {
    on_cpu_and_cuda(|device| {
        let mut random = Random::new(1);
        for (m, k, n) in [(131, 3, 5), (1, 67, 257), (1, 1, 1), (0, 3, 3)] {
            let a = halves(&mut random, m * k);
            let b = halves(&mut random, k * n);
            let expected = Vec::from_iter((0..m * n).map(|place| {
                let term = |step: usize| {
                    a[place / n * k + step].to_f64() * b[step * n + place % n].to_f64()
                };
                Bounded::sum((0..k).map(term))
            }));
            let a = Tensor::from_slice(device, (m, k), &a)?;
            let b = Tensor::from_slice(device, (k, n), &b)?;
            let mut c = Tensor::from_fn(device, (m, n), |_| f16::NAN)?;
            product::launch(&a, &b, &mut c)?;
            assert_each_within(&c.to_vec()?, &expected);
        }
        Ok(())
    });
}

/// The shares of `scores`, which lie close enough together to need no shift.
fn shares(scores: &[f64]) -> Vec<f64> {
    let total: f64 = scores.iter().map(|score| score.exp()).sum();
    scores.iter().map(|score| score.exp() / total).collect()
}

fn check_softmax(device: &Device, (m, n): (usize, usize)) -> Result<()> {
    let mut random = Random::new(2);
    // A zero from past the edge would be the greatest, and every weight would underflow.
    let x = Vec::from_iter(random.floats(m * n).iter().map(|x| x - 200.0));
    let expected = Vec::from_iter(x.chunks(n.max(1)).flat_map(|row| {
        let row = Vec::from_iter(row.iter().map(|&x| f64::from(x)));
        // Two exponentials, a division, and a sum in a tree.
        shares(&row)
            .into_iter()
            .map(|share| Bounded::within(share, 64.0))
    }));
    let x = Tensor::from_slice(device, (m, n), &x)?;
    let mut y = Tensor::zeros(device, (m, n))?;
    softmax::launch(&x, &mut y)?;
    assert_each_within(&y.to_vec()?, &expected);
    Ok(())
}

#[test]
fn a_softmax_sees_nothing_past_the_edge() {
    for shape in [(5, 7), (1, 1), (0, 3)] {
        on_every_device(|device| check_softmax(device, shape));
    }
    on_cpu_and_cuda(|device| {
        check_softmax(device, (3, 0))?;
        check_softmax(device, (3, 131))
    });
}

#[test]
fn a_whole_axis_past_the_limit_is_refused_alike_on_every_device() {
    on_every_device(|device| {
        let x = Tensor::zeros(device, (1, 16_385))?;
        let error = softmax::launch(&x, &mut Tensor::zeros(device, x.shape())?).unwrap_err();
        assert!(
            matches!(
                error,
                Error::BlockTooLarge {
                    rows: 4,
                    columns: 32_768,
                    ..
                }
            ),
            "{error:?}"
        );
        let text = error.to_string();
        assert!(
            text.contains("65536") && text.contains("loop over spans"),
            "{text}"
        );
        Ok(())
    });
}

#[test]
fn attention_is_right_for_ragged_shapes() {
    on_cpu_and_cuda(check_attention);
}

fn check_attention(device: &Device) -> Result<()> {
    const SCALE: f32 = 0.5;
    let mut random = Random::new(3);
    for (batches, queries, keys, heads, width) in [(1, 129, 3, 1, 11), (2, 1, 131, 2, 13)] {
        let q_shape = (batches, queries, heads, width);
        let k_shape = (batches, keys, heads, width);
        let q = halves(&mut random, batches * queries * heads * width);
        let [k, v] = [(); 2].map(|()| halves(&mut random, batches * keys * heads * width));
        let mut expected = Vec::new();
        for (row, query) in q.chunks(width).enumerate() {
            let batch = row / heads / queries;
            let start = |key: usize| ((batch * keys + key) * heads + row % heads) * width;
            let scores = Vec::from_iter((0..keys).map(|key| {
                let terms = query.iter().zip(&k[start(key)..]);
                terms.map(|(q, k)| q.to_f64() * k.to_f64()).sum::<f64>() * f64::from(SCALE)
            }));
            let shares = shares(&scores);
            expected.extend((0..width).map(|column| {
                let terms = (0..keys).map(|key| shares[key] * v[start(key) + column].to_f64());
                // Each weight is rounded to f16, after some steps in f32.
                let each = f16::EPSILON.to_f64() / 2.0 + 256.0 * EPSILON;
                Bounded::sum(terms.clone()).widened(each * terms.map(f64::abs).sum::<f64>())
            }));
        }
        let q = Tensor::from_slice(device, q_shape, &q)?.with_role(Query);
        let k = Tensor::from_slice(device, k_shape, &k)?.with_role(Key);
        let v = Tensor::from_slice(device, k_shape, &v)?.with_role(Value);
        let mut out = Tensor::zeros(device, q_shape)?;
        attend::launch(SCALE, &q, &k, &v, &mut out)?;
        assert_each_within(&out.to_vec()?, &expected);
    }
    Ok(())
}
