//! One pass over a struct's fields, which checks its tensors or reads them.

use super::loader::{Loader, Source};
use super::{Checkpoint, HostTensor, Mismatch};
use crate::element::{Element, ElementType};
use crate::error::{Error, Result};
use crate::shape::{DimInfo, Shape};
use crate::tensor::Tensor;

pub(super) fn join(path: &str, name: &str) -> String {
    if path.is_empty() || name.is_empty() {
        format!("{path}{name}")
    } else {
        format!("{path}.{name}")
    }
}

/// What a pass has found so far.
pub struct Walk<'a> {
    pub(super) loader: Loader<'a>,
    /// Whether the checks are over.
    pub(super) reads: bool,
    pub(super) mismatches: Vec<Mismatch>,
    pub(super) failure: Option<Error>,
}

impl<'a> Walk<'a> {
    pub(super) fn checkpoint(&self) -> Option<&'a Checkpoint> {
        if let Source::Checkpoint(checkpoint) = self.loader.source {
            Some(checkpoint)
        } else {
            None
        }
    }

    pub(super) fn has_any(&self, path: &str) -> bool {
        self.checkpoint()
            .is_none_or(|checkpoint| checkpoint.has_any(path))
    }

    /// The length of the `Vec` at `path`.
    pub(super) fn count(&mut self, path: &str) -> usize {
        let Loader { counts, prefix, .. } = &self.loader;
        let given = counts
            .iter()
            .find(|(given, _)| join(prefix, given) == path)
            .map(|(_, &count)| count);
        let Some(checkpoint) = self.checkpoint() else {
            if given.is_none() {
                self.report(path, "a length from `Loader::count`".into(), None);
            }
            return given.unwrap_or(0);
        };
        let item = |index: usize| join(path, &index.to_string());
        let present = (0..)
            .take_while(|&index| checkpoint.has_any(&item(index)))
            .count();
        // An item beyond a gap shows that the one in the gap is missing.
        let stem = if path.is_empty() {
            String::new()
        } else {
            format!("{path}.")
        };
        let index = |name: &str| name.strip_prefix(&stem)?.split('.').next()?.parse().ok();
        let all = || {
            checkpoint
                .names()
                .filter_map(index)
                .max()
                .map_or(1, |last: usize| last.saturating_add(1))
        };
        let count = given.unwrap_or_else(all);
        if count > present {
            self.report(
                &item(present),
                format!("item {} of {count}", present + 1),
                None,
            );
        }
        count.min(present)
    }

    pub(super) fn tensor<E: Element, S: Shape>(&mut self, name: &str) -> Option<Tensor<E, S>> {
        if !self.reads {
            self.check(name, E::TYPE, S::DIMS);
            return None;
        }
        if self.failure.is_some() {
            return None;
        }
        let tensor = self
            .read(name, E::TYPE, S::DIMS)
            .and_then(|host| host.to_tensor(&self.loader.device));
        tensor.map_err(|error| self.failure = Some(error)).ok()
    }

    /// The extent that a dimension must have, if that is known yet.
    fn extent(&self, dim: &DimInfo) -> Option<usize> {
        dim.fixed
            .or_else(|| Some(self.loader.dims.get(dim.name?)?.0))
    }

    fn check(&mut self, name: &str, element: ElementType, dims: &[DimInfo]) {
        let Some(checkpoint) = self.checkpoint() else {
            if dims.iter().any(|dim| self.extent(dim).is_none()) {
                self.report(
                    name,
                    format!(
                        "{}, with extents from `Loader::dim`,",
                        self.spell(element, dims)
                    ),
                    None,
                );
            }
            return;
        };
        let Some(entry) = checkpoint.entries.get(name) else {
            self.report(name, self.spell(element, dims), None);
            return;
        };
        // A tensor that doesn't fit settles nothing, or it would put the blame on the others.
        let settled = self.loader.dims.clone();
        let shape_fits = dims.len() == entry.shape.len()
            && dims.iter().zip(&entry.shape).all(|(dim, &extent)| {
                if let Some(dim) = dim.name.filter(|_| dim.fixed.is_none()) {
                    self.loader
                        .dims
                        .entry(dim)
                        .or_insert_with(|| (extent, Some(name.to_owned())));
                }
                self.extent(dim).is_none_or(|expected| expected == extent)
            });
        if !shape_fits {
            self.loader.dims = settled;
        }
        let type_fits = entry
            .data_type
            .as_ref()
            .is_ok_and(|&found| self.loader.converts || found.loads_as(element));
        if !(shape_fits && type_fits) {
            let data_type = entry
                .data_type
                .as_ref()
                .map_or_else(String::clone, ToString::to_string);
            self.report(
                name,
                self.spell(element, dims),
                Some(format!("{data_type} {:?}", entry.shape)),
            );
        }
    }

    /// A tensor's type with the extents known so far, and where each came from.
    fn spell(&self, element: ElementType, dims: &[DimInfo]) -> String {
        let dims = dims.iter().map(|dim| {
            match dim
                .name
                .and_then(|name| Some((name, self.loader.dims.get(name)?)))
            {
                Some((name, (extent, Some(source)))) => {
                    format!("{name} = {extent} as in `{source}`")
                }
                _ => DimInfo {
                    fixed: self.extent(dim),
                    ..*dim
                }
                .spell(),
            }
        });
        format!("{element} [{}]", dims.collect::<Vec<_>>().join(", "))
    }

    fn read(&mut self, name: &str, element: ElementType, dims: &[DimInfo]) -> Result<HostTensor> {
        let shape: Vec<_> = dims.iter().filter_map(|dim| self.extent(dim)).collect();
        let tensor = match &mut self.loader.source {
            Source::Checkpoint(checkpoint) => checkpoint.read(name)?,
            Source::Generator(generate) => {
                HostTensor::from_slice(name, &shape, &generate(name, &shape))?
            }
        };
        tensor.convert(element.into())
    }

    fn report(&mut self, tensor: &str, expected: String, found: Option<String>) {
        self.mismatches.push(Mismatch {
            tensor: tensor.to_owned(),
            expected,
            found,
        });
    }
}
