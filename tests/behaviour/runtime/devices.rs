//! Listing and choosing devices, copies between them, and limits that differ among them.

use tensor_core::prelude::*;
use tensor_core::{DeviceChoice, Error, Result};
use tests::on_every_device;

use super::pick;

#[test]
fn a_device_in_use_is_listed_and_opens_by_its_choice() {
    let list = Device::list();
    assert_eq!(list.last().unwrap().choice, DeviceChoice::Cpu);
    on_every_device(|device| {
        let listed = list.iter().find(|listed| listed.name == device.name());
        assert_eq!(Device::open(listed.unwrap().choice)?.name(), device.name());
        Ok(())
    });
    assert!(matches!(
        Device::open(DeviceChoice::Cuda(99)),
        Err(Error::NoCuda { .. })
    ));
    assert!(matches!(
        Device::open(DeviceChoice::Gpu(99)),
        Err(Error::NoGpu { .. })
    ));
}

#[test]
fn a_copy_between_any_two_devices_has_the_data_or_the_fault() {
    on_every_device(|from| {
        let data = Vec::from_iter(1..=1001);
        let x = Tensor::from_slice(from, (data.len(),), &data)?;
        let zeros = Tensor::<u8, _>::zeros(from, (7,))?;
        let empty = Tensor::<f32, _>::zeros(from, (0,))?;
        let mut poisoned = Tensor::zeros(from, (1,))?;
        pick::launch(&x, 5000, &mut poisoned)?;
        on_every_device(|to| {
            let copy = ops::add(&x, &x)?.to_device(to)?;
            assert!(copy.device() == to);
            assert!(copy.to_vec()?.into_iter().eq(data.iter().map(|x| 2 * x)));
            assert_eq!(zeros.to_device(to)?.to_vec()?, [0; 7]);
            assert!(empty.to_device(to)?.is_empty());
            let refused = poisoned.to_device(to);
            assert!(matches!(
                refused,
                Err(Error::OutOfRange { index: 5000, .. })
            ));
            Ok(())
        });
        Ok(())
    });
}

/// 227 KiB, which is all that an H100 has.
const WORDS: usize = 227 * 256;

#[kernel(shared_bytes = 4 * WORDS)]
fn reverse_all(
    x: &Tensor<u32, (Fixed<WORDS>,)>,
    #[tile(WORDS)] y: &mut Tensor<u32, (Fixed<WORDS>,)>,
) {
    let mut all = Shared::<u32, WORDS>::new();
    for i in (local_id()..WORDS as u32).step_by(256) {
        all[i] = x[i];
    }
    barrier();
    for i in (local_id()..WORDS as u32).step_by(256) {
        y[i] = all[WORDS as u32 - 1 - i];
    }
}

#[test]
fn a_kernel_may_take_all_the_shared_memory_that_there_is() {
    on_every_device(|device| {
        let x = Tensor::from_fn(device, (Fixed,), |(i,)| i as u32)?;
        let mut y = Tensor::zeros(device, (Fixed,))?;
        let launched = reverse_all::launch(&x, &mut y);
        if (device.capabilities().max_shared_bytes as usize) < 4 * WORDS {
            assert!(matches!(launched, Err(Error::OverLimit { .. })));
            return Ok(());
        }
        launched?;
        assert!(y.to_vec()?.into_iter().eq((0..WORDS as u32).rev()));
        Ok(())
    });
}

#[kernel]
fn ends<N>(table: [u32; 1200], #[each] y: &mut Tensor<u32, (N,)>) {
    y.write(table[0] + table[1199]);
}

#[test]
fn scalar_arguments_may_take_over_4_kib() {
    on_every_device(|device| {
        let mut results = [Tensor::zeros(device, (1,))?, Tensor::zeros(device, (1,))?];
        for (step, y) in (1..).zip(&mut results) {
            ends::launch(std::array::from_fn(|i| 5 + step * i as u32), y)?;
        }
        assert_eq!(
            [results[0].to_vec()?, results[1].to_vec()?],
            [[1209], [2408]]
        );
        Ok(())
    });
}

#[test]
fn a_dump_has_the_ptx_of_each_generation_with_its_rust_line() {
    let folder = tempfile::tempdir().unwrap();
    tests::in_own_process(
        "runtime::devices::a_dump_has_the_ptx_of_each_generation_with_its_rust_line",
        &format!(
            "export TENSOR_CORE_DUMP_PTX='{}/new'",
            folder.path().display()
        ),
        || {
            let line = line!() + 3;
            #[kernel]
            fn seven<N>(#[each] y: &mut Tensor<u32, (N,)>) {
                y.write(7);
            }
            seven::launch(&mut Tensor::zeros(&Device::cpu(), (1,))?)?;
            let mut targets = Vec::new();
            for file in std::fs::read_dir(std::env::var("TENSOR_CORE_DUMP_PTX")?)? {
                let text = std::fs::read_to_string(file?.path())?;
                assert!(text.contains(&format!(".loc 1 {line} 0")), "{text}");
                assert!(text.contains("runtime/devices.rs\""), "{text}");
                targets.extend(
                    text.lines()
                        .find_map(|line| line.strip_prefix(".target "))
                        .map(String::from),
                );
            }
            targets.sort();
            assert_eq!(targets, ["sm_75", "sm_80", "sm_90"]);
            Ok(())
        },
    );
}

#[test]
fn only_cuda_describes_registers_and_spills() -> Result<()> {
    #[kernel]
    fn tally<const BINS: usize, N>(x: &Tensor<u32, (N,)>, #[each] y: &mut Tensor<u32, (N,)>) {
        let mut counts = [0; BINS];
        for i in x.axis::<0>() {
            counts[x[i] % BINS as u32] += 1;
        }
        y.write(counts[y.read() % BINS as u32]);
    }
    let mut on_cpu = tensor_core::describe_on::<tally<1>, _>(&Device::cpu())?;
    on_cpu.analysis = None;
    assert_eq!(on_cpu, describe::<tally<1>>());
    let Some(device) = tests::cuda_device() else {
        return Ok(());
    };
    let small = tensor_core::describe_on::<tally<1>, _>(&device)?;
    let resources = small.resources.unwrap();
    assert!((2..64).contains(&resources.registers) && resources.spilled_bytes == 0);
    assert!(small.to_string().ends_with(" registers, 0 bytes spilled"));
    let large = tensor_core::describe_on::<tally<500>, _>(&device)?;
    assert!(large.resources.unwrap().spilled_bytes >= 2000);
    Ok(())
}
