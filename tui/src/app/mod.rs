//! The explorer's state, and how events change it.

mod actions;
mod line;
mod members;
mod mouse;
mod navigate;
pub(crate) mod overlay;
mod results;
mod save;
mod search;
mod survey;
mod time;
mod work;

use std::rc::Rc;
use std::time::Duration;

use crossterm::event::{Event, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ecsir_engine::Site;
use ecsir_engine::store::Damage;
use ratatui::Frame;

use self::overlay::Overlay;
use crate::host::{FileWriter, Host, Saver};
use crate::jobs::{Jobs, Kind, Report};
use crate::keys::{self, Action, Mode};
use crate::lens::{Item, Panel};
use crate::page::Place;
use crate::reader::{DiffMode, Reader};
use crate::sources::Sources;
use crate::text::{Class, Pattern, Text};
use crate::timeline::Timeline;
use crate::view::{self, Geometry};

/// What the explorer asks of whoever owns the terminal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Effect {
    Quit,
    /// The input cannot be read, for this reason.
    Fail(String),
    Copy(String),
    /// Set the terminal up again and draw everything.
    Redraw,
    Suspend,
}

/// Where the cursor was, to the value and the scroll position.
#[derive(Clone, Copy)]
struct Visit {
    place: Place,
    stop: usize,
    /// Rows between the top of the pane and the cursor.
    depth: usize,
}

pub struct Explorer {
    pub(crate) title: String,
    pub(crate) timeline: Timeline,
    /// `None` while the input loads.
    pub(crate) reader: Option<Reader>,
    pub(crate) panel: Option<Panel>,
    pub(crate) overlay: Option<Overlay>,
    pub(crate) diff: DiffMode,
    pub(crate) search: Option<Pattern>,
    pub(crate) filter: Option<Pattern>,
    pub(crate) shows_source: bool,
    /// Whether the list of passes has only those that changed the function in view.
    pub(crate) narrows_stages: bool,
    pub(crate) sources: Sources,
    /// Shown until the next key.
    pub(crate) message: Option<Text>,
    /// The keys of a sequence that is not yet complete.
    pub(crate) typed: Vec<KeyEvent>,
    pub(crate) count: Option<usize>,
    pub(crate) jobs: Jobs<Self>,
    /// How far the running passes are.
    pub(crate) run: Option<work::Run>,
    /// Where the last frame put things.
    pub(crate) geometry: Geometry,
    /// The last list of uses or matches.
    results: Rc<Vec<Item>>,
    /// The visits that lie back and forth, the nearest last.
    history: [Vec<Visit>; 2],
    /// What the cursor was on when a stage lacked it, and where the cursor was put instead.
    displaced: Option<(Site, Place)>,
    /// Whether the user has pressed a key since the input was loaded.
    is_touched: bool,
    /// An action that lacked an answer, with its count. It is done when that arrives, unless another key comes first.
    waiting: Option<(Action, usize)>,
    /// The statistics as they were left.
    shelved: Option<Panel>,
    saving: Option<save::Saving>,
    uses_mouse: bool,
    save: Saver,
    write_file: FileWriter,
    effects: Vec<Effect>,
}

impl Explorer {
    /// Starts loading the host's input.
    pub fn new(host: Host) -> Self {
        let mut explorer = Self {
            title: host.title,
            timeline: Timeline::default(),
            reader: None,
            panel: None,
            overlay: None,
            diff: DiffMode::Off,
            search: None,
            filter: None,
            shows_source: true,
            sources: Sources::embedding(&host.sources),
            message: None,
            typed: Vec::new(),
            count: None,
            jobs: Jobs::default(),
            run: None,
            geometry: Geometry::default(),
            results: Rc::default(),
            history: Default::default(),
            displaced: None,
            is_touched: false,
            waiting: None,
            shelved: None,
            saving: None,
            narrows_stages: false,
            uses_mouse: true,
            save: host.save,
            write_file: host.write_file,
            effects: Vec::new(),
        };
        explorer.load(host.load, host.start, host.passes);
        explorer
    }

    pub fn handle(&mut self, event: Event) {
        self.guarded(|explorer| match event {
            Event::Key(key) if key.kind != KeyEventKind::Release => explorer.press(keys::normal(key)),
            Event::Mouse(mouse) => explorer.point(mouse),
            Event::Paste(text) => explorer.type_text(&text),
            _ => {}
        });
    }

    /// Presses the keys of a script: words of the key table, apart by spaces, as in `f main Enter 3j`.
    pub fn play(&mut self, script: &str) {
        script.split_whitespace().flat_map(keys::presses).for_each(|key| self.handle(Event::Key(key)));
    }

    pub fn draw(&mut self, frame: &mut Frame<'_>) {
        if !self.guarded(|explorer| view::draw(explorer, frame)) {
            view::draw_message(self, frame);
        }
        // Only now, so that no job competes with the first frame.
        self.survey();
    }

    /// Applies what jobs have sent, waiting at most `patience` for the first message. `false` if there was none.
    pub fn wait(&mut self, mut patience: Duration) -> bool {
        let mut any = false;
        while let Some(report) = self.jobs.next(std::mem::take(&mut patience)) {
            any = true;
            match report {
                Report::Update(update) => drop(self.guarded(update)),
                Report::Finished(Kind::Build, outcome) if self.reader.is_none() => {
                    let damage = || self.message.take().unwrap_or_default().string;
                    let message = outcome.err().unwrap_or_else(damage);
                    self.effects.push(Effect::Fail(message));
                }
                Report::Finished(kind, outcome) => {
                    if kind == Kind::Save {
                        self.finish_save(outcome.is_err());
                    } else if Kind::ANSWERING.contains(&kind) {
                        self.guarded(Self::answered);
                    }
                    if let Err(message) = outcome {
                        self.complain(message.lines().next().unwrap_or_default());
                    }
                }
            }
        }
        any
    }

    /// Waits until no job is left.
    pub fn settle(&mut self) {
        self.survey();
        while self.is_busy() {
            self.wait(Duration::from_secs(1));
            self.survey();
        }
    }

    pub fn is_busy(&self) -> bool {
        !self.jobs.is_idle()
    }

    pub fn is_loaded(&self) -> bool {
        self.reader.is_some()
    }

    pub fn wants_mouse(&self) -> bool {
        self.uses_mouse
    }

    pub fn take_effects(&mut self) -> Vec<Effect> {
        std::mem::take(&mut self.effects)
    }

    pub(crate) fn mode(&self) -> Mode {
        if self.overlay.is_some() { Mode::Typing } else { Mode::Reading }
    }

    pub(crate) fn stage(&self) -> usize {
        self.reader.as_ref().map_or(0, |reader| reader.page.number)
    }

    /// Runs `work`, which may touch a damaged part of a snapshot. `false` if it did.
    fn guarded(&mut self, work: impl FnOnce(&mut Self)) -> bool {
        let Err(damage) = Damage::catch(|| work(self)) else { return true };
        // What was being worked out lazily cannot be asked for again.
        (self.panel, self.shelved) = (None, None);
        self.timeline.forget_pages();
        self.complain(damage);
        false
    }

    fn press(&mut self, key: KeyEvent) {
        self.message = None;
        self.is_touched = self.reader.is_some();
        let waiting = self.waiting.take();
        let character = key.code.as_char().filter(|_| key.modifiers == KeyModifiers::NONE);
        match (self.mode(), character) {
            (Mode::Typing, Some(character)) => return self.type_text(character.encode_utf8(&mut [0; 4])),
            (Mode::Reading, Some(digit @ '0'..='9'))
                if self.typed.is_empty() && (digit != '0' || self.count.is_some()) =>
            {
                const MAX_COUNT: usize = 99_999_999;
                self.count = Some((self.count.unwrap_or(0) * 10 + (digit as usize - '0' as usize)).min(MAX_COUNT));
                return;
            }
            _ if key.code == KeyCode::Esc && self.count.take().is_some() => return,
            _ => self.typed.push(key),
        }
        let found = keys::starting_with(self.mode(), &self.typed).next();
        if !matches!(found, Some((_, _, false))) {
            self.typed.clear();
            let count = self.count.take();
            match found {
                Some((binding, ..)) if self.overlay.is_some() => self.act_in_overlay(binding.action),
                Some((binding, ..)) => match waiting.filter(|&(action, _)| action == binding.action) {
                    Some((action, earlier)) => self.act(action, Some(earlier + count.unwrap_or(1))),
                    None => self.act(binding.action, count),
                },
                None => {}
            }
        }
    }

    fn tell(&mut self, message: impl std::fmt::Display) {
        self.message = Some(Text::plain(message));
    }

    fn complain(&mut self, message: impl std::fmt::Display) {
        self.message = Some(Text::new(Class::Bad, message));
    }
}
