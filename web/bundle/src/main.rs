//! Builds the demo page. With `--tests` it builds the tests too, and optimises neither.

use std::error::Error;
use std::path::Path;
use std::process::Command;

use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<(), Box<dyn Error>> {
    let (packages, profile, folder) = match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => (&["demo"][..], "release", "release"),
        [flag] if flag == "--tests" => (&["demo", "tests"][..], "dev", "debug"),
        _ => return Err("the only option is `--tests`".into()),
    };
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let program = std::env::current_exe()?;
    let output = program.ancestors().nth(2).ok_or("run this through Cargo")?;

    let status = Command::new(env!("CARGO"))
        .current_dir(&workspace)
        .args(["build", "--target", TARGET, "--profile", profile])
        .args(packages.iter().flat_map(|package| ["--package", package]))
        .arg("--target-dir")
        .arg(output)
        .status()?;
    if !status.success() {
        return Err(format!("the build failed; it needs `rustup target add {TARGET}`").into());
    }

    let site = output.join("site");
    for package in packages {
        Bindgen::new()
            .input_path(output.join(format!("{TARGET}/{folder}/{package}.wasm")))
            .web(true)?
            .omit_default_module_path(false)
            .generate(&site)?;
    }
    for file in ["index.html", "page.js"] {
        std::fs::copy(workspace.join("demo").join(file), site.join(file))?;
    }
    println!("Serve {} on localhost, and open it.", site.display());
    Ok(())
}
