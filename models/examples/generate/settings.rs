//! What a model's `config.json` says, and whether this example can honour it.

use std::f64::consts::TAU;

use serde_json::{Value, json};

use crate::exit::Result;
use crate::llama::{Config, Groups, Head, Heads, Hidden, Inner, Vocabulary};

/// No real head comes near it, and a table is made for each pair of its elements.
const LARGEST_HEAD: usize = 1 << 12;

pub struct Settings {
    pub config: Config,
    /// The most tokens that the model can see at once.
    pub context: usize,
}

fn size(json: &Value, key: &str) -> Result<usize> {
    let size = json[key]
        .as_u64()
        .and_then(|size| usize::try_from(size).ok());
    let problem = || {
        format!(
            "`config.json` needs a positive whole `{key}`, but has {}",
            json[key]
        )
    };
    Ok(size.filter(|&size| size > 0).ok_or_else(problem)?)
}

fn size_or(json: &Value, key: &str, default: usize) -> Result<usize> {
    if json[key].is_null() {
        Ok(default)
    } else {
        size(json, key)
    }
}

fn number(json: &Value, key: &str) -> Result<f64> {
    let problem = || {
        format!(
            "`config.json` needs a positive `{key}`, but has {}",
            json[key]
        )
    };
    Ok(json[key]
        .as_f64()
        .filter(|&number| number > 0.0)
        .ok_or_else(problem)?)
}

fn number_or(json: &Value, key: &str, default: f64) -> Result<f64> {
    if json[key].is_null() {
        Ok(default)
    } else {
        number(json, key)
    }
}

fn refuse<T>(key: &str, found: &Value) -> Result<T> {
    Err(format!("`config.json` has `{key}` {found}, which this example can't run").into())
}

/// Newer files keep all of the rotary embedding's settings in `rope_parameters`.
fn frequencies(json: &Value, head: usize) -> Result<Vec<f32>> {
    let rope = ["rope_parameters", "rope_scaling"].map(|key| &json[key]);
    let rope = rope
        .into_iter()
        .find(|rope| !rope.is_null())
        .unwrap_or(&Value::Null);
    let base = number_or(rope, "rope_theta", number_or(json, "rope_theta", 1e4)?)?;
    if number_or(rope, "partial_rotary_factor", 1.0)? != 1.0 {
        return refuse("partial_rotary_factor", &rope["partial_rotary_factor"]);
    }
    let kind = rope.get("rope_type").unwrap_or(&rope["type"]);
    let scaled = |pair: usize| {
        let frequency = base.powf(-2.0 * pair as f64 / head as f64);
        // How much of the frequency is spared from being slowed.
        let spared = match kind.as_str() {
            None | Some("default") => return Ok(frequency as f32),
            Some("linear") => 0.0,
            Some("llama3") => {
                let turns = number(rope, "original_max_position_embeddings")? * frequency / TAU;
                let (low, high) = (
                    number(rope, "low_freq_factor")?,
                    number(rope, "high_freq_factor")?,
                );
                ((turns - low) / (high - low)).clamp(0.0, 1.0)
            }
            Some(_) => return refuse("rope_type", kind),
        };
        Ok((frequency * (spared + (1.0 - spared) / number(rope, "factor")?)) as f32)
    };
    (0..head / 2).map(scaled).collect()
}

pub fn read(json: &Value) -> Result<Settings> {
    for (key, usual) in [
        ("model_type", json!(["llama", "mistral"])),
        ("hidden_act", json!(["silu"])),
        ("attention_bias", json!([false])),
        ("mlp_bias", json!([false])),
        ("rope_interleaved", json!([false])),
        ("partial_rotary_factor", json!([1, 1.0])),
        ("quantization_config", json!([])),
    ] {
        let is_usual = usual
            .as_array()
            .is_some_and(|usual| usual.contains(&json[key]));
        if !json[key].is_null() && !is_usual {
            return refuse(key, &json[key]);
        }
    }
    let (hidden, heads) = (
        size(json, "hidden_size")?,
        size(json, "num_attention_heads")?,
    );
    let groups = size_or(json, "num_key_value_heads", heads)?;
    if !heads.is_multiple_of(groups) {
        return Err(format!(
            "`config.json` has {heads} heads, which `num_key_value_heads` {groups} doesn't divide"
        )
        .into());
    }
    let head = size_or(json, "head_dim", hidden / heads)?;
    if !head.is_multiple_of(2) || !(2..=LARGEST_HEAD).contains(&head) {
        return refuse("head_dim", &json!(head));
    }
    // Within a sliding window, every key is seen.
    let context = size_or(json, "max_position_embeddings", 2048)?;
    let context = context.min(size_or(json, "sliding_window", context)?);
    let config = Config {
        layers: size(json, "num_hidden_layers")?,
        hidden: Hidden(hidden),
        inner: Inner(size(json, "intermediate_size")?),
        heads: Heads(heads),
        groups: Groups(groups),
        head: Head(head),
        vocabulary: Vocabulary(size(json, "vocab_size")?),
        epsilon: number_or(json, "rms_norm_eps", 1e-6)? as f32,
        frequencies: frequencies(json, head)?,
        is_tied: json["tie_word_embeddings"] == true,
    };
    Ok(Settings { config, context })
}

/// The tokens that one of a model's files says end its text.
pub fn end_tokens(json: &Value) -> impl Iterator<Item = u64> {
    let ends = &json["eos_token_id"];
    let list = ends
        .as_array()
        .map_or(std::slice::from_ref(ends), Vec::as_slice);
    list.iter().filter_map(Value::as_u64)
}
