//! Parsing segments on every thread, and merging them in order as they come in.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::merge::Merger;
use super::parser::Segment;
use super::prelude::Prelude;
use super::{ReadError, SourceMap, split};
use crate::Module;

/// Segments between parsing and merging. No thread waits for another: whichever finds the next segment ready and
/// nobody merging does the merging.
struct Queue<'s> {
    ready: BTreeMap<usize, Segment>,
    next: usize,
    /// Taken by the thread that is merging.
    merger: Option<Merger<'s>>,
    /// Merged segments, whose buffers are used again.
    spare: Vec<Segment>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(super) fn parse(
    source: &[u8],
    start: usize,
    prelude: &Prelude,
    release: &(dyn Fn(Range<usize>) + Sync),
) -> Result<(Module, SourceMap), ReadError> {
    let ranges = split::segments(source, start);
    let merger = Some(Merger::new(source, start, prelude));
    let queue = Mutex::new(Queue { ready: BTreeMap::new(), next: 0, merger, spare: Vec::new() });
    let (claimed, stopped) = (AtomicUsize::new(0), AtomicBool::new(false));

    let merge = |merger: &mut Merger<'_>, mut segment: Segment, index: usize| {
        if segment.range.start != merger.merged_to {
            segment = segment.parse(source, prelude, merger.merged_to..ranges[index].end);
        }
        merger.merge(&mut segment);
        stopped.store(merger.is_cut_short, Relaxed);
        segment
    };
    (0..rayon::current_num_threads().min(ranges.len())).into_par_iter().for_each(|_| {
        loop {
            let index = claimed.fetch_add(1, Relaxed);
            let Some(range) = ranges.get(index).filter(|_| !stopped.load(Relaxed)) else { return };
            let spare = lock(&queue).spare.pop();
            let segment = spare.unwrap_or_else(|| Segment::new(&prelude.tables)).parse(source, prelude, range.clone());
            release(range.clone());

            let mut held = lock(&queue);
            held.ready.insert(index, segment);
            let Some(mut merger) = held.merger.take() else { continue };
            while let (next, false) = (held.next, merger.is_cut_short)
                && let Some(segment) = held.ready.remove(&next)
            {
                drop(held);
                let segment = merge(&mut merger, segment, next);
                held = lock(&queue);
                held.spare.push(segment);
                held.next += 1;
            }
            held.merger = Some(merger);
        }
    });
    let merger = lock(&queue).merger.take();
    drop(queue);
    merger.expect("the last thread to merge puts the merger back").finish()
}
