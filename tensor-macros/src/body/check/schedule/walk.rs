//! Goes through a body in the order that it runs.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::memory::{Array, Use};
use super::numbers::Known;
use super::tensors::TensorUse;
use super::{Lint, Sizes, Warning};
use crate::body::tree::{
    Call, Context, Expr, For, Function, If, Kind, Let, LocalId, Member, Number, Pattern, Site,
};
use crate::intrinsics::Effect;
use crate::support::spell;

/// The smallest subgroups that real devices have, and the usual ones.
const SMALL_SUBGROUP: u32 = 8;
const USUAL_SUBGROUP: usize = 32;
/// Each loop is gone through twice, so only the outer ones are.
const DEEPEST_LOOP: u32 = 2;

pub struct Walk<'f> {
    pub function: &'f Function,
    pub sizes: &'f Sizes,
    /// The workgroup's size if that is known, and otherwise two, whose numbers are not.
    pub invocations: usize,
    knows_ids: bool,
    variables: Vec<Known>,
    /// Who is sure to be here, if that is known.
    pub active: Option<Rc<[bool]>>,
    has_jumped: bool,
    loops: u32,
    pub arrays: BTreeMap<LocalId, Array>,
    pub tensors: BTreeMap<LocalId, TensorUse>,
    pub asks_origin: bool,
    pub warnings: Vec<Warning>,
}

impl<'f> Walk<'f> {
    pub fn new(function: &'f Function, sizes: &'f Sizes) -> Self {
        let is_tiled = function.header.context == Context::TileKernel;
        let workgroup = sizes.workgroup.filter(|size| (1..=1024).contains(size));
        // The last workgroup of an `#[each]` kernel may have any number of them.
        let known = workgroup.filter(|&size| is_tiled || size == 1);
        let invocations = known.unwrap_or(2) as usize;
        Self {
            function,
            sizes,
            invocations,
            knows_ids: known.is_some(),
            variables: vec![Known::default(); function.locals.len()],
            active: Some(vec![true; invocations].into()),
            has_jumped: false,
            loops: 0,
            arrays: BTreeMap::new(),
            tensors: BTreeMap::new(),
            asks_origin: false,
            warnings: Vec::new(),
        }
    }

    pub fn warn(&mut self, lint: Lint, site: Site, message: String) {
        if self.warnings.iter().all(|warning| warning.lint != lint) {
            self.warnings.push(Warning {
                lint,
                site,
                message,
            });
        }
    }

    /// The invocations that are sure to be here.
    pub fn present(&self) -> Vec<usize> {
        let active = self.active.as_deref().unwrap_or_default();
        (0..active.len()).filter(|&id| active[id]).collect()
    }

    pub fn expr(&mut self, expr: &'f Expr) -> Known {
        match &expr.kind {
            Kind::Paren(_, inner) | Kind::Known(_, inner) => return self.expr(inner),
            Kind::Literal(literal) => {
                if let Number::Int(value) = literal.value
                    && let Ok(value) = u32::try_from(value)
                    && (literal.suffix.as_ref()).is_none_or(|suffix| is_word(&suffix.to_string()))
                {
                    return Known::literal(value, self.invocations);
                }
            }
            Kind::Constant(_) | Kind::Extent(_) => return Known::uniform(),
            Kind::Local(_, namesakes) => {
                namesakes.iter().for_each(|&local| self.lose_track(local));
                if let [only] = namesakes[..] {
                    return self.variables[only].clone();
                }
            }
            Kind::Cast(inner, ty) => {
                let known = self.expr(inner);
                if is_word(&spell(ty)) {
                    let is_typed = false;
                    return Known { is_typed, ..known };
                }
            }
            Kind::Binary(left, operator, _, right) => {
                return self.expr(left).combine(*operator, &self.expr(right));
            }
            Kind::Range(start, _, end) => {
                let [start, end] = [start, end].map(|bound| self.expr(bound));
                let len = end.constant().zip(start.constant());
                // It stands for a loop that everyone goes round, and more than once.
                let is_long = len.is_none_or(|(end, start)| end > start.saturating_add(1));
                if start.is_uniform && end.is_uniform && is_long {
                    return Known::uniform();
                }
            }
            Kind::Assign(place, _, value) => {
                self.expr(value);
                self.place(place, Use::Write);
            }
            Kind::Update(place, _, _, value) => {
                self.expr(value);
                self.place(place, Use::Update);
            }
            Kind::Index(_) => self.place(expr, Use::Read),
            Kind::Call(call) => return self.call(expr, call),
            Kind::Let(declaration) => self.declare(declaration),
            Kind::If(branch) if branch.test.is_none() => self.branch(branch),
            Kind::For(repeat) => self.repeat(repeat),
            Kind::Jump(_) | Kind::Try(..) => {
                self.children(expr);
                self.has_jumped = true;
                self.active = None;
            }
            Kind::Block(..) | Kind::Tuple(_) | Kind::Array(_) | Kind::Neg(_) | Kind::Not(_) => {
                self.children(expr)
            }
            // These may borrow, skip or repeat their parts.
            _ => {
                let parts = expr.children().into_iter();
                parts.for_each(|part| part.root().into_iter().for_each(|it| self.lose_track(it)));
                self.under(None, |this| this.children(expr));
                if matches!(expr.kind, Kind::Invoke(..)) {
                    self.wait();
                }
            }
        }
        Known::default()
    }

    fn children(&mut self, expr: &'f Expr) {
        for child in expr.children() {
            self.expr(child);
        }
    }

    fn under(&mut self, active: Option<Rc<[bool]>>, visit: impl FnOnce(&mut Self)) {
        let outside = std::mem::replace(&mut self.active, active);
        visit(self);
        self.active = outside.filter(|_| !self.has_jumped);
    }

    fn branch(&mut self, branch: &'f If) {
        let condition = self.expr(&branch.subject);
        let otherwise = branch.otherwise.as_ref().map(|otherwise| &otherwise.1);
        for (arm, wanted) in [(Some(&branch.then), true), (otherwise, false)] {
            let active = self.active.as_deref().zip(condition.values());
            let active = active.map(|(active, values)| {
                let pairs = active.iter().zip(values);
                pairs.map(|(&is, &it)| is && (it != 0) == wanted).collect()
            });
            self.under(active, |this| drop(arm.map(|arm| this.expr(arm))));
        }
    }

    fn repeat(&mut self, repeat: &'f For) {
        let is_uniform = self.expr(&repeat.over).is_uniform && self.loops < DEEPEST_LOOP;
        let active = self.active.clone().filter(|_| is_uniform);
        let turns = if active.is_some() { 2 } else { 1 };
        self.loops += 1;
        self.under(active, |this| {
            (0..turns).for_each(|_| drop(this.expr(&repeat.body)))
        });
        self.loops -= 1;
    }

    fn declare(&mut self, declaration: &'f Let) {
        let Some(value) = &declaration.value else {
            return;
        };
        let parts = match (&value.bare().kind, self.positions(value)) {
            (_, Some(parts)) => parts,
            (Kind::Tuple(parts), _) => parts.iter().map(|part| self.expr(part)).collect(),
            _ => {
                let known = self.expr(value);
                if let Some(local) = declaration.binding.variable {
                    self.declare_array(local, value);
                    self.bind(local, known);
                } else if let Some(root) = value.root() {
                    self.lose_track(root);
                }
                Vec::new()
            }
        };
        if let Pattern::Parts(patterns) = &declaration.binding.pattern {
            for part in patterns {
                if let (&Member::At(place), &Pattern::Bind(local)) = (&part.member, &part.pattern) {
                    self.bind(local, parts.get(place).cloned().unwrap_or_default());
                }
            }
        }
        if let Some((_, otherwise)) = &declaration.otherwise {
            self.under(None, |this| drop(this.expr(otherwise)));
        }
    }

    fn bind(&mut self, local: LocalId, known: Known) {
        if !self.function.locals[local].is_mutable {
            self.variables[local] = known;
        }
    }

    fn call(&mut self, expr: &'f Expr, call: &'f Call) -> Known {
        let effect = call.namesake.map(|namesake| namesake.effect);
        let is_on_tensor = call.receiver().and_then(Expr::variable);
        let is_on_tensor = is_on_tensor.filter(|&it| self.function.locals[it].tensor.is_some());
        match (call.text.as_str(), is_on_tensor, call.listed()) {
            ("local_id", None, []) if call.receiver().is_none() => {
                let ids = 0..self.invocations as u32;
                return Known {
                    each: self.knows_ids.then(|| ids.collect()),
                    is_id: true,
                    ..Known::default()
                };
            }
            ("get_or", Some(tensor), [index, default]) => {
                let indices = self.indices(index);
                self.expr(default);
                self.tensor_access(tensor, expr.site, &indices, Use::Peek);
                return Known::default();
            }
            (name, Some(_), []) if effect == Some(Effect::Layout) => {
                self.asks_origin |= name == "origin";
                return Known::default();
            }
            _ => {}
        }
        if effect != Some(Effect::Computes)
            && let Some(root) = call.receiver().and_then(Expr::root)
        {
            self.lose_track(root);
        }
        let arguments = Vec::from_iter(call.arguments.iter().map(|it| self.expr(it)));
        match (call.text.as_str(), &arguments[..]) {
            ("step_by", [range, step]) if range.is_uniform && step.is_uniform => {
                return Known::uniform();
            }
            (
                "subgroup_shuffle"
                | "subgroup_shuffle_xor"
                | "subgroup_shuffle_up"
                | "subgroup_shuffle_down",
                [_, lane],
            ) => self.shuffle(expr.site, &call.text, lane),
            _ => {}
        }
        if !matches!(
            effect,
            Some(Effect::Computes | Effect::Layout | Effect::Reads)
        ) {
            self.wait();
        }
        Known::default()
    }

    fn shuffle(&mut self, site: Site, name: &str, lane: &Known) {
        let Some((lane, active)) = lane.constant().zip(self.active.clone()) else {
            return;
        };
        let is_active = |id: usize| active.get(id) == Some(&true);
        let is_first_asking = (0..USUAL_SUBGROUP).any(is_active);
        if name == "subgroup_shuffle"
            && self.knows_ids
            && is_first_asking
            && !is_active(lane as usize % USUAL_SUBGROUP)
        {
            let message = format!(
                "lane {lane} doesn't make this call, so it has no value to give; shuffle from a \
                 lane that does"
            );
            self.warn(Lint::InactiveLane, site, message);
        } else if lane >= SMALL_SUBGROUP && is_first_asking {
            let message = format!(
                "this shuffle needs subgroups of over {lane}, and a device may have \
                 {SMALL_SUBGROUP}; derive the lane from `subgroup_size()`"
            );
            self.warn(Lint::AssumedSubgroupSize, site, message);
        }
    }
}

/// Whether a type holds every number that is followed here.
fn is_word(ty: &str) -> bool {
    matches!(ty, "u32" | "i32" | "usize" | "isize")
}
