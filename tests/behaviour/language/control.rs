//! Branches, matches and loops.

like_rust! { blocks_and_ifs_have_values:
    pub fn run(x: i32) -> [i32; 4] {
        let size = if x < 0 { 0 } else if x < 10 { 1 } else { 2 };
        let (a, b) = if x % 2 == 0 { (x, 1) } else { (1, x) };
        let found = 'search: {
            if x == 3 {
                break 'search 30;
            }
            for i in 0..x {
                if i * i == x {
                    break 'search i;
                }
            }
            -1
        };
        [size, a - 2 * b, found, 1 + if x > 0 { x } else { return [7; 4] }]
    }
}

like_rust! { matches_take_the_first_arm_that_fits:
    types {
        const LIMIT: i32 = 20;
    }
    pub fn run(x: i32) -> [i32; 8] {
        let class = match x {
            i32::MIN..=-5 => 0,
            -1 | 1 | 11 => 1,
            n @ 2..6 if n % 2 == 0 => 10 * n,
            2..=7 => 3,
            LIMIT => 4,
            n if n > 15 => n,
            12.. => 5,
            _ => 6,
        };
        let fizz = match (x % 3, x % 5 == 0) {
            (0, true) => 15,
            (0, _) => 3,
            (_, true) => 5,
            (rest, false) => -rest,
        };
        let other = match (x % 4, x % 3) {
            (0, 1 | 2) | (3, 0) => 100,
            _ => 0,
        };
        let ends = match [x & 1, x & 2, x & 4] {
            [0, .., 0] => 0,
            [first, _, 4] => first,
            _ => 9,
        };
        let mut tests = 0;
        let guarded = match x {
            0..10 if { tests += 1; x > 4 } => 1,
            _ if { tests += 10; x < 0 } => 2,
            _ => 3,
        };
        let float = match x as f32 * 0.5 {
            ..0.0 => 0,
            0.0 => 1,
            0.5..=2.0 => 2,
            _ => 3,
        };
        let tested = if let (1, n) = (x & 3, x) { n } else { matches!(x, 4..=8 | 20 if x != 6) as i32 };
        [class, fizz, other, ends, tests, guarded, float, tested]
    }
}

like_rust! { loops_break_and_continue:
    pub fn run(x: i32) -> [i32; 5] {
        let (mut n, mut steps) = (x.abs() + 1, 0);
        while n != 1 {
            n = if n % 2 == 0 { n / 2 } else { 3 * n + 1 };
            steps += 1;
        }
        let mut power = 1;
        let (above, below) = loop {
            power *= 2;
            if power > x {
                break (power, power / 2);
            }
        };
        let mut odd = 0;
        while n < x {
            n += 1;
            if n % 2 == 0 {
                continue;
            }
            odd += n;
        }
        let mut visits = 0;
        'rows: for row in 0..6 {
            'columns: for column in 0..6 {
                for depth in 0..3 {
                    match (row * 7 + column * 3 + depth + x) % 23 {
                        0 => break 'rows,
                        1 | 9 => continue 'rows,
                        2 => break 'columns,
                        3 | 12 => continue 'columns,
                        4 => break,
                        5 => continue,
                        _ => visits += 1,
                    }
                    visits += 100;
                }
                visits += 10_000;
            }
        }
        [steps, above, below, odd, visits]
    }
}

like_rust! { helpers_return_early:
    fn least_factor(n: i32) -> i32 {
        if n < 2 {
            return 0;
        }
        for factor in 2..n {
            let mut multiple = factor;
            while multiple <= n {
                if multiple == n {
                    return factor;
                }
                multiple += factor;
            }
        }
        n
    }
    fn raise(n: &mut i32) {
        loop {
            if *n >= 10 {
                return;
            }
            *n += 4;
        }
    }
    pub fn run(x: i32) -> [i32; 3] {
        let (mut total, mut raised) = (0, x);
        for n in 0..x {
            total += least_factor(n);
        }
        raise(&mut raised);
        [least_factor(x), total, raised]
    }
}

like_rust! { ranges_count_as_in_rust:
    fn note(log: &mut i32, item: i32) {
        *log = log.wrapping_mul(31).wrapping_add(item).wrapping_add(1);
    }
    pub fn run(x: i32) -> [i32; 12] {
        let (mut logs, step) = ([0; 12], x.unsigned_abs() as usize % 4 + 1);
        for i in -3..x { note(&mut logs[0], i); }
        for i in -3..=x { note(&mut logs[1], i); }
        for i in (-3..x).rev() { note(&mut logs[2], i); }
        for i in (x..=12).step_by(step) { note(&mut logs[3], i); }
        for i in (x..12).step_by(3).rev() { note(&mut logs[4], i); }
        for i in (x..=12).rev().step_by(step) { note(&mut logs[5], i); }
        for i in (0..x).step_by(2).step_by(step) { note(&mut logs[6], i); }
        for i in i32::MAX - x.abs()..=i32::MAX { note(&mut logs[7], i); }
        for i in (i32::MIN..i32::MAX).step_by(1 << 30) { note(&mut logs[8], i); }
        for i in (0..=u32::MAX).rev().step_by(0x5555_5555 / step) { note(&mut logs[9], i as i32); }
        let mut end = x;
        for mut i in 0..end {
            end -= 1;
            i *= 2;
            note(&mut logs[10], i + end);
        }
        let range = 1..x;
        for _ in range { logs[11] += 1; }
        logs
    }
}

mod unrolled {
    use tensor_core::prelude::*;

    #[kernel]
    fn sums<N>(#[each] x: &mut Tensor<i32, (N,)>) {
        let (limit, mut total) = (x.read(), 0);
        #[unroll]
        for i in (0..8).rev() {
            if i == limit {
                break;
            }
            if i % 3 == 0 {
                continue;
            }
            total += i;
        }
        x.write(total);
    }

    #[test]
    fn an_unrolled_loop_still_breaks_and_continues() {
        let sum = |limit| {
            (0..8)
                .rev()
                .take_while(|&i| i != limit)
                .filter(|i| i % 3 != 0)
                .sum()
        };
        tests::on_every_device(|device| {
            let mut x = super::super::vector(device, &Vec::from_iter(-1..9))?;
            sums::launch(&mut x)?;
            assert_eq!(x.to_vec()?, (-1..9).map(sum).collect::<Vec<i32>>());
            Ok(())
        });
    }
}
