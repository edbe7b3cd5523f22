//! Variables, patterns, references and the order of evaluation.

like_rust! { shadowing_and_deferred_lets:
    pub fn run(x: i32) -> [i32; 6] {
        let y = x;
        let y = y * 2;
        let inner = {
            let y = y + 1;
            y * 3
        };
        let (late, sign);
        late = 1.0;
        if x < 0 {
            sign = -1;
        } else {
            sign = 1;
        }
        let mut last: i32;
        let mut turn = 0;
        loop {
            let square;
            square = turn * turn;
            last = square;
            turn += 1;
            if square > x {
                break;
            }
        }
        last += 1;
        let x = x > 3;
        [y, inner, late as i32, sign, last, x as i32]
    }
}

like_rust! { destructuring:
    pub fn run(x: i32) -> [i32; 10] {
        let (a, (b, _), [c, .., d]) = (x, (x + 1, false), [x * 2, 0, 0, x * 3]);
        let (first, .., last) = (x, 1.5, true, 7 - x);
        let (mut p, mut q) = (a, d);
        (p, q) = (q, p + q);
        let mut pair = [p, q];
        [pair[1], pair[0]] = pair;
        (_, p) = (0, p + 1);
        let whole @ (half, _) = (x / 2, x % 2);
        let mut nested = ((1, x), [(2, 3), (4, 5)]);
        nested.0.1 += 1;
        nested.1[(x & 1) as usize].0 = x;
        [b, c, first + last, p, q, pair[0] - 2 * pair[1], whole.1, half, nested.0.1, nested.1[0].0 + nested.1[1].0]
    }
}

like_rust! { arrays_are_values:
    types {
        const PRIMES: [i32; 5] = [2, 3, 5, 7, 11];
        const GRID: [[i32; 2]; 2] = [[1, 2], [3, 4]];
        const SIDE: usize = 3;
    }
    pub fn run(x: i32) -> [i32; 7] {
        let place = x.unsigned_abs() as usize;
        let mut grid = [[0; 4]; SIDE];
        for row in 0..SIDE {
            for column in 0..grid[row].len() {
                grid[row][column] = x * row as i32 + column as i32;
            }
        }
        let (copy, mut row) = (grid, grid[place % 3]);
        grid[place % 3] = [9; 4];
        row[place % 4] = 100;
        let mut total = 0;
        for item in row {
            row[3] = 0;
            total += item;
        }
        for item in &mut row {
            *item += 1;
        }
        for item in row.iter_mut() {
            *item *= 2;
        }
        for &item in row.iter() {
            total += item;
        }
        for [left, right] in GRID {
            total += left * right;
        }
        let chosen = if x > 2 { [x, 1] } else { [2, x] };
        [grid[1][place % 4], copy[1][2], total, PRIMES[place % 5], GRID[place % 2][1], chosen[place % 2], [x, 5][place & 1]]
    }
}

like_rust! { evaluation_order:
    fn set_to_ten(x: &mut i32) -> i32 {
        *x = 10;
        2
    }
    fn next(counter: &mut i32) -> i32 {
        *counter += 1;
        *counter
    }
    fn digits(a: i32, b: i32, c: i32) -> i32 {
        100 * a + 10 * b + c
    }
    pub fn run(x: i32) -> [i32; 8] {
        let mut sum = x;
        sum += set_to_ten(&mut sum);
        let mut left = x;
        let product = left * set_to_ten(&mut left) + left;
        let mut n = 0;
        let called = digits(next(&mut n), n, next(&mut n));
        let (mut slots, mut k) = ([0; 4], 0);
        slots[next(&mut k) as usize] = next(&mut k);
        let mut calls = 0;
        let both = x > 0 && next(&mut calls) > 0;
        let either = x > 5 || next(&mut calls) > 1;
        let eager = (x > 7) | (next(&mut calls) > 2);
        [sum, product, called, slots[2], calls, both as i32, either as i32, eager as i32]
    }
}

like_rust! { parameters_and_references:
    fn add_one(mut x: i32) -> i32 {
        x += 1;
        x
    }
    fn exchange(a: &mut i32, b: &mut i32) {
        (*a, *b) = (*b, *a);
    }
    fn fill<const N: usize>(items: &mut [i32; N], (start, step): (i32, i32)) {
        for i in 0..N {
            items[i] = start + step * i as i32;
        }
    }
    fn total(items: &[i32]) -> i32 {
        let mut total = 0;
        for i in 0..items.len() {
            total += items[i];
        }
        total
    }
    fn second(pair: &mut (i32, i32)) -> &mut i32 {
        &mut pair.1
    }
    pub fn run(x: i32) -> [i32; 6] {
        let (mut items, mut other) = ([0; 3], 50);
        fill(&mut items, (x, 2));
        exchange(&mut items[x.rem_euclid(3) as usize], &mut other);
        let mut pair = (x, 1);
        let (a, b) = &mut pair;
        *a += *b;
        let alias = &mut pair;
        alias.1 += 4;
        *second(&mut pair) *= 3;
        [add_one(x), x, total(&items), other, pair.0, pair.1]
    }
}

like_rust! { names_that_wgsl_reserves:
    pub fn run(x: i32) -> [i32; 4] {
        let (mut storage, mut filter, mut r#type, mut größe, mut params, mut __x) = (x, 1, 2, 3, 4, 5);
        let (mut min, mut vec2, mut rs_check, mut local_id, mut main, mut sign) = (6, 7i32, 8, 9, 10, 11);
        for var in 0..x {
            (storage, filter, r#type, größe, params, __x) = (filter + var, r#type, größe, params, __x, min);
            (min, vec2, rs_check, local_id, main, sign) = (vec2.min(sign), rs_check, local_id, main, sign, storage);
        }
        [storage, größe, min, main]
    }
}

like_rust! { inference_follows_later_uses:
    fn takes_unsigned(n: u32) -> u32 {
        n.count_ones()
    }
    pub fn run(x: i32) -> [i32; 4] {
        let mut ones = 0;
        for i in 0..10 {
            ones += takes_unsigned(i);
        }
        let mut scale = 1.5;
        scale *= x as f32;
        let unconstrained = 7;
        let fraction = 0.75;
        [ones as i32, scale as i32, (unconstrained / 2) as i32, (fraction * 8.0) as i32]
    }
}
