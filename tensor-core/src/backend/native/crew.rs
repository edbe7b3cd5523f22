//! Deals a launch's workgroups to threads. The one that launches works too.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};

use super::vector::Vector;
use crate::background::Instant;

/// Less work than this is done before a helper has woken.
const WORTH_HELP: Duration = Duration::from_micros(15);
/// How long a thread watches for the others, or for the next launch, before it sleeps. Waking it
/// takes longer than most launches.
const PATIENCE: Duration = Duration::from_micros(300);

pub struct Crew {
    /// Each thread's registers and shared memory, which so stay in its cache between launches.
    rooms: Vec<Mutex<Vec<Vector>>>,
    /// Started by the first launch that needs it. `None` if the system has no threads to give.
    pool: OnceLock<Option<ThreadPool>>,
    /// Each helper that is watching for the next launch has a clone.
    watchers: Arc<()>,
}

/// A launch's pieces of work, which are taken in order.
pub struct Queue {
    next: AtomicUsize,
    len: usize,
    /// Threads take more at once while much is left, since they meet at each taking.
    divisor: usize,
}

impl Queue {
    fn take(&self, most: usize) -> std::ops::Range<usize> {
        let left = self.len.saturating_sub(self.next.load(Relaxed));
        let count = (left / self.divisor).clamp(1, most);
        let start = self.next.fetch_add(count, Relaxed);
        start..self.len.min(start + count)
    }

    /// Hands out no more.
    pub fn close(&self) {
        self.next.fetch_max(self.len, Relaxed);
    }
}

/// One thread's pieces.
pub type Share<'a> = &'a mut dyn Iterator<Item = usize>;

impl Crew {
    pub fn new(threads: usize) -> Self {
        Self {
            rooms: (0..threads).map(|_| Mutex::default()).collect(),
            pool: OnceLock::new(),
            watchers: Arc::default(),
        }
    }

    pub fn trim(&mut self) {
        self.rooms.fill_with(Mutex::default);
    }

    /// How many `workgroups` to run at once, at `most`, so that few batches go round the threads evenly.
    pub fn even_batch(&self, workgroups: usize, most: usize) -> usize {
        let fewest = workgroups.div_ceil(most).max(1);
        let pieces = fewest
            .next_multiple_of(self.rooms.len())
            .min(2 * fewest - 1);
        workgroups.div_ceil(pieces).max(1)
    }

    fn pool(&self) -> Option<&ThreadPool> {
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.rooms.len() - 1);
            let builder = builder.thread_name(|number| format!("tensor-core native {number}"));
            let warn = |error: &_| log::warn!("the native device keeps to one thread: {error}");
            builder.build().inspect_err(warn).ok()
        };
        self.pool.get_or_init(start).as_ref()
    }

    /// Has each helper stay awake until it has had no work for a while.
    fn keep_awake(&self, pool: &ThreadPool) {
        if Arc::strong_count(&self.watchers) > 1 {
            return;
        }
        let watchers = self.watchers.clone();
        pool.spawn_broadcast(move |_| {
            let _watching = &watchers;
            let mut last_work = Instant::now();
            while last_work.elapsed() < PATIENCE {
                match rayon_core::yield_now() {
                    Some(Yield::Executed) => last_work = Instant::now(),
                    _ => std::thread::yield_now(),
                }
            }
        });
    }

    /// Calls `work` on each thread that takes part, with its room and its share of so many `pieces`.
    ///
    /// `pace` is the nanoseconds that a piece took last time, or `usize::MAX`. If that promises a
    /// short launch, helpers are called only once it has turned out long. Without one, none are.
    pub fn run(
        &self,
        pieces: usize,
        pace: Option<&AtomicUsize>,
        work: impl Fn(&mut Vec<Vector>, &Queue, Share<'_>) + Sync,
    ) {
        let queue = &Queue {
            next: AtomicUsize::new(0),
            len: pieces,
            divisor: 4 * self.rooms.len(),
        };
        let take_part = &|room: &Mutex<Vec<Vector>>, before_taking: &mut dyn FnMut() -> usize| {
            let runs = std::iter::repeat_with(|| queue.take(before_taking()));
            let mut share = runs.take_while(|run| !run.is_empty()).flatten();
            work(&mut room.lock(), queue, &mut share);
        };
        let helpers = &self.rooms[1..self.rooms.len().min(pieces)];
        let Some((pace, pool)) = pace
            .filter(|_| !helpers.is_empty())
            .and_then(|pace| Some((pace, self.pool()?)))
        else {
            return take_part(&self.rooms[0], &mut || usize::MAX);
        };
        let expected = Duration::from_nanos(pace.load(Relaxed).saturating_mul(pieces) as u64);
        let busy = &AtomicUsize::new(0);
        let start = Instant::now();
        pool.in_place_scope(|scope| {
            let mut threads = 1;
            let mut most = 0;
            take_part(&self.rooms[0], &mut || {
                let is_left = queue.next.load(Relaxed) + 1 < pieces;
                if threads == 1 && is_left && expected.max(start.elapsed()) > WORTH_HELP {
                    threads += helpers.len();
                    self.keep_awake(pool);
                    busy.store(helpers.len(), Relaxed);
                    for room in helpers {
                        scope.spawn(move |_| {
                            take_part(room, &mut || usize::MAX);
                            busy.fetch_sub(1, Relaxed);
                        });
                    }
                }
                // While it is alone, it looks at the clock ever more rarely.
                most = if threads == 1 { 2 * most + 1 } else { pieces };
                most
            });
            let own = start.elapsed();
            pace.store(
                (own.as_nanos() as usize).saturating_mul(threads) / pieces,
                Relaxed,
            );
            while busy.load(Relaxed) > 0 && start.elapsed() < own + PATIENCE {
                std::thread::yield_now();
            }
        });
    }
}
