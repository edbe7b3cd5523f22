//! Scans, shifts and atomics, on numbers of 64 bits too.

use tensor_core::Error;
use tensor_core::lang::{
    subgroup_shuffle_down, subgroup_shuffle_up, workgroup_exclusive_sum, workgroup_inclusive_sum,
};
use tensor_core::numbers::F64;
use tensor_core::prelude::*;
use tests::on_every_device;

use super::vector;

const SIZE: usize = 96;
const COLUMNS: usize = 11;

#[kernel(workgroup = SIZE)]
fn exchange(
    x: &Tensor<i64, (Fixed<SIZE>,)>,
    #[tile(SIZE, ..)] y: &mut Tensor<i64, (Fixed<SIZE>, Fixed<COLUMNS>)>,
) {
    let me = local_id();
    let value = x[me];
    y[(me, 0)] = subgroup_size() as i64;
    y[(me, 1)] = workgroup_inclusive_sum(value);
    y[(me, 2)] = workgroup_exclusive_sum(value as i32) as i64;
    y[(me, 3)] = workgroup_min(value);
    y[(me, 4)] = workgroup_broadcast(value);
    y[(me, 5)] = subgroup_shuffle_up(value, 3);
    y[(me, 6)] = subgroup_shuffle_down(value, me % 3);
    if me % 3 != 1 {
        y[(me, 7)] = subgroup_sum(value);
        y[(me, 8)] = subgroup_exclusive_sum(value);
        y[(me, 9)] = subgroup_max(value);
        y[(me, 10)] = subgroup_product(value | 1);
    }
}

#[test]
fn scans_and_shifts_agree_with_loops() {
    let data =
        Vec::from_iter((1..=SIZE as i64).map(|i| i.wrapping_mul(0x1e37_79b9_7f4a_7c15) >> 8));
    let sum = |values: &[i64]| values.iter().sum::<i64>();
    on_every_device(|device| {
        let mut y = Tensor::zeros(device, (Fixed, Fixed))?;
        exchange::launch(&Tensor::from_slice(device, (Fixed,), &data)?, &mut y)?;
        for (me, found) in y.to_vec()?.chunks(COLUMNS).enumerate() {
            let size = found[0] as usize;
            let lane = me % size;
            let active = |end: usize| {
                let members = (me - lane..end.min(SIZE)).filter(|other| other % 3 != 1);
                Vec::from_iter(members.map(|other| data[other]))
            };
            let all = active(me - lane + size);
            let whole = [
                sum(&data[..=me]),
                (sum(&data[..me]) as i32).into(),
                data.iter().copied().min().unwrap(),
                data[0],
                data[if lane >= 3 { me - 3 } else { me }],
            ];
            assert_eq!(found[1..6], whole, "for invocation {me}");
            let above = if lane + me % 3 < size {
                me + me % 3
            } else {
                me
            };
            assert!(data.get(above).is_none_or(|&value| value == found[6]));
            if me % 3 != 1 {
                let product = all
                    .iter()
                    .fold(1, |product: i64, x| product.wrapping_mul(x | 1));
                let most = all.iter().copied().max().unwrap();
                assert_eq!(found[7..], [sum(&all), sum(&active(me)), most, product]);
            }
        }
        Ok(())
    });
}

#[kernel(workgroup = 64)]
fn flag<N>(#[each] x: &Tensor<f32, (N,)>, #[scatter] flags: &mut Tensor<f32, (Fixed<2>,)>) {
    if x.read() > 0.0 {
        flags.store(1, x.read());
    }
}

#[test]
fn atomic_stores_to_one_element_are_no_race() {
    on_every_device(|device| {
        let mut flags = Tensor::zeros(device, (Fixed,))?;
        flag::launch(&vector(device, &[2.5, -1.0].repeat(100))?, &mut flags)?;
        assert_eq!(flags.to_vec()?, [0.0, 2.5]);
        Ok(())
    });
}

#[kernel(workgroup = 64)]
fn tally<N>(
    #[tile(64)] x: &Tensor<i64, (N,)>,
    #[scatter] totals: &mut Tensor<i64, (Fixed<4>,)>,
    #[scatter] floats: &mut Tensor<F64, (Fixed<2>,)>,
) {
    let value = x[x.origin().0 + local_id()];
    let mut partial = Shared::<i64, 1>::zeroed();
    partial.fetch_add(0, value);
    barrier();
    if local_id() == 0 {
        totals.fetch_add(0, partial[0]);
    }
    totals.fetch_min(1, value);
    totals.fetch_xor(2, value);
    totals.compare_exchange(3, 0, 1 << 40);
    floats.fetch_add(0, value as F64);
    floats.fetch_max(1, value as F64);
}

#[test]
fn atomics_of_64_bits_work_where_the_device_has_them() {
    let data = Vec::from_iter((0..128i64).map(|i| (i * 37 % 101 - 40) * 0x1_0000_0301));
    let sum = data.iter().sum();
    let xor = data.iter().fold(0, |bits, x| bits ^ x);
    on_every_device(|device| {
        let mut totals = Tensor::zeros(device, (Fixed,))?;
        let mut floats = Tensor::zeros(device, (Fixed,))?;
        let outcome = tally::launch(&vector(device, &data)?, &mut totals, &mut floats);
        if !(device.capabilities().atomics_64 && device.capabilities().f64) {
            assert!(matches!(outcome, Err(Error::MissingFeature { .. })));
            return Ok(());
        }
        outcome?;
        assert_eq!(totals.to_vec()?, [sum, -40 * 0x1_0000_0301, xor, 1 << 40]);
        assert_eq!(
            F64::peel(&floats.to_vec()?),
            [sum as f64, 60.0 * 4294968065.0]
        );
        Ok(())
    });
}

#[test]
fn a_device_without_them_names_them() {
    #[kernel]
    fn count<N>(#[each] x: &Tensor<u32, (N,)>, #[scatter] total: &mut Tensor<u64, (Fixed<1>,)>) {
        total.fetch_add(0, x.read() as u64);
    }
    let device = Device::builder().portable(true).cpu();
    let mut total = Tensor::zeros(&device, (Fixed,)).unwrap();
    let error = count::launch(&vector(&device, &[1]).unwrap(), &mut total).unwrap_err();
    assert!(error.to_string().contains("64-bit atomics"), "{error}");
}
