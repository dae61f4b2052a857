//! What holds for any bytes that a reader is given. These are the bodies of the fuzz targets.

use bytes::Bytes;
use ecsir_engine::store::Damage;
use ecsir_engine::text::SourceMap;
use ecsir_engine::{Module, bitcode, diff, text, verify};
use ecsir_snapshots::Snapshot;
use ecsir_systems::registry::PASSES;

use super::properties;

/// How far a file got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Unreadable,
    Invalid,
    Valid,
}

pub fn text(file: &[u8]) -> Verdict {
    match text::read(file) {
        Ok(module) => {
            SourceMap::new(file);
            follow(&module)
        }
        Err(error) => {
            assert!(error.offset <= file.len(), "the error lies outside the text: {error}");
            Verdict::Unreadable
        }
    }
}

pub fn bitcode(file: &[u8]) -> Verdict {
    bitcode::read(file).map_or(Verdict::Unreadable, |module| follow(&module))
}

pub fn snapshot(file: &[u8]) -> Verdict {
    let Ok(snapshot) = Snapshot::new(Bytes::copy_from_slice(file)) else { return Verdict::Unreadable };
    let Ok(stages) = snapshot.stages() else {
        // A lazy stage is used before all of it is checked, and must stop at the damage.
        if let Ok(stage) = snapshot.lazy_stage(0) {
            let _ = Damage::catch(|| text::write::to_string(&stage.module));
        }
        return Verdict::Unreadable;
    };
    for [before, after] in stages.array_windows() {
        diff::module(&before.module, &after.module);
    }
    follow(&stages[stages.len() - 1].module)
}

/// Whatever a reader accepts can be verified and printed. If it is valid, it round-trips and survives every pass.
fn follow(module: &Module) -> Verdict {
    if !verify::module(module).is_empty() {
        text::write::to_string(module);
        return Verdict::Invalid;
    }
    properties::round_trips(module);
    // A pass may refuse a module, but may not spoil it.
    let mut chained = module.clone();
    for pass in PASSES {
        chained = properties::transformed(&chained, pass.name).unwrap_or(chained);
    }
    text::write::to_string(&chained);
    Verdict::Valid
}
