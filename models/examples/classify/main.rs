//! Classifies a picture with ResNet-18, and prints the five likeliest classes.
//!
//! ```text
//! cargo run --release --example classify -- [--model ID_OR_FOLDER] [--json] PICTURE
//! ```

#[path = "../support/download.rs"]
mod download;
#[path = "../../../tensor-core/examples/attention/exit.rs"]
mod exit;
#[path = "../support/hub.rs"]
mod hub;
#[path = "../support/options.rs"]
mod options;
mod picture;
mod resnet;
#[path = "../support/tls.rs"]
mod tls;

use std::process::ExitCode;

use exit::Result;
use hub::Model;
use options::Options;
use picture::Picture;
use resnet::ResNet;
use tensor_core::io::Loader;
use tensor_core::prelude::*;

const USAGE: &str = "usage: classify [--model ID_OR_FOLDER] [--json] PICTURE";
const DEFAULT_MODEL: &str = "timm/resnet18.a1_in1k";
/// timm's ImageNet models don't name their classes. This model's `config.json` lists ImageNet's
/// own names for them, which come from WordNet.
const MODEL_WITH_IMAGENET_NAMES: &str = "microsoft/resnet-50";
const IMAGENET_CLASSES: usize = 1000;

/// The classes' names, as far as they are known. A model in a folder causes no download.
fn class_names(model: &Model, classes: usize) -> Result<Vec<String>> {
    let mut config = model.json("config.json")?;
    let has_names = config["label_names"].is_array() || config["id2label"].is_object();
    if !has_names && classes == IMAGENET_CLASSES && model.id.is_some() {
        config = Model::open(MODEL_WITH_IMAGENET_NAMES)?.json("config.json")?;
    }
    let name = |class: usize| {
        config["label_names"][class]
            .as_str()
            .or(config["id2label"][class.to_string()].as_str())
    };
    Ok((0..classes).map_while(name).map(str::to_owned).collect())
}

fn top_five(probabilities: &[f32], names: &[String]) -> String {
    let mut classes = Vec::from_iter(0..probabilities.len());
    classes.sort_by(|&a, &b| probabilities[b].total_cmp(&probabilities[a]));
    let line = |&class: &usize| {
        let name = names
            .get(class)
            .map_or(String::new(), |name| format!("  {name}"));
        format!(
            "{:5.1}%  class {class:3}{name}",
            100.0 * probabilities[class]
        )
    };
    classes
        .iter()
        .take(5)
        .map(line)
        .collect::<Vec<_>>()
        .join("\n")
}

fn run() -> Result<String> {
    let Some(options) = Options::parse(DEFAULT_MODEL, USAGE)? else {
        return Ok(USAGE.into());
    };
    let [path] = &options.inputs[..] else {
        return Err(format!("give one picture; {USAGE}").into());
    };
    let picture = Picture::open(path)?;
    let model = Model::open(&options.model)?;
    let checkpoint = model.checkpoint()?;
    let device = Device::auto()?;
    // A deeper ResNet may have all of these weights too, and then only a part of it would run.
    if checkpoint
        .names()
        .any(|name| name.starts_with("layer") && name.split('.').nth(1) == Some("2"))
    {
        return Err(format!(
            "`{}` is deeper than ResNet-18, which this example runs",
            options.model
        )
        .into());
    }
    let net = ResNet::load(Loader::new(&device, &checkpoint).convert())?;
    let logits = net.forward(&picture.to_tensor(&device)?)?;
    if options.json {
        return Ok(serde_json::to_string(&logits.to_vec()?)?);
    }
    let names = class_names(&model, logits.len()).unwrap_or_else(|error| {
        eprintln!("note: the classes have no names: {error}");
        Vec::new()
    });
    Ok(top_five(
        &ops::softmax(&logits, Axis::<-1>)?.to_vec()?,
        &names,
    ))
}

fn main() -> ExitCode {
    env_logger::init_from_env(env_logger::Env::new().default_filter_or("tensor_core=warn"));
    exit::finish(run())
}
