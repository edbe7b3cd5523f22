//! Each operation on blocks. The numbers are small integers, so every result is exact.

use tensor_core::block::{Block, One, Span};
use tensor_core::numbers::{F64, Numeric, Real};
use tensor_core::prelude::*;
use tensor_core::{Result, Tuner, describe_on, tune};
use tests::{on_every_device, shared_gpu};

use super::on_cpu_and_cuda;

/// From -5 to 5, in no pattern that a swap of axes would keep.
fn small((row, column): (usize, usize)) -> i32 {
    ((row * 7 + column * 3 + row * column) % 11) as i32 - 5
}

fn table<T>(rows: usize, columns: usize, entry: impl Fn(usize, usize) -> T) -> Vec<T> {
    Vec::from_iter((0..rows * columns).map(|place| entry(place / columns, place % columns)))
}

/// The quotient is NaN past the edge, where it must not reach the sum.
#[kernel(workgroup = 32)]
fn accumulate<F: Real, M, K, N, const ROWS: usize, const DEPTH: usize>(
    a: &Tensor<F, (M, K)>,
    b: &Tensor<F, (K, N)>,
    #[block(ROWS, 12)] c: &mut Tensor<f32, (M, N)>,
) {
    let (rows, columns) = c.spans();
    for depth in b.spans_along::<0, DEPTH>() {
        let left = a.load((rows, depth));
        let right = b.load((depth, columns));
        c.store(c.load() + (left * left / left).dot(right));
    }
}

fn odd(at: (usize, usize)) -> f32 {
    (small(at) | 1) as f32
}

fn expected_product(m: usize, k: usize, n: usize) -> Vec<f32> {
    table(m, n, |row, column| {
        let terms = (0..k).map(|step| odd((row, step)) * odd((column, step)));
        1.0 + terms.sum::<f32>()
    })
}

fn check_views(device: &Device, (m, k, n): (usize, usize, usize)) -> Result<()> {
    let a = Tensor::from_fn(device, (m, k + 2), |at| bf16::from_f32(odd(at)))?;
    let b = Tensor::from_fn(device, (n, k), |at| bf16::from_f32(odd(at)))?;
    let mut parent = Tensor::from_fn(device, (m + 1, n + 2), |_| 1.0)?;
    let mut c = parent.view_mut().slice::<0>(1..)?.slice::<1>(1..=n)?;
    accumulate::<5, 6>::launch(&a.slice::<1>(..k)?, &b.transpose::<0, 1>(), &mut c)?;
    let inside = expected_product(m, k, n);
    let expected = table(m + 1, n + 2, |row, column| {
        let is_inside = row > 0 && (1..=n).contains(&column);
        if is_inside {
            inside[(row - 1) * n + column - 1]
        } else {
            1.0
        }
    });
    assert_eq!(parent.to_vec()?, expected);
    Ok(())
}

#[test]
fn views_are_loaded_and_stored_like_tensors() -> Result<()> {
    for shape in [(7, 13, 17), (1, 5, 2), (0, 3, 3)] {
        on_every_device(|device| check_views(device, shape));
    }
    check_views(&Device::cpu(), (2, 0, 3))
}

#[test]
fn every_candidate_of_a_tuning_gives_the_same_result() -> Result<()> {
    let device = Device::cpu();
    let tuner = Tuner::with_cache(&device, "accumulate", None);
    let (m, k, n) = (20, 12, 16);
    let a = Tensor::from_fn(&device, (m, k), odd)?;
    let b = Tensor::from_fn(&device, (k, n), |(step, column)| odd((column, step)))?;
    while !tuner.is_settled([m]) {
        let mut c = Tensor::from_fn(&device, (m, n), |_| 1.0)?;
        tune!(tuner, [m], ROWS in [1, 16] => accumulate::<ROWS, 8>::launch(&a, &b, &mut c))?;
        assert_eq!(c.to_vec()?, expected_product(m, k, n));
    }
    let text = describe_on::<accumulate<16, 8>, f32>(&device)?.to_string();
    for words in [
        "#[block(16, 12)]",
        "register tiles",
        "bytes of shared memory",
    ] {
        assert!(text.contains(words), "{text}");
    }
    Ok(())
}

#[device_fn]
fn spread<E: Numeric, A, B>(block: Block<E, (A, B)>) -> Block<E, (A, One)> {
    block.max_along::<1>() - block.min_along::<-1>()
}

#[kernel(workgroup = 64)]
fn summarise<E: Numeric, M, N>(
    #[block(3, ..)] x: &Tensor<E, (M, N)>,
    #[block(3)] spreads: &mut Tensor<E, (M,)>,
    #[scatter] totals: &mut Tensor<i32, (N,)>,
) {
    let (_, columns) = x.spans();
    spreads.store(spread(x.load()));
    totals.add_block(columns, x.load().sum_along::<0>().cast::<i32>());
}

fn check_summaries<E: Numeric + PartialEq>(device: &Device, convert: fn(i32) -> E) -> Result<()> {
    // All are positive, so a zero from past the edge would be the least.
    let entry = |row, column| small((row, column)) + 6;
    for (m, n) in [(7, 37), (1, 61)] {
        let x = Tensor::from_fn(device, (m, n), |(row, column)| convert(entry(row, column)))?;
        let mut spreads = Tensor::zeros(device, (m,))?;
        let mut totals = Tensor::from_fn(device, (n,), |_| 100)?;
        summarise::launch(&x, &mut spreads, &mut totals)?;
        let spread = |row, _| {
            let entries = (0..n).map(|column| entry(row, column));
            convert(entries.clone().max().unwrap() - entries.min().unwrap())
        };
        assert_eq!(spreads.to_vec()?, table(m, 1, spread));
        let total = |_, column| 100 + (0..m).map(|row| entry(row, column)).sum::<i32>();
        assert_eq!(totals.to_vec()?, table(1, n, total));
    }
    Ok(())
}

#[test]
fn reductions_and_atomic_adds_take_any_number() -> Result<()> {
    on_every_device(|device| check_summaries(device, |entry| entry as u8));
    check_summaries(&Device::builder().portable(true).cpu(), i64::from)?;
    check_summaries(&Device::cpu(), |entry| f16::from_f32(entry as f32))?;
    check_summaries(&Device::cpu(), |entry| F64::from(f64::from(entry)))
}

const PAGE: u32 = 4;

#[device_fn]
fn paged<K, D, const KEYS: usize>(
    cache: &Tensor<f32, (usize, D)>,
    pages: &Tensor<u32, (usize,)>,
    keys: Span<K, KEYS>,
    width: Span<D>,
) -> Block<f32, (Span<K, KEYS>, Span<D>)> {
    Block::from_fn((keys, width), |(key, column)| {
        cache[(pages[key / PAGE] * PAGE + key % PAGE, column)]
    })
}

/// Causal attention without the softmax, over keys in pages.
#[kernel(workgroup = 32)]
fn causal<Q, D>(
    q: &Tensor<f32, (Q, D)>,
    cache: &Tensor<f32, (usize, D)>,
    pages: &Tensor<u32, (usize,)>,
    #[block(8, ..)] out: &mut Tensor<f32, (Q, D)>,
) {
    let (queries, width) = out.spans();
    let mut sum = Block::full((queries, width), 0.0);
    for keys in q.spans_along::<0, 5>().until(queries.end()) {
        let key = paged(cache, pages, keys, width);
        let scores = q.load((queries, width)).dot(key.transpose());
        let seen = scores.map_indexed(|score, (query, key)| if key <= query { score } else { 0.0 });
        sum += seen.max(-9.0).dot(key);
    }
    out.store(2.0 * -sum);
}

#[test]
fn closures_gather_and_mask_only_where_there_are_elements() {
    // A key past the last would be looked up past the end of the pages.
    let pages = [2, 0, 1];
    let (count, width) = (11, 3);
    let key = |key: usize, column| small((pages[key / 4] as usize * 4 + key % 4, column));
    let expected = table(count, width, |query, column| {
        let score = |other| (0..width).map(move |step| small((query + 1, step)) * key(other, step));
        let terms = (0..=query).map(|other| score(other).sum::<i32>().max(-9) * key(other, column));
        -2.0 * terms.sum::<i32>() as f32
    });
    on_every_device(|device| {
        let q = Tensor::from_fn(device, (count, width), |(row, column)| {
            small((row + 1, column)) as f32
        })?;
        let cache = Tensor::from_fn(device, (12, width), |at| small(at) as f32)?;
        let pages = Tensor::from_slice(device, (3,), &pages)?;
        let mut out = Tensor::zeros(device, q.shape())?;
        causal::launch(&q, &cache, &pages, &mut out)?;
        assert_eq!(out.to_vec()?, expected);
        Ok(())
    });
}

/// Past the edge a divisor is zero, which would be a fault.
#[kernel(workgroup = 32)]
fn divide_rows<M, N>(
    x: &Tensor<f32, (M, N)>,
    divisors: &Tensor<i32, (N,)>,
    #[block(4, 8)] y: &mut Tensor<i32, (M, N)>,
) {
    let (rows, columns) = y.spans();
    let divisors = divisors.load((columns,));
    y.store((x.load((rows, columns))).zip_map(divisors, |x, divisor| x as i32 * 9 / divisor));
}

#[test]
fn a_closure_joins_blocks_of_two_types_where_both_have_elements() {
    let (m, n) = (5, 11);
    let expected = table(m, n, |row, column| {
        small((row, column)) * 9 / (column as i32 + 1)
    });
    on_every_device(|device| {
        let x = Tensor::from_fn(device, (m, n), |at| small(at) as f32)?;
        let divisors = Tensor::from_fn(device, (n,), |(column,)| column as i32 + 1)?;
        let mut y = Tensor::zeros(device, (m, n))?;
        divide_rows::launch(&x, &divisors, &mut y)?;
        assert_eq!(y.to_vec()?, expected);
        Ok(())
    });
}

/// Its blocks fit neither registers nor shared memory.
#[kernel(workgroup = 32)]
fn flip<M, N>(
    turns: u32,
    x: &Tensor<i32, (M, N)>,
    weights: &Tensor<f32, (M,)>,
    #[block(72, ..)] y: &mut Tensor<i32, (N, M)>,
    #[block(72)] weighted: &mut Tensor<f32, (N,)>,
) {
    let (columns, rows) = y.spans();
    let mut pair = [x.load((rows, columns)); 2];
    let mut turn = 0;
    while turn < turns {
        pair[turn % 2] = if turn == 0 {
            pair[1] << 1
        } else {
            pair[0] ^ pair[1]
        };
        turn += 1;
    }
    y.store(pair[1].transpose());
    weighted.store(weights.load(rows).dot(pair[0].cast::<f32>()));
}

#[test]
fn large_blocks_are_worked_through_in_parts() -> Result<()> {
    let (m, n) = (61, 73);
    let flipped = table(n, m, |column, row| {
        small((row, column)) << 1 ^ small((row, column))
    });
    let weighted = table(1, n, |_, column| {
        let terms = (0..m).map(|row| row as i32 * 2 * small((row, column)));
        terms.sum::<i32>() as f32
    });
    let check = |device: &Device| {
        let x = Tensor::from_fn(device, (m, n), small)?;
        let weights = Tensor::from_fn(device, (m,), |(row,)| row as f32)?;
        let mut y = Tensor::zeros(device, (n, m))?;
        let mut sums = Tensor::zeros(device, (n,))?;
        flip::launch(2, &x, &weights, &mut y, &mut sums)?;
        assert_eq!(y.to_vec()?, flipped);
        assert_eq!(sums.to_vec()?, weighted);
        Ok(())
    };
    on_cpu_and_cuda(check);
    let portable = Device::builder().portable(true).cpu();
    check(&portable)?;
    let choices = describe_on::<flip, _>(&portable)?.choices.join("\n");
    for words in ["shared memory, in 2 parts", "loops over its 144 elements"] {
        assert!(choices.contains(words), "{choices}");
    }
    Ok(())
}

/// One sum stays in fragments, where there are any, and the other can't.
#[kernel(workgroup = 64)]
fn gated<M, K, N>(
    x: &Tensor<f16, (M, K)>,
    gate: &Tensor<f16, (N, K)>,
    up: &Tensor<f16, (K, N)>,
    #[block(16, 24)] y: &mut Tensor<f32, (M, N)>,
) {
    let (rows, columns) = y.spans();
    let mut gates = Block::full((rows, columns), 0.0f32);
    let mut ups = Block::full((rows, columns), 1.0f32);
    for depth in x.spans_along::<1, 20>() {
        let left = x.load((rows, depth)) + 1.0;
        gates += left.dot(gate.load((columns, depth)).transpose());
        ups += left.dot(up.load((depth, columns)) - 1.0);
    }
    y.store(gates.max(0.0) * ups);
}

#[test]
fn products_of_f16_use_fragments_where_there_are_any() -> Result<()> {
    let (m, k, n) = (19, 43, 29);
    let expected = table(m, n, |row, column| {
        let left = |step| small((row, step)) + 1;
        let gate: i32 = (0..k).map(|step| left(step) * small((column, step))).sum();
        let up: i32 = (0..k)
            .map(|step| left(step) * (small((step, column)) - 1))
            .sum();
        (gate.max(0) * (1 + up)) as f32
    });
    for device in [&Device::cpu()].into_iter().chain(shared_gpu()) {
        let matrix = |shape| Tensor::from_fn(device, shape, |at| f16::from_f32(small(at) as f32));
        let mut y = Tensor::zeros(device, (m, n))?;
        gated::launch(&matrix((m, k))?, &matrix((n, k))?, &matrix((k, n))?, &mut y)?;
        assert_eq!(y.to_vec()?, expected);
    }
    let choices = describe_on::<gated, _>(&Device::cpu())?.choices;
    assert!(
        choices[0].ends_with("the sums stay in fragments"),
        "{choices:?}"
    );
    assert!(
        choices[1].contains("go back through shared memory"),
        "{choices:?}"
    );
    Ok(())
}
