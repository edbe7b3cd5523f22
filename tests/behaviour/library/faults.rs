//! An op's fault speaks of the op and its caller, not of the kernel behind it.

use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

/// An op's result, and the line of its call.
macro_rules! located {
    ($call:expr) => {
        ($call?, line!())
    };
}

fn list<E: Element>(device: &Device, values: &[E]) -> Result<Tensor<E, (usize,)>> {
    Tensor::from_slice(device, (values.len(),), values)
}

#[test]
fn a_bad_index_is_told_as_it_was_given() {
    on_every_device(|device| {
        let x = Tensor::<f32, _>::ones(device, (2, 3))?;
        let signed = list(device, &[0, -9])?;
        let unsigned = list(device, &[u32::MAX - 8])?;
        // Both are launched before either is read, and one is read through a later op.
        let (columns, first) = located!(ops::index_select(&x, Axis::<1>, &signed));
        let (rows, second) = located!(ops::gather(&x, &unsigned));
        let fix = "Fix: keep every index at least 0 and below the length, as `ops::clamp` can; \
            a negative one doesn't count from the end";
        let error = ops::relu(&columns)?.to_vec().unwrap_err();
        assert_eq!(
            error.to_string(),
            format!(
                "`index_select` at {}:{first}: index -9 is out of range for axis 1 of `x`, \
                of length 3. {fix}",
                file!()
            )
        );
        assert!(matches!(error, Error::OutOfRange { index, given: -9, .. } if index as i32 == -9));
        assert_eq!(
            rows.to_vec().unwrap_err().to_string(),
            format!(
                "`gather` at {}:{second}: index 4294967287 is out of range for axis 0 of `table`, \
                of length 2. {fix}",
                file!()
            )
        );
        Ok(())
    });
}

#[test]
fn a_bad_divisor_names_the_op_and_its_call() {
    on_every_device(|device| {
        let a = list(device, &[i32::MIN, 7])?;
        let b = list(device, &[1, 0])?;
        for (name, (y, line), advice) in [
            ("div", located!(ops::div(&a, &b)), "`ops::select`"),
            ("rem", located!(ops::rem(&a, &b)), "`ops::select`"),
            ("div_scalar", located!(ops::div_scalar(&a, 0)), "`divisor`"),
            ("div_scalar", located!(ops::div_scalar(&a, -1)), "`divisor`"),
        ] {
            let error = y.to_vec().unwrap_err();
            let Error::DivisionByZero {
                kernel,
                location,
                fix,
                ..
            } = error
            else {
                panic!("{error}")
            };
            assert_eq!(
                (kernel, location.file, location.line),
                (name, file!(), line)
            );
            assert!(fix.contains(advice), "{fix}");
        }
        Ok(())
    });
}

#[test]
fn a_kernel_that_follows_an_op_keeps_its_own_faults() {
    #[kernel]
    fn look_up<M, N>(table: &Tensor<u32, (M,)>, #[each] y: &mut Tensor<u32, (N,)>) {
        y.write(table[table[0]]);
    }
    on_every_device(|device| {
        let table = ops::div_scalar(&list(device, &[10u32])?, 2)?;
        let mut y = list(device, &[0])?;
        look_up::launch(&table, &mut y)?;
        let result = y.to_vec();
        assert!(
            matches!(
                result,
                Err(Error::OutOfRange {
                    kernel: "look_up",
                    given: 5,
                    ..
                })
            ),
            "{result:?}"
        );
        Ok(())
    });
}
