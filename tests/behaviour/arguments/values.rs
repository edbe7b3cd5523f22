//! Tensors of structs and enums.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

#[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
enum Side {
    Left = -1,
    Right = 1,
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
enum Payload {
    Nothing,
    Weight(f32),
    Range { low: u8, high: Option<i16> },
}

/// Its fields are not in the order of their names, and its size is odd.
#[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
struct Mixed {
    small: (i8, f16, bf16, bool),
    long: i64,
    table: [[u16; 2]; 3],
    side: Side,
    payload: Payload,
    count: usize,
}

fn mixed(i: usize) -> Mixed {
    let payloads = [
        Payload::Nothing,
        Payload::Weight(0.5),
        Payload::Range {
            low: 200,
            high: Some(-3),
        },
    ];
    Mixed {
        small: (
            -(i as i8),
            f16::from_f32(0.1),
            bf16::from_f32(i as f32),
            i.is_multiple_of(2),
        ),
        long: -(i as i64) << 33,
        table: [[1, 2], [3, 4], [5, 60_000]],
        side: [Side::Left, Side::Right][i % 2],
        payload: payloads[i % 3],
        count: i,
    }
}

#[device_fn(host)]
fn changed(mut item: Mixed) -> Mixed {
    item.small = (
        item.small.0 / 2,
        item.small.1 + item.small.1,
        -item.small.2,
        !item.small.3,
    );
    item.long >>= 1;
    item.table[item.count % 3][1] /= 2;
    item.side = if item.side == Side::Left {
        Side::Right
    } else {
        Side::Left
    };
    item.payload = match item.payload {
        Payload::Nothing => Payload::Weight(2.0),
        Payload::Weight(_) => Payload::Range { low: 1, high: None },
        Payload::Range { low, high } => Payload::Weight(low as f32 + high.unwrap_or(0) as f32),
    };
    item
}

#[test]
fn every_kind_of_field_goes_there_and_back() {
    #[kernel]
    fn change<N>(#[each] items: &mut Tensor<Mixed, (N,)>) {
        items.write(changed(items.read()));
    }

    on_every_device(|device| {
        let mut items = Tensor::from_fn(device, (7,), |(i,)| mixed(i))?;
        assert_eq!(items.to_vec()?, Vec::from_iter((0..7).map(mixed)));
        change::launch(&mut items)?;
        assert_eq!(
            items.to_vec()?,
            Vec::from_iter((0..7).map(mixed).map(changed))
        );
        Ok(())
    });
}

#[test]
fn invocations_may_write_different_fields_of_one_item() {
    #[kernel]
    fn poke<N>(#[each] grid: (N, Fixed<3>), #[scatter] items: &mut Tensor<Mixed, (N,)>) {
        let (i, row) = grid.index();
        items[i].table[row][i % 2] += 100;
        if row == 0 {
            items[i].payload = Payload::Nothing;
        } else if row == 1 {
            items[i].long = items[i].count as i64;
        }
    }

    let mut expected = Vec::from_iter((0..5).map(mixed));
    for (i, item) in expected.iter_mut().enumerate() {
        item.table.iter_mut().for_each(|row| row[i % 2] += 100);
        item.payload = Payload::Nothing;
        item.long = i as i64;
    }
    on_every_device(|device| {
        let mut items = Tensor::from_fn(device, (5,), |(i,)| mixed(i))?;
        poke::launch((5, Fixed), &mut items)?;
        assert_eq!(items.to_vec()?, expected);
        Ok(())
    });
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceValue)]
struct Pair<T>(T, T);

#[device_fn]
impl<T: Number> Pair<T> {
    /// It has the name of a method of numbers.
    fn abs(self) -> Self {
        Pair(self.1, self.0)
    }
}

#[kernel(workgroup = 4)]
fn shift<T: Number, M, N>(
    x: &Tensor<Pair<T>, (M, N)>,
    #[tile(1, 4)] y: &mut Tensor<Pair<T>, (M, N)>,
) {
    let (m, n) = y.origin();
    let past_the_edge = Pair(T::ONE, T::ONE + T::ONE);
    y[(0, local_id())] = x.get_or((m, n + local_id() + 1), past_the_edge).abs();
}

#[test]
fn views_and_ragged_tiles_reach_only_their_own_items() {
    on_every_device(|device| {
        let x = Tensor::from_fn(device, (3, 2), |(i, j)| Pair(10 + i as i32, 20 + j as i32))?;
        let mut y = Tensor::zeros(device, (2, 5))?;
        shift::launch(&x.transpose::<0, 1>(), &mut y.slice_mut::<1>(1..4)?)?;
        let row = |j| [Pair(0, 0), Pair(j, 11), Pair(j, 12), Pair(2, 1), Pair(0, 0)];
        assert_eq!(y.to_vec()?, [row(20), row(21)].concat());
        Ok(())
    });
}

#[test]
fn an_index_past_the_tensor_or_past_a_field_is_a_fault() {
    #[kernel]
    fn pick<N>(item: u32, row: u32, x: &Tensor<Mixed, (N,)>, #[each] y: &mut Tensor<u16, ()>) {
        y.write(x[item].table[row][0]);
    }

    on_every_device(|device| {
        let x = Tensor::from_fn(device, (2,), |(i,)| mixed(i))?;
        let pick = |item, row| {
            let mut y = Tensor::zeros(device, ())?;
            pick::launch(item, row, &x, &mut y)?;
            y.to_scalar()
        };
        assert_eq!(pick(1, 2)?, 5);
        assert!(matches!(
            pick(2, 0),
            Err(Error::OutOfRange {
                index: 2,
                bound: 2,
                ..
            })
        ));
        assert!(matches!(
            pick(0, 3),
            Err(Error::OutOfRange {
                index: 3,
                bound: 3,
                ..
            })
        ));
        Ok(())
    });
}

#[test]
fn a_whole_item_is_one_wide_access_and_a_field_is_one_word() -> Result<()> {
    #[kernel]
    fn gather<N>(x: &Tensor<Pair<Pair<f32>>, (N,)>, #[each] y: &mut Tensor<Pair<Pair<f32>>, (N,)>) {
        let whole = x[y.index()];
        y.write(Pair(whole.1, Pair(whole.0.0, x[0].0.1)));
    }

    let text = tensor_core::ir::<gather, _>()?;
    let (written, _) = text.split_once("// As a back end gets it").unwrap();
    let count = |word| written.matches(word).count();
    assert_eq!(
        [count("u32x4 = load"), count("u32 = load"), count("store")],
        [1, 1, 1],
        "{text}"
    );
    Ok(())
}

#[test]
fn they_can_be_fields_enums_or_empty_and_aliases_are_still_numbers() {
    type Scale = f32;

    #[derive(Clone, Copy, Debug, PartialEq, DeviceValue)]
    struct Nothing;

    #[derive(Tensors)]
    struct Edges<N> {
        ends: Tensor<Pair<f32>, (N,)>,
        sides: Tensor<Side, (N,)>,
        marks: Tensor<Nothing, (N,)>,
    }

    #[kernel]
    fn measure<N>(edges: &Edges<N>, #[each] y: &mut Tensor<Scale, (N,)>) {
        let (i,) = y.index();
        let Pair(from, to) = edges.ends[i];
        let Nothing = edges.marks[i];
        y.write(y.read().abs() * (to - from) * edges.sides[i] as i32 as f32);
    }

    fn through_a_view(
        edges: &Edges<usize>,
        y: &mut impl AsViewMut<Element = f32, Shape = (usize,), Role = Plain>,
    ) -> Result<()> {
        measure::launch(edges, y)
    }

    on_every_device(|device| {
        let edges = Edges {
            ends: Tensor::from_slice(device, (2,), &[Pair(1.0, 4.0), Pair(2.0, 7.0)])?,
            sides: Tensor::from_slice(device, (2,), &[Side::Left, Side::Right])?,
            marks: Tensor::zeros(device, (2,))?,
        };
        let mut y = Tensor::from_slice(device, (2,), &[-2.0, 1.0])?;
        through_a_view(&edges, &mut y)?;
        assert_eq!(y.to_vec()?, [-6.0, 5.0]);
        assert_eq!(edges.marks.to_vec()?, [Nothing; 2]);
        Ok(())
    });
}

#[test]
fn zeros_and_items_past_a_ragged_edge_are_the_first_variant() {
    type Item = (Payload, std::result::Result<u32, u32>);

    #[device_fn]
    fn weigh(payload: Payload) -> u32 {
        match payload {
            Payload::Weight(_) => 100,
            Payload::Nothing => 10,
            Payload::Range { .. } => 1000,
        }
    }

    #[kernel(workgroup = 4)]
    fn weigh_tile<N>(
        #[tile(4)] items: &mut Tensor<Item, (N,)>,
        #[tile(4)] y: &mut Tensor<u32, (N,)>,
    ) {
        let me = local_id();
        let in_place = matches!(items[me].0, Payload::Nothing) as u32;
        let whole = items[me];
        y[me] = workgroup_sum(weigh(whole.0) + in_place + 10_000 * whole.1.is_ok() as u32);
        items[me].0 = Payload::Weight(2.0);
    }

    on_every_device(|device| {
        let mut items = Tensor::<Item, _>::zeros(device, (3,))?;
        assert_eq!(items.to_vec()?, [(Payload::Nothing, Ok(0)); 3]);
        let mut y = Tensor::zeros(device, (3,))?;
        weigh_tile::launch(&mut items, &mut y)?;
        assert_eq!(y.to_vec()?, [40_044; 3]);
        assert_eq!(items.to_vec()?, [(Payload::Weight(2.0), Ok(0)); 3]);
        weigh_tile::launch(&mut items, &mut y)?;
        assert_eq!(y.to_vec()?, [40_311; 3]);
        Ok(())
    });
}

#[test]
fn what_has_no_value_on_the_other_side_is_an_error() -> Result<()> {
    let device = Device::cpu();
    let error = Tensor::<Side, _>::zeros(&device, (2,))?
        .to_vec()
        .unwrap_err();
    assert!(error.to_string().contains("item 0 is no `"), "{error}");
    let items = [
        mixed(0),
        Mixed {
            count: 1 << 32,
            ..mixed(0)
        },
    ];
    let error = Tensor::from_slice(&device, (2,), &items).unwrap_err();
    assert!(
        error.to_string().contains("`data[1].count` is 4294967296"),
        "{error}"
    );
    Ok(())
}

#[test]
fn a_users_own_decode_is_not_ambiguous() {
    trait Codec {
        fn decode(byte: u8) -> Self;
    }
    impl Codec for u32 {
        fn decode(byte: u8) -> Self {
            byte.into()
        }
    }

    fn generic<T: DeviceValue + Codec>() -> T {
        T::decode(2)
    }
    assert_eq!(u32::decode(1) + generic::<u32>(), 3);
}
