//! Writing what the explorer is asked to save.

use std::fs::File;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use ecsir::engine::{bitcode, text};
use ecsir::output::{self, Durability};
use ecsir::snapshots;
use ecsir_tui::Save;

/// A snapshot of every stage, bitcode or text, by the end of the path.
pub fn save(Save { path, stages, current, is_cancelled }: Save<'_>) -> io::Result<()> {
    let extension = path.extension().and_then(|end| end.to_str());
    let durability = if extension == Some("ecsir") { Durability::Synced } else { Durability::Cached };
    output::replace(path, durability, |file| {
        let mut out = Cancellable { file, is_cancelled };
        match extension {
            Some("ecsir") => snapshots::write(stages, out),
            Some("bc") => bitcode::write(&stages[current].module, &mut out),
            _ => text::write::module(&stages[current].module, &mut out),
        }
    })
}

/// A file whose writes fail once a flag is set.
struct Cancellable<'a> {
    file: &'a mut File,
    is_cancelled: &'a AtomicBool,
}

impl Write for Cancellable<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            Err(io::Error::other("cancelled"))
        } else {
            self.file.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cancelled_save_leaves_the_old_file_and_nothing_else() {
        let stages = [ecsir::Stage::input(text::read(b"declare void @f()").unwrap())];
        for name in ["out.ll", "out.bc", "out.ecsir"] {
            let folder = tempfile::tempdir().unwrap();
            let path = &folder.path().join(name);
            std::fs::write(path, "old").unwrap();
            assert!(save(Save { path, stages: &stages, current: 0, is_cancelled: &true.into() }).is_err());
            assert_eq!((std::fs::read(path).unwrap(), std::fs::read_dir(&folder).unwrap().count()), (b"old".into(), 1));
            save(Save { path, stages: &stages, current: 0, is_cancelled: &false.into() }).unwrap();
            assert!(ecsir::read(path).unwrap().find_global(b"f").is_some());
        }
    }
}
