//! The command line that `embed` and `classify` share.

use crate::exit::Result;

pub struct Options {
    /// A model's ID on the Hugging Face Hub, or a folder.
    pub model: String,
    pub json: bool,
    pub inputs: Vec<String>,
}

impl Options {
    /// Gives `None` for `--help`.
    pub fn parse(default_model: &str, usage: &str) -> Result<Option<Self>> {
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
        };
        while let Some(arg) = args.next() {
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
