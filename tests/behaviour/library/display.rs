//! Printing tensors.

use tensor_core::Result;
use tensor_core::prelude::*;

dims!(Batch, Head = 3);
roles!(Logits);

#[test]
fn a_small_tensor_prints_whole_and_aligned() -> Result<()> {
    let x = Tensor::from_slice(
        &Device::cpu(),
        (Batch(2), Head),
        &[1.0, -22.5, f32::NAN, 0.125, 5.0, 6.0],
    )?
    .with_role(Logits);
    let expected = "f32 (Batch(2), Head) Logits\n[[  1.0000, -22.5000,      NaN],\n [  0.1250,   5.0000,   6.0000]]";
    assert_eq!(x.to_string(), expected);
    assert_eq!(
        format!("{:.1}", x.at::<1>(1)?),
        "f32 (Batch(2),) Logits\n[-22.5,   5.0]"
    );
    Ok(())
}

#[test]
fn a_large_tensor_prints_its_corners() -> Result<()> {
    let x = Tensor::from_fn(&Device::cpu(), (2, 9, 100), |(a, b, c)| {
        (a * 1000 + b * 100 + c) as i32
    })?;
    let expected = "i32 (2, 9, 100)
[[[   0,    1,    2, ...,   97,   98,   99],
  [ 100,  101,  102, ...,  197,  198,  199],
  [ 200,  201,  202, ...,  297,  298,  299],
  ...,
  [ 600,  601,  602, ...,  697,  698,  699],
  [ 700,  701,  702, ...,  797,  798,  799],
  [ 800,  801,  802, ...,  897,  898,  899]],

 [[1000, 1001, 1002, ..., 1097, 1098, 1099],
";
    assert_eq!(&x.to_string()[..expected.len()], expected);
    let row = x.at::<0>(0)?.at::<0>(0)?.to_string();
    assert_eq!(
        Vec::from_iter(row.lines().map(str::len)),
        [10, 100, 100, 100, 100]
    );
    Ok(())
}

#[test]
fn odd_tensors_print() -> Result<()> {
    let device = Device::cpu();
    assert_eq!(Tensor::scalar(&device, true)?.to_string(), "bool ()\ntrue");
    assert_eq!(
        Tensor::<u8, _>::zeros(&device, (3, 0))?.to_string(),
        "u8 (3, 0)\n[]"
    );
    assert_eq!(
        Tensor::from_slice(&device, (2,), &[1e-7, 0.0])?.to_string(),
        "f32 (2,)\n[1.0000e-7,  0.0000e0]"
    );
    assert_eq!(
        format!("{:.65535}", Tensor::scalar(&device, 0.5)?),
        format!("f32 ()\n{:.149}", 0.5)
    );
    let poisoned = ops::div_scalar(&Tensor::scalar(&device, 1)?, 0)?.to_string();
    assert!(
        poisoned.contains("unreadable") && poisoned.contains("division by zero"),
        "{poisoned}"
    );
    Ok(())
}
