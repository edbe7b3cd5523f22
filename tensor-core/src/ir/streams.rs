//! Statements for a pipeline, in which one group of invocations fetches factors while others
//! multiply them. Only `passes::blocks` writes them, and only for a target with a [`Pipeline`].
//!
//! They have no guards. Their places in shared memory follow from sizes that the pass has chosen,
//! and it tests each index into a tensor, unless a [`TensorMap`] has the hardware do so.

use super::{Formula, Item, Memory, Site, Value};
use crate::element::ElementType;

/// The invocations in a group: four subgroups of 32.
pub const GROUP: u32 = 128;

/// What a target offers to a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pipeline {
    /// Invocations start copies that end by themselves, and a subgroup waits for its products.
    Copies,
    /// Also an engine that moves whole tiles, and products that run while their group goes on.
    Engines,
}

/// What a program with a pipeline asks of its launch.
#[derive(Clone, Debug)]
pub struct Streams {
    pub pipeline: Pipeline,
    /// The shared array that every place below counts bytes from. It is aligned to 1,024.
    pub memory: Memory,
    /// The place of each signal, and the arrivals that end one of its phases.
    pub signals: Vec<(u32, u32)>,
    pub maps: Vec<TensorMap>,
    /// The workgroups that fit a multiprocessor. No more need be launched: each loops over the grid.
    pub resident: u32,
    /// Each invocation's registers at the start.
    pub registers: u32,
}

/// Describes a tensor to the engine, which reads zeros past its edges and drops stores there.
#[derive(Clone, Debug)]
pub struct TensorMap {
    pub memory: Memory,
    /// In elements, as the strides are.
    pub offset: Formula,
    /// Each extent and stride. The first two axes are a tile's steps and its lines.
    pub axes: Vec<[Formula; 2]>,
    pub tile: TileShape,
}

/// How a block lies in shared memory, so that rows and columns can both be read without conflicts.
///
/// Its *lines* are cut into *boxes* up to 128 bytes wide, which follow each other. Within a line of
/// a box, the number of each 16 bytes is XORed with the bits of the address from 128 up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TileShape {
    pub element: ElementType,
    /// A multiple of 8.
    pub lines: u32,
    /// The elements in a whole line, which take a multiple of 32 bytes.
    pub steps: u32,
}

impl TileShape {
    pub fn element_bytes(self) -> u32 {
        self.element.size() as u32
    }

    /// Of one line of one box.
    pub fn line_bytes(self) -> u32 {
        1 << (self.steps * self.element_bytes()).trailing_zeros().min(7)
    }

    pub fn box_steps(self) -> u32 {
        self.line_bytes() / self.element_bytes()
    }

    pub fn bytes(self) -> u32 {
        self.lines * self.steps * self.element_bytes()
    }

    /// The lines that the engine moves at once.
    pub fn fetched_lines(self) -> u32 {
        let mut counts = (1..=32).map(|count| 8 * count);
        let largest = counts.rfind(|&count| self.lines.is_multiple_of(count));
        largest.unwrap_or(8)
    }

    /// The bytes before an element, if there were no XOR.
    pub fn offset(self, line: u32, step: u32) -> u32 {
        let earlier_lines = step / self.box_steps() * self.lines + line;
        earlier_lines * self.line_bytes() + step % self.box_steps() * self.element_bytes()
    }

    /// What an offset's bits from 128 up are ANDed with, once they are shifted down by 3.
    pub fn swizzle_mask(self) -> u32 {
        self.line_bytes() - 16
    }
}

/// A place in the pipeline's shared memory: so many bytes, and a constant more.
#[derive(Clone, Copy, Debug)]
pub struct Spot(pub Value, pub u32);

/// A factor in shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Tile {
    pub start: Spot,
    pub shape: TileShape,
    /// Whether the product sums along its lines, and not across them.
    pub sums_steps: bool,
}

/// A product on tensor cores, by all who multiply.
///
/// Each subgroup has 16 rows of every *round*, which has as many rows as all subgroups together.
/// Of each 8 columns, lane `l` holds `l % 4 * 2` and the next, in row `l / 4` and then 8 rows down.
#[derive(Clone, Debug)]
pub struct Multiply {
    /// Round by round. They may not be touched until a [`Step::Settle`] has covered this.
    pub sums: Vec<Item>,
    /// Whether the product is added to the sums, in place of replacing them.
    pub adds: bool,
    pub left: Left,
    pub right: Tile,
    pub rounds: u32,
    pub round_rows: u32,
    pub depth: u32,
}

#[derive(Clone, Debug)]
pub enum Left {
    Tile(Tile),
    /// Pairs of elements, which lie as the sums do.
    Words(Vec<Value>),
}

/// What counts as an arrival at a signal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    Subgroup,
    Invocation,
    /// An invocation, once the copies that it has started have ended.
    Copies,
}

#[derive(Clone, Debug)]
pub enum Step {
    /// Gives the number of workgroups that were launched.
    Workgroups(Value),
    /// Trades registers with the other groups, until this one has so many for each invocation.
    Registers(u32),
    /// Waits until a signal's phase of this parity has ended.
    Wait {
        signal: Spot,
        parity: Value,
    },
    Arrive {
        signal: Spot,
        arrival: Arrival,
    },
    /// Counts towards a numbered barrier for so many invocations, and may wait there.
    Meet {
        barrier: Value,
        invocations: u32,
        waits: bool,
    },
    /// One invocation has the engine fetch a tile. Its arrival counts when the tile is there.
    Fetch {
        map: usize,
        origin: Vec<Value>,
        to: Spot,
        signal: Spot,
    },
    /// Starts to copy `bytes` from `index` on. It gives zeros unless `guard` holds, and past the
    /// bytes that are `present`.
    Copy {
        tensor: Memory,
        index: Value,
        to: Spot,
        bytes: u32,
        present: Option<Value>,
        guard: Value,
    },
    Read {
        results: Vec<Value>,
        from: Spot,
    },
    /// Writes the first `bytes` of the words.
    Write {
        to: Spot,
        words: Vec<Value>,
        bytes: u32,
    },
    /// Lets the engines see what this invocation has written, or has seen written.
    Publish,
    Multiply(Multiply),
    /// Waits until no more than so many of this group's products are running.
    Settle(u32),
    /// A subgroup has the engine store one box of 16 rows, unless `guard` fails. It goes through the
    /// next of that subgroup's `buffers`.
    Send {
        map: usize,
        origin: Vec<Value>,
        /// As [`Left::Words`].
        words: Vec<Value>,
        through: Spot,
        buffers: u32,
        guard: Value,
    },
}

#[derive(Clone, Debug)]
pub struct Streaming {
    pub step: Step,
    pub site: Site,
}

impl Step {
    pub fn map_operands(&mut self, visit: impl FnMut(&mut Value)) {
        let operands: Vec<&mut Value> = match self {
            Self::Workgroups(_) | Self::Registers(_) | Self::Publish | Self::Settle(_) => vec![],
            Self::Wait { signal, parity } => vec![&mut signal.0, parity],
            Self::Arrive { signal: spot, .. } | Self::Read { from: spot, .. } => vec![&mut spot.0],
            Self::Meet { barrier, .. } => vec![barrier],
            Self::Fetch {
                origin, to, signal, ..
            } => origin
                .iter_mut()
                .chain([&mut to.0, &mut signal.0])
                .collect(),
            Self::Copy {
                index,
                to,
                present,
                guard,
                ..
            } => [index, &mut to.0, guard]
                .into_iter()
                .chain(present)
                .collect(),
            Self::Write { to, words, .. } => words.iter_mut().chain([&mut to.0]).collect(),
            Self::Multiply(Multiply { left, right, .. }) => {
                let left = match left {
                    Left::Tile(tile) => std::slice::from_mut(&mut tile.start.0),
                    Left::Words(words) => words,
                };
                left.iter_mut().chain([&mut right.start.0]).collect()
            }
            Self::Send {
                origin,
                words,
                through,
                guard,
                ..
            } => origin
                .iter_mut()
                .chain(words)
                .chain([&mut through.0, guard])
                .collect(),
        };
        operands.into_iter().for_each(visit);
    }

    pub fn results(&self) -> &[Value] {
        match self {
            Self::Workgroups(result) => std::slice::from_ref(result),
            Self::Read { results, .. } => results,
            _ => &[],
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tile_is_cut_into_the_widest_boxes_that_divide_its_lines() {
        for (steps, line_bytes) in [(16, 32), (32, 64), (80, 32), (96, 64), (256, 128)] {
            let shape = TileShape {
                element: ElementType::F16,
                lines: 384,
                steps,
            };
            assert_eq!(shape.line_bytes(), line_bytes);
            assert_eq!(shape.offset(383, steps - 1), shape.bytes() - 2);
            assert_eq!(shape.fetched_lines(), 192);
        }
    }
}
