//! Pieces of output made in parallel and written in order, through a few reused buffers.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

/// Writes pieces `0..count`. Each thread calls `new_worker` once, and then the result for each piece that it takes.
///
/// There is no writing thread: whoever finishes the next piece due writes it, while its bytes are still in cache.
pub(super) fn write_in_order<F: FnMut(usize, &mut Vec<u8>)>(
    count: usize,
    out: &mut (dyn Write + Send),
    new_worker: impl Fn() -> F + Sync,
) -> io::Result<()> {
    let workers = rayon::current_num_threads().min(count);
    let state = State {
        taken: 0,
        written: 0,
        spare: vec![Vec::new(); 3 * workers],
        finished: BTreeMap::new(),
        out: Some(out),
        error: None,
    };
    let queue = Queue { count, state: Mutex::new(state), changed: Condvar::new() };
    rayon::scope(|scope| (0..workers).for_each(|_| scope.spawn(|_| queue.work(new_worker()))));
    queue.lock().error.take().map_or(Ok(()), Err)
}

struct Queue<'a> {
    count: usize,
    state: Mutex<State<'a>>,
    changed: Condvar,
}

struct State<'a> {
    /// How many pieces were begun. Setting it to the count stops the workers.
    taken: usize,
    written: usize,
    /// The most recently used last. A piece is begun only with a buffer in hand, so the next one due never waits.
    spare: Vec<Vec<u8>>,
    finished: BTreeMap<usize, Vec<u8>>,
    /// Absent while a worker writes, and after an error.
    out: Option<&'a mut (dyn Write + Send)>,
    error: Option<io::Error>,
}

/// Ends the run when any worker leaves, so that an error or a panic strands nobody.
struct StopOnExit<'q, 'a>(&'q Queue<'a>);

impl Drop for StopOnExit<'_, '_> {
    fn drop(&mut self) {
        self.0.lock().taken = self.0.count;
        self.0.changed.notify_all();
    }
}

impl<'a> Queue<'a> {
    fn lock(&self) -> MutexGuard<'_, State<'a>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn work(&self, mut make: impl FnMut(usize, &mut Vec<u8>)) {
        let _stop = StopOnExit(self);
        while let Some((piece, mut buffer)) = self.take() {
            buffer.clear();
            make(piece, &mut buffer);
            if let Err(error) = self.finish(piece, buffer) {
                self.lock().error = Some(error);
                return;
            }
        }
    }

    fn take(&self) -> Option<(usize, Vec<u8>)> {
        let must_wait = |state: &mut State<'_>| state.taken < self.count && state.spare.is_empty();
        let mut state = self.changed.wait_while(self.lock(), must_wait).unwrap_or_else(PoisonError::into_inner);
        let piece = Some(state.taken).filter(|&piece| piece < self.count)?;
        state.taken += 1;
        Some((piece, state.spare.pop()?))
    }

    /// Hands a piece in, and writes all that are due unless another worker is doing so.
    fn finish(&self, piece: usize, buffer: Vec<u8>) -> io::Result<()> {
        let mut state = self.lock();
        state.finished.insert(piece, buffer);
        let Some(out) = state.out.take() else { return Ok(()) };
        while let (due, pieces) = (state.written, &mut state.finished)
            && let Some(buffer) = pieces.remove(&due)
        {
            drop(state);
            out.write_all(&buffer)?;
            state = self.lock();
            state.written += 1;
            state.spare.push(buffer);
            self.changed.notify_one();
        }
        state.out = Some(out);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn on_threads<T: Send>(threads: usize, run: impl FnOnce() -> T + Send) -> T {
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(run)
    }

    fn numbered(piece: usize, buffer: &mut Vec<u8>) {
        buffer.extend(piece.to_le_bytes());
    }

    #[test]
    fn pieces_come_out_in_order_on_any_number_of_threads() {
        for threads in [1, 2, 16] {
            let mut out = Vec::new();
            on_threads(threads, || write_in_order(2000, &mut out, || numbered)).unwrap();
            assert!(out.into_iter().eq((0..2000).flat_map(usize::to_le_bytes)));
        }
    }

    #[test]
    fn a_failed_write_ends_the_run() {
        let result = on_threads(4, || write_in_order(2000, &mut &mut [0; 100][..], || numbered));
        assert_eq!(result.unwrap_err().kind(), io::ErrorKind::WriteZero);
    }

    #[test]
    fn an_unwinding_worker_strands_no_other() {
        let failing = |piece: usize, _: &mut Vec<u8>| assert_ne!(piece, 7);
        let run = || on_threads(4, || write_in_order(2000, &mut io::sink(), || failing));
        assert!(std::panic::catch_unwind(run).is_err());
    }
}
