//! A model's files: from a folder, from Hugging Face's own cache, or from the Hub.
//!
//! `HF_ENDPOINT` picks the server, and `HF_HOME` the place of the caches.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use hf_hub::{Cache, CacheRepo};
use serde_json::Value;
use tensor_core::io::{Checkpoint, read_safetensors};

use crate::download::download;
use crate::exit::Result;

const WEIGHTS: &str = "model.safetensors";
const INDEX: &str = "model.safetensors.index.json";

pub struct Model {
    /// The user's own folder, or the one that downloads go to.
    folder: PathBuf,
    /// Where missing files come from, unless the folder is the user's.
    pub id: Option<String>,
    /// What Hugging Face's own tools have downloaded of it.
    shared: Option<CacheRepo>,
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Whether it is safe both in a path and in a URL.
fn is_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    name.starts_with(|c: char| c.is_ascii_alphanumeric()) && name.chars().all(is_plain)
}

impl Model {
    pub fn open(id_or_folder: &str) -> Result<Self> {
        if Path::new(id_or_folder).is_dir() {
            return Ok(Self {
                folder: id_or_folder.into(),
                id: None,
                shared: None,
            });
        }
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
        Ok(Self::cached_in(&home, id_or_folder))
    }

    pub fn cached_in(home: &Path, id: &str) -> Self {
        Self {
            folder: home.join("tensor-core").join(id),
            id: Some(id.to_owned()),
            shared: Some(Cache::new(home.join("hub")).model(id.to_owned())),
        }
    }

    /// The path of a file that the model must have.
    #[allow(dead_code, reason = "not every example needs one")]
    pub fn file(&self, name: &str) -> Result<PathBuf> {
        Ok(self.find(name)?.ok_or_else(|| self.lacks(name))?)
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

    /// Its weights, from one file or from shards.
    pub fn checkpoint(&self) -> Result<Checkpoint> {
        // An index needs its shards beside it, so the shared cache serves only if it has them all.
        if let Some(Ok(checkpoint)) = self.in_shared(INDEX).map(read_safetensors) {
            return Ok(checkpoint);
        }
        let is_known_sharded = self.id.is_some() && self.folder.join(INDEX).exists();
        if !is_known_sharded && let Some(path) = self.find(WEIGHTS)? {
            return Ok(read_safetensors(path)?);
        }
        let index = self.fetch(INDEX)?.ok_or_else(|| self.lacks(WEIGHTS))?;
        if self.id.is_some() {
            let json = self.json(INDEX)?;
            let shards = json["weight_map"]
                .as_object()
                .into_iter()
                .flat_map(|map| map.values());
            // Opening the index reports any shard that is passed over here, or is not found.
            for shard in BTreeSet::from_iter(shards.filter_map(Value::as_str)) {
                if shard.split('/').all(is_name) {
                    self.fetch(shard)?;
                }
            }
        }
        Ok(read_safetensors(index)?)
    }

    fn lacks(&self, name: &str) -> String {
        match &self.id {
            Some(id) => format!("`{id}` is not a folder, nor a public model with a `{name}`"),
            None => format!("`{}` has no `{name}`", self.folder.display()),
        }
    }

    fn in_shared(&self, name: &str) -> Option<PathBuf> {
        self.shared.as_ref()?.get(name)
    }

    fn find(&self, name: &str) -> Result<Option<PathBuf>> {
        match self.in_shared(name) {
            Some(path) if !self.folder.join(name).exists() => Ok(Some(path)),
            _ => self.fetch(name),
        }
    }

    /// The file in the model's own folder, after a download if one is needed.
    fn fetch(&self, name: &str) -> Result<Option<PathBuf>> {
        let path = self.folder.join(name);
        let absent = self.folder.join(format!("{name}.absent"));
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
            // Remembering what a model lacks lets later runs work offline. Until something of it has
            // been found, the ID may just be wrong.
            let exists = self.folder.is_dir() || self.in_shared("config.json").is_some();
            if !is_found && exists && name.ends_with(".json") && name != INDEX {
                let _ = fs::create_dir_all(absent.parent().unwrap_or(&self.folder))
                    .and(fs::write(&absent, ""));
            }
        }
        Ok(path.exists().then_some(path))
    }
}
