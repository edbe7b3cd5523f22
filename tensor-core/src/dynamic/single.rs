//! Reads an argument's `f64`s as `f32`s. Nothing tells rustc the type of a literal that is passed by
//! name, so it chooses `f64`.

use crate::element::ElementType;
use crate::lang::value::{Form, Words};

/// The value with each `f64` rounded, if it has any.
pub fn narrowed(form: &Form, words: &[u32]) -> Option<(Form, Words)> {
    let mut narrow = Words::new();
    let single = convert(form, &mut words.iter().copied(), &mut narrow);
    (single != *form).then_some((single, narrow))
}

fn convert(form: &Form, words: &mut dyn Iterator<Item = u32>, narrow: &mut Words) -> Form {
    match form {
        Form::Scalar(ElementType::F64) => {
            let halves = words.next().zip(words.next());
            let bits = halves.map(|(low, high)| u64::from(high) << 32 | u64::from(low));
            narrow.extend(bits.map(|bits| (f64::from_bits(bits) as f32).to_bits()));
            Form::Scalar(ElementType::F32)
        }
        Form::Array(item, len) => {
            let single = convert(item, &mut std::iter::empty(), narrow);
            (0..*len).for_each(|_| drop(convert(item, words, narrow)));
            Form::Array(Box::new(single), *len)
        }
        Form::Tuple(parts) => Form::Tuple(
            parts
                .iter()
                .map(|part| convert(part, words, narrow))
                .collect(),
        ),
        Form::Struct(fields) => {
            let fields = fields
                .iter()
                .map(|(name, field)| (*name, convert(field, words, narrow)));
            Form::Struct(fields.collect())
        }
        _ => {
            narrow.extend(words.take(form.words()));
            form.clone()
        }
    }
}
