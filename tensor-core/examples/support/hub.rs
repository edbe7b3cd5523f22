//! A model's files, from a folder or from the Hugging Face Hub.
//!
//! `HF_ENDPOINT` picks the server, and `HF_HOME` the place of the cache.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde_json::Value;

use crate::exit::Result;
use crate::tls;

pub struct Model {
    /// The user's own folder, or the model's folder in the cache.
    folder: PathBuf,
    /// Where missing files come from, unless the folder is the user's.
    pub id: Option<String>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

impl Model {
    pub fn open(id_or_folder: &str) -> Result<Self> {
        if Path::new(id_or_folder).is_dir() {
            return Ok(Self {
                folder: id_or_folder.into(),
                id: None,
            });
        }
        let is_name = |part: &str| {
            part.starts_with(|c: char| c.is_ascii_alphanumeric())
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        if id_or_folder.matches('/').count() > 1 || !id_or_folder.split('/').all(is_name) {
            return Err(format!(
                "`{id_or_folder}` is neither a folder nor a model ID such as `owner/name`"
            )
            .into());
        }
        let cache = variable("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cache")));
        let home = variable("HF_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(cache?.join("huggingface")));
        let home = home.ok_or("there is no home folder for the download cache; set HF_HOME")?;
        Ok(Self {
            folder: home.join("tensor-core").join(id_or_folder),
            id: Some(id_or_folder.to_owned()),
        })
    }

    /// The path of a file that the model must have.
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        self.find(name)?.ok_or_else(|| match &self.id {
            Some(id) => {
                format!("`{id}` is not a folder, nor a public model with a `{name}`").into()
            }
            None => format!("`{}` has no `{name}`", self.folder.display()).into(),
        })
    }

    /// The contents of a JSON file, or null if the model has none of that name.
    pub fn json(&self, name: &str) -> Result<Value> {
        let Some(path) = self.find(name)? else {
            return Ok(Value::Null);
        };
        let bytes =
            fs::read(&path).map_err(|error| format!("can't read `{}`: {error}", path.display()))?;
        Ok(serde_json::from_slice(&bytes)
            .map_err(|error| format!("`{}` is not JSON: {error}", path.display()))?)
    }

    fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        let (path, absent) = (
            self.folder.join(name),
            self.folder.join(format!("{name}.absent")),
        );
        if let Some(id) = self
            .id
            .as_ref()
            .filter(|_| !path.exists() && !absent.exists())
        {
            let endpoint =
                variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
            let url = format!(
                "{}/{id}/resolve/main/{name}",
                endpoint.trim_end_matches('/')
            );
            let is_found =
                download(&url, &path).map_err(|error| format!("can't download {url}: {error}"))?;
            // Remembering what a model lacks lets later runs work offline. A folder that isn't there
            // means that nothing has been found, and the ID may just be wrong.
            if !is_found && self.folder.is_dir() && name.ends_with(".json") {
                let _ = fs::create_dir_all(absent.parent().unwrap_or(&self.folder))
                    .and(fs::write(&absent, ""));
            }
        }
        Ok(path.exists().then_some(path))
    }
}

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
    let (name, unwritable) = (name.to_string_lossy(), |error| {
        format!("can't write in `{}`: {error}", folder.display())
    });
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
