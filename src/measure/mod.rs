//! Time and peak memory, as `ecsir bench` and the benchmarks beside LLVM take them.
//!
//! ```
//! use ecsir::measure::{Cost, Summary};
//!
//! let runs = [0.5, 0.25, 4.0].map(|seconds| Cost { seconds, peak_bytes: Some(1000) });
//! let summary = Summary::of(runs).expect("there are runs");
//! assert_eq!((summary.seconds, summary.spread_seconds), (0.5, 0.25));
//! ```

mod opt_times;
mod units;

use std::fs;
use std::io::{self, Read};
use std::num::NonZeroUsize;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

pub use opt_times::OptTimes;
use serde::{Deserialize, Serialize};
pub use units::{size_text, three_digits, time_text};
use wait4::Wait4;

/// What one run took.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cost {
    /// By the wall clock.
    pub seconds: f64,
    /// The largest resident set of the whole process meanwhile, where the system tells.
    pub peak_bytes: Option<u64>,
}

/// A program that could not be measured.
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot run {program}: {cause}")]
    Unstarted { program: String, cause: io::Error },
    #[error("{program} failed ({status}):\n{}", stderr.trim_end())]
    Failed { program: String, status: ExitStatus, stderr: String },
}

impl Cost {
    /// A time whose memory is not known.
    pub fn from_seconds(seconds: f64) -> Self {
        Self { seconds, peak_bytes: None }
    }

    /// Runs `work` in this process. Memory is known on Linux alone.
    pub fn of_work<T>(work: impl FnOnce() -> T) -> (Self, T) {
        // This sets the kernel's high-water mark to what is resident now.
        let is_reset = fs::write("/proc/self/clear_refs", "5").is_ok();
        let started = Instant::now();
        let result = work();
        let seconds = started.elapsed().as_secs_f64();
        (Self { seconds, peak_bytes: is_reset.then(high_water_mark).flatten() }, result)
    }

    /// Runs a program to its end, without input and with its output discarded. Also gives its standard error.
    ///
    /// The kernel counts the caller's own peak towards the child's, so call this from a small process.
    pub fn of_process(command: &mut Command) -> Result<(Self, String), RunError> {
        let program = command.get_program().display().to_string();
        let mut run = || {
            let (started, mut stderr) = (Instant::now(), Vec::new());
            let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
            child.stderr.take().expect("it is piped").read_to_end(&mut stderr)?;
            let ended = child.wait4()?;
            Ok((ended, started.elapsed(), String::from_utf8_lossy(&stderr).into_owned()))
        };
        match run() {
            Err(cause) => Err(RunError::Unstarted { program, cause }),
            Ok((ended, _, stderr)) if !ended.status.success() => {
                Err(RunError::Failed { program, status: ended.status, stderr })
            }
            Ok((ended, elapsed, stderr)) => {
                let peak_bytes = Some(ended.rusage.maxrss).filter(|&bytes| bytes > 0);
                Ok((Self { seconds: elapsed.as_secs_f64(), peak_bytes }, stderr))
            }
        }
    }
}

/// The version of one of LLVM's tools, as in `22.1.8`; `None` if `program` is not one.
pub fn llvm_version(program: &Path) -> Result<Option<String>, RunError> {
    let unstarted = |cause| RunError::Unstarted { program: program.display().to_string(), cause };
    let printed = Command::new(program).arg("--version").output().map_err(unstarted)?.stdout;
    let printed = String::from_utf8_lossy(&printed);
    Ok(printed.split_once("LLVM version ").and_then(|(_, rest)| rest.split_whitespace().next()).map(str::to_owned))
}

fn high_water_mark() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let kibibytes = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?.split_whitespace().next()?;
    Some(kibibytes.parse::<u64>().ok()? * 1024)
}

/// Several runs of the same work. Medians keep one disturbed run from moving the figures.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Summary {
    /// The median.
    pub seconds: f64,
    /// The median distance of a run from `seconds`.
    pub spread_seconds: f64,
    pub min_seconds: f64,
    pub max_seconds: f64,
    /// The median of the runs' peaks.
    pub peak_bytes: Option<u64>,
}

impl Summary {
    /// `None` if there are no runs.
    pub fn of(runs: impl IntoIterator<Item = Cost>) -> Option<Self> {
        let (times, peaks): (Vec<_>, Vec<_>) = runs.into_iter().map(|run| (run.seconds, run.peak_bytes)).unzip();
        let seconds = median(times.iter().copied())?;
        Some(Self {
            seconds,
            spread_seconds: median(times.iter().map(|time| (time - seconds).abs()))?,
            min_seconds: times.iter().copied().fold(seconds, f64::min),
            max_seconds: times.iter().copied().fold(seconds, f64::max),
            peak_bytes: median(peaks.into_iter().flatten().map(|bytes| bytes as f64)).map(|bytes| bytes as u64),
        })
    }

    /// How many times faster this is than `other`, unless one was too quick for its clock.
    pub fn speed_beside(&self, other: &Self) -> Option<f64> {
        Some(other.seconds / self.seconds).filter(|ratio| ratio.is_normal())
    }

    /// The share of `other`'s memory that this takes.
    pub fn memory_beside(&self, other: &Self) -> Option<f64> {
        Some(self.peak_bytes? as f64 / other.peak_bytes? as f64).filter(|ratio| ratio.is_normal())
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    Some(values[values.len().checked_sub(1)? / 2].midpoint(values[values.len() / 2]))
}

/// Calls `round` with 1, 2 and so on, and gives its results: `runs` of them, or else 3 to 30 as fit in three seconds.
///
/// Let each round run every program that is compared, so that a machine whose speed drifts treats them alike.
pub fn rounds<T, E>(runs: Option<NonZeroUsize>, mut round: impl FnMut(usize) -> Result<T, E>) -> Result<Vec<T>, E> {
    const PATIENCE: Duration = Duration::from_secs(3);
    let (least, most) = runs.map_or((3, 30), |runs| (runs.get(), runs.get()));
    let (started, mut results) = (Instant::now(), Vec::new());
    while results.len() < least || results.len() < most && started.elapsed() < PATIENCE {
        results.push(round(results.len() + 1)?);
    }
    Ok(results)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn summary(times: &[f64]) -> Option<Summary> {
        Summary::of(times.iter().copied().map(Cost::from_seconds))
    }

    #[test]
    fn an_even_count_of_runs_has_its_median_between_two_and_no_runs_have_none() {
        let found = summary(&[9.0, 1.0, 2.0, 4.0]).unwrap();
        assert_eq!([found.seconds, found.spread_seconds, found.min_seconds, found.max_seconds], [3.0, 1.5, 1.0, 9.0]);
        assert_eq!((found.peak_bytes, summary(&[])), (None, None));
    }

    #[test]
    fn a_time_of_zero_has_no_ratio() {
        let [zero, one, four] = [0.0, 1.0, 4.0].map(|time| summary(&[time]).unwrap());
        assert_eq!(
            [one.speed_beside(&four), one.speed_beside(&zero), zero.speed_beside(&one)],
            [Some(4.0), None, None]
        );
    }
}
