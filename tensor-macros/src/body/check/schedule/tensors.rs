//! Compares the indices of a kernel's tensors with their dimensions and tiles.

use std::collections::HashSet;

use syn::Ident;

use super::memory::Use;
use super::numbers::Known;
use super::walk::Walk;
use super::{AxisSizes, Lint};
use crate::body::tree::{Access, Context, Expr, LocalId, Marker, Site, TensorFacts};

#[derive(Default)]
pub struct TensorUse {
    /// Whether it is used in some way that is not followed.
    pub is_lost: bool,
    first: Option<Site>,
    /// The indices that its stores are aimed at.
    stored: HashSet<Vec<u32>>,
    /// For each load, which of its indices stay inside the first tile.
    loads: Vec<Vec<bool>>,
}

impl<'f> Walk<'f> {
    fn signature_of(&self, local: LocalId) -> Option<(&'f TensorFacts, &'f [AxisSizes])> {
        let mut params = self.function.params.iter();
        let place = params.position(|param| param.variable == Some(local))?;
        let facts = self.function.locals[local].tensor.as_ref()?;
        Some((facts, self.sizes.axes.get(place)?))
    }

    /// The name of each axis's dimension, where no other dimension can have it.
    fn dimensions(facts: &TensorFacts) -> Vec<Option<&Ident>> {
        let dims = facts.dims.iter().flatten();
        let own = |name: &&Ident| *name != "usize" && *name != "Fixed";
        dims.map(|name| name.as_ref().filter(own)).collect()
    }

    /// The tensor whose tiles cut `dimension`, and that axis, if its extent may be anything.
    fn cut_of(&self, dimension: &Ident) -> Option<(&'f Ident, AxisSizes)> {
        let header = &self.function.header;
        header.dimension(dimension)?.is_fixed.filter(|is| !is)?;
        let mut locals = self.function.params.iter().filter_map(|it| it.variable);
        locals.find_map(|local| {
            let (facts, axes) = self.signature_of(local)?;
            let mut axes = Self::dimensions(facts).into_iter().zip(axes);
            let (_, axis) = axes.find(|(name, axis)| *name == Some(dimension) && axis.is_tiled)?;
            Some((&self.function.locals[local].name, *axis))
        })
    }

    /// The parts of `tensor.index()` or `tensor.origin()`.
    pub fn positions(&mut self, expr: &Expr) -> Option<Vec<Known>> {
        let (call, receiver) = expr.method_call()?;
        let (facts, _) = self.signature_of(receiver.variable()?)?;
        let is_origin = call.text == "origin";
        self.asks_origin |= is_origin;
        let zeros = Known::literal(0, self.invocations).each;
        let parts = Self::dimensions(facts).into_iter().map(|dimension| Known {
            each: zeros.clone().filter(|_| is_origin),
            has_origin: is_origin,
            dimension: dimension.cloned(),
            is_typed: !is_origin,
            ..Known::default()
        });
        (is_origin || call.text == "index").then(|| parts.collect())
    }

    pub fn tensor_access(&mut self, local: LocalId, site: Site, indices: &[Known], how: Use) {
        let signature = self.signature_of(local);
        let Some((facts, axes)) = signature.filter(|it| it.1.len() == indices.len()) else {
            return self.lose_track(local);
        };
        let name = &self.function.locals[local].name;
        let dimensions = Self::dimensions(facts);
        self.check_order(name, site, &dimensions, indices);
        let is_tile = facts.access == Access::Write && facts.marker == Some(Marker::Tile);
        for (number, (index, axis)) in indices.iter().zip(axes).enumerate() {
            let (len, whose) = match is_tile && axis.is_tiled {
                true => (axis.tile, "the tile of "),
                false => (axis.fixed.filter(|_| how != Use::Peek), ""),
            };
            if let Some((who, index)) = self.beyond(index, len) {
                let message = format!(
                    "{who} goes to index {index} along axis {number} of {whose}`{name}`, which \
                     has {}; keep the index below that",
                    len.unwrap_or(0)
                );
                self.warn(Lint::OutOfRange, site, message);
            }
            if facts.access == Access::Read && axis.is_tiled {
                self.check_overlap(name, site, index, *axis);
            }
        }
        // A lone invocation of an `#[each]` kernel may well write one place.
        let is_shared = is_tile
            || facts.access == Access::Write
                && (how == Use::Update || self.function.header.context == Context::TileKernel);
        if is_shared && !self.function.has_closures {
            self.arrays.entry(local).or_default();
            self.array_access(local, site, indices, how);
        }

        let is_in_first_tile = |(index, dimension): (&Known, &Option<&Ident>)| {
            let cut = dimension.and_then(|dimension| self.cut_of(dimension));
            let fits = |size| {
                index
                    .values()
                    .is_some_and(|all| all.iter().all(|&it| it < size))
            };
            cut.is_some_and(|(_, axis)| {
                index.is_id || !index.is_uniform && axis.tile.is_some_and(fits)
            })
        };
        let load = Vec::from_iter(indices.iter().zip(&dimensions).map(is_in_first_tile));
        let all = indices.iter().map(Known::values);
        let all = all.collect::<Option<Vec<_>>>();
        let tensor = self.tensors.entry(local).or_default();
        match all {
            _ if facts.access == Access::Read => tensor.loads.push(load),
            _ if !how.writes() => return,
            Some(all) if self.active.is_some() => {
                let element = |id| all.iter().map(|values| values[id]).collect();
                tensor.stored.extend((0..self.invocations).map(element));
            }
            _ => tensor.is_lost = true,
        }
        tensor.first = tensor.first.or(Some(site));
    }

    fn check_order(
        &mut self,
        name: &Ident,
        site: Site,
        dims: &[Option<&Ident>],
        indices: &[Known],
    ) {
        // rustc refuses a typed index in the wrong place.
        let found = |axis: usize| {
            indices[axis]
                .dimension
                .as_ref()
                .filter(|_| !indices[axis].is_typed)
        };
        for (first, &own) in dims.iter().enumerate() {
            for (second, &other) in dims.iter().enumerate().skip(first + 1) {
                if let Some((own, other)) = own.zip(other).filter(|pair| pair.0 != pair.1)
                    && (found(first), found(second)) == (Some(other), Some(own))
                {
                    let message = format!(
                        "axes {first} and {second} of `{name}` are `{own}` and `{other}`, but \
                         their indices come from `{other}` and `{own}`; swap the two"
                    );
                    self.warn(Lint::SwappedAxes, site, message);
                }
            }
        }
    }

    fn check_overlap(&mut self, name: &Ident, site: Site, index: &Known, axis: AxisSizes) {
        let (Some(size), Some(offsets), true) = (axis.tile, &index.each, index.has_origin) else {
            return;
        };
        let present = self.present();
        let mut tensors = self
            .function
            .locals
            .iter()
            .filter_map(|it| it.tensor.as_ref());
        let has_tiled_output =
            tensors.any(|it| it.access == Access::Write && it.marker == Some(Marker::Tile));
        // A stencil's halo is narrower than a tile.
        let too_many = if has_tiled_output {
            size.saturating_mul(2)
        } else {
            size + 1
        };
        if present.len() >= too_many as usize
            && present
                .iter()
                .map(|&id| offsets[id])
                .eq(0..present.len() as u32)
        {
            let message = format!(
                "a workgroup reads {count} elements of `{name}`, whose tile has {size}, so other \
                 workgroups count them too; make the tile {count} long, or add `workgroup = {size}`",
                count = present.len()
            );
            self.warn(Lint::OverlappingTiles, site, message);
        }
    }

    /// At the end of the body.
    pub fn review_tensors(&mut self) {
        for (local, tensor) in std::mem::take(&mut self.tensors) {
            let (Some((facts, axes)), Some(site), false) =
                (self.signature_of(local), tensor.first, tensor.is_lost)
            else {
                continue;
            };
            let name = &self.function.locals[local].name;
            let dimensions = Self::dimensions(facts);
            let relative = dimensions.iter().enumerate().find_map(|(axis, dimension)| {
                let is_relative =
                    !tensor.loads.is_empty() && tensor.loads.iter().all(|it| it[axis]);
                self.cut_of((*dimension)?)
                    .filter(|_| is_relative && !self.asks_origin)
            });
            if let Some((owner, _)) = relative {
                let message = format!(
                    "every workgroup reads the same elements of `{name}`, since an input is \
                     indexed from its start; add the tile's start, from `{owner}.origin()`"
                );
                self.warn(Lint::MissingOrigin, site, message);
            }
            let lens = axes.iter().zip(&dimensions).map(|(axis, dimension)| {
                let is_free = dimension.is_some_and(|it| self.cut_of(it).is_some());
                match axis.is_tiled {
                    true if is_free => axis.tile,
                    true => Some(axis.tile?.min(axis.fixed?)),
                    false => axis.fixed,
                }
            });
            let size = lens.map(|len| len.map(f64::from)).product::<Option<f64>>();
            if let Some(size) = size.filter(|&size| size > tensor.stored.len() as f64)
                && (facts.access, facts.marker) == (Access::Write, Some(Marker::Tile))
            {
                let message = format!(
                    "a workgroup writes only {} of the {size} elements of its tile of `{name}`; \
                     give the tile and the workgroup one size, or loop over the tile",
                    tensor.stored.len()
                );
                self.warn(Lint::UnwrittenTile, site, message);
            }
        }
    }
}
