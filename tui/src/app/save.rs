//! Writing files, off the drawing thread.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use ecsir_engine::Stage;

use super::{Effect, Explorer};
use crate::host::Save;
use crate::jobs::Kind;

/// A file that a job is writing. Unlike other jobs it is heard out when cancelled, because only it knows whether the
/// file was replaced.
pub struct Saving {
    is_cancelled: Arc<AtomicBool>,
    /// Whether the user asked to quit meanwhile.
    quits: bool,
}

impl Explorer {
    pub(super) fn save(&mut self, path: PathBuf) {
        let (save, shared, current) = (self.save.clone(), self.timeline.stages.clone(), self.stage());
        self.write(path, move |path, is_cancelled| {
            let stages: Vec<Stage> = shared.iter().map(|stage| Stage::clone(stage)).collect();
            save(Save { path, stages: &stages, current, is_cancelled })
        });
    }

    pub(super) fn export_dot(&mut self, path: PathBuf) {
        let write_file = self.write_file;
        match self.reader.as_ref().and_then(|reader| crate::dot::graph(&reader.page)) {
            Some(dot) => self.write(path, move |path, _| write_file(path, dot.as_bytes())),
            None => self.complain("Only a function with a body has control flow"),
        }
    }

    fn write(&mut self, path: PathBuf, write: impl FnOnce(&Path, &AtomicBool) -> io::Result<()> + Send + 'static) {
        if self.saving.is_some() {
            return self.complain("Another file is still being written");
        }
        let is_cancelled = Arc::<AtomicBool>::default();
        self.saving = Some(Saving { is_cancelled: is_cancelled.clone(), quits: false });
        self.jobs.start(Kind::Save, move |link| {
            link.progress("saving".into());
            let message = match write(&path, &is_cancelled) {
                Ok(()) => format!("Wrote {}", path.display()),
                Err(_) if is_cancelled.load(Ordering::Relaxed) => format!("Cancelled; {} is as it was", path.display()),
                Err(error) => return Err(format!("cannot write {}: {error}", path.display())),
            };
            link.update(|explorer: &mut Self| explorer.tell(message));
            Ok(())
        });
    }

    /// Whether a file was being written.
    pub(super) fn cancel_save(&mut self) -> bool {
        self.saving.as_ref().inspect(|saving| saving.is_cancelled.store(true, Ordering::Relaxed)).is_some()
    }

    /// A failure keeps the explorer open, so that it is read and nothing is lost.
    pub(super) fn finish_save(&mut self, has_failed: bool) {
        if self.saving.take().is_some_and(|saving| saving.quits) && !has_failed {
            self.effects.push(Effect::Quit);
        }
    }

    /// Waits for a file that is being written, unless asked twice.
    pub(super) fn quit(&mut self) {
        match &mut self.saving {
            Some(saving) if !saving.quits => {
                saving.quits = true;
                self.tell("Quitting once the file is written; Esc gives it up");
            }
            _ => self.effects.push(Effect::Quit),
        }
    }
}
