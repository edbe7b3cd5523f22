//! The model against plain Rust, and the program's errors, on checkpoints made here.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tensor_core::io::{HostTensor, write_safetensors};
use tensor_core::prelude::*;

use crate::exit::Result;
use crate::request::{Quantization, Request};
use crate::{answer, settings};

const WORDS: [&str; 7] = ["<end>", "<user>", "red", "green", "blue", "cyan", "grey"];
const HIDDEN: usize = 32;
const INNER: usize = 64;
const HEADS: usize = 4;
const HEAD: usize = 8;
const GROUPS: usize = 2;
const LAYERS: usize = 2;
const CONTEXT: usize = 9;

type Weights = BTreeMap<String, (Vec<usize>, Vec<f32>)>;

fn config() -> Value {
    json!({
        "model_type": "llama", "hidden_size": HIDDEN, "intermediate_size": INNER, "head_dim": HEAD,
        "num_attention_heads": HEADS, "num_key_value_heads": GROUPS, "num_hidden_layers": LAYERS,
        "vocab_size": WORDS.len(), "max_position_embeddings": CONTEXT,
        "rms_norm_eps": 0.01, "rope_theta": 50.0,
    })
}

fn weights() -> Weights {
    let mut shapes = vec![
        ("model.embed_tokens".to_owned(), vec![WORDS.len(), HIDDEN]),
        ("model.norm".to_owned(), vec![HIDDEN]),
        ("lm_head".to_owned(), vec![WORDS.len(), HIDDEN]),
    ];
    for layer in 0..LAYERS {
        let own = [
            ("input_layernorm", vec![HIDDEN]),
            ("post_attention_layernorm", vec![HIDDEN]),
            ("self_attn.q_proj", vec![HEADS * HEAD, HIDDEN]),
            ("self_attn.k_proj", vec![GROUPS * HEAD, HIDDEN]),
            ("self_attn.v_proj", vec![GROUPS * HEAD, HIDDEN]),
            ("self_attn.o_proj", vec![HIDDEN, HEADS * HEAD]),
            ("mlp.gate_proj", vec![INNER, HIDDEN]),
            ("mlp.up_proj", vec![INNER, HIDDEN]),
            ("mlp.down_proj", vec![HIDDEN, INNER]),
        ];
        shapes.extend(own.map(|(name, shape)| (format!("model.layers.{layer}.{name}"), shape)));
    }
    let mut noise = (0..).map(|count: u32| bf16::from_f64(0.8 * f64::from(count).powf(1.7).sin()));
    let fill = |(name, shape): (String, Vec<usize>)| {
        let values = noise
            .by_ref()
            .take(shape.iter().product())
            .map(bf16::to_f32)
            .collect();
        (format!("{name}.weight"), (shape, values))
    };
    shapes.into_iter().map(fill).collect()
}

/// Writes the model in two shards.
fn save(folder: &Path, config: &Value) -> Result<()> {
    let tensors = weights().into_iter().map(|(name, (shape, values))| {
        let values = Vec::from_iter(values.into_iter().map(bf16::from_f32));
        HostTensor::from_slice(name, &shape, &values)
    });
    let tensors = tensors.collect::<tensor_core::Result<Vec<_>>>()?;
    let mut places = BTreeMap::new();
    for (file, shard) in ["one.safetensors", "two.safetensors"]
        .into_iter()
        .zip(tensors.chunks(12))
    {
        write_safetensors(folder.join(file), shard)?;
        places.extend(shard.iter().map(|tensor| (tensor.name(), file)));
    }
    let tokenizer = json!({
        "pre_tokenizer": { "type": "WhitespaceSplit" },
        "model": { "type": "WordLevel", "unk_token": "grey", "vocab": BTreeMap::from_iter(WORDS.into_iter().zip(0..)) },
    });
    let template = "{% for message in messages %}<{{ message.role }}> {{ message.content.strip() }}{% endfor %} {{ eos_token }}";
    for (name, json) in [
        ("config.json", config.clone()),
        (
            "model.safetensors.index.json",
            json!({ "weight_map": places }),
        ),
        ("tokenizer.json", tokenizer),
        (
            "tokenizer_config.json",
            json!({ "chat_template": template, "eos_token": "<end>" }),
        ),
    ] {
        fs::write(folder.join(name), json.to_string())?;
    }
    Ok(())
}

fn request(folder: &Path, prompt: &str, tokens: usize) -> Request {
    Request {
        model: folder.display().to_string(),
        prompt: prompt.to_owned(),
        is_chat: false,
        is_json: true,
        wants_perplexity: false,
        quantization: None,
        tokens,
        sampling: None,
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The logits that follow `tokens`, in f64, from a pass over all of them.
fn in_plain_rust(weights: &Weights, tokens: &[usize]) -> Vec<f64> {
    let get = |name: &str| {
        Vec::from_iter(
            weights[&format!("{name}.weight")]
                .1
                .iter()
                .map(|&x| f64::from(x)),
        )
    };
    let project =
        |name: &str, x: &[f64]| Vec::from_iter(get(name).chunks(x.len()).map(|row| dot(row, x)));
    let norm = |name: &str, x: &[f64]| {
        let size = (dot(x, x) / HIDDEN as f64 + 0.01).sqrt();
        Vec::from_iter(x.iter().zip(get(name)).map(|(x, gain)| x / size * gain))
    };
    let turned = |mut x: Vec<f64>, position: usize| {
        for (head, pair) in (0..x.len())
            .step_by(HEAD)
            .flat_map(|head| (0..HEAD / 2).map(move |pair| (head, pair)))
        {
            let (first, second) = (head + pair, head + pair + HEAD / 2);
            let angle = x[second].atan2(x[first])
                + position as f64 / 50f64.powf(2.0 * pair as f64 / HEAD as f64);
            let length = x[first].hypot(x[second]);
            (x[first], x[second]) = (length * angle.cos(), length * angle.sin());
        }
        x
    };
    let add =
        |x: &mut [f64], more: Vec<f64>| x.iter_mut().zip(more).for_each(|(x, more)| *x += more);
    let words = get("model.embed_tokens");
    let mut states = Vec::from_iter(
        tokens
            .iter()
            .map(|token| words[token * HIDDEN..][..HIDDEN].to_vec()),
    );
    for layer in 0..LAYERS {
        let own = |name: &str| format!("model.layers.{layer}.{name}");
        let (mut keys, mut values) = (Vec::new(), Vec::new());
        for (position, x) in states.iter_mut().enumerate() {
            let normal = norm(&own("input_layernorm"), x);
            let query = turned(project(&own("self_attn.q_proj"), &normal), position);
            keys.push(turned(project(&own("self_attn.k_proj"), &normal), position));
            values.push(project(&own("self_attn.v_proj"), &normal));
            let context = Vec::from_iter((0..HEADS * HEAD).map(|at| {
                let (head, group) = (at / HEAD, at / HEAD / (HEADS / GROUPS));
                let score = |key: &Vec<f64>| {
                    dot(&query[head * HEAD..][..HEAD], &key[group * HEAD..]) / (HEAD as f64).sqrt()
                };
                let shares = Vec::from_iter(keys.iter().map(|key| score(key).exp()));
                let column =
                    Vec::from_iter(values.iter().map(|value| value[group * HEAD + at % HEAD]));
                dot(&shares, &column) / shares.iter().sum::<f64>()
            }));
            add(x, project(&own("self_attn.o_proj"), &context));
            let normal = norm(&own("post_attention_layernorm"), x);
            let [gate, up] =
                ["mlp.gate_proj", "mlp.up_proj"].map(|name| project(&own(name), &normal));
            let inner = Vec::from_iter(
                gate.iter()
                    .zip(up)
                    .map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up),
            );
            add(x, project(&own("mlp.down_proj"), &inner));
        }
    }
    project("lm_head", &norm("model.norm", &states[tokens.len() - 1]))
}

fn ask(request: &Request, device: &Device) -> Result<Value> {
    Ok(serde_json::from_str(&answer(request, device)?)?)
}

#[test]
fn a_sharded_model_gives_the_tokens_of_plain_rust_until_its_context_is_full() -> Result<()> {
    let (folder, weights) = (tempfile::tempdir()?, weights());
    save(folder.path(), &config())?;
    let mut text = vec![2, 4, 3, 5, 2];
    let logits = in_plain_rust(&weights, &text);
    while text.len() <= CONTEXT {
        let logits = in_plain_rust(&weights, &text);
        text.extend((0..WORDS.len()).max_by(|&a, &b| logits[a].total_cmp(&logits[b])));
    }
    assert!(
        text[5..].iter().any(|&token| token != text[5]),
        "{text:?} would hide a stale cache"
    );
    for device in [Device::cpu(), Device::auto()?] {
        let found = ask(
            &request(folder.path(), "red blue green cyan red", 50),
            &device,
        )?;
        assert_eq!(
            (&found["prompt"], &found["tokens"]),
            (&json!(text[..5]), &json!(text[5..]))
        );
        let found: Vec<f64> = serde_json::from_value(found["logits"].clone())?;
        assert_eq!(found.len(), logits.len());
        assert!(
            found.iter().zip(&logits).all(|(a, b)| (a - b).abs() < 1e-4),
            "{found:?}, not {logits:?}"
        );
    }

    fs::write(
        folder.path().join("generation_config.json"),
        json!({ "eos_token_id": [99, text[5]] }).to_string(),
    )?;
    let found = ask(
        &request(folder.path(), "red blue green cyan red", 50),
        &Device::cpu(),
    )?;
    assert_eq!(found["tokens"], json!([text[5]]));
    Ok(())
}

/// The matrices, as 8 bits and a scale for each 32 weights give them back.
fn rounded(mut weights: Weights) -> Weights {
    let matrices = weights.values_mut().filter(|(shape, _)| shape.len() == 2);
    for block in matrices.flat_map(|(_, values)| values.chunks_mut(32)) {
        let step = block.iter().fold(0.0, |peak, x| x.abs().max(peak)) / 127.0;
        let (inverse, stored) = (step.recip(), f16::from_f32(step).to_f32());
        block
            .iter_mut()
            .for_each(|x| *x = (*x * inverse).round() * stored);
    }
    weights
}

#[test]
fn perplexity_is_that_of_plain_rust_with_or_without_quantising() -> Result<()> {
    let (folder, text) = (tempfile::tempdir()?, [2, 4, 3, 5]);
    save(folder.path(), &config())?;
    for (quantization, weights) in [
        (None, weights()),
        (Some(Quantization::Q8), rounded(weights())),
    ] {
        let surprise = |end: usize| {
            let logits = in_plain_rust(&weights, &text[..end]);
            logits.iter().map(|logit| logit.exp()).sum::<f64>().ln() - logits[text[end]]
        };
        let expected = ((1..4).map(surprise).sum::<f64>() / 3.0).exp();
        let judged = Request {
            wants_perplexity: true,
            quantization,
            ..request(folder.path(), "red blue green cyan", 1)
        };
        let found = ask(&judged, &Device::auto()?)?["perplexity"]
            .as_f64()
            .ok_or("no perplexity")?;
        assert!(
            (found / expected - 1.0).abs() < 1e-4,
            "{found}, not {expected}"
        );
    }
    Ok(())
}

#[test]
fn a_chat_goes_through_the_models_template() -> Result<()> {
    let folder = tempfile::tempdir()?;
    save(folder.path(), &config())?;
    let chat = Request {
        is_chat: true,
        ..request(folder.path(), " blue ", 1)
    };
    assert_eq!(ask(&chat, &Device::cpu())?["prompt"], json!([1, 4, 0]));
    Ok(())
}

#[test]
fn bad_prompts_and_damaged_checkpoints_are_named() -> Result<()> {
    let folder = tempfile::tempdir()?;
    save(folder.path(), &config())?;
    let assert_refused = |prompt: &str, causes: &[&str]| {
        let error = answer(&request(folder.path(), prompt, 1), &Device::cpu())
            .unwrap_err()
            .to_string();
        assert!(causes.iter().all(|cause| error.contains(cause)), "{error}");
    };
    assert_refused(&"red ".repeat(10), &["10 tokens", "context holds 9"]);
    assert_refused("", &["the prompt is empty"]);
    let shard = folder.path().join("two.safetensors");
    let bytes = fs::read(&shard)?;
    fs::write(&shard, &bytes[..bytes.len() - 100])?;
    assert_refused("red", &["two.safetensors", "truncated"]);
    fs::remove_file(&shard)?;
    assert_refused("red", &["two.safetensors", "shard"]);
    Ok(())
}

#[test]
fn a_configuration_that_cannot_be_honoured_is_refused_by_name() {
    for (key, value, cause) in [
        ("model_type", json!("gpt2"), "`model_type` \"gpt2\""),
        ("attention_bias", json!(true), "`attention_bias` true"),
        (
            "rope_scaling",
            json!({ "rope_type": "yarn" }),
            "`rope_type` \"yarn\"",
        ),
        ("rope_scaling", json!({ "type": "linear" }), "`factor`"),
        ("num_key_value_heads", json!(3), "`num_key_value_heads` 3"),
        ("head_dim", json!(7), "`head_dim` 7"),
        ("hidden_size", json!(-1), "`hidden_size`"),
    ] {
        let mut config = config();
        config[key] = value;
        let error = settings::read(&config).map(drop).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn llama_3_slows_only_its_long_waves() -> Result<()> {
    let mut config = config();
    config["rope_parameters"] = json!({
        "rope_type": "llama3", "rope_theta": 1e4, "factor": 8.0, "low_freq_factor": 1.0,
        "high_freq_factor": 4.0, "original_max_position_embeddings": 1000,
    });
    // At 0.01, a thousand positions make 1.59 turns, which is 0.197 of the way from 1 to 4.
    let expected = [1.0, 0.1, 0.01 * (0.197_183 + 0.802_817 / 8.0), 0.001 / 8.0];
    let found = settings::read(&config)?.config.frequencies;
    assert_eq!(found.len(), expected.len());
    assert!(
        found
            .iter()
            .zip(expected)
            .all(|(a, b)| (a / b - 1.0).abs() < 1e-5),
        "{found:?}"
    );
    Ok(())
}
