//! Passes a trial's arguments to its kernel: by name, or with their types where there are records.

use tensor_core::dynamic::{Argument, DynKernel, TensorRef};
use tensor_core::prelude::*;
use tensor_core::{Result, Storable};

use super::parent::Parent;
use super::programs::Case;
use super::trial::{Operand, Trial};
use crate::model::{Code, Record, Scalar, code_of, record_of};

/// What a read of an output's parent gives.
pub type Contents = Result<Vec<Code>>;

#[allow(dead_code, reason = "a batch may lack either kind")]
pub enum Launcher {
    ByName(DynKernel),
    /// A `DynKernel` takes only numbers.
    WithRecords {
        /// The code of the record for a random word.
        make: fn(u32) -> Code,
        launch: fn(&Given) -> Result<Contents>,
    },
}

/// What a typed launch makes its arguments of.
pub struct Given<'a> {
    pub trial: &'a Trial,
    device: &'a Device,
    views: &'a [TensorRef<'a>],
}

type Table<'a, R> = ViewMut<'a, R, (usize,)>;
type Grid<'a, R> = ViewMut<'a, R, (usize, usize)>;

/// Launches the kernel. If that has records, it also reads the parent of `w`.
pub fn launch(
    case: &Case,
    trial: &Trial,
    device: &Device,
    parents: &mut [Box<dyn Parent + '_>],
) -> Result<Option<Contents>> {
    let counts = Tensor::from_slice(device, (2,), &[u32::MAX, trial.count.unwrap_or(0)])?;
    let count = counts.at::<0>(1)?;
    let mut borrowed = parents
        .iter_mut()
        .map(|parent| parent.view())
        .collect::<Result<Vec<_>>>()?;
    let named = borrowed.iter_mut().zip(&trial.operands);
    let mut views = Vec::from_iter(named.map(|(view, operand)| view.erased(operand.name)));
    views.extend(trial.count.map(|_| TensorRef::new("count", &count)));
    match case.launcher {
        Launcher::ByName(kernel) => launch_by_name(kernel, case, trial, &views).map(|()| None),
        Launcher::WithRecords { launch, .. } => {
            let given = Given {
                trial,
                device,
                views: &views,
            };
            launch(&given).map(Some)
        }
    }
}

fn launch_by_name(
    kernel: DynKernel,
    case: &Case,
    trial: &Trial,
    views: &[TensorRef],
) -> Result<()> {
    let path = |name: &str| match case.fields.contains(&name) {
        true => format!("s.{name}"),
        false => name.to_owned(),
    };
    let b = path("b");
    let paths = Vec::from_iter(views.iter().map(|view| path(view.name())));
    let mut arguments = vec![
        Argument::scalar("a", trial.sizes.a),
        Argument::scalar(&b, trial.sizes.b),
    ];
    let named = views.iter().zip(&paths);
    arguments.extend(named.map(|(view, path)| Argument::from(view.with_name(path))));
    kernel.launch(&arguments)
}

#[allow(dead_code, reason = "a batch may have no records")]
impl<'a> Given<'a> {
    pub fn view(&self, name: &str) -> TensorRef<'a> {
        let view = self.views.iter().find(|view| view.name() == name);
        *view.expect("the trial has each of the kernel's tensors")
    }

    /// A copy of an input, since neither a field nor an optional tensor can be a view.
    pub fn optional<E: Element + Scalar, S: Whole>(
        &self,
        name: &str,
    ) -> Result<Option<Tensor<E, S>>> {
        let copy = |operand: &Operand| {
            let places = operand.placement.places(operand.extents);
            let elements = Vec::from_iter(places.map(|place| E::from_code(operand.parent[place])));
            Tensor::from_slice(self.device, S::of(operand.extents), &elements)
        };
        self.trial.operand(name).map(copy).transpose()
    }

    pub fn whole<E: Element + Scalar, S: Whole>(&self, name: &str) -> Result<Tensor<E, S>> {
        Ok(self.optional(name)?.expect("only `o` may be absent"))
    }

    /// Calls `launch` with the views `r` and `w`.
    pub fn with_records<R: Record + Storable>(
        &self,
        launch: fn(&Self, Table<R>, Grid<R>) -> Result<()>,
    ) -> Result<Contents> {
        let [r, w] = self.trial.records.as_ref().expect("the trial has records");
        let upload = |operand: &Operand| {
            let records = Vec::from_iter(operand.parent.iter().map(|&code| record_of::<R>(code)));
            Tensor::from_slice(self.device, (records.len(),), &records)
        };
        let mut input = upload(r)?;
        let mut output = upload(w)?;
        let table = r.placement.view(&mut input, r.extents)?.at::<0>(0)?;
        launch(self, table, w.placement.view(&mut output, w.extents)?)?;
        let records = output.to_vec();
        Ok(records.map(|records| records.into_iter().map(code_of).collect()))
    }
}

/// The shape of a table, or of any other operand.
pub trait Whole: Shape {
    fn of(extents: [usize; 2]) -> Self;
}

impl Whole for (usize,) {
    fn of([_, columns]: [usize; 2]) -> Self {
        (columns,)
    }
}

impl Whole for (usize, usize) {
    fn of(extents: [usize; 2]) -> Self {
        extents.into()
    }
}
