//! One pass over a struct's fields, which checks its tensors or fills them.

use std::vec;

use super::checkpoint::Access;
use super::data::{Data, Stored, Wanted};
use super::host_tensor::shape_of;
use super::loader::{Loader, Source};
use super::upload::Uploaded;
use super::{Checkpoint, DataType, HostTensor, Mismatch};
use crate::element::Element;
use crate::error::{Error, Result};
use crate::quantized::{Format, Quantized};
use crate::shape::{Dim, DimInfo, Shape};
use crate::tensor::Tensor;

pub(super) fn join(path: &str, name: &str) -> String {
    if path.is_empty() || name.is_empty() {
        format!("{path}{name}")
    } else {
        format!("{path}.{name}")
    }
}

pub(super) struct Field {
    name: String,
    pub wanted: Wanted,
    dims: &'static [DimInfo],
}

/// What a pass has found so far.
pub struct Walk<'a> {
    pub(super) loader: Loader<'a>,
    /// What the first pass has met, in order.
    pub(super) fields: Vec<Field>,
    /// Their shapes and their memory, for the second pass.
    pub(super) uploaded: Option<vec::IntoIter<(Vec<usize>, Uploaded)>>,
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
        let (shape, Uploaded::Elements(storage)) = self.field(name, Wanted::Elements(E::TYPE))?
        else {
            return None;
        };
        Some(Tensor::from_storage(storage, shape))
    }

    pub(super) fn quantized<Q: Format, Out: Dim, In: Dim>(
        &mut self,
        name: &str,
    ) -> Option<Quantized<Q, (Out, In)>> {
        let (shape, Uploaded::Blocks(planes)) = self.field(name, Wanted::Blocks(Q::KIND))? else {
            return None;
        };
        self.unless_failed(Quantized::from_planes(planes, shape))
    }

    /// Checks the tensor `name`, or in the second pass gives what has been sent to the device.
    fn field<S: Shape>(&mut self, name: &str, wanted: Wanted) -> Option<(S, Uploaded)> {
        let Some(uploaded) = &mut self.uploaded else {
            self.check(name, wanted, S::DIMS);
            self.fields.push(Field {
                name: name.to_owned(),
                wanted,
                dims: S::DIMS,
            });
            return None;
        };
        let (extents, memory) = uploaded.next()?;
        Some((self.unless_failed(shape_of(name, &extents))?, memory))
    }

    fn unless_failed<T>(&mut self, outcome: Result<T>) -> Option<T> {
        outcome.map_err(|error| self.failure = Some(error)).ok()
    }

    /// The extent that a dimension must have, if that is known yet.
    fn extent(&self, dim: &DimInfo) -> Option<usize> {
        dim.fixed
            .or_else(|| Some(self.loader.dims.get(dim.name?)?.0))
    }

    fn check(&mut self, name: &str, wanted: Wanted, dims: &[DimInfo]) {
        let Some(checkpoint) = self.checkpoint() else {
            if dims.iter().any(|dim| self.extent(dim).is_none()) {
                self.report(
                    name,
                    format!(
                        "{}, with extents from `Loader::dim`,",
                        self.spell(wanted, dims)
                    ),
                    None,
                );
            } else {
                let shape = Vec::from_iter(dims.iter().filter_map(|dim| self.extent(dim)));
                self.check_type(name, wanted, dims, Stored::Elements(DataType::F32), &shape);
            }
            return;
        };
        let Some(entry) = checkpoint.entries.get(name) else {
            self.report(name, self.spell(wanted, dims), None);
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
        match &entry.stored {
            Ok(stored) if shape_fits => self.check_type(name, wanted, dims, *stored, &entry.shape),
            stored => {
                let stored = stored
                    .as_ref()
                    .map_or_else(String::clone, ToString::to_string);
                let found = format!("{stored} {:?}", entry.shape);
                self.report(name, self.spell(wanted, dims), Some(found));
            }
        }
    }

    /// Checks a tensor whose shape is that of `dims`.
    fn check_type(
        &mut self,
        name: &str,
        wanted: Wanted,
        dims: &[DimInfo],
        stored: Stored,
        shape: &[usize],
    ) {
        let remark = match (wanted, shape) {
            (Wanted::Blocks(kind), [_, width]) if !width.is_multiple_of(kind.block()) => {
                format!(", whose last extent is a multiple of {},", kind.block())
            }
            _ if stored.fills(wanted) => return,
            _ if self.loader.converts && stored.converts_to(wanted) => return,
            (Wanted::Blocks(kind), _) if !kind.is_writable() => {
                ", to which nothing converts,".to_owned()
            }
            _ => String::new(),
        };
        let expected = self.spell(wanted, dims) + &remark;
        self.report(name, expected, Some(format!("{stored} {shape:?}")));
    }

    /// A tensor's type with the extents known so far, and where each came from.
    fn spell(&self, wanted: Wanted, dims: &[DimInfo]) -> String {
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
        format!("{wanted} [{}]", dims.collect::<Vec<_>>().join(", "))
    }

    pub(super) fn read(&mut self, Field { name, dims, .. }: &Field) -> Result<Data> {
        let shape: Vec<_> = dims.iter().filter_map(|dim| self.extent(dim)).collect();
        match &mut self.loader.source {
            Source::Checkpoint(checkpoint) => checkpoint.data(name, Access::Map),
            Source::Generator(generate) => {
                HostTensor::from_slice(name, &shape, &generate(name, &shape)).map(Data::from)
            }
        }
    }

    fn report(&mut self, tensor: &str, expected: String, found: Option<String>) {
        self.mismatches.push(Mismatch {
            tensor: tensor.to_owned(),
            expected,
            found,
        });
    }
}
