//! What `check` and `describe` say of a kernel.

use tensor_core::analysis::{Analysis, Proof, check};
use tensor_core::dynamic::Argument;
use tensor_core::prelude::*;
use tensor_core::{Error, Result, describe_on};

use crate::language::marked_line;

fn line(mark: &str) -> u32 {
    marked_line(include_str!("proofs.rs"), mark)
}

fn claims(analysis: &Analysis) -> [String; 3] {
    let proofs = [
        &analysis.race_free,
        &analysis.all_written,
        &analysis.in_range,
    ];
    proofs.map(|proof| match proof {
        Proof::DependsOnData(lines) | Proof::DependsOnExtents(lines) => {
            let cause = proof.to_string().contains("data").then_some("data");
            let lines = Vec::from_iter(lines.iter().map(|location| location.line));
            format!("{} {lines:?}", cause.unwrap_or("extents"))
        }
        other => format!("{other:?}"),
    })
}

#[kernel(workgroup = 64)]
fn rotate<F: Float, N>(by: u32, #[tile(64)] y: &mut Tensor<F, (N,)>) {
    let mut block = Shared::<F, 64>::new();
    block[local_id() + by] = y[local_id()]; // moved
    barrier();
    y[local_id()] = block[local_id()];
}

#[test]
fn check_needs_only_shapes_and_takes_a_scalar_that_is_left_out_as_data() -> Result<()> {
    let y = Argument::shape("y", &[100]);
    let by = |by: u32| check::<rotate, f32>(&[y.clone(), Argument::scalar("by", by)]);
    assert_eq!(claims(&by(0)?), ["Proven"; 3]);
    assert!(matches!(by(1), Err(Error::OutOfRange { index: 64, .. })));

    let moved = format!("data [{}]", line("moved"));
    let analysis = check::<rotate, f32>(&[y])?;
    assert_eq!(claims(&analysis), [&moved, "Proven", &moved]);
    assert_eq!(analysis.extents, "N = 100");
    Ok(())
}

#[kernel(requires(step < N))]
fn thin<N, M>(
    step: u32,
    x: &Tensor<Line<f32, 4>, (N,)>,
    bias: Option<&Tensor<f32, (M,)>>,
    #[each] y: &mut Tensor<f32, (M,)>,
) {
    let (i,) = y.index();
    y.write(x[i * step][0] + bias.map_or(0.0, |bias| bias[i]));
}

#[test]
fn check_refuses_what_a_launch_would() -> Result<()> {
    let run = |x: &[usize], more: &[Argument<'_>]| {
        let shapes = [Argument::shape("x", x), Argument::shape("y", &[4])];
        check::<thin, _>(&[&shapes, more].concat())
    };
    let step = [Argument::scalar("step", 2u32)];
    assert_eq!(claims(&run(&[28], &step)?), ["Proven"; 3]);
    assert!(matches!(run(&[24], &step), Err(Error::OutOfRange { .. })));
    assert!(matches!(run(&[27], &step), Err(Error::LineMisfit { .. })));
    assert!(matches!(run(&[0], &step), Err(Error::Requirement { .. })));
    assert!(matches!(
        run(&[4, 7], &step),
        Err(Error::ArgumentMismatch { .. })
    ));
    assert!(matches!(
        run(&[28], &[]),
        Err(Error::MissingArgument { .. })
    ));
    let bias = [step[0].clone(), Argument::shape("bias", &[5])];
    assert!(matches!(
        run(&[28], &bias),
        Err(Error::ExtentMismatch { .. })
    ));
    Ok(())
}

#[kernel(workgroup = 64)]
fn late_race<N>(#[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let is_chosen = y.origin().0 == 64 * 100_000;
    y[select(is_chosen, 0, local_id())] = 1;
}

#[test]
fn what_it_has_no_time_for_is_not_proven() -> Result<()> {
    let run = |len| check::<late_race, _>(&[Argument::shape("y", &[len])]);
    assert_eq!(run(1000)?.race_free, Proof::Proven);
    assert!(matches!(run(64 * 100_001), Err(Error::Race { .. })));
    assert_eq!(run(64 * 200_000)?.race_free, Proof::Unfinished);
    Ok(())
}

#[kernel(workgroup = 4)]
fn corner<A, B, C>(#[tile(.., .., ..)] y: &mut Tensor<u32, (A, B, C)>) {
    y[(0, 0, local_id())] = 1;
}

#[test]
fn shapes_that_no_tensor_has_or_that_launch_nothing_prove_no_writes() -> Result<()> {
    let huge = check::<corner, _>(&[Argument::shape("y", &[1 << 30; 3])])?;
    assert_ne!(huge.all_written, Proof::Proven);
    let empty = check::<late_race, _>(&[Argument::shape("y", &[0])])?;
    assert_eq!(empty.all_written, Proof::Unfinished);
    Ok(())
}

#[kernel(workgroup = 64)]
fn place<N>(places: &Tensor<u32, (N,)>, #[tile(64)] y: &mut Tensor<u32, (N,)>) {
    let place = places[y.origin().0 + local_id()]; // whole tiles
    y[place % 64] = local_id(); // anywhere
}

const TILE: usize = 8;

#[kernel(workgroup = TILE / 2, requires(B == N.div_ceil(TILE)))]
fn halves<N, B>(firsts: &Tensor<u32, (B,)>, #[tile(TILE)] y: &mut Tensor<u32, (N,)>) {
    y[local_id()] = firsts[y.origin().0 / TILE]; // half
}

#[test]
fn describe_says_what_is_proven_and_which_lines_stand_in_the_way() -> Result<()> {
    let expected = format!(
        "\
├─ analysis, with N = 160
│  ├─ free of races: depends on data at {file}:{anywhere}
│  ├─ every output element written: depends on data at {file}:{anywhere}
│  └─ every index in range: depends on the extents at {file}:{}
└─ device features: none",
        line("whole tiles"),
        file = file!(),
        anywhere = line("anywhere"),
    );
    let text = describe::<place>().to_string();
    assert!(text.ends_with(&expected), "{text}");

    let analysis = describe::<halves>().analysis.unwrap();
    assert_eq!(analysis.extents, "B = 3, N = 20");
    assert_eq!(claims(&analysis), ["Proven", "Refuted", "Proven"]);
    let [warning] = &analysis.findings[..] else {
        panic!("{analysis}")
    };
    assert!(
        warning.contains(&format!(":{}: ", line("half"))),
        "{warning}"
    );

    assert_eq!(describe::<rotate>().analysis, None);
    let typed = describe_on::<rotate, f16>(&Device::cpu())?;
    assert_eq!(typed.analysis.unwrap().all_written, Proof::Proven);
    Ok(())
}

#[kernel]
fn double<N>(x: &Tensor<f32, (N,)>, #[block(64)] y: &mut Tensor<f32, (N,)>) {
    y.store(x.load(y.spans()) * 2.0);
}

#[test]
fn a_block_kernel_has_no_races_by_construction() -> Result<()> {
    let shapes = ["x", "y"].map(|name| Argument::shape(name, &[100]));
    assert_eq!(claims(&check::<double, _>(&shapes)?), ["Proven"; 3]);
    Ok(())
}
