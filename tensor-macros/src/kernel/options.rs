//! The options inside `#[kernel(..)]`.

use proc_macro2::TokenStream;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::{Expr, Meta, MetaList, Path, Token};

use super::params::{Marker, MarkerKind, Param};
use crate::body::Lint;
use crate::errors::{Errors, nearest};
use crate::support::spell;

const NAMES: [&str; 4] = ["workgroup", "shared_bytes", "requires", "allow"];

#[derive(Default)]
pub struct Options {
    pub workgroup: Option<Expr>,
    pub shared_bytes: Option<Expr>,
    pub requires: Vec<Expr>,
    pub allowed: Vec<Lint>,
}

/// Every size that the signature writes as an expression: in an option, a tile or a line.
pub fn sizes<'a>(options: &'a Options, params: &'a [Param]) -> impl Iterator<Item = &'a Expr> {
    let tiles = params.iter().flat_map(|param| match &param.marker {
        Some(Marker {
            kind: MarkerKind::Tile(sizes) | MarkerKind::Block(sizes),
            ..
        }) => &sizes[..],
        _ => &[],
    });
    let lines = params
        .iter()
        .filter_map(|param| Some(&param.tensor()?.line_size));
    [&options.workgroup, &options.shared_bytes]
        .into_iter()
        .chain(tiles)
        .chain(lines)
        .flatten()
}

impl Options {
    pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self::default();
        let parsed = Punctuated::<Meta, Token![,]>::parse_terminated.parse2(tokens).map_err(|error| {
            syn::Error::new(
                error.span(),
                "expected options such as `workgroup = 64`, `shared_bytes = 32768` or `requires(N > 0)`",
            )
        });
        for option in errors.keep(parsed).into_iter().flatten() {
            let name = spell(option.path());
            match (name.as_str(), &option) {
                ("workgroup", Meta::NameValue(pair))
                    if matches!(pair.value, Expr::Tuple(_) | Expr::Array(_)) =>
                {
                    errors.add(
                        &pair.value,
                        "a workgroup has one dimension; give its size, and split `local_id()` with `/` and `%`",
                    );
                }
                ("workgroup" | "shared_bytes", Meta::NameValue(pair)) => {
                    let slot = if name == "workgroup" {
                        &mut options.workgroup
                    } else {
                        &mut options.shared_bytes
                    };
                    if slot.replace(pair.value.clone()).is_some() {
                        errors.add(pair, format!("`{name}` is given twice"));
                    }
                }
                ("requires", Meta::List(list)) => {
                    options.requires.extend(
                        errors
                            .keep(
                                list.parse_args_with(
                                    Punctuated::<Expr, Token![,]>::parse_terminated,
                                ),
                            )
                            .into_iter()
                            .flatten(),
                    );
                }
                ("allow", Meta::List(list)) => options.allow(list, errors),
                ("allow", _) => {
                    errors.add(&option, "write this option as `allow(unwritten_tile, ..)`")
                }
                ("requires", _) => {
                    errors.add(&option, "write this option as `requires(condition, ..)`")
                }
                ("workgroup" | "shared_bytes", _) => {
                    errors.add(&option, format!("write this option as `{name} = 64`"))
                }
                _ => {
                    let hint = nearest(&name, NAMES).map_or_else(
                        || {
                            "the options are `workgroup`, `shared_bytes`, `requires` and `allow`"
                                .to_owned()
                        },
                        |near| format!("did you mean `{near}`?"),
                    );
                    errors.add(
                        option.path(),
                        format!("unknown kernel option `{name}`; {hint}"),
                    );
                }
            }
        }
        options
    }

    fn allow(&mut self, list: &MetaList, errors: &mut Errors) {
        let paths = list.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated);
        for path in errors.keep(paths).into_iter().flatten() {
            let name = spell(&path);
            if let Some(&lint) = Lint::ALL.iter().find(|lint| lint.name() == name) {
                self.allowed.push(lint);
                continue;
            }
            let names = Lint::ALL.map(Lint::name);
            let hint = nearest(&name, names).map_or_else(
                || format!("the warnings are `{}`", names.join("`, `")),
                |near| format!("did you mean `{near}`?"),
            );
            errors.add(path, format!("unknown warning `{name}`; {hint}"));
        }
    }
}
