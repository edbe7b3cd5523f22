//! How an enum with fields enters a kernel: as a struct of a tag and of all its variants.

use super::constants::Constant;
use super::value::{DeviceValue, Form, TooLarge, Unread, Words};

/// The field that says which variant a value is. It sorts before any name.
pub const TAG: &str = "#variant";

/// The tag of a variant. Bodies name variants without their enums, so it goes by the name alone.
pub const fn variant_tag(name: &str) -> u32 {
    match name.as_bytes() {
        b"None" => 0,
        b"Some" => 1,
        b"Ok" => 2,
        b"Err" => 3,
        mut rest => {
            // FNV-1a.
            let mut hash = 0x811c_9dc5_u32;
            while let [byte, later @ ..] = rest {
                hash = (hash ^ *byte as u32).wrapping_mul(0x0100_0193);
                rest = later;
            }
            hash
        }
    }
}

/// What turns a tag into its word in memory, and back, by `^`. It makes zeros the first variant.
pub fn tag_mask(fields: &[(&'static str, Form)]) -> Option<u32> {
    match fields {
        [(TAG, _), (first, _), ..] => Some(variant_tag(first)),
        _ => None,
    }
}

/// The form of an enum whose variants have fields of these forms.
pub fn enum_form(variants: Vec<(&'static str, Form)>) -> Form {
    Form::Struct([(TAG, u32::__form())].into_iter().chain(variants).collect())
}

/// Encodes a `T` that is the variant `name`, whose own words `fields` gives. The others' are zero.
pub fn encode_variant<T: DeviceValue>(
    words: &mut Words,
    name: &str,
    fields: &dyn Fn(&mut Words) -> Result<(), TooLarge>,
) -> Result<(), TooLarge> {
    if let Form::Struct(variants) = T::__form() {
        words.push(variant_tag(name) ^ tag_mask(&variants).unwrap_or(0));
        for (variant, form) in &variants[1..] {
            if *variant == name {
                fields(words)?;
            } else {
                words.resize(words.len() + form.words(), 0);
            }
        }
    }
    Ok(())
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue> DeviceValue for Option<T> {
    fn __form() -> Form {
        enum_form(vec![("None", <()>::__form()), ("Some", <(T,)>::__form())])
    }

    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        match self {
            None => encode_variant::<Self>(words, "None", &|_| Ok(())),
            Some(value) => encode_variant::<Self>(words, "Some", &|words| value.__encode(words)),
        }
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        let is_some = *words.next()? == variant_tag("Some");
        let value = T::__decode(words);
        if is_some { value.map(Some) } else { Some(None) }
    }
}

#[diagnostic::do_not_recommend]
impl<T: DeviceValue, E: DeviceValue> DeviceValue for Result<T, E> {
    fn __form() -> Form {
        enum_form(vec![("Ok", <(T,)>::__form()), ("Err", <(E,)>::__form())])
    }

    fn __encode(&self, words: &mut Words) -> Result<(), TooLarge> {
        match self {
            Ok(value) => encode_variant::<Self>(words, "Ok", &|words| value.__encode(words)),
            Err(error) => encode_variant::<Self>(words, "Err", &|words| error.__encode(words)),
        }
    }

    fn __decode(words: &mut Unread<'_>) -> Option<Self> {
        let tag = *words.next()? ^ variant_tag("Ok");
        let value = T::__decode(words).filter(|_| tag == variant_tag("Ok"));
        let error = E::__decode(words).filter(|_| tag == variant_tag("Err"));
        value.map(Ok).or(error.map(Err))
    }
}

/// The one field of a constructor that is passed by its name. It has a field for the variant, if there is one.
pub const CONSTRUCTOR: &str = "#constructor";

pub fn constructor(variant: Option<&'static str>) -> Constant {
    let variant = Form::Struct(Vec::from_iter(variant.map(|name| (name, <()>::__form()))));
    Constant::Value(Form::Struct(vec![(CONSTRUCTOR, variant)]), Words::new())
}

/// Stands for the variant without fields that is called `name`.
pub(crate) struct UnitVariant(pub &'static str);

impl UnitVariant {
    pub fn constant(&self) -> Constant {
        let form = enum_form(vec![(self.0, <()>::__form())]);
        Constant::Value(form, Words::from_slice(&[0]))
    }
}
