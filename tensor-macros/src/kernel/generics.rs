//! Sorts a kernel's generics by what determines them.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Block, Expr, GenericParam, Generics, Ident, Signature, Token, Type, parse_quote};

use super::bounds::{Mentions, add_bound, bound_names, clauses_about, shape_uses, uses};
use super::options::{Options, sizes};
use super::params::{Kind, Param};
use crate::errors::Errors;
use crate::support::{Core, mentions, spell, type_ident};
use crate::walk::{Node, Step, walk};

/// What a generic parameter is, and so where its argument comes from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Written in the turbofish.
    Explicit,
    Element,
    Dimension,
    Shape,
    Role,
    /// The `N` of a `Fixed<N>`.
    Extent,
    /// Part of a scalar argument's type.
    InScalar,
}

impl Class {
    /// The bound that it implies, and then those that imply that one.
    pub fn traits(self) -> &'static [&'static str] {
        match self {
            Self::Element => &["Element", "Number", "Float", "Int", "Item"],
            Self::Dimension => &["Dim", "FixedDim"],
            Self::Shape => &["Shape", "HasAxis"],
            Self::Role => &["Role"],
            Self::Explicit | Self::Extent | Self::InScalar => &[],
        }
    }

    pub fn is_implied_by(self, bounds: &[String]) -> bool {
        bounds
            .iter()
            .any(|bound| self.traits().contains(&bound.as_str()))
    }
}

pub struct Generic {
    /// With the bounds that go without saying.
    pub param: GenericParam,
    /// As the user wrote it, less its attributes.
    pub written: GenericParam,
    pub ident: Ident,
    pub class: Class,
    /// From `#[values(..)]`.
    pub values: Option<Vec<Expr>>,
    /// Whether the body or a size names one of its constants, as in `S::RANK`.
    is_consulted: bool,
    /// Whether the launcher needs its bounds to name a type. Otherwise checks stand in for them.
    pub keeps_bounds: bool,
    /// Whether only a scalar's associated type holds it, as in `O::Options`. A launch takes it in
    /// the turbofish, and an `Instance` either there or among its types.
    pub may_be_left_open: bool,
}

pub struct KernelGenerics {
    /// With all bounds.
    pub full: Generics,
    pub list: Vec<Generic>,
}

/// The `T` of each `T::ITEM` in a body. `N::EXTENT` is left out, since it reads a launch's extent.
fn path_roots(body: &Block) -> Vec<Ident> {
    let mut roots = Vec::new();
    walk(Node::Block(body), &mut |node| {
        let Node::Expr(Expr::Path(path)) = node else {
            return Step::Into;
        };
        let segments = &path.path.segments;
        match &path.qself {
            Some(qualifier) => roots.extend(type_ident(&qualifier.ty).cloned()),
            None if segments.len() == 2 && segments[1].ident != "EXTENT" => {
                roots.push(segments[0].ident.clone())
            }
            None => {}
        }
        Step::Over
    });
    roots
}

/// Reports each const parameter that stands in a shape, and makes it the type parameter that it should be.
pub fn reject_const_dimensions(signature: &mut Signature, errors: &mut Errors) {
    let types = super::param_types(signature);
    let dimensions: Vec<_> = types
        .iter()
        .flat_map(uses)
        .filter(|found| found.1 == Class::Dimension)
        .collect();
    for param in &mut signature.generics.params {
        if let GenericParam::Const(syn::ConstParam { ident, .. }) = param.clone()
            && dimensions.iter().any(|found| *found.0 == ident)
        {
            let message = format!(
                "a dimension is a type; declare it as plain `{ident}`, which is its extent in the body, \
                 or write `Fixed<{ident}>` in the shape"
            );
            errors.add(&param, message);
            *param = parse_quote!(#ident);
        }
    }
}

impl KernelGenerics {
    pub fn new(
        core: &Core,
        mut full: Generics,
        options: &Options,
        params: &[Param],
        body: Option<&Block>,
        errors: &mut Errors,
    ) -> Self {
        let as_written = full.clone();
        let consulted = body.map(path_roots).unwrap_or_default();
        let mut found = Vec::new();
        for param in params {
            match &param.kind {
                Kind::Shape(shape) => shape_uses(&shape.ty, &mut found),
                _ => found.extend(uses(&param.ty)),
            }
        }
        let in_structs = params.iter().filter_map(Param::fields);
        let in_structs: Vec<_> = in_structs
            .flat_map(|fields| fields.uses(&as_written))
            .collect();
        for (ident, class) in &in_structs {
            if found.iter().all(|found| found.0 != ident) {
                found.push((ident, *class));
            }
        }
        found
            .iter()
            .for_each(|(ident, class)| add_bound(core, &mut full, ident, *class));
        if let Some(lifetime) = full.lifetimes().next() {
            errors.add(
                lifetime,
                "a kernel needs no lifetime parameters; remove them",
            );
        }
        for param in full
            .const_params_mut()
            .filter(|param| spell(&param.ty) != "usize")
        {
            if params
                .iter()
                .filter_map(|other| other.tensor()?.line_size.as_ref())
                .any(|size| param.ident == spell(size))
            {
                errors.add(
                    &param.ty,
                    format!("`{}` is a line size, so it must be a `usize`", param.ident),
                );
                param.ty = parse_quote!(usize);
            }
        }
        let mut list = Vec::new();
        for (param, mut written) in full.params.iter_mut().zip(as_written.params.clone()) {
            match &mut written {
                GenericParam::Type(written) => written.attrs.clear(),
                GenericParam::Const(written) => written.attrs.clear(),
                GenericParam::Lifetime(_) => {}
            }
            let (ident, attributes) = match param {
                GenericParam::Type(param) => {
                    param.bounds.push(parse_quote!('static));
                    (param.ident.clone(), std::mem::take(&mut param.attrs))
                }
                GenericParam::Const(param) => {
                    (param.ident.clone(), std::mem::take(&mut param.attrs))
                }
                GenericParam::Lifetime(_) => continue,
            };
            let mut values = None;
            for attribute in &attributes {
                if attribute.path().is_ident("values") && matches!(param, GenericParam::Const(_)) {
                    values = errors
                        .keep(attribute.parse_args_with(
                            Punctuated::<Expr, Token![,]>::parse_separated_nonempty,
                        ))
                        .map(Vec::from_iter);
                } else {
                    errors.add(
                        attribute,
                        format!(
                            "unknown attribute `{}`; a const parameter can have `#[values(8, 16)]`",
                            spell(attribute.path())
                        ),
                    );
                }
            }
            let is_type = matches!(param, GenericParam::Type(_));
            let could_hold = |param: &&Param| {
                matches!(param.kind, Kind::Scalar) || is_type && matches!(param.kind, Kind::Unknown)
            };
            let mut scalars = params
                .iter()
                .filter(could_hold)
                .filter(|param| mentions(&param.ty, &|name| *name == ident));
            let is_in_scalar = scalars.clone().any(|param| {
                !is_type
                    || Mentions::in_type(&param.ty, &as_written)
                        .determined
                        .contains(&ident)
            });
            // A broken parameter may have been meant to hold it.
            let is_spare = is_type
                && params
                    .iter()
                    .any(|param| matches!(param.kind, Kind::Unknown))
                && matches!(&written, GenericParam::Type(written) if written.bounds.is_empty());
            let class = found
                .iter()
                .find(|found| *found.0 == ident)
                .map(|found| found.1)
                .or((is_in_scalar || is_spare).then_some(Class::InScalar));
            list.push(Generic {
                param: param.clone(),
                class: class.unwrap_or(Class::Explicit),
                may_be_left_open: class.is_none() && scalars.next().is_some(),
                written,
                is_consulted: consulted.contains(&ident)
                    || sizes(options, params).any(|size| mentions(size, &|name| *name == ident)),
                keeps_bounds: false,
                ident,
                values,
            });
        }
        let mut generics = Self { full, list };
        generics.keep_bounds(params);
        generics
    }

    /// Marks the generics whose bounds the launcher's own signature needs.
    fn keep_bounds(&mut self, params: &[Param]) {
        let mut needed = TokenStream::new();
        for param in params {
            if matches!(param.kind, Kind::Scalar | Kind::Struct(_))
                && type_ident(&param.ty).is_none()
            {
                param.ty.to_tokens(&mut needed);
            }
            if let Some(tensor) = param.tensor().filter(|tensor| tensor.may_hold_structs) {
                tensor.item.to_tokens(&mut needed);
            }
            let projected = Mentions::in_type(&param.ty, &self.full).projected;
            needed.extend(quote!(#(#projected)*));
        }
        // A bound may mention other generics, and need theirs.
        while let Some(generic) = self.list.iter_mut().find(|generic| {
            !generic.keeps_bounds
                && (generic.class == Class::InScalar
                    || mentions(&needed, &|name| *name == generic.ident))
        }) {
            generic.keeps_bounds = true;
            generic.param.to_tokens(&mut needed);
            let clauses = clauses_about(&self.full, |name| *name == generic.ident);
            needed.extend(quote!(#(#clauses)*));
        }
    }

    /// The bounds that the launcher keeps, less those that it writes where it declares a generic.
    pub fn kept_clauses(&self) -> Vec<TokenStream> {
        let inline = self.explicit().filter_map(|generic| match &generic.param {
            GenericParam::Type(syn::TypeParam { ident, bounds, .. }) if generic.keeps_bounds => {
                Some(quote!(#ident: #bounds))
            }
            _ => None,
        });
        let is_kept = |name: &Ident| self.find(name).is_some_and(|generic| generic.keeps_bounds);
        inline.chain(clauses_about(&self.full, is_kept)).collect()
    }

    pub fn class_of(&self, ty: &Type) -> Option<Class> {
        self.find(type_ident(ty)?).map(|generic| generic.class)
    }

    pub fn find(&self, ident: &Ident) -> Option<&Generic> {
        self.list.iter().find(|generic| generic.ident == *ident)
    }

    /// The turbofish's generics. Those that may be left open have defaults, and so come last.
    pub fn explicit(&self) -> std::vec::IntoIter<&Generic> {
        let explicit = self
            .list
            .iter()
            .filter(|generic| generic.class == Class::Explicit);
        let (last, mut first): (Vec<_>, Vec<_>) =
            explicit.partition(|generic| generic.may_be_left_open);
        first.extend(last);
        first.into_iter()
    }

    pub fn inferred(&self) -> impl Iterator<Item = &Generic> {
        self.list
            .iter()
            .filter(|generic| generic.class != Class::Explicit)
    }

    pub fn explicit_declared(&self) -> Vec<TokenStream> {
        self.explicit().map(Generic::declared).collect()
    }

    /// As [`Self::explicit_declared`], with `open` after each generic that may be left open.
    pub fn explicit_declared_with(&self, open: &TokenStream) -> Vec<TokenStream> {
        let declared = self.explicit().map(|generic| {
            let mut declared = generic.declared();
            declared.extend(generic.may_be_left_open.then(|| open.clone()));
            declared
        });
        declared.collect()
    }

    pub fn explicit_arguments(&self) -> Vec<TokenStream> {
        self.explicit().map(Generic::argument).collect()
    }

    pub fn explicit_types(&self) -> Vec<&Ident> {
        self.explicit()
            .filter(|generic| !generic.is_const())
            .map(|generic| &generic.ident)
            .collect()
    }

    /// Whether `tokens` can't be evaluated until a launch's arguments are known.
    pub fn needs_arguments(&self, tokens: impl ToTokens) -> bool {
        mentions(tokens, &|name| {
            self.inferred().any(|generic| generic.ident == *name)
        })
    }

    /// Whether it is a dimension, a shape or a role, and any other could take its place.
    pub fn has_plain_bounds(&self, generic: &Generic) -> bool {
        let is_plain =
            |bound: &String| ["Dim", "MultipleOf", "Shape", "Role"].contains(&bound.as_str());
        matches!(generic.class, Class::Dimension | Class::Shape | Class::Role)
            && bound_names(&self.full, &generic.ident).iter().all(is_plain)
    }

    /// Whether the shader is the same whatever stands for this generic.
    fn is_only_a_name(&self, generic: &Generic) -> bool {
        self.has_plain_bounds(generic) && !generic.is_consulted
    }

    /// Whether `tokens` mention a generic that an instance may leave unnamed.
    pub fn only_names(&self, tokens: impl ToTokens) -> bool {
        mentions(tokens, &|name| {
            self.find(name)
                .is_some_and(|generic| self.is_only_a_name(generic))
        })
    }

    /// The two arguments of `Instance`: the types that a shader depends on, and those that only
    /// name things. The third result is what the latter are when nothing names them.
    pub fn instance_arguments(&self, core: &Core) -> [TokenStream; 3] {
        self.sorted_arguments(core, false, &[])
    }

    /// As [`Self::instance_arguments`]. With `are_open`, the generics left open are among the types.
    /// `stand_ins` replace some of those.
    pub fn sorted_arguments(
        &self,
        core: &Core,
        are_open: bool,
        stand_ins: &[(Ident, TokenStream)],
    ) -> [TokenStream; 3] {
        let [mut types, mut names, mut unnamed]: [Vec<TokenStream>; 3] = Default::default();
        for generic @ Generic { ident, class, .. } in &self.list {
            match class {
                Class::Explicit if !(are_open && generic.may_be_left_open) => {}
                Class::Extent => types.push(quote!(#core::Fixed<#ident>)),
                Class::InScalar if generic.is_const() => types.push(quote!(#core::Fixed<#ident>)),
                _ if self.is_only_a_name(generic) => {
                    names.push(quote!(#ident));
                    unnamed.push(match class {
                        Class::Dimension => quote!(usize),
                        Class::Shape => quote!((usize,)),
                        _ => quote!(#core::Plain),
                    });
                }
                _ => {
                    let stand_in = stand_ins.iter().find(|pair| pair.0 == *ident);
                    types.push(stand_in.map_or_else(|| quote!(#ident), |pair| pair.1.clone()));
                }
            }
        }
        [
            if let [only] = &types[..] {
                only.clone()
            } else {
                quote!((#(#types,)*))
            },
            quote!((#(#names,)*)),
            quote!((#(#unnamed,)*)),
        ]
    }
}

impl Generic {
    pub fn name(&self) -> String {
        spell(&self.ident)
    }

    pub fn is_const(&self) -> bool {
        matches!(self.param, GenericParam::Const(_))
    }

    /// The parameter without its bounds.
    pub fn declared(&self) -> TokenStream {
        let ident = &self.ident;
        if let GenericParam::Const(syn::ConstParam { ty, .. }) = &self.param {
            quote!(const #ident: #ty)
        } else {
            quote!(#ident)
        }
    }

    /// Braces keep a type of the same name from shadowing a constant.
    pub fn argument(&self) -> TokenStream {
        let ident = &self.ident;
        if self.is_const() {
            quote!({ #ident })
        } else {
            quote!(#ident)
        }
    }
}
