//! An explorer that draws to nowhere, at 160 by 48, and keys to press in it.

use std::io::{Sink, sink};
use std::sync::Arc;
use std::time::Duration;

use ecsir::engine::text;
use ecsir::systems::pipeline::{Pipeline, Progress};
use ecsir::{Input, Stage};
use ecsir_tui::{Explorer, Host, Loaded, demo};
use ratatui::backend::CrosstermBackend;
use ratatui::layout::Rect;
use ratatui::{Terminal, TerminalOptions, Viewport};

/// A name, keys to start with, and keys to repeat.
pub const SCENES: &[(&str, &str, &str)] = &[
    ("scrolling", "", "j j j Ctrl-d j l l Ctrl-f k }"),
    ("next function", "", "J"),
    ("finding", "f", "r e a d Down Tab Backspace Backspace e x Ctrl-u"),
    ("searching", "", "/ c a l l Enter n n N"),
    ("inspector", "i", "j l j Ctrl-d x"),
    ("positions", "p", "x j x l Ctrl-d"),
    ("live values", "v", "x j x l Ctrl-d"),
    ("mappings", "m", "x j x l Ctrl-d"),
    ("control flow", "c", "} j } Ctrl-d"),
    ("history", "t", "j l j Ctrl-d"),
    ("stepping stages", "", "[ [ [ [ Ctrl-d ] ] ] ]"),
    ("stepping diffs", "d", "[ . [ . [ Ctrl-d ] ] ] ."),
];

pub struct Screen {
    pub explorer: Explorer,
    terminal: Terminal<CrosstermBackend<Sink>>,
}

impl Screen {
    /// Returns once the first frame is drawn.
    pub fn open(file: Option<String>, start: &'static str) -> Self {
        let load = move || {
            let stages = match file {
                Some(file) => {
                    let input = Input::open(file).unwrap();
                    (0..input.stage_names().len()).map(|stage| input.lazy_stage(stage).unwrap()).collect()
                }
                None => {
                    let module = text::read(demo::IR.as_bytes()).unwrap();
                    let later = Pipeline::parse(demo::PASSES).unwrap().stages(&module, &Progress::default()).unwrap();
                    [vec![Stage::input(module)], later].concat()
                }
            };
            Ok(Loaded { current: stages.len() - 1, stages, inputs: Vec::new(), is_trusted: true })
        };
        let (save, passes) = (Arc::new(|_: ecsir_tui::Save<'_>| Ok(())), Pipeline::default());
        let explorer = Explorer::new(Host {
            title: String::new(),
            load: Box::new(load),
            save,
            write_file: |_, _| Ok(()),
            passes,
            sources: Vec::new(),
            start,
        });
        let viewport = Viewport::Fixed(Rect::new(0, 0, 160, 48));
        let terminal = Terminal::with_options(CrosstermBackend::new(sink()), TerminalOptions { viewport }).unwrap();
        let mut screen = Self { explorer, terminal };
        while !screen.explorer.is_loaded() {
            assert!(screen.explorer.is_busy(), "{:?}", screen.explorer.take_effects());
            screen.explorer.wait(Duration::from_secs(1));
        }
        screen.press("");
        screen
    }

    /// Presses keys, and draws the frame that follows.
    pub fn press(&mut self, key: &str) {
        self.explorer.play(key);
        self.explorer.wait(Duration::ZERO);
        self.terminal.draw(|frame| self.explorer.draw(frame)).unwrap();
    }
}
