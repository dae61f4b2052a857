//! Analyses that the verifier and the passes share, over any view.
//!
//! Each describes one function, and its `compute` reuses the buffers of the function before. Each is also a bevy
//! component.

mod cfg;
mod dominators;
mod loops;
#[cfg(test)]
mod tests;

pub use cfg::Cfg;
pub use dominators::Dominators;
pub use loops::Loops;

/// No block, in a table of block numbers.
const NONE: u32 = u32::MAX;

/// Makes `table` hold `len` copies of `value`, keeping its memory.
fn reset<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}

/// Turns counts into running totals.
#[inline]
pub fn accumulate(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
}
