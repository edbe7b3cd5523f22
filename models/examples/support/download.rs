//! Fetches one file over HTTP or HTTPS, with a progress bar.

use std::path::Path;
use std::time::Duration;
use std::{fs, io};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::exit::Result;
use crate::tls;

fn agent(url: &str) -> Result<ureq::Agent> {
    let config = ureq::Agent::config_builder()
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_per_read(Some(Duration::from_secs(120)));
    let config =
        match tls::config() {
            Some(tls) => config.tls_config(tls),
            // A redirect could lead to HTTPS.
            None if url.starts_with("http://") => config.max_redirects(0),
            None => return Err(
                "HTTPS is not built for this processor; put the model in a folder, for `--model`"
                    .into(),
            ),
        };
    Ok(config.build().into())
}

/// Whether the server has the file. It gets its name only once it is whole.
pub fn download(url: &str, path: &Path) -> Result<bool> {
    let body = match agent(url)?.get(url).call() {
        Ok(response) if response.status() == 200 => response.into_body(),
        Ok(response) => return Err(format!("the server answered {}", response.status()).into()),
        Err(ureq::Error::StatusCode(404)) => return Ok(false),
        // The Hub answers for a model that doesn't exist as it does for a private one.
        Err(ureq::Error::StatusCode(401 | 403)) => {
            return Err("no folder or public model has that name".into());
        }
        Err(error) => return Err(error.into()),
    };
    let (folder, name) = path
        .parent()
        .zip(path.file_name())
        .ok_or("it has no name")?;
    let name = name.to_string_lossy();
    let unwritable = |error| format!("can't write in `{}`: {error}", folder.display());
    let prefix = format!("{name}.partial");
    fs::create_dir_all(folder).map_err(unwritable)?;
    let mut partial = tempfile::Builder::new()
        .prefix(&prefix)
        .tempfile_in(folder)
        .map_err(unwritable)?;

    let style = ProgressStyle::with_template("{msg:22} {wide_bar} {bytes}/{total_bytes} {eta}")?;
    let bar = body
        .content_length()
        .map_or_else(ProgressBar::no_length, ProgressBar::new);
    let bar = bar
        .with_style(style)
        .with_message(name.into_owned())
        .with_finish(ProgressFinish::Abandon);
    if bar.is_hidden() {
        eprintln!("downloading {url}");
    }
    io::copy(&mut bar.wrap_read(body.into_reader()), &mut partial)?;
    partial.as_file().sync_all()?;
    match partial.persist(path) {
        // Another run may have finished first, and swept this one's file away.
        Err(error) if !path.exists() => return Err(error.into()),
        _ => {}
    }
    // Sweeps up after runs that were killed.
    for entry in fs::read_dir(folder)?
        .flatten()
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(&prefix))
    {
        let _ = fs::remove_file(entry.path());
    }
    Ok(true)
}
