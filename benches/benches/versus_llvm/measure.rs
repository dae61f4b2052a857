//! The time and peak memory of a process.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io};

use crate::Result;

const MOST_RUNS: usize = 10;
/// No further run starts after this long.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Cost {
    pub seconds: f64,
    pub peak_bytes: f64,
}

impl Cost {
    /// The fastest of several runs. The file `out` is removed after each, so that no run pays to free the last one's.
    pub fn best(command: &mut Command, out: &Path) -> Result<Self> {
        let (start, mut runs) = (Instant::now(), Vec::new());
        while runs.len() < MOST_RUNS && start.elapsed() < PATIENCE {
            runs.push(Self::once(command)?);
            fs::remove_file(out)?;
        }
        Ok(runs.into_iter().min_by(|left, right| left.seconds.total_cmp(&right.seconds)).ok_or("nothing ran")?)
    }

    #[allow(unsafe_code)]
    fn once(command: &mut Command) -> Result<Self> {
        let start = Instant::now();
        let child = command.spawn()?.id() as libc::pid_t;
        // SAFETY: `rusage` holds only integers, for which zero is valid.
        let (mut status, mut usage) = (0, unsafe { std::mem::zeroed::<libc::rusage>() });
        // SAFETY: both pointers are to live locals, and nothing else waits for this child.
        if unsafe { libc::wait4(child, &mut status, 0, &mut usage) } != child {
            return Err(io::Error::last_os_error().into());
        }
        if status != 0 {
            return Err(format!("{command:?} failed").into());
        }
        let unit = if cfg!(target_os = "macos") { 1.0 } else { 1024.0 };
        Ok(Self { seconds: start.elapsed().as_secs_f64(), peak_bytes: usage.ru_maxrss as f64 * unit })
    }
}
