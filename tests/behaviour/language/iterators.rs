//! Iterators and slices.

use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

like_rust! { adaptors:
    pub fn run(x: i32) -> [i32; 12] {
        let items = [x, 4, -x, 9, x % 5, 2];
        let count = x.rem_euclid(8) as usize;
        [
            items.iter().sum(),
            items.iter().zip(&items[1..]).map(|(a, b)| a * b).sum::<i32>(),
            items.iter().enumerate().map(|(i, &n)| i as i32 * n).sum(),
            items.into_iter().skip(count).take(3).fold(1, |all, n| all * 3 + n),
            (0..x).filter(|n| n % 3 == 1).map(|n| n * n).sum(),
            (1..=x % 6).product::<i32>() + (0..4).sum::<u32>() as i32,
            items.iter().rev().step_by(2).copied().fold(0, |all, n| all * 5 + n),
            (0..3).chain(x..5).filter_map(|n| (n != 1).then_some(n + 1)).sum(),
            (0..x % 4).flat_map(|n| 0..n).count() as i32,
            items.iter().take_while(|&&n| n < 9).skip_while(|n| **n < 0).count() as i32,
            items.iter().filter(|n| **n > 0).zip(1..9).map(|(n, place)| n * place).sum(),
            items.iter().zip(0..).map(|(n, place)| n * place).sum(),
        ]
    }
}

like_rust! { consumers:
    pub fn run(x: i32) -> [i32; 12] {
        let items = [x, 4, -x, 9, x % 5, 4];
        let floats = items.map(|n| n as f32 * 0.5);
        [
            items.iter().any(|&n| n > 9) as i32,
            items.iter().all(|n| *n != 0) as i32,
            items.iter().position(|&n| n == 4).map_or(-1, |at| at as i32),
            *items.iter().max().unwrap(),
            (0..x).map(|n| (n * 7) % 5).min().unwrap_or(-1),
            items.iter().enumerate().max_by_key(|(_, n)| n.abs()).unwrap().0 as i32,
            floats.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1)).unwrap().0 as i32,
            floats.iter().copied().fold(f32::NEG_INFINITY, f32::max) as i32,
            floats.into_iter().reduce(f32::min).unwrap() as i32,
            (x..20).find(|n| n % 7 == 0).unwrap_or(-1),
            (x..9).last().unwrap_or(0) + (x..9).nth(2).unwrap_or(0),
            (2..=7).contains(&x) as i32 + (0.0..1.5).contains(&floats[0]) as i32,
        ]
    }
}

like_rust! { loops_over_iterators:
    fn evens(end: i32) -> impl Iterator<Item = i32> { (0..end).filter(|n| n % 2 == 0) }
    fn spread(items: impl Iterator<Item = i32>) -> i32 { items.fold(0, |all, n| all * 2 + n) }
    pub fn run(x: i32) -> [i32; 6] {
        let mut items: [i32; 4] = std::array::from_fn(|i| x + i as i32);
        for (i, item) in items.iter_mut().enumerate() {
            if i == 1 { continue; }
            *item *= i as i32;
        }
        items.iter_mut().zip([5, 6, 7]).for_each(|(item, n)| *item += n);
        let mut total = 0;
        for n in evens(x) {
            if n == 4 { continue; }
            if n > 12 { break; }
            total += n;
        }
        let mut rest = items.iter();
        let first = rest.next().copied().unwrap_or(0);
        let three = rest.clone();
        rest.next();
        total += three.sum::<i32>();
        let mut found = 0;
        for n in 1.. {
            if n * n > x { found = n; break; }
        }
        [items[1], items[2], items[3], total, first * 100 + rest.sum::<i32>(), found + spread(evens(x))]
    }
}

like_rust! { slices:
    fn sort(items: &mut [i32]) {
        for i in 1..items.len() {
            let mut j = i;
            while j > 0 && items[j - 1] > items[j] {
                items.swap(j - 1, j);
                j -= 1;
            }
        }
    }
    fn digest(items: &[i32]) -> i32 { items.iter().fold(items.len() as i32, |all, n| all * 3 + n) }
    pub fn run(x: i32) -> [i32; 9] {
        let mut items = [x, 4, -x, 9, x % 5, 2];
        let cut = x.rem_euclid(7) as usize;
        sort(&mut items[..cut]);
        let sorted = digest(&items);
        let (front, back) = items.split_at_mut(cut);
        front.reverse();
        if let Some(last) = back.last_mut() { *last += 1; }
        let mut copy = [0; 8];
        copy[1..7].copy_from_slice(&items);
        copy[cut..=7].fill(3);
        [
            sorted,
            digest(&copy),
            items.get(cut).copied().unwrap_or(-1),
            items[cut..].first().map_or(-1, |n| *n),
            items[..cut].contains(&4) as i32,
            items[cut..].is_empty() as i32,
            items.windows(2).filter(|pair| pair[0] < pair[1]).count() as i32,
            items.chunks(4).map(digest).sum(),
            items[1..][..cut.min(5)].len() as i32,
        ]
    }
}

like_rust! { patterns_of_slices:
    fn ends(items: &[i32]) -> i32 {
        match items {
            [] => -1,
            [only] => *only,
            [0, ..] => 100,
            [first, middle @ .., last] => first - last + middle.iter().sum::<i32>(),
        }
    }
    pub fn run(x: i32) -> [i32; 3] {
        let items = [x, 4, -x, 9];
        let [first, rest @ ..] = items;
        [ends(&items[..x.rem_euclid(5) as usize]), first + rest[x.rem_euclid(3) as usize], ends(&rest[2..])]
    }
}

like_rust! { sorting_and_searching:
    types { use std::cmp::{self, min}; }
    fn digest(items: &[i32]) -> i32 { items.iter().fold(0, |all, n| all * 3 + n) }
    pub fn run(x: i32) -> [i32; 8] {
        let items = [x, 104, -x - 30, 109, x % 5 + 50, 102];
        let mut sorted = items;
        sorted.sort_unstable();
        let mut by_key = items;
        by_key[1..].sort_by_key(|n| n % 3);
        by_key.rotate_left(x.rem_euclid(7) as usize);
        let mut floats = items.map(|n| n as f32);
        floats.sort_by(|a, b| b.partial_cmp(a).unwrap());
        floats[..4].rotate_right(1);
        [
            digest(&sorted),
            digest(&by_key),
            digest(&floats.map(|n| n as i32)),
            sorted.partition_point(|&n| n < x * 6) as i32,
            match sorted.binary_search(&(x + 95)) { Ok(at) => at as i32, Err(at) => -(at as i32) },
            ((x / 4, x % 4) < (2, 1)) as i32 + 2 * ((x % 2, 1.5) >= (1, x as f32)) as i32,
            ([x / 3, x] <= [2, 7]) as i32,
            min(x, 3) + cmp::max(x, 7),
        ]
    }
}

#[kernel(workgroup = 8, allow(missing_origin))]
fn prefix_sums<N>(x: &Tensor<u32, (N,)>, #[tile(8)] y: &mut Tensor<u32, (N,)>) {
    let mut all = Shared::<u32, 8>::new();
    all[local_id()] = x[local_id()];
    barrier();
    if local_id() == 0 {
        all[..].swap(0, 7);
    }
    barrier();
    let before: u32 = all[..local_id()].iter().sum();
    y[local_id()] = before + all.get(local_id() + 1).map_or(100, |_| 0);
}

#[test]
fn shared_memory_has_slices() {
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (8,))?;
        prefix_sums::launch(&vector(device, &[1, 2, 3, 4, 5, 6, 7, 8])?, &mut y)?;
        assert_eq!(y.to_vec()?, [0, 8, 10, 13, 17, 22, 28, 135]);
        Ok(())
    });
}

#[kernel]
fn sparse_product<R, S, Z, N>(
    starts: &Tensor<u32, (S,)>,
    columns: &Tensor<u32, (Z,)>,
    values: &Tensor<f32, (Z,)>,
    x: &Tensor<f32, (N,)>,
    #[each] y: &mut Tensor<f32, (R,)>,
) {
    let (row,) = y.index();
    let (start, end) = (starts[row as usize], starts[row + 1]);
    let terms = values[start..end].iter().zip(&columns[start..end]);
    y.write(terms.map(|(value, &column)| value * x[column]).sum());
}

#[test]
fn an_input_has_slices() {
    on_every_device(|device| {
        let columns = vector(device, &[0, 1, 1])?;
        let values = vector(device, &[1.0, 2.0, 3.0])?;
        let x = vector(device, &[10.0, 100.0])?;
        let mut y = Tensor::zeros(device, (3,))?;
        sparse_product::launch(
            &vector(device, &[0, 2, 2, 3])?,
            &columns,
            &values,
            &x,
            &mut y,
        )?;
        assert_eq!(y.to_vec()?, [210.0, 0.0, 300.0]);
        sparse_product::launch(
            &vector(device, &[0, 2, 2, 4])?,
            &columns,
            &values,
            &x,
            &mut y,
        )?;
        let error = y.to_vec().unwrap_err().to_string();
        assert!(error.contains("ends at 4, but there are 3"), "{error}");
        Ok(())
    });
}

#[kernel]
fn dot_by_hand<M, K>(
    a: &Tensor<f32, (M, K)>,
    b: &Tensor<f32, (K,)>,
    #[each] y: &mut Tensor<f32, (M,)>,
) {
    let (m,) = y.index();
    let mut total = -0.0;
    for k in a.axis::<1>() {
        total += a[(m, k)] * b[k];
    }
    y.write(total);
}

#[kernel]
fn dot_by_zip<M, K>(
    a: &Tensor<f32, (M, K)>,
    b: &Tensor<f32, (K,)>,
    #[each] y: &mut Tensor<f32, (M,)>,
) {
    let (m,) = y.index();
    let row = a.axis::<1>().map(|k| a[(m, k)]);
    y.write(row.zip(b.iter()).map(|(a_item, b)| a_item * b).sum());
}

#[test]
fn a_dot_product_of_iterators_is_its_loop() -> tensor_core::Result<()> {
    let by_hand = tensor_core::wgsl::<dot_by_hand, _>()?;
    let by_zip = tensor_core::wgsl::<dot_by_zip, _>()?;
    assert!(!by_zip.contains("rs_check"), "{by_zip}");
    assert_eq!(by_zip.replace("dot_by_zip", "dot_by_hand"), by_hand);
    on_every_device(|device| {
        let a = Tensor::from_slice(device, (2, 3), &[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
        let mut y = Tensor::zeros(device, (2,))?;
        dot_by_zip::launch(&a, &vector(device, &[1.0, 0.5, -1.0])?, &mut y)?;
        assert_eq!(y.to_vec()?, [-1.0, 0.5]);
        Ok(())
    });
    Ok(())
}
