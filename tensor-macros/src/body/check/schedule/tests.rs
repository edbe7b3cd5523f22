use super::{AxisSizes, Lint, Sizes, find_warnings};
use crate::body::testing::kernel;

/// The warnings for a workgroup of 64, and `#[tile(64)]` on `y`.
fn lints(body: &str) -> Vec<Lint> {
    let tiled = AxisSizes {
        is_tiled: true,
        tile: Some(64),
        fixed: None,
    };
    let sizes = Sizes {
        workgroup: Some(64),
        axes: vec![vec![], vec![AxisSizes::default()], vec![tiled]],
    };
    let body = format!("let mut s = Shared::<f32, 64>::new(); let me = local_id(); {body}");
    let warnings = find_warnings(&kernel(&body), &sizes);
    warnings.iter().map(|warning| warning.lint).collect()
}

#[test]
fn what_literals_decide_is_found() {
    for (body, lint) in [
        ("s[me] = 1.0; y[me] = s[63 - me];", Lint::DataRace),
        ("s[me] = 1.0; barrier(); s[0] += 1.0;", Lint::DataRace),
        (
            "for _ in 0..N { s[me] = 1.0; barrier(); y[me] += s[me ^ 1]; }",
            Lint::DataRace,
        ),
        ("y[me] = s[me];", Lint::UnwrittenRead),
        ("s[me + 1] = 1.0;", Lint::OutOfRange),
        ("if me < 32 { y[2 * me + 2] = 1.0; }", Lint::OutOfRange),
        ("if me > 3 { subgroup_shuffle(n, 0); }", Lint::InactiveLane),
        ("subgroup_shuffle_xor(n, 16);", Lint::AssumedSubgroupSize),
        ("if me == 0 { y[0] = 1.0; }", Lint::UnwrittenTile),
        ("y[me] = x[me];", Lint::MissingOrigin),
    ] {
        assert_eq!(lints(body), [lint], "{body}");
    }
}

#[test]
fn what_a_helper_a_branch_or_a_borrow_may_mend_is_left_alone() {
    for body in [
        "s[me] = 1.0; barrier(); y[me] = s[63 - me];",
        "s[me] = 1.0; helper(); y[me] = s[63 - me];",
        "s[me] = 1.0; if n > 0 { y[me] = s[63 - me]; }",
        "s[me] = 1.0; if n > 0 { return; } y[me] = s[63 - me];",
        "for _ in 0..1 { s[me] = 1.0; barrier(); y[me] = s[me ^ 1]; }",
        "fill(&mut s); y[me] = s[me];",
        "s[me].clear(); y[me] = s[me];",
        "s[me].low = 1.0; y[me] = s[me].low;",
        "if me < 63 { s[me + 1] = 1.0; }",
        "let mut i = me + 1; i -= 1; s[i] = 1.0;",
        "s[(me + 192) as u8 as u32 % 64] = 1.0;",
        "if me < 32 { y[me] = 1.0; }",
        "let (start,) = y.origin(); y[me] = x[start + me];",
    ] {
        assert_eq!(lints(body), [], "{body}");
    }
}
