//! A terminal explorer for LLVM IR.
//!
//! Keys become [actions](keys::Action), [`Explorer::handle`] applies them, and [`Explorer::draw`] shows the state. Only
//! [`run`] touches the terminal. A frame costs at most one function: whatever reads the whole module is a background job.
//!
//! Give a [`Host`] to [`run`] for the real thing, or drive an [`Explorer`] without a terminal:
//!
//! ```
//! use std::sync::Arc;
//!
//! use ecsir_engine::{Stage, text};
//! use ecsir_tui::{Explorer, Host, Loaded};
//! use ratatui::{Terminal, backend::TestBackend};
//!
//! let stages = vec![Stage::input(text::read(b"define void @first() { ret void }  define void @second() { unreachable }")?)];
//! let mut explorer = Explorer::new(Host {
//!     title: "example".into(),
//!     load: Box::new(|| Ok(Loaded { stages, current: 0, inputs: Vec::new(), is_trusted: false })),
//!     save: Arc::new(|_| Err(std::io::Error::other("this host saves nothing"))),
//!     write_file: |path, bytes| std::fs::write(path, bytes),
//!     passes: Default::default(),
//!     sources: Vec::new(),
//!     start: "first",
//! });
//! explorer.settle();
//! explorer.play("J");
//!
//! let mut terminal = Terminal::new(TestBackend::new(100, 24))?;
//! terminal.draw(|frame| explorer.draw(frame))?;
//! assert!(terminal.backend().to_string().contains("unreachable"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answers;
mod app;
mod catalog;
mod dot;
mod field;
mod host;
mod jobs;
pub mod keys;
mod lens;
mod listing;
mod page;
mod reader;
mod sources;
mod summary;
mod terminal;
mod text;
mod theme;
mod timeline;
mod view;

pub use app::{Effect, Explorer};
pub use host::{FileWriter, Host, Loaded, Loader, Save, Saver};
pub use lens::Lens;
pub use terminal::{Exit, Guard, run};

/// A small program in which every lens has something to show.
pub mod demo {
    pub const IR: &str = include_str!("../demo/demo.ll");
    /// The name and text of the file that it was compiled from.
    pub const SOURCE: (&str, &str) = ("demo.c", include_str!("../demo/demo.c"));
    pub const PASSES: &str = "mem2reg,inline,attributor,rewrite-statepoints-for-gc";
    pub const OPENING_STAGE: &str = "mem2reg";
    pub const START: &str = "checkout";
}
