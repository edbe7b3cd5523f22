//! Finds a card, learns what it can do, and starts work on it.

use std::ffi::{CStr, c_int};
use std::sync::Arc;

use super::context::Context;
use super::driver::{Driver, Handle, Status, driver, no_cuda, version_name};
use super::ptx::{self, Dialect, Generation};
use super::{Capacity, Cuda};
use crate::backend::{Info, Printer};
use crate::error::{Error, Result};
use crate::ir::Target;
use crate::ir::streams::Pipeline;

/// Names an earlier generation to write for, so that one card can test them all.
const GENERATION_VARIABLE: &str = "TENSOR_CORE_CUDA_ARCH";

#[derive(Clone, Copy)]
enum Attribute {
    Multiprocessors = 16,
    ThreadsPerMultiprocessor = 39,
    Major = 75,
    Minor = 76,
    SharedBytes = 97,
}

/// The largest card's, with all of its shared memory.
const TARGET: Target = Target {
    subgroup_sizes: (32, 32),
    fragment_size: Some(16),
    has_int64: true,
    has_float64: true,
    has_atomics64: true,
    buffer_bytes: u64::MAX >> 1,
    buffers: ptx::MOST_TENSORS,
    shared_bytes: 227 << 10,
    workgroup_size: 1024,
    // The driver's time grows faster than a kernel's size.
    operations: 1 << 14,
    ..Target::PORTABLE
};

const fn printer<const GENERATION: usize>() -> Printer {
    Printer {
        name: Generation::ALL[GENERATION].name(),
        target: Target {
            pipeline: [None, Some(Pipeline::Copies), Some(Pipeline::Engines)][GENERATION],
            ..TARGET
        },
        print: |program| {
            let dialect = dialect(Generation::ALL[GENERATION] as c_int, c_int::MAX);
            Ok(ptx::write(program, dialect)?.source)
        },
    }
}

/// They write for each generation, the oldest first.
pub const PRINTERS: [Printer; 3] = [printer::<0>(), printer::<1>(), printer::<2>()];

/// The newest that both a card of this `capability` and a driver of this `version` take.
fn dialect(capability: c_int, version: c_int) -> Dialect {
    // Up to CUDA 12.0, which has all that we use, PTX is four major versions behind.
    let version = version.min(12_000).cast_unsigned();
    let version = (version / 1000 - 4, version % 1000 / 10);
    let generation = match capability {
        90.. if version >= (7, 8) => Generation::Hopper,
        80.. => Generation::Ampere,
        _ => Generation::Turing,
    };
    Dialect {
        generation,
        version,
        scalar_tensors: false,
        settled: None,
    }
}

/// Hopper's own instructions run on no later card.
fn pipeline(capability: c_int, dialect: Dialect) -> Option<Pipeline> {
    match dialect.generation {
        Generation::Hopper if capability == 90 && dialect.version >= (8, 0) => {
            Some(Pipeline::Engines)
        }
        Generation::Turing => None,
        _ => (dialect.version >= (7, 5)).then_some(Pipeline::Copies),
    }
}

fn newest_wanted() -> Result<c_int> {
    let found = std::env::var_os(GENERATION_VARIABLE).unwrap_or_default();
    let found = found.to_string_lossy();
    let wanted = found.trim().to_lowercase();
    let mut generations = Generation::ALL.into_iter();
    let name = if wanted == "sm_90a" { "sm_90" } else { &wanted };
    match generations.find(|generation| generation.name() == name) {
        Some(generation) => Ok(generation as c_int),
        None if wanted.is_empty() => Ok(c_int::MAX),
        None => Err(Error::Environment {
            variable: GENERATION_VARIABLE,
            found: found.into_owned(),
            expected: "`sm_75`, `sm_80` or `sm_90`",
        }),
    }
}

#[derive(Clone, Copy)]
struct Card {
    driver: &'static Driver,
    handle: c_int,
}

fn cards() -> Result<Vec<Card>> {
    let driver = driver()?;
    let mut count = 0;
    // SAFETY: it writes one number, and none if it fails.
    let _ = unsafe { (driver.card_count)(&mut count) };
    let card = |number| {
        let mut handle = number;
        // SAFETY: as above.
        let _ = unsafe { (driver.card)(&mut handle, number) };
        Card { driver, handle }
    };
    Ok((0..count).map(card).collect())
}

impl Card {
    fn attribute(self, attribute: Attribute) -> c_int {
        let mut value = 0;
        // SAFETY: it writes one number, and none if it fails.
        let _ = unsafe { (self.driver.card_attribute)(&mut value, attribute as u32, self.handle) };
        value
    }

    fn name(self) -> String {
        let mut name = [0u8; 256];
        // SAFETY: it writes at most the bytes that it is told of.
        let _ = unsafe { (self.driver.card_name)(name.as_mut_ptr().cast(), 255, self.handle) };
        let name = CStr::from_bytes_until_nul(&name).unwrap_or_default();
        format!("{} (CUDA)", name.to_string_lossy())
    }

    /// As in `sm_86`.
    fn capability(self) -> Result<c_int> {
        let capability = 10 * self.attribute(Attribute::Major) + self.attribute(Attribute::Minor);
        if capability < Generation::Turing as c_int {
            return Err(no_cuda(
                format!(
                    "{} is sm_{capability}, and we need sm_75 or later",
                    self.name()
                ),
                "use `Device::gpu()`, which runs older cards through Vulkan",
            ));
        }
        Ok(capability)
    }

    fn open(self) -> Result<Context> {
        self.capability()?;
        Context::open(self.driver, self.handle).map_err(|status| {
            no_cuda(
                format!("{}: {}", self.name(), self.driver.explain(status)),
                "see with `nvidia-smi` whether another program holds the card or its memory",
            )
        })
    }

    fn start(self, context: Context, portable: bool) -> Result<Cuda> {
        let version = self.driver.version;
        let capability = self.capability()?;
        let dialect = dialect(capability.min(newest_wanted()?), version);
        let target = Target {
            pipeline: pipeline(capability, dialect),
            multiprocessors: self.attribute(Attribute::Multiprocessors).cast_unsigned(),
            shared_bytes: self.attribute(Attribute::SharedBytes).cast_unsigned(),
            ..TARGET
        };
        let name = self.name();
        let info = Info {
            identity: format!(
                "{name} {} {} {}",
                version_name(version),
                dialect.generation.name(),
                if portable { "portable" } else { "full" }
            ),
            name,
            is_cpu: false,
            is_interpreted: false,
            target: if portable {
                Target {
                    operations: target.operations,
                    ..Target::PORTABLE
                }
            } else {
                target
            },
        };
        let [multiprocessors, threads] = [
            Attribute::Multiprocessors,
            Attribute::ThreadsPerMultiprocessor,
        ]
        .map(|attribute| self.attribute(attribute).cast_unsigned());
        let capacity = Capacity {
            multiprocessors,
            threads: multiprocessors * threads,
        };
        Cuda::new(Arc::new(context), info, dialect, capacity)
    }
}

/// The cards' names, in the order of their numbers.
pub fn list() -> Vec<String> {
    let cards = cards().unwrap_or_default();
    cards.into_iter().map(Card::name).collect()
}

/// Opens the card of that `number`, or else the first that works.
pub fn open(number: Option<usize>, portable: bool, memory_limit: u64) -> Result<Cuda> {
    let cards = cards()?;
    let wanted = number.unwrap_or(0);
    let mut outcome = Err(no_cuda(
        format!(
            "there is no `cuda:{wanted}`, since the driver shows {} in all",
            cards.len()
        ),
        "choose from `Device::list()`, and check that CUDA_VISIBLE_DEVICES hides no card",
    ));
    let candidates = if number.is_some() { 1 } else { cards.len() };
    for (tried, card) in cards.iter().skip(wanted).take(candidates).enumerate() {
        match &outcome {
            Ok(_) => break,
            Err(error) if tried > 0 => log::warn!("passing over a card: {error}"),
            Err(_) => {}
        }
        outcome = card
            .open()
            .and_then(|context| card.start(context, portable));
    }
    let mut cuda = outcome?;
    cuda.pool.limit = memory_limit;
    Ok(cuda)
}

/// Starts on a user's context and stream.
///
/// # Safety
///
/// Both are the driver's handles, and outlive the result and all that is made with it.
pub unsafe fn attach(context: Handle, stream: Handle) -> Result<Cuda> {
    /// Each thread would have a stream of its own.
    const PER_THREAD: Handle = Handle(2);
    let driver = driver()?;
    let refuse = |problem| Error::InvalidArgument {
        op: "interop::cuda::device",
        problem,
        fix: "pass a `CUcontext` and one `CUstream` of it, or null for its default stream",
    };
    if context == Handle::default() {
        return Err(refuse("the context is null".into()));
    }
    if stream == PER_THREAD {
        return Err(refuse(
            "the per-thread stream can't keep launches in order".into(),
        ));
    }
    let mut context = Context::borrowed(driver, 0, context, stream);
    let mut handle = 0;
    let mut owner = Handle::default();
    // SAFETY: the caller vouches for the handles, and each call writes one value.
    let status = context.enter(|| unsafe {
        match (driver.current_card)(&mut handle) {
            Status::SUCCESS => (driver.stream_context)(stream, &mut owner),
            failure => failure,
        }
    });
    if status != Status::SUCCESS {
        return Err(refuse(format!(
            "the driver says: {}",
            driver.explain(status)
        )));
    }
    if owner != context.handle {
        return Err(refuse("the stream belongs to another context".into()));
    }
    context.card = handle;
    Card { driver, handle }.start(context, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_dialect_suits_both_the_card_and_the_driver() {
        use Generation::{Ampere, Hopper, Turing};
        for (capability, driver, generation, version) in [
            (75, 11_000, Turing, (7, 0)),
            (86, 11_040, Ampere, (7, 4)),
            (89, 13_000, Ampere, (8, 0)),
            (90, 11_070, Ampere, (7, 7)),
            (90, 11_080, Hopper, (7, 8)),
            (120, 12_080, Hopper, (8, 0)),
        ] {
            let found = dialect(capability, driver);
            assert_eq!((found.generation, found.version), (generation, version));
        }
    }

    #[test]
    fn only_hopper_itself_has_the_engines() {
        use Pipeline::{Copies, Engines};
        for (capability, driver, expected) in [
            (75, 13_000, None),
            (80, 11_040, None),
            (80, 11_050, Some(Copies)),
            (90, 11_080, Some(Copies)),
            (90, 12_000, Some(Engines)),
            (120, 13_000, Some(Copies)),
        ] {
            let found = pipeline(capability, dialect(capability, driver));
            assert_eq!(found, expected, "sm_{capability} with {driver}");
        }
    }
}
