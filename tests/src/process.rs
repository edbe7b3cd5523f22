//! Runs a test in a process of its own, where it can have other drivers or limits.

use std::process::Command;

const MARK: &str = "TENSOR_CORE_TEST_IS_ALONE";

/// Runs `test`, the body of the test called `name`, in a new process, after the shell command `setup`.
pub fn in_own_process(
    name: &str,
    setup: &str,
    test: impl FnOnce() -> Result<(), Box<dyn std::error::Error>>,
) {
    if std::env::var_os(MARK).is_some() {
        return test().unwrap_or_else(|error| panic!("{error}"));
    }
    let output = Command::new("sh")
        .args(["-ec", &format!("{setup}; exec \"$0\" --exact {name}")])
        .arg(std::env::current_exe().expect("the test binary has a path"))
        .env(MARK, "1")
        .output()
        .expect("there is a shell");
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(
        output.status.success() && report.contains(" 1 passed"),
        "{}\n{report}",
        output.status
    );
}
