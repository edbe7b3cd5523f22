//! A pipeline's signals and transfers: `mbarrier`, `cp.async` and TMA.

use super::Writer;
use super::access::Place;
use super::code::{Class, List, Operand, emit};
use crate::ir::streams::{Arrival, Pipeline, Spot, Step, Streams};
use crate::ir::{Builtin, Value};

/// What a tensor's map takes among the parameters.
pub const MAP_BYTES: usize = 128;

/// How an instruction names `bytes` in these registers.
fn vector(bytes: u32, words: &[Operand]) -> (String, String) {
    match words {
        [word] => (format!("b{}", 8 * bytes), word.to_string()),
        _ => (
            format!("v{}.b32", words.len()),
            format!("{{{}}}", List(words)),
        ),
    }
}

impl<'a> Writer<'a> {
    pub(super) fn streams(&self) -> &'a Streams {
        self.program
            .streams
            .as_ref()
            .expect("only a pipeline has these statements")
    }

    pub(super) fn has_engines(&self) -> bool {
        let streams = self.program.streams.as_ref();
        streams.is_some_and(|streams| streams.pipeline == Pipeline::Engines)
    }

    pub(super) fn open_pipeline(&mut self) {
        let Some(streams) = &self.program.streams else {
            return;
        };
        // Only a shuffle tells the driver that a warp agrees on its number.
        let number = self.builtin(Builtin::SubgroupId { below: u32::MAX });
        let operands = [number, 0.into(), 31.into(), u32::MAX.into()];
        self.frame.warp = Some(self.code.word("shfl.sync.idx.b32", &operands));
        let me = self.builtin(Builtin::LocalId);
        let is_first = self.code.predicate("setp.eq.u32", &[me, 0.into()]);
        let base = Place::from(self.frame.bases[streams.memory.index()]);
        for &(place, arrivals) in &streams.signals {
            emit!(
                self.code,
                "@{is_first} mbarrier.init.shared.b64 {}, {arrivals}",
                base.plus(place)
            );
        }
        for map in 0..streams.maps.len() {
            let map = self.map_address(map);
            emit!(self.code, "@{is_first} prefetch.tensormap [{map}]");
        }
        self.publish();
        self.workgroup_barrier();
    }

    /// Shared memory must outlast the transfers that use it.
    pub(super) fn close_pipeline(&mut self) {
        if self.program.streams.is_some() {
            emit!(self.code, "cp.async.wait_all");
        }
        if self.has_engines() {
            emit!(self.code, "cp.async.bulk.wait_group 0");
        }
    }

    fn map_address(&mut self, map: usize) -> Operand {
        let maps = self.code.register(Class::Double);
        emit!(self.code, "mov.u64 {maps}, maps");
        let maps = self.code.compute(Class::Double, "cvta.param.u64", &[maps]);
        let offset = (map * MAP_BYTES) as u32;
        self.code
            .compute(Class::Double, "add.u64", &[maps, offset.into()])
    }

    pub(super) fn spot(&mut self, Spot(bytes, more): Spot) -> Place {
        let operands = [
            self.frame.bases[self.streams().memory.index()],
            self.operand(bytes),
        ];
        Place::from(self.code.word("add.u32", &operands)).plus(more)
    }

    fn publish(&mut self) {
        if self.has_engines() {
            emit!(self.code, "fence.proxy.async.shared::cta");
        }
    }

    fn is_first_lane(&mut self) -> Operand {
        let lane = self.builtin(Builtin::LaneId { below: 32 });
        self.code.predicate("setp.eq.u32", &[lane, 0.into()])
    }

    /// Registers, also for constants.
    pub(super) fn in_registers(&mut self, values: &[Value]) -> Vec<Operand> {
        let operands = values.iter().map(|&value| match self.operand(value) {
            register @ Operand::Register(..) => register,
            constant => self.code.copy(constant),
        });
        operands.collect()
    }

    pub(super) fn step(&mut self, step: &Step) {
        match *step {
            Step::Workgroups(result) => {
                self.values.insert(result, self.code.named("%nctaid.x"));
            }
            Step::Registers(count) => {
                let way = if count > self.streams().registers {
                    "inc"
                } else {
                    "dec"
                };
                emit!(self.code, "setmaxnreg.{way}.sync.aligned.u32 {count}");
            }
            Step::Wait { signal, parity } => self.wait(signal, parity),
            Step::Arrive { signal, arrival } => self.arrive(signal, arrival),
            Step::Meet {
                barrier,
                invocations,
                waits,
            } => {
                let (verb, barrier) =
                    (if waits { "sync" } else { "arrive" }, self.operand(barrier));
                emit!(self.code, "bar.{verb} {barrier}, {invocations}");
            }
            Step::Fetch {
                map,
                ref origin,
                to,
                signal,
            } => self.fetch(map, origin, to, signal),
            Step::Copy {
                tensor,
                index,
                to,
                bytes,
                present,
                guard,
            } => {
                let (from, to, guard) = (
                    self.place(tensor, index, 1),
                    self.spot(to),
                    self.operand(guard),
                );
                let present = match present.map(|present| self.operand(present)) {
                    Some(present) => self.code.word("selp.b32", &[present, 0.into(), guard]),
                    None => self.code.predicate("not.pred", &[guard]),
                };
                // Only the widest can bypass the first level of cache.
                let cache = if bytes == 16 { "cg" } else { "ca" };
                emit!(
                    self.code,
                    "cp.async.{cache}.shared.global {to}, {from}, {bytes}, {present}"
                );
            }
            Step::Read { ref results, from } => {
                let words = Vec::from_iter(results.iter().map(|_| self.code.register(Class::Word)));
                let ((shape, registers), from) = (vector(4, &words), self.spot(from));
                emit!(self.code, "ld.shared.{shape} {registers}, {from}");
                self.values.extend(results.iter().copied().zip(words));
            }
            Step::Write {
                to,
                ref words,
                bytes,
            } => {
                let ((shape, registers), to) =
                    (vector(bytes, &self.in_registers(words)), self.spot(to));
                emit!(self.code, "st.shared.{shape} {to}, {registers}");
            }
            Step::Publish => self.publish(),
            Step::Multiply(ref product) => self.multiply(product),
            Step::Settle(running) => emit!(self.code, "wgmma.wait_group.sync.aligned {running}"),
            Step::Send {
                map,
                ref origin,
                ref words,
                through,
                buffers,
                guard,
            } => {
                let is_first = self.is_first_lane();
                emit!(
                    self.code,
                    "@{is_first} cp.async.bulk.wait_group.read {}",
                    buffers - 1
                );
                emit!(self.code, "bar.warp.sync 0xffffffff");
                let through = self.spot(through);
                self.store_squares(through, self.streams().maps[map].tile, words);
                self.publish();
                emit!(self.code, "bar.warp.sync 0xffffffff");
                let (map, origin, guard) = (
                    self.map_address(map),
                    self.in_registers(origin),
                    self.operand(guard),
                );
                let sends = self.code.predicate("and.pred", &[is_first, guard]);
                emit!(
                    self.code,
                    "@{sends} cp.async.bulk.tensor.{}d.global.shared::cta.bulk_group [{map}, {{{}}}], {through}",
                    origin.len(),
                    List(&origin)
                );
                emit!(self.code, "@{is_first} cp.async.bulk.commit_group");
            }
        }
    }

    fn wait(&mut self, signal: Spot, parity: Value) {
        let (signal, parity) = (self.spot(signal), self.operand(parity));
        let (again, has_ended) = (self.code.mark(), self.code.register(Class::Predicate));
        let verb = if self.has_engines() { "try" } else { "test" };
        // Nanoseconds. By default a warp soon looks again, and so takes turns from those at work.
        let patience = if self.has_engines() { ", 1000000" } else { "" };
        self.code.place(again);
        emit!(
            self.code,
            "mbarrier.{verb}_wait.parity.shared.b64 {has_ended}, {signal}, {parity}{patience}"
        );
        if !self.has_engines() {
            // `test_wait` returns at once, and would take the other warps' turns.
            emit!(self.code, "@!{has_ended} nanosleep.u32 20");
        }
        emit!(self.code, "@!{has_ended} bra {again}");
    }

    fn arrive(&mut self, signal: Spot, arrival: Arrival) {
        let signal = self.spot(signal);
        match arrival {
            Arrival::Subgroup => {
                let is_first = self.is_first_lane();
                emit!(self.code, "bar.warp.sync 0xffffffff");
                emit!(
                    self.code,
                    "@{is_first} mbarrier.arrive.shared.b64 _, {signal}"
                );
            }
            Arrival::Invocation => emit!(self.code, "mbarrier.arrive.shared.b64 _, {signal}"),
            Arrival::Copies => emit!(
                self.code,
                "cp.async.mbarrier.arrive.noinc.shared.b64 {signal}"
            ),
        }
    }

    fn fetch(&mut self, map: usize, origin: &[Value], to: Spot, signal: Spot) {
        let tile = self.streams().maps[map].tile;
        let (map, origin) = (self.map_address(map), self.in_registers(origin));
        let (to, signal) = (self.spot(to), self.spot(signal));
        emit!(
            self.code,
            "mbarrier.arrive.expect_tx.shared.b64 _, {signal}, {}",
            tile.bytes()
        );
        for step in (0..tile.steps).step_by(tile.box_steps() as usize) {
            for line in (0..tile.lines).step_by(tile.fetched_lines() as usize) {
                let mut corner = origin.clone();
                for (start, more) in corner.iter_mut().zip([step, line]) {
                    *start = self.code.word("add.u32", &[*start, more.into()]);
                }
                emit!(
                    self.code,
                    "cp.async.bulk.tensor.{}d.shared::cluster.global.mbarrier::complete_tx::bytes {}, [{map}, {{{}}}], {signal}",
                    corner.len(),
                    to.plus(tile.offset(line, step)),
                    List(&corner)
                );
            }
        }
    }
}
