//! BERT's WordPiece tokenizer, set up from a model's `tokenizer.json`.

use std::collections::HashMap;

use serde_json::Value;
use unicode_normalization::UnicodeNormalization;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use crate::exit::Result;

/// A longer word is unknown.
const LONGEST_WORD: usize = 100;

pub struct Tokenizer {
    ids: HashMap<String, u32>,
    /// Tokens such as `[MASK]`, which are taken whole wherever they stand.
    added: Vec<(String, u32)>,
    lowercase: bool,
    strip_accents: bool,
    split_ideographs: bool,
    start: u32,
    end: u32,
    unknown: u32,
}

impl Tokenizer {
    pub fn new(json: &Value) -> Result<Self> {
        let (vocabulary, options) = (json["model"]["vocab"].as_object(), &json["normalizer"]);
        let vocabulary = vocabulary
            .filter(|_| options["type"] == "BertNormalizer")
            .ok_or("`tokenizer.json` is not BERT's WordPiece tokenizer, the only one that this example has")?;
        let entry =
            |token: &str, id: &Value| Some((token.to_owned(), u32::try_from(id.as_u64()?).ok()?));
        let ids: HashMap<_, _> = vocabulary
            .iter()
            .filter_map(|(token, id)| entry(token, id))
            .collect();
        let added = json["added_tokens"].as_array().into_iter().flatten();
        let added = added.filter_map(|token| {
            entry(
                token["content"].as_str().filter(|text| !text.is_empty())?,
                &token["id"],
            )
        });
        let special = |token: &str| {
            ids.get(token)
                .copied()
                .ok_or(format!("`tokenizer.json` has no `{token}`"))
        };
        let lowercase = options["lowercase"] != false;
        Ok(Self {
            added: added.collect(),
            lowercase,
            strip_accents: options["strip_accents"].as_bool().unwrap_or(lowercase),
            split_ideographs: options["handle_chinese_chars"] != false,
            start: special("[CLS]")?,
            end: special("[SEP]")?,
            unknown: special("[UNK]")?,
            ids,
        })
    }

    /// The tokens of `text`, from `[CLS]` to `[SEP]`.
    pub fn encode(&self, mut text: &str) -> Vec<u32> {
        let mut tokens = vec![self.start];
        loop {
            let added = self
                .added
                .iter()
                .filter_map(|(token, id)| Some((text.find(token)?, token.len(), *id)))
                .min();
            for word in self
                .spaced(&text[..added.map_or(text.len(), |added| added.0)])
                .split_whitespace()
            {
                tokens.extend(self.pieces(word).unwrap_or_else(|| vec![self.unknown]));
            }
            let Some((place, length, id)) = added else {
                break;
            };
            tokens.push(id);
            text = &text[place + length..];
        }
        tokens.push(self.end);
        tokens
    }

    /// Normalises `text`, with spaces around whatever is a word by itself.
    fn spaced(&self, text: &str) -> String {
        use GeneralCategory::{Control, Format, NonspacingMark, PrivateUse};
        let is_invisible = |c: char| {
            matches!(c.general_category(), Control | Format | PrivateUse) || c == '\u{fffd}'
        };
        let mut text: String = text
            .chars()
            .filter(|&c| "\t\n\r".contains(c) || !is_invisible(c))
            .collect();
        if self.strip_accents {
            text = text
                .nfd()
                .filter(|c| c.general_category() != NonspacingMark)
                .collect();
        }
        if self.lowercase {
            text = text.chars().flat_map(char::to_lowercase).collect();
        }
        let stands_alone = |c: char| {
            c.is_ascii_punctuation()
                || c.general_category_group() == GeneralCategoryGroup::Punctuation
                || self.split_ideographs && is_ideograph(c)
        };
        text.chars()
            .map(|c| {
                if stands_alone(c) {
                    format!(" {c} ")
                } else {
                    c.to_string()
                }
            })
            .collect()
    }

    /// Cuts a word into the longest known pieces, from the left.
    fn pieces(&self, word: &str) -> Option<Vec<u32>> {
        if word.chars().count() > LONGEST_WORD {
            return None;
        }
        let (mut pieces, mut rest) = (Vec::new(), word);
        while !rest.is_empty() {
            let mark = if pieces.is_empty() { "" } else { "##" };
            let mut ends = (1..=rest.len())
                .rev()
                .filter(|&end| rest.is_char_boundary(end));
            let (end, id) = ends
                .find_map(|end| Some((end, *self.ids.get(&format!("{mark}{}", &rest[..end]))?)))?;
            pieces.push(id);
            rest = &rest[end..];
        }
        Some(pieces)
    }
}

/// The blocks of CJK ideographs that BERT knows.
fn is_ideograph(c: char) -> bool {
    matches!(
        u32::from(c),
        0x3400..=0x4dbf | 0x4e00..=0x9fff | 0xf900..=0xfaff | 0x20000..=0x2a6df | 0x2a700..=0x2ceaf | 0x2f800..=0x2fa1f
    )
}
