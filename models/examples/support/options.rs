//! The command line that the model examples share.

use crate::exit::Result;
use std::collections::BTreeMap;

pub struct Options {
    /// A model's ID on the Hugging Face Hub, or a folder.
    pub model: String,
    pub json: bool,
    pub inputs: Vec<String>,
    /// The example's own options that were given, with their values.
    pub extras: BTreeMap<&'static str, String>,
}

impl Options {
    /// Gives `None` for `--help`.
    #[allow(dead_code, reason = "an example uses this or the next")]
    pub fn parse(default_model: &str, usage: &str) -> Result<Option<Self>> {
        Self::parse_with(default_model, usage, &[], &[])
    }

    /// With the example's own `flags`, and its options that are `valued`.
    pub fn parse_with(
        default_model: &str,
        usage: &str,
        flags: &[&'static str],
        valued: &[&'static str],
    ) -> Result<Option<Self>> {
        let args: std::result::Result<Vec<_>, _> = std::env::args_os()
            .skip(1)
            .map(|arg| arg.into_string())
            .collect();
        let mut args = args
            .map_err(|arg| format!("the argument {arg:?} is not UTF-8"))?
            .into_iter();
        let mut options = Self {
            model: default_model.to_owned(),
            json: false,
            inputs: Vec::new(),
            extras: BTreeMap::new(),
        };
        while let Some(arg) = args.next() {
            let (name, value) = arg.split_once('=').unzip();
            if let Some(name) = valued.iter().find(|&&own| own == name.unwrap_or(&arg)) {
                let value = value.map(str::to_owned).or_else(|| args.next());
                options
                    .extras
                    .insert(name, value.ok_or(format!("`{name}` needs a value"))?);
                continue;
            }
            if let Some(flag) = flags.iter().find(|&&own| own == arg) {
                options.extras.insert(flag, String::new());
                continue;
            }
            match arg.as_str() {
                "--help" | "-h" => return Ok(None),
                "--json" => options.json = true,
                "--model" => {
                    options.model = args.next().ok_or("`--model` needs an ID or a folder")?
                }
                "--" => options.inputs.extend(&mut args),
                other => match other.strip_prefix("--model=") {
                    Some(model) => options.model = model.to_owned(),
                    None if other.starts_with("--") => {
                        return Err(format!("unknown option `{other}`; {usage}").into());
                    }
                    None => options.inputs.push(arg),
                },
            }
        }
        Ok(Some(options))
    }
}
