//! A chain of launches as a CUDA graph.

use std::ops::Range;
use std::sync::Arc;

use super::Cuda;
use super::context::Context;
use super::driver::{Graphs, Handle, Pointer, Status};
use super::function::{Arguments, Function, Queue};
use super::memory::Buffer;
use super::ptx::{self, Settled};
use crate::backend::pool::Pooling;
use crate::backend::{Allocation, Kernel, Launch};
use crate::error::{Error, Result};
use crate::ir::Space;

/// From CUDA 12.3 on, a graph keeps the overlap of its launches.
const OVERLAPS_FROM: i32 = 12_030;

/// The most launches that run side by side.
const MOST_ABREAST: usize = 4;

pub struct Graph {
    context: Arc<Context>,
    calls: Graphs,
    /// The nodes are named by their handles in this, though it is the instance that runs.
    template: Handle,
    instance: Handle,
    nodes: Vec<Node>,
}

struct Node {
    handle: Handle,
    kernel: Kernel,
    arguments: Arguments,
    /// Whether it can run beside the node before it, and those beside that.
    is_beside: bool,
}

fn addresses(allocation: &Allocation) -> Range<Pointer> {
    let buffer: &Buffer = allocation.buffer();
    buffer.pointer..buffer.pointer + buffer.size
}

/// The memory that some launch of a chain writes.
struct Written(Vec<Range<Pointer>>);

impl Written {
    fn new(mut ranges: Vec<Range<Pointer>>) -> Self {
        ranges.sort_by_key(|range| range.start);
        // Users' tensors may overlap.
        ranges.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins {
                kept.end.max(next.end)
            } else {
                kept.end
            };
            joins
        });
        Self(ranges)
    }

    fn by(launches: &[Launch<'_>]) -> Self {
        let written = launches.iter().flat_map(|launch| {
            let memories = &launch.kernel.code::<Function>().program.memories;
            let tensors = launch.tensors.iter().zip(memories);
            tensors.filter_map(|(tensor, memory)| tensor.filter(|_| memory.space != Space::Input))
        });
        Self::new(written.map(addresses).collect())
    }

    /// Whether any of `launches` reads or writes some of it.
    fn concerns(&self, launches: &[Launch<'_>]) -> bool {
        let mut tensors = launches.iter().flat_map(|launch| launch.tensors).flatten();
        tensors.any(|tensor| self.touches(addresses(tensor)))
    }

    fn touches(&self, range: Range<Pointer>) -> bool {
        let next = self.0.partition_point(|written| written.end <= range.start);
        self.0.get(next).is_some_and(|next| next.start < range.end)
    }
}

impl Cuda {
    fn graphs_overlap(&self) -> bool {
        self.dialect.overlaps_launches() && self.context.driver.version >= OVERLAPS_FROM
    }

    /// There is none on an old driver, or for launches whose words go through memory.
    pub(super) fn graph(
        &mut self,
        launches: &[Launch<'_>],
        old: Option<Box<Graph>>,
    ) -> Result<Option<Box<Graph>>> {
        let fits = |launch: &Launch<'_>| ptx::words_fit(launch.tensors.len(), launch.words.len());
        let Some(calls) = self
            .context
            .driver
            .graphs
            .filter(|_| launches.iter().all(fits))
        else {
            return Ok(None);
        };
        let written = Written::by(launches);
        let mut level = 0;
        let node = |(place, launch): (usize, &Launch<'_>)| {
            let (others, own) = (&launches[level..place], &launches[place..=place]);
            let is_beside = (1..MOST_ABREAST).contains(&others.len())
                && !Written::by(others).concerns(own)
                && !Written::by(own).concerns(others);
            level = if is_beside { level } else { place };
            let is_written = |tensor| written.touches(addresses(tensor));
            let settled = launch
                .tensors
                .iter()
                .map(|tensor| !tensor.is_some_and(is_written));
            let kernel = match self.graphs_overlap() {
                true => Kernel::new(
                    launch
                        .kernel
                        .code::<Function>()
                        .chained(Settled::new(settled))?,
                ),
                false => launch.kernel.clone(),
            };
            Ok(Node {
                handle: Handle::default(),
                kernel,
                is_beside,
                arguments: self.arguments(launch, launch.words)?,
            })
        };
        let nodes = launches
            .iter()
            .enumerate()
            .map(node)
            .collect::<Result<Vec<_>>>()?;
        if let Some(mut old) = old.filter(|old| old.has_kernels_of(&nodes)) {
            return old.update(nodes).map(|()| Some(old));
        }
        let mut graph = Box::new(Graph {
            context: self.context.clone(),
            calls,
            template: Handle::default(),
            instance: Handle::default(),
            nodes,
        });
        self.capture(&mut graph)?;
        // SAFETY: the template is alive, and it writes one handle.
        let mut instantiate =
            || unsafe { (calls.instantiate)(&mut graph.instance, graph.template, 0) };
        self.with_room(|this| call(&this.context, &mut instantiate))?;
        Ok(Some(graph))
    }

    /// Makes the template, on a stream of its own: the user may be working on ours.
    fn capture(&self, graph: &mut Graph) -> Result<()> {
        const NON_BLOCKING: u32 = 1;
        /// Other calls of the process go on as usual.
        const RELAXED: u32 = 2;
        const REPLACE: u32 = 1;
        let (context, calls) = (&self.context, graph.calls);
        let mut stream = Handle::default();
        // SAFETY: it writes one handle.
        call(context, || unsafe {
            (context.driver.create_stream)(&mut stream, NON_BLOCKING)
        })?;
        let queue = Queue {
            stream,
            overlaps: self.graphs_overlap(),
        };
        let follow = |nodes: &[Handle]| {
            // SAFETY: it is given only nodes of this capture.
            call(context, || unsafe {
                (calls.set_dependencies)(stream, nodes.as_ptr(), nodes.len(), REPLACE)
            })
        };
        let (mut earlier, mut level) = (Vec::new(), Vec::new());
        let add = |node: &mut Node| {
            if !node.is_beside {
                earlier = std::mem::take(&mut level);
            }
            follow(&earlier)?;
            let (mut status, mut last, mut count) = (0, std::ptr::null(), 0);
            let (id, whole) = (std::ptr::null_mut(), std::ptr::null_mut());
            // SAFETY: the arguments were made for this kernel. The driver then points to `count`
            // nodes that the next would follow, which is this launch alone.
            unsafe {
                node.kernel
                    .code::<Function>()
                    .launch(&node.arguments, queue, self.capacity)?;
                call(context, || {
                    (calls.capture_info)(stream, &mut status, id, whole, &mut last, &mut count)
                })?;
                node.handle = if count == 1 { *last } else { Handle::default() };
            }
            level.push(node.handle);
            // A capture can end only behind all of its nodes.
            follow(&level)
        };
        // SAFETY: the stream is ours, and the end of a capture writes one handle.
        unsafe {
            let captured =
                call(context, || (calls.begin_capture)(stream, RELAXED)).and_then(|()| {
                    let added = graph.nodes.iter_mut().try_for_each(add);
                    added.and(call(context, || {
                        (calls.end_capture)(stream, &mut graph.template)
                    }))
                });
            context.dispose(|driver| (driver.destroy_stream)(stream));
            captured
        }
    }
}

fn call(context: &Context, call: impl FnOnce() -> Status) -> Result<()> {
    let refusal = |status| Error::Driver {
        kernel: "replay",
        cause: context.driver.explain(status),
    };
    context.attempt(|_| call(), refusal)
}

impl Graph {
    fn has_kernels_of(&self, nodes: &[Node]) -> bool {
        let function = |node: &Node| {
            (
                std::ptr::from_ref(node.kernel.code::<Function>()),
                node.is_beside,
            )
        };
        self.nodes
            .iter()
            .map(function)
            .eq(nodes.iter().map(function))
    }

    /// Launches of the graph that are queued already keep their arguments.
    fn update(&mut self, nodes: Vec<Node>) -> Result<()> {
        for (node, Node { arguments, .. }) in self.nodes.iter_mut().zip(nodes) {
            if node.arguments == arguments {
                continue;
            }
            let pointers = arguments.pointers();
            let config = node
                .kernel
                .code::<Function>()
                .node(arguments.workgroups, &pointers);
            // SAFETY: the node is of this graph, and the driver copies arguments that were made for its kernel.
            call(&self.context, || unsafe {
                (self.calls.set_node)(self.instance, node.handle, &config)
            })?;
            node.arguments = arguments;
        }
        Ok(())
    }

    pub fn launch(&self) -> Result<()> {
        // SAFETY: the tape holds the memory of every node, and the nodes hold their kernels.
        call(&self.context, || unsafe {
            (self.calls.launch)(self.instance, self.context.stream)
        })
    }
}

impl Drop for Graph {
    fn drop(&mut self) {
        let parts = [
            (self.instance, self.calls.destroy_instance),
            (self.template, self.calls.destroy),
        ];
        for (handle, destroy) in parts.into_iter().filter(|part| part.0 != Handle::default()) {
            // SAFETY: it is ours, and the driver keeps it until its queued launches are done.
            self.context.dispose(|_| unsafe { destroy(handle) });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn memory_is_written_if_any_byte_of_it_is() {
        let written = Written::new(vec![50..60, 10..40, 20..30]);
        let touched = [0..10, 0..11, 35..36, 40..50, 0..99, 59..70, 60..70];
        assert_eq!(
            touched.map(|range| written.touches(range)),
            [false, true, true, false, true, true, false]
        );
    }
}
