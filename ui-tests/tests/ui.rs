//! Every mistake gives its error, every mend builds, and the manual shows both.

use std::sync::LazyLock;

use ui_tests::{Case, Suite, faults, is_blessing, manual};

const AT_CHECK: [&str; 6] = ["launch", "shape", "signature", "body", "block", "library"];

fn cases(folders: &[&str]) -> Vec<Case> {
    folders
        .iter()
        .flat_map(|folder| Case::all_in(folder))
        .collect()
}

fn every_case() -> Vec<Case> {
    cases(&[&AT_CHECK[..], &["recovery", "build"]].concat())
}

fn faults_of(suite: &Suite) -> Vec<String> {
    suite
        .cases
        .iter()
        .zip(suite.run())
        .flat_map(|(case, output)| faults(case, &output))
        .collect()
}

static CHECKED: LazyLock<Vec<String>> = LazyLock::new(|| {
    let cases = cases(&[&AT_CHECK[..], &["recovery"]].concat());
    faults_of(&Suite {
        test: "mistakes_fail_cargo_check",
        cases,
        twins: Vec::new(),
    })
});

static BUILT: LazyLock<Vec<String>> = LazyLock::new(|| {
    faults_of(&Suite {
        test: "the_rest_fail_cargo_build_and_twins_pass",
        cases: cases(&["build"]),
        twins: every_case(),
    })
});

fn assert_none(faults: &[String]) {
    assert!(faults.is_empty(), "\n{}\n", faults.join("\n"));
}

/// Snapshots can be read only once they have been written.
fn wait_for_blessing() {
    if is_blessing() {
        LazyLock::force(&CHECKED);
        LazyLock::force(&BUILT);
    }
}

#[test]
fn mistakes_fail_cargo_check() {
    assert_none(&CHECKED);
}

#[test]
fn the_rest_fail_cargo_build_and_twins_pass() {
    assert_none(&BUILT);
}

#[test]
fn a_mistake_of_a_schedule_is_one_warning_and_its_twin_draws_none() {
    let suite = Suite {
        test: "a_mistake_of_a_schedule_is_one_warning_and_its_twin_draws_none",
        cases: cases(&["warnings"]),
        twins: Vec::new(),
    };
    for (case, output) in suite.cases.iter().zip(suite.run()) {
        let warnings = Vec::from_iter(output.split("warning: ").skip(1));
        assert_eq!(warnings.len(), case.expected.len(), "{output}");
        for expected in &case.expected {
            let place = format!(".rs:{}:", expected.line);
            let parts = || expected.words.iter().chain([&expected.token, &place]);
            let fits = |warning: &&str| parts().all(|part| warning.contains(part));
            assert!(
                warnings.iter().any(fits),
                "no `{}`:\n{output}",
                expected.token
            );
        }
    }
}

#[test]
fn every_snapshot_is_one_short_error_in_the_users_words() {
    wait_for_blessing();
    for case in cases(&[&AT_CHECK[..], &["build"]].concat()) {
        assert_eq!(
            case.expected.len(),
            1,
            "{} must have one mistake",
            case.path.display()
        );
    }
    assert_none(
        &every_case()
            .iter()
            .flat_map(|case| faults(case, &case.snapshot()))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn the_standard_rejects_bad_errors() {
    let case = Case::all_in("launch").remove(0);
    let good = case.snapshot();
    let spoilt = [
        (good.repeat(2), "but found 2"),
        (good.clone() + &"  = note: more\n".repeat(30), "lines"),
        (good.replacen(": ", ": `__7` ", 1), "hidden name"),
        (good.replacen(".rs:", ".rs:9", 1), "no error at"),
        (good.replace(&case.expected[0].words[0], ""), "no error at"),
    ];
    for (output, fault) in spoilt {
        assert!(
            faults(&case, &output)
                .iter()
                .any(|found| found.contains(fault)),
            "{fault}:\n{output}"
        );
    }
}

#[test]
fn the_manual_is_current() -> std::io::Result<()> {
    wait_for_blessing();
    let path = "../docs/errors.md";
    if is_blessing() {
        std::fs::write(path, manual())?;
    }
    let is_current = std::fs::read_to_string(path)?.lines().eq(manual().lines());
    assert!(
        is_current,
        "docs/errors.md is stale; run `TRYBUILD=overwrite cargo test -p ui-tests`"
    );
    Ok(())
}
