//! Work that is recorded once and replayed often.

use std::fmt;

use super::Tensor;
use crate::device::{Device, Tape};
use crate::element::Storable;
use crate::error::Result;
use crate::shape::Shape;

type Work<'a, State, Scalars, Output> = dyn Fn(&mut State, &Scalars) -> Result<Output> + Send + 'a;

/// A sequence of launches that is started by one call, and on CUDA as one graph.
///
/// The work is a closure. It is given a state, which holds the tensors that change, and some scalars.
/// It runs only to be recorded: at the first [`replay`](Self::replay), and whenever the scalars differ
/// from the last. So anything can follow from them, a view's length too. What changes at every
/// replay is quicker in a tensor, which the work updates or [`write`](Self::write) fills.
///
/// ```
/// use tensor_core::Recording;
/// use tensor_core::prelude::*;
///
/// let device = Device::auto()?;
/// let step = Tensor::from_slice(&device, (2,), &[1.0f32, 2.0])?;
/// let place = Tensor::<f32, _>::zeros(&device, (2,))?;
/// let mut walk = Recording::new(&device, place, |place, &speed: &f32| {
///     let next = ops::add(place, &ops::mul_scalar(&step, speed)?)?;
///     place.copy_from(&next)?;
///     ops::sum(place, Axis::<0>)
/// });
/// walk.replay(1.0)?;
/// walk.replay(1.0)?;
/// assert_eq!(walk.replay(10.0)?.to_scalar()?, 36.0);
/// assert_eq!(walk.state().to_vec()?, [12.0, 24.0]);
/// # Ok::<(), tensor_core::Error>(())
/// ```
///
/// A replay repeats only what the work asked of the device, from its own thread. It doesn't repeat a
/// swap of two tensors, or a count that the host keeps. Work that reads a tensor, drops one that it
/// didn't make, or launches on another device is an `Err`. Faults are reported as for any launch.
/// [`tune!`](crate::tune) times nothing here, so let it settle first.
pub struct Recording<'a, State, Scalars, Output> {
    /// What the tape holds the work for, and what that gave.
    recorded: Option<(Scalars, Output)>,
    tape: Tape,
    state: State,
    work: Box<Work<'a, State, Scalars, Output>>,
}

impl<'a, State, Scalars: PartialEq, Output> Recording<'a, State, Scalars, Output> {
    /// Nothing runs yet. The state may be a `&mut` to tensors that stay the caller's, or `()`.
    pub fn new(
        device: &Device,
        state: State,
        work: impl Fn(&mut State, &Scalars) -> Result<Output> + Send + 'a,
    ) -> Self {
        Self {
            recorded: None,
            tape: Tape::new(device),
            state,
            work: Box::new(work),
        }
    }

    /// Queues the work, and lends out what it gives. The next replay writes the same tensors.
    pub fn replay(&mut self, scalars: Scalars) -> Result<&Output> {
        // An old output goes first, so that the new one gets its memory.
        let recorded = match self.recorded.take().filter(|(old, _)| *old == scalars) {
            Some(recorded) => self.tape.play().map(|()| recorded)?,
            None => {
                let output = self
                    .tape
                    .record(|| (self.work)(&mut self.state, &scalars))?;
                (scalars, output)
            }
        };
        Ok(&self.recorded.insert(recorded).1)
    }

    /// Fills one tensor of the state with `data`, and keeps what is recorded.
    ///
    /// ```
    /// use tensor_core::Recording;
    /// use tensor_core::prelude::*;
    ///
    /// let device = Device::auto()?;
    /// let input = Tensor::<f32, _>::zeros(&device, (2,))?;
    /// let mut squares = Recording::new(&device, input, |x, ()| ops::mul(x, x));
    /// for x in [2.0, 3.0] {
    ///     squares.write(|input| input, &[x, 1.0])?;
    ///     assert_eq!(squares.replay(())?.to_vec()?, [x * x, 1.0]);
    /// }
    /// # Ok::<(), tensor_core::Error>(())
    /// ```
    pub fn write<E: Storable, S: Shape, R>(
        &mut self,
        tensor: impl FnOnce(&mut State) -> &mut Tensor<E, S, R>,
        data: &[E],
    ) -> Result<()> {
        tensor(&mut self.state).write(data)
    }

    /// The state, as the replays so far leave it.
    pub fn state(&self) -> &State {
        &self.state
    }

    /// The state, for any change. The next replay records the work again.
    pub fn state_mut(&mut self) -> &mut State {
        self.recorded = None;
        &mut self.state
    }

    /// Ends the recording, and gives its state back.
    pub fn into_state(self) -> State {
        self.state
    }
}

impl<State, Scalars, Output> fmt::Debug for Recording<'_, State, Scalars, Output> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recording").finish_non_exhaustive()
    }
}
