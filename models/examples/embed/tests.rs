//! The tokenizer, the encoder and the downloads, on data made here.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::{fs, thread};

use serde_json::json;
use tensor_core::io::{HostTensor, Loader, write_safetensors};
use tensor_core::prelude::*;

use crate::bert::{
    self, Batch, Bert, Config, Heads, Hidden, Inner, Positions, Segments, Seq, Vocabulary,
};
use crate::download::download;
use crate::exit::Result;
use crate::hub::Model;
use crate::tokenizer;

#[test]
fn text_is_normalised_split_and_cut_into_pieces() -> Result<()> {
    let words = [
        "[CLS]", "[SEP]", "[UNK]", "[MASK]", "un", "unt", "##ie", "##d", "cafe", ",", "猫",
    ];
    let json = json!({
        "truncation": { "max_length": 4, "strategy": "LongestFirst", "stride": 0 },
        "padding": {
            "strategy": { "Fixed": 16 }, "direction": "Right",
            "pad_id": 2, "pad_type_id": 0, "pad_token": "[UNK]",
        },
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": true, "handle_chinese_chars": true, "lowercase": true,
        },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "added_tokens": [{
            "content": "[MASK]", "id": 3, "special": true,
            "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
        }],
        "model": {
            "type": "WordPiece", "unk_token": "[UNK]",
            "continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
            "vocab": words.into_iter().zip(0..).collect::<HashMap<_, u32>>(),
        },
    });
    let file = tempfile::NamedTempFile::new()?;
    fs::write(&file, json.to_string())?;
    let tokenizer = tokenizer::open(file.path())?;
    let pieces = |text| {
        let tokens = tokenizer::encode(&tokenizer, text).unwrap();
        Vec::from_iter(tokens.into_iter().map(|id| words[id as usize])).join(" ")
    };
    assert_eq!(
        pieces("Untied,CAFÉ\t猫猫"),
        "[CLS] unt ##ie ##d , cafe 猫 猫 [SEP]"
    );
    assert_eq!(
        pieces("ca\u{200b}fe[MASK] untidy"),
        "[CLS] cafe [MASK] [UNK] [SEP]"
    );
    assert_eq!(pieces(""), "[CLS] [SEP]");
    Ok(())
}

/// The address of a server that gives `response` once.
fn serve(response: &'static str) -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let url = format!("http://{}/file", listener.local_addr()?);
    thread::spawn(move || {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream)
            .lines()
            .map_while(|line| line.ok())
            .find(String::is_empty);
        stream.write_all(response.as_bytes())
    });
    Ok(url)
}

#[test]
fn only_a_whole_download_enters_the_cache() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("file");
    assert!(!download(
        &serve("HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n")?,
        &path
    )?);
    assert!(
        download(
            &serve("HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")?,
            &path
        )
        .is_err()
    );
    assert!(download(&serve("HTTP/1.1 204 No Content\r\n\r\n")?, &path).is_err());
    assert!(
        download(
            &serve("HTTP/1.1 500 Broken\r\nContent-Length: 0\r\n\r\n")?,
            &path
        )
        .is_err()
    );
    assert!(
        download(
            &serve("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwho")?,
            &path
        )
        .is_err()
    );
    assert!(!path.exists());

    fs::write(folder.path().join("file.partial-of-a-killed-run"), "wh")?;
    assert!(download(
        &serve("HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nwhole")?,
        &path
    )?);
    assert_eq!(
        (
            fs::read_to_string(&path)?.as_str(),
            fs::read_dir(folder.path())?.count()
        ),
        ("whole", 1)
    );
    Ok(())
}

#[test]
fn a_sharded_model_opens_from_a_folder_and_from_either_cache() -> Result<()> {
    for place in [
        "tensor-core/owner/name",
        "hub/models--owner--name/snapshots/abc",
    ] {
        let home = tempfile::tempdir()?;
        let folder = home.path().join(place);
        let refs = home.path().join("hub/models--owner--name/refs");
        fs::create_dir_all(&folder).and(fs::create_dir_all(&refs))?;
        fs::write(refs.join("main"), "abc")?;
        fs::write(folder.join("config.json"), "7")?;
        let index = json!({ "weight_map": { "x": "x.safetensors" } });
        fs::write(
            folder.join("model.safetensors.index.json"),
            index.to_string(),
        )?;
        let x = HostTensor::from_slice("x", &[], &[1])?;
        write_safetensors(folder.join("x.safetensors"), [&x])?;
        for model in [
            Model::cached_in(home.path(), "owner/name"),
            Model::open(&folder.to_string_lossy())?,
        ] {
            assert_eq!(model.checkpoint()?.read("x")?, x);
            assert_eq!(model.json("config.json")?, 7);
        }
    }
    Ok(())
}

const CONFIG: Config = Config {
    layers: 2,
    hidden: Hidden(12),
    inner: Inner(20),
    heads: Heads(3),
    vocabulary: Vocabulary(9),
    positions: Positions(6),
    segments: Segments(2),
    epsilon: 1e-5,
};

/// A weight that depends only on its tensor's name and its place.
fn weight(name: &str, place: usize) -> f64 {
    let seed = name
        .bytes()
        .fold(0u32, |seed, byte| (seed * 31 + u32::from(byte)) % 1009);
    f64::from(0.5 * (seed as f32 + (place * place) as f32 * 0.37).sin())
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn linear(name: &str, x: &[f64], outputs: usize) -> Vec<f64> {
    let row = |out: usize| {
        Vec::from_iter((0..x.len()).map(|i| weight(&format!("{name}.weight"), out * x.len() + i)))
    };
    (0..outputs)
        .map(|out| dot(&row(out), x) + weight(&format!("{name}.bias"), out))
        .collect()
}

fn norm_of_sum(name: &str, a: &[f64], b: &[f64]) -> Vec<f64> {
    let mean = a.iter().chain(b).sum::<f64>() / a.len() as f64;
    let x = Vec::from_iter(a.iter().zip(b).map(|(a, b)| a + b - mean));
    let deviation = (dot(&x, &x) / x.len() as f64 + f64::from(CONFIG.epsilon)).sqrt();
    let [gain, bias] = ["weight", "bias"].map(|part| format!("{name}.LayerNorm.{part}"));
    (0..x.len())
        .map(|i| x[i] / deviation * weight(&gain, i) + weight(&bias, i))
        .collect()
}

/// `x` times the normal distribution's mass below it, by the midpoint rule.
fn gelu(x: f64) -> f64 {
    let density = |step: i32| (-0.5 * (x * (f64::from(step) + 0.5) / 1000.0).powi(2)).exp();
    x * (0.5 + (0..1000).map(density).sum::<f64>() * x / 1000.0 / std::f64::consts::TAU.sqrt())
}

/// One sentence's embedding, in f64 and with no padding.
fn reference(tokens: &[u32]) -> Vec<f64> {
    let (hidden, head) = (
        CONFIG.hidden.extent(),
        CONFIG.hidden.extent() / CONFIG.heads.extent(),
    );
    let entry = |table: &str, row: usize, i| {
        weight(
            &format!("embeddings.{table}_embeddings.weight"),
            row * hidden + i,
        )
    };
    let mut states = Vec::from_iter(tokens.iter().enumerate().map(|(place, &token)| {
        let word = Vec::from_iter(
            (0..hidden).map(|i| entry("word", token as usize, i) + entry("token_type", 0, i)),
        );
        norm_of_sum(
            "embeddings",
            &word,
            &Vec::from_iter((0..hidden).map(|i| entry("position", place, i))),
        )
    }));
    for layer in 0..CONFIG.layers {
        let name = |part: &str| format!("encoder.layer.{layer}.{part}");
        let project = |role| Vec::from_iter(states.iter().map(|x| linear(&name(role), x, hidden)));
        let [q, k, v] = [
            "attention.self.query",
            "attention.self.key",
            "attention.self.value",
        ]
        .map(project);
        for (x, q) in states.iter_mut().zip(&q) {
            let context = Vec::from_iter((0..hidden).map(|i| {
                let lanes = i / head * head..i / head * head + head;
                let score = |k: &Vec<f64>| {
                    (dot(&q[lanes.clone()], &k[lanes.clone()]) / (head as f64).sqrt()).exp()
                };
                k.iter().zip(&v).map(|(k, v)| score(k) * v[i]).sum::<f64>()
                    / k.iter().map(score).sum::<f64>()
            }));
            *x = norm_of_sum(
                &name("attention.output"),
                &linear(&name("attention.output.dense"), &context, hidden),
                x,
            );
            let wide = linear(&name("intermediate.dense"), x, CONFIG.inner.extent())
                .into_iter()
                .map(gelu);
            *x = norm_of_sum(
                &name("output"),
                &linear(&name("output.dense"), &Vec::from_iter(wide), hidden),
                x,
            );
        }
    }
    let sum = Vec::from_iter((0..hidden).map(|i| states.iter().map(|x| x[i]).sum::<f64>()));
    sum.iter().map(|x| x / dot(&sum, &sum).sqrt()).collect()
}

#[test]
fn a_padded_batch_gets_the_embeddings_that_plain_rust_gives_each_sentence() -> Result<()> {
    let (device, sentences) = (Device::auto()?, [&[1, 8, 3, 3, 2][..], &[5, 2]]);
    let generate = |name: &str, shape: &[usize]| {
        (0..shape.iter().product())
            .map(|i| weight(name, i) as f32)
            .collect()
    };
    let bert = Bert::<f32>::load(CONFIG, Loader::from_fn(&device, generate))?;
    let tokens = Tensor::from_fn(&device, (Batch(2), Seq(5)), |(b, s)| {
        sentences[b].get(s).copied().unwrap_or(0)
    })?;
    let mask = Tensor::from_fn(&device, tokens.shape(), |(b, s)| {
        u32::from(s < sentences[b].len())
    })?;
    let found = bert::pool(&bert.forward(&tokens, &mask)?, &mask)?.to_vec()?;
    let expected = sentences.map(reference).concat();
    assert_eq!(found.len(), expected.len());
    assert!(
        found
            .iter()
            .zip(&expected)
            .all(|(&a, b)| (f64::from(a) - b).abs() < 1e-5),
        "{found:?}\n{expected:?}"
    );
    Ok(())
}
