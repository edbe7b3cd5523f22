//! A model's `tokenizer.json`, set up to leave padding and cutting to the caller.

use std::path::Path;

use tokenizers::Tokenizer;
use tokenizers::processors::bert::BertProcessing;

use crate::exit::Result;

pub fn open(path: &Path) -> Result<Tokenizer> {
    Ok(configured(path).map_err(|error| format!("can't use `{}`: {error}", path.display()))?)
}

fn configured(path: &Path) -> tokenizers::Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path)?;
    tokenizer.with_padding(None).with_truncation(None)?;
    // BERT needs its marks around a sentence, whether or not the file says so.
    if tokenizer.get_post_processor().is_none() {
        let mark = |token: &str| match tokenizer.token_to_id(token) {
            Some(id) => Ok((token.to_owned(), id)),
            None => Err(format!("it has no `{token}`")),
        };
        let marks = BertProcessing::new(mark("[SEP]")?, mark("[CLS]")?);
        tokenizer.with_post_processor(Some(marks));
    }
    Ok(tokenizer)
}

pub fn encode(tokenizer: &Tokenizer, sentence: &str) -> Result<Vec<u32>> {
    let encoding = tokenizer
        .encode_fast(sentence, true)
        .map_err(|error| format!("can't tokenize {sentence:?}: {error}"))?;
    Ok(encoding.get_ids().to_vec())
}
