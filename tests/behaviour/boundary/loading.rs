//! Structs of weights, loaded from checkpoints.

use tensor_core::io::{Checkpoint, HostTensor, Load, Loader};
use tensor_core::prelude::*;
use tensor_core::{Error, Result};
use tests::on_every_device;

dims!(Hidden, Inner, Kinds = 2);
roles!(Gate);

#[derive(Debug, Load)]
struct Linear<Out: Dim, In: Dim, R: Role = Plain> {
    weight: Tensor<f32, (Out, In), R>,
    bias: Option<Tensor<f32, (Out,)>>,
}

#[derive(Debug, Load)]
struct Layer {
    #[load(name = "mlp.up")]
    up: Linear<Inner, Hidden, Gate>,
    #[load(flatten)]
    down: Linear<Hidden, Inner>,
}

#[derive(Debug, Load)]
#[load(prefix = "encoder")]
struct Model {
    r#type: Tensor<f32, (Kinds, Hidden)>,
    layers: Vec<Layer>,
}

/// Each tensor is filled with its place in the list.
fn checkpoint(shapes: &[(&str, &[usize])]) -> Checkpoint {
    let tensors = shapes.iter().enumerate().map(|(place, (name, shape))| {
        HostTensor::from_slice(*name, shape, &vec![place as f32; shape.iter().product()]).unwrap()
    });
    Checkpoint::new(tensors).unwrap()
}

const GOOD: [(&str, &[usize]); 7] = [
    ("encoder.type", &[2, 3]),
    ("encoder.layers.0.mlp.up.weight", &[5, 3]),
    ("encoder.layers.0.weight", &[3, 5]),
    ("encoder.layers.1.mlp.up.weight", &[5, 3]),
    ("encoder.layers.1.weight", &[3, 5]),
    ("encoder.layers.1.bias", &[3]),
    ("unused", &[1]),
];

#[track_caller]
fn mismatches<T: std::fmt::Debug>(result: Result<T>) -> Vec<String> {
    let Err(Error::Checkpoint { mismatches, .. }) = result else {
        panic!("{result:?}")
    };
    mismatches.iter().map(ToString::to_string).collect()
}

#[test]
fn prefixes_renames_layers_options_and_roles_load() {
    on_every_device(|device| {
        let model: Model = Loader::new(device, &checkpoint(&GOOD)).load()?;
        assert_eq!(
            (model.r#type.shape(), model.layers.len()),
            ((Kinds, Hidden(3)), 2)
        );
        let gate: &Tensor<f32, (Inner, Hidden), Gate> = &model.layers[1].up.weight;
        assert_eq!(gate.to_vec()?, [3.0; 15]);
        assert_eq!(model.layers[0].down.weight.to_vec()?, [2.0; 15]);
        assert!(model.layers[0].down.bias.is_none());
        assert_eq!(
            model.layers[1].down.bias.as_ref().unwrap().to_vec()?,
            [5.0; 3]
        );
        Ok(())
    });
}

#[test]
fn all_mismatches_are_reported_at_once() {
    let mut shapes = GOOD;
    shapes[2].1 = &[5, 3];
    shapes[4].0 = "encoder.layers.1.wieght";
    shapes[5].1 = &[3, 1];
    assert_eq!(
        mismatches(
            Loader::new(&Device::cpu(), &checkpoint(&shapes))
                .dim(Inner(5))
                .load::<Model>()
        ),
        [
            "`encoder.layers.0.weight` is f32 [5, 3], but f32 [Hidden = 3 as in `encoder.type`, Inner = 5] is needed",
            "`encoder.layers.1.weight` is missing, but f32 [Hidden = 3 as in `encoder.type`, Inner = 5] is needed",
            "`encoder.layers.1.bias` is f32 [3, 1], but f32 [Hidden = 3 as in `encoder.type`] is needed",
        ]
    );
}

#[test]
fn a_tensor_that_does_not_fit_does_not_blame_the_others() {
    let mut shapes = GOOD;
    shapes[0].1 = &[3, 2];
    let found = mismatches(Loader::new(&Device::cpu(), &checkpoint(&shapes)).load::<Model>());
    assert_eq!(
        found,
        ["`encoder.type` is f32 [3, 2], but f32 [Kinds = 2, Hidden] is needed"]
    );
}

#[test]
fn layers_are_counted_by_the_caller_or_by_the_checkpoint() -> Result<()> {
    type Biases = Vec<Tensor<f32, (Hidden,)>>;
    let (device, file) = (
        Device::cpu(),
        checkpoint(&[("m.0", &[1]), ("m.1", &[1]), ("m.3", &[1]), ("mm.2", &[1])]),
    );
    let loader = || Loader::new(&device, &file).prefix("m.");
    assert_eq!(loader().count("", 1).load::<Biases>()?.len(), 1);
    assert_eq!(
        loader().load::<[Tensor<f32, (Hidden,)>; 2]>()?[1].to_vec()?,
        [1.0]
    );
    assert_eq!(
        mismatches(loader().load::<Biases>()),
        ["`m.2` is missing, but item 3 of 4 is needed"]
    );
    assert_eq!(
        mismatches(loader().count("", usize::MAX).load::<Biases>()).len(),
        1
    );
    assert_eq!(
        mismatches(loader().prefix("n").load::<Biases>()),
        ["`n.0` is missing, but item 1 of 1 is needed"]
    );
    Ok(())
}

#[test]
fn element_types_convert_only_on_request() -> Result<()> {
    let (device, file) = (
        Device::cpu(),
        Checkpoint::new([HostTensor::from_slice("ids", &[2], &[7, 300])?])?,
    );
    let loader = || Loader::new(&device, &file).prefix("ids");
    assert_eq!(
        mismatches(loader().load::<Tensor<u32, (usize,)>>()),
        ["`ids` is i32 [2], but u32 [_] is needed"]
    );
    assert_eq!(
        loader()
            .convert()
            .load::<Tensor<u32, (usize,)>>()?
            .to_vec()?,
        [7, 300]
    );
    assert!(matches!(
        loader().convert().load::<Tensor<u8, (usize,)>>(),
        Err(Error::Conversion { index: 1, .. })
    ));
    Ok(())
}

#[test]
fn wide_integers_load_unasked_where_they_fit() -> Result<()> {
    let ids = HostTensor::from_slice("ids", &[2], &[7, 300])?;
    let file = Checkpoint::new([ids.convert(tensor_core::io::DataType::I64)?])?;
    let loader = || Loader::new(&Device::cpu(), &file).prefix("ids");
    assert_eq!(
        loader().load::<Tensor<u32, (usize,)>>()?.to_vec()?,
        [7, 300]
    );
    let error = loader().load::<Tensor<u8, (usize,)>>().unwrap_err();
    assert!(
        error
            .to_string()
            .starts_with("element 1 of `ids` is 300, which doesn't fit in u8")
    );
    assert_eq!(
        mismatches(loader().load::<Tensor<f32, (usize,)>>()),
        ["`ids` is i64 [2], but f32 [_] is needed"]
    );
    Ok(())
}

#[test]
fn a_generator_makes_weights_of_the_given_extents() -> Result<()> {
    let device = Device::cpu();
    let loader = || {
        Loader::from_fn(&device, |name, shape| {
            vec![name.len() as f32; shape.iter().product()]
        })
    };
    let model: Model = loader()
        .dim(Hidden(1))
        .dim(Inner(4))
        .count("encoder.layers", 3)
        .load()?;
    assert_eq!(
        (model.r#type.to_vec()?, model.layers.len()),
        (vec![12.0; 2], 3)
    );
    assert_eq!(model.layers[2].up.weight.shape(), (Inner(4), Hidden(1)));
    assert_eq!(mismatches(loader().load::<Model>()).len(), 2);
    Ok(())
}

#[test]
fn names_in_a_checkpoint_are_unique() -> Result<()> {
    let x = HostTensor::from_slice("x", &[], &[1])?;
    assert!(matches!(
        Checkpoint::new([x.clone(), x]),
        Err(Error::DuplicateName { .. })
    ));
    let merged = checkpoint(&[("b", &[1])]).merge(checkpoint(&[("a", &[2])]))?;
    assert_eq!(
        (merged.names().collect::<Vec<_>>(), merged.shape("a")),
        (vec!["a", "b"], Some(&[2][..]))
    );
    assert!(matches!(merged.read("c"), Err(Error::MissingTensor { .. })));
    assert!(matches!(
        merged.merge(checkpoint(&[("a", &[1])])),
        Err(Error::DuplicateName { .. })
    ));
    Ok(())
}
