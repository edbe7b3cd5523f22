//! Kernels work wherever they are written, and whatever they name things.

use std::sync::LazyLock;

use tensor_core::Result;
use tensor_core::prelude::*;

fn numbers(values: &[f32]) -> Result<Tensor<f32, (usize,)>> {
    static DEVICE: LazyLock<Device> = LazyLock::new(Device::cpu);
    Tensor::from_slice(&DEVICE, (values.len(),), values)
}

#[test]
fn arguments_can_have_any_name() -> Result<()> {
    #[kernel]
    fn odd<N>(
        launch: f32,
        r#type: &Tensor<f32, (N,)>,
        __0: f32,
        (figure, limit): (f32, f32),
        _: u32,
        argument_4: f32,
        #[each] odd: &mut Tensor<f32, (N,)>,
    ) {
        let (__probe0, __conditions, __s, body) = (launch, __0, figure, limit);
        odd.write(r#type[odd.index()] + __probe0 + __conditions + __s + body + argument_4);
    }

    let mut odd = numbers(&[0.0])?;
    odd::launch(1.0, &numbers(&[2.0])?, 4.0, (8.0, 16.0), 0, 32.0, &mut odd)?;
    assert_eq!(odd.to_vec()?, [63.0]);
    assert_eq!(describe::<odd>().params[1].name, "type");
    Ok(())
}

#[test]
fn generics_and_kernels_can_have_any_name() -> Result<()> {
    dims!(B);

    #[kernel(workgroup = B)]
    fn r#loop<Found: Float, Expected, #[values(1, 2)] const B: usize, const SIZE: usize>(
        #[each] x: &mut Tensor<Line<Found, SIZE>, (Expected,)>,
    ) {
        x.write(x.read() * (B as Found).splat());
    }

    let mut x = numbers(&[1.0, 2.0])?.with_dims::<(B,)>()?;
    r#loop::<2, 2>::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [2.0, 4.0]);
    Ok(())
}

#[test]
fn the_users_items_hide_nothing_that_generated_code_needs() -> Result<()> {
    #[allow(dead_code, non_upper_case_globals, unused_macros)]
    mod bare {
        struct Option;
        struct Result;
        struct Vec;
        struct Sized;
        const figure: u32 = 0;
        const limit: u32 = 0;
        const argument: u32 = 0;
        const extent: u32 = 0;
        mod core {}
        mod std {}
        mod tensor_core {}

        ::tensor_core::dims!(pub Rows, pub Four = 4);

        #[::tensor_core::device_fn]
        fn next(value: f32) -> f32 {
            value + 1.0
        }

        #[::tensor_core::kernel(workgroup = 4)]
        pub fn increment(#[tile(4)] x: &mut ::tensor_core::Tensor<f32, (Four,)>) {
            for lane in ::tensor_core::lang::local_id()..=::tensor_core::lang::local_id() {
                x[lane] = next(x[lane]);
            }
        }
    }

    let mut x = numbers(&[1.0; 4])?.with_dims::<(bare::Four,)>()?;
    bare::increment::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [2.0; 4]);
    Ok(())
}

#[test]
fn macro_rules_keep_their_variables_apart_from_the_callers() -> Result<()> {
    macro_rules! map {
        ($name:ident, $element:ty, |$value:ident| $formula:expr) => {
            #[kernel]
            fn $name<N>(#[each] y: &mut Tensor<$element, (N,)>) {
                let $value = y.read();
                let offset = 100.0;
                y.write($formula * 2.0 + offset);
            }
        };
    }
    map!(named_as_a_local, f32, |offset| offset + 1.0);
    map!(named_as_the_output, f32, |y| y + 1.0);

    let mut x = numbers(&[1.0])?;
    named_as_a_local::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [104.0]);
    named_as_the_output::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [310.0]);
    Ok(())
}

#[test]
fn macro_rules_can_supply_names_types_and_whole_bodies() -> Result<()> {
    macro_rules! define {
        ($(#[$doc:meta])* $vis:vis $name:ident($first:ident: $ty:ty, $out:ident), $size:expr, $body:block) => {
            $(#[$doc])*
            #[kernel(workgroup = $size)]
            $vis fn $name($first: $ty, scale: f32, #[tile($size)] $out: &mut Tensor<f32, (usize,)>) $body
        };
    }
    define!(
        #[allow(unused_variables)]
        pub(crate) copy(scale: &Tensor<f32, (usize,)>, y),
        1 + 1,
        { y[local_id()] = scale[local_id()] }
    );

    let mut y = numbers(&[0.0; 2])?;
    copy::launch(&numbers(&[5.0, 6.0])?, 9.0, &mut y)?;
    assert_eq!(y.to_vec()?, [5.0, 6.0]);
    Ok(())
}

#[test]
fn a_kernel_in_a_function_sees_its_items() -> Result<()> {
    const STEP: f32 = 3.0;
    roles!(Counter);

    #[device_fn]
    fn stepped(value: f32) -> f32 {
        value + STEP
    }

    #[kernel]
    fn step<N>(#[each] x: &mut Tensor<f32, (N,), Counter>) {
        x.write(stepped(x.read()));
    }

    let mut x = numbers(&[1.0])?.with_role(Counter);
    step::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [4.0]);
    Ok(())
}

#[test]
fn lengths_can_be_constants_of_any_integer_type() -> Result<()> {
    const KEYS: u32 = 8;

    #[kernel(workgroup = 1)]
    fn lengths(#[tile(..)] y: &mut Tensor<f32, (usize,)>) {
        let (shared, local): (_, [f32; KEYS]) =
            (Shared::<f32, { KEYS / 4 }>::zeroed(), [0.0; KEYS]);
        (y[0], y[1]) = (shared.len() as f32, local.len() as f32);
    }

    let mut y = numbers(&[0.0; 2])?;
    lengths::launch(&mut y)?;
    assert_eq!(y.to_vec()?, [2.0, 8.0]);
    Ok(())
}

#[test]
fn cfg_chooses_between_kernels() -> Result<()> {
    #[kernel]
    #[cfg(test)]
    fn set<N>(#[each] x: &mut Tensor<f32, (N,)>) {
        x.write(1.0);
    }

    #[kernel]
    #[cfg(not(test))]
    fn set<N>(#[each] x: &mut Tensor<f32, (N,)>) {
        x.write(2.0);
    }

    let mut x = numbers(&[0.0])?;
    set::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [1.0]);
    Ok(())
}

#[test]
fn helpers_that_only_share_names_are_no_cycle() -> Result<()> {
    mod up {
        #[tensor_core::device_fn]
        pub fn first(value: f32) -> f32 {
            second(value) + 1.0
        }

        #[tensor_core::device_fn]
        fn second(value: f32) -> f32 {
            value * 2.0
        }
    }

    #[device_fn]
    fn second(value: f32) -> f32 {
        first(value) * 10.0
    }

    #[device_fn]
    fn first(value: f32) -> f32 {
        up::first(value)
    }

    #[kernel]
    fn apply<N>(#[each] x: &mut Tensor<f32, (N,)>) {
        x.write(second(x.read()));
    }

    let mut x = numbers(&[1.0])?;
    apply::launch(&mut x)?;
    assert_eq!(x.to_vec()?, [30.0]);
    Ok(())
}

#[test]
fn a_bodys_constant_hides_nothing_from_the_signature() {
    const SIZE: usize = 2;

    #[kernel(workgroup = SIZE)]
    fn sizes<N>(#[tile(SIZE)] y: &mut Tensor<u32, (N,)>) {
        const SIZE: usize = 2048;
        let block = Shared::<u32, SIZE>::zeroed();
        y[local_id()] = block.len() + workgroup_size() * 10 + local_id();
    }

    tests::on_every_device(|device| {
        let mut y = Tensor::zeros(device, (3,))?;
        sizes::launch(&mut y)?;
        assert_eq!(y.to_vec()?, [2068, 2069, 2068]);
        Ok(())
    });
}
