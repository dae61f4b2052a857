//! What the program around the explorer supplies, so that the explorer needs to know no file format.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use ecsir_engine::Stage;
use ecsir_systems::pipeline::Pipeline;

/// Reads the input, off the drawing thread.
pub type Loader = Box<dyn FnOnce() -> Result<Loaded, String> + Send>;

/// Writes a file, in the format that its path calls for. It leaves the path as it was unless it succeeds.
pub type Saver = Arc<dyn Fn(Save<'_>) -> std::io::Result<()> + Send + Sync>;

/// What a [`Saver`] is to write.
pub struct Save<'a> {
    pub path: &'a Path,
    pub stages: &'a [Stage],
    /// The stage that a format of one module takes.
    pub current: usize,
    /// Once this is set, the saver should fail.
    pub is_cancelled: &'a AtomicBool,
}

/// Replaces a file by these bytes.
pub type FileWriter = fn(&Path, &[u8]) -> std::io::Result<()>;

pub struct Host {
    /// The input's name.
    pub title: String,
    pub load: Loader,
    pub save: Saver,
    pub write_file: FileWriter,
    /// Passes to run once the input is loaded, if any.
    pub passes: Pipeline,
    /// Source files that are not on disk, each with the name that debug info gives it.
    pub sources: Vec<(&'static str, &'static str)>,
    /// The function to open first, if the module has it. Otherwise the explorer chooses.
    pub start: &'static str,
}

pub struct Loaded {
    /// At least one. Their parts may be lazy.
    pub stages: Vec<Stage>,
    /// The stage to open, and to run the passes on.
    pub current: usize,
    /// The modules that were linked to make the stages, each named as the mappings name its file.
    pub inputs: Vec<Stage>,
    /// Whether that stage is taken as valid until a pass is to run on it.
    pub is_trusted: bool,
}
