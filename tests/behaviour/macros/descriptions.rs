//! What a kernel says about itself, with no device.

use tensor_core::prelude::*;
use tensor_core::{Access, Ownership, Result, wgsl};

dims!(Head = 64);
roles!(Scores);

#[kernel(workgroup = BLOCK, requires(M > 0))]
fn total<F: Float, M, const L: usize, const BLOCK: usize>(
    gain: f32,
    scores: &Tensor<Line<F, L>, (M, Head), Scores>,
    #[tile(BLOCK)] totals: &mut Tensor<f32, (M,)>,
) {
    let mut partials = Shared::<f32, BLOCK>::new();
    let (first_row,) = totals.origin();
    partials[local_id()] =
        subgroup_sum(scores.get_or((first_row + local_id(), 0), 0.0).sum() as f32);
    barrier();
    totals[local_id()] = gain * partials[0];
}

#[kernel]
fn count<S>(#[each] values: &Tensor<u32, S>, #[scatter] counts: &mut Tensor<u32, (usize,)>) {
    counts.fetch_add(values.read(), 1);
}

#[test]
fn a_description_prints_as_a_tree() {
    let expected = "\
kernel total
├─ arguments
│  ├─ gain: scalar, f32
│  ├─ scores: input, F, (M, Head = 64), lines of 4, role Scores
│  └─ totals: output, f32, (M,), #[tile(32)]
├─ constants: L = 4, BLOCK = 32
├─ requires: M > 0
├─ workgroup: 32 invocations
├─ grid: one workgroup per tile of `totals`: ceil(M / 32) in all
├─ shared memory: at most 16384 bytes
│  └─ Shared<f32, BLOCK>: 128 bytes
└─ device features: subgroups (emulated where missing)";
    assert_eq!(describe::<total<4, 32>>().to_string(), expected);
}

#[test]
fn programs_can_inspect_a_description() {
    let description = describe::<total<2, 64>>();
    let [gain, scores, totals] = &description.params[..] else {
        panic!("{description}")
    };
    assert_eq!(
        (gain.access, scores.access, totals.access),
        (Access::Scalar, Access::Read, Access::Write)
    );
    assert_eq!(
        (scores.element, scores.role, scores.line_size),
        (Some("F"), Some("Scores"), Some(2))
    );
    let dims: Vec<_> = scores
        .dims
        .iter()
        .flatten()
        .map(|dim| (dim.name, dim.fixed))
        .collect();
    assert_eq!(dims, [("M", None), ("Head", Some(64))]);
    assert_eq!(totals.ownership, Some(Ownership::Tile(vec![Some(64)])));
    assert_eq!(
        (description.workgroup_size, description.shared[0].bytes),
        (64, Some(256))
    );
}

#[test]
fn a_generic_shape_has_a_name_and_no_dimensions() {
    let description = describe::<count>();
    assert_eq!(
        (
            description.params[0].shape.as_deref(),
            &description.params[0].dims
        ),
        (Some("S"), &None)
    );
    assert_eq!(description.params[1].ownership, Some(Ownership::Scatter));
    assert_eq!(description.grid, "one invocation per element of `values`");
}

#[test]
fn the_shader_keeps_the_users_names_and_follows_the_element_type() -> Result<()> {
    let (single, half) = (wgsl::<total<4, 32>, f32>()?, wgsl::<total<4, 32>, f16>()?);
    for name in ["gain", "scores", "totals", "partials"] {
        assert!(single.contains(name), "no `{name}` in:\n{single}");
    }
    assert!(
        half.contains("f16") && !single.contains("f16"),
        "{single}\n{half}"
    );
    Ok(())
}
