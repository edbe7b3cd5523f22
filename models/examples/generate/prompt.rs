//! Turns the user's text into tokens: as it stands, or as a message in the model's chat template.

use std::fs;

use minijinja::{Environment, ErrorKind, context};
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::exit::Result;
use crate::hub::Model;

pub fn open_tokenizer(model: &Model) -> Result<Tokenizer> {
    let path = model.file("tokenizer.json")?;
    let open = || -> tokenizers::Result<Tokenizer> {
        let mut tokenizer = Tokenizer::from_file(&path)?;
        tokenizer.with_padding(None).with_truncation(None)?;
        Ok(tokenizer)
    };
    Ok(open().map_err(|error| format!("can't use `{}`: {error}", path.display()))?)
}

pub fn encode(model: &Model, tokenizer: &Tokenizer, text: &str, is_chat: bool) -> Result<Vec<u32>> {
    let text = if is_chat {
        &as_chat(model, text)?
    } else {
        text
    };
    // A template writes its own start token.
    let encoding = tokenizer.encode_fast(text, !is_chat);
    let encoding = encoding.map_err(|error| format!("can't tokenize the prompt: {error}"))?;
    Ok(encoding.get_ids().to_vec())
}

fn as_chat(model: &Model, text: &str) -> Result<String> {
    let json = model.json("tokenizer_config.json")?;
    let template = match json["chat_template"].as_str() {
        Some(template) => template.to_owned(),
        None => {
            let path = model.file("chat_template.jinja");
            fs::read_to_string(
                path.map_err(|error| format!("`--chat` needs a chat template, but {error}"))?,
            )?
        }
    };
    Ok(render(&template, &json, text)
        .map_err(|error| format!("can't apply the chat template: {error}"))?)
}

fn render(
    template: &str,
    json: &Value,
    text: &str,
) -> std::result::Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| {
        Err::<String, _>(minijinja::Error::new(ErrorKind::InvalidOperation, message))
    });
    let token = |key: &str| {
        json[key]
            .as_str()
            .or(json[key]["content"].as_str())
            .unwrap_or_default()
    };
    environment.render_str(
        template,
        context! {
            messages => [context! { role => "user", content => text }],
            add_generation_prompt => true,
            bos_token => token("bos_token"),
            eos_token => token("eos_token"),
        },
    )
}
