//! The finder, help and the prompts: a line to type in, over a list of choices.

use std::path::PathBuf;
use std::sync::Arc;

use ecsir_engine::Site;
use ecsir_systems::pipeline::Pipeline;
use ecsir_systems::registry::{PASSES, PassInfo};

use super::{Effect, Explorer};
use crate::catalog::{Catalog, Sort};
use crate::field::Field;
use crate::jobs::Kind;
use crate::keys::{self, Action, Binding, Mode, Way};
use crate::page::Place;
use crate::text::Pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Find,
    Help,
    Search,
    SearchModule,
    Filter,
    /// Which rows of the statistics to show.
    Rows,
    /// Which stage to go to.
    Stage,
    Passes,
    Save,
    Dot,
}

#[derive(Default)]
pub enum Choices {
    #[default]
    None,
    /// Places in the catalog.
    Globals(Arc<Catalog>, Vec<usize>),
    /// By number.
    Stages(Vec<usize>),
    Keys(Vec<(Mode, &'static Binding)>),
    /// Names with their help.
    Words(Vec<(&'static str, &'static str)>),
}

impl Choices {
    pub fn count(&self) -> usize {
        match self {
            Self::None => 0,
            Self::Globals(_, places) => places.len(),
            Self::Stages(stages) => stages.len(),
            Self::Keys(bindings) => bindings.len(),
            Self::Words(words) => words.len(),
        }
    }
}

pub struct Overlay {
    pub purpose: Purpose,
    pub field: Field,
    pub choices: Choices,
    pub selected: usize,
    pub top: usize,
    pub sort: Sort,
    /// Enter was pressed, and must wait for the choices or be pressed again to replace a file.
    is_accepted: bool,
    /// Whether the choices lack an answer that a job is working on.
    pub is_waiting: bool,
    /// The cursor's row and the top row when it opened.
    start: (usize, usize),
}

impl Overlay {
    /// Where the name that the caret is in begins, in a list of passes.
    fn word_start(&self) -> usize {
        self.field.text[..self.field.caret].rfind([',', '(', '<', ';', ' ']).map_or(0, |mark| mark + 1)
    }

    /// The passes that the word at the caret is part of, or within `pass<` its options.
    fn completions(&self) -> Vec<(&'static str, &'static str)> {
        let (head, word) = self.field.text[..self.field.caret].split_at(self.word_start());
        let within = head.rsplit_once('<').filter(|(_, options)| !options.contains('>'));
        let mut words: Vec<_> = match within.and_then(|(pass, _)| PassInfo::find(pass.rsplit([',', '(']).next()?)) {
            Some(pass) => pass.options.to_vec(),
            None => PASSES.iter().map(|pass| (pass.name, pass.help)).collect(),
        };
        words.retain(|(name, _)| name.contains(word));
        words.sort_by_key(|(name, _)| (*name != word, !name.starts_with(word)));
        words
    }

    fn complete(&mut self) {
        if let Choices::Words(words) = &self.choices
            && let Some(&(name, _)) = words.get(self.selected)
        {
            self.field.erase_from(self.word_start());
            self.field.insert(name);
        }
    }
}

impl Explorer {
    pub(super) fn open_overlay(&mut self, purpose: Purpose) {
        let Some(reader) = &self.reader else { return };
        let stem = std::path::Path::new(&self.title).file_stem().unwrap_or_default().to_string_lossy();
        let text = match purpose {
            Purpose::Save => format!("{}.{}.ll", file_name(&stem), file_name(&reader.page.stage.name)),
            Purpose::Dot => {
                file_name(&crate::catalog::global_name(reader.page.module(), reader.page.global())) + ".dot"
            }
            _ => String::new(),
        };
        let (field, start) = (Field::new(text), (reader.row, reader.top));
        self.overlay = Some(Overlay {
            purpose,
            field,
            choices: Choices::None,
            selected: 0,
            top: 0,
            sort: Sort::Order,
            is_accepted: false,
            is_waiting: false,
            start,
        });
        self.field_changed();
    }

    pub(super) fn type_text(&mut self, text: &str) {
        self.overlay.iter_mut().for_each(|overlay| overlay.field.insert(text));
        self.field_changed();
    }

    pub(super) fn act_in_overlay(&mut self, action: Action) {
        let Some(overlay) = &mut self.overlay else { return };
        match action {
            Action::Accept => return self.accept(),
            Action::Suspend => return self.effects.push(Effect::Suspend),
            Action::Move(motion) => {
                let height = self.geometry.choices.height.into();
                return overlay.selected = motion.apply(overlay.selected, None, overlay.choices.count(), height);
            }
            Action::Close => {
                overlay.field = Field::default();
                if matches!(overlay.purpose, Purpose::Search | Purpose::Filter | Purpose::Rows) {
                    self.field_changed();
                }
                self.jobs.cancel(Kind::Rank);
                return self.overlay = None;
            }
            Action::Complete if overlay.purpose == Purpose::Find => {
                overlay.sort = Sort::ALL[(overlay.sort as usize + 1) % Sort::ALL.len()]
            }
            Action::Complete if overlay.purpose == Purpose::Stage => self.narrows_stages ^= true,
            Action::Complete => overlay.complete(),
            edit => overlay.field.edit(edit),
        }
        self.field_changed();
    }

    fn field_changed(&mut self) {
        let Some(overlay) = &mut self.overlay else { return };
        (overlay.selected, overlay.is_accepted) = (0, false);
        let pattern = Pattern::new(&overlay.field.text);
        match overlay.purpose {
            Purpose::Find => self.rank(),
            Purpose::Stage => self.list_stages(),
            Purpose::Rows => {
                self.panel.iter_mut().for_each(|panel| panel.choose(|table| table.filter = pattern.clone()))
            }
            Purpose::Help => {
                let all = keys::TABLE
                    .iter()
                    .flat_map(|section| section.bindings.iter().map(move |binding| (section, binding)));
                let is_key = |binding: &Binding| binding.keys.split(' ').any(|key| key == overlay.field.text);
                let words: Vec<Pattern> = overlay.field.text.split_whitespace().filter_map(Pattern::new).collect();
                let mut found: Vec<_> = all
                    .filter(|(section, binding)| {
                        words
                            .iter()
                            .all(|word| [binding.help, binding.keys, section.title].iter().any(|text| word.is_in(text)))
                    })
                    .map(|(section, binding)| (section.mode, binding))
                    .collect();
                found.sort_by_key(|(_, binding)| !is_key(binding));
                overlay.choices = Choices::Keys(found);
            }
            Purpose::Passes => overlay.choices = Choices::Words(overlay.completions()),
            Purpose::Search => {
                if let Some(reader) = &mut self.reader {
                    (reader.row, reader.top) = (overlay.start.0.min(reader.rows.len() - 1), overlay.start.1);
                }
                self.search = pattern;
                if self.search.is_some() {
                    self.step_match(Way::Forth);
                }
            }
            Purpose::Filter if pattern != self.filter => {
                self.filter = pattern;
                self.reread();
            }
            Purpose::Filter | Purpose::SearchModule | Purpose::Save | Purpose::Dot => {}
        }
    }

    /// Fills in a list that was waiting for an answer.
    pub(super) fn complete_choices(&mut self) {
        match self.overlay.as_ref().filter(|overlay| overlay.is_waiting).map(|overlay| overlay.purpose) {
            Some(Purpose::Find) => self.rank(),
            Some(Purpose::Stage) => self.list_stages(),
            _ => {}
        }
    }

    /// The stages whose name has each word of the query, or whose number is one. The nearest is selected.
    fn list_stages(&mut self) {
        let (Some(overlay), Some(reader)) = (&mut self.overlay, &self.reader) else { return };
        let all: Option<Vec<usize>> = match reader.page.global().some().filter(|_| self.narrows_stages) {
            Some(global) => {
                self.timeline.histories.ask(global).map(|events| events.iter().map(|event| event.stage).collect())
            }
            None => Some((0..self.timeline.stages.len()).collect()),
        };
        overlay.is_waiting = all.is_none();
        let mut stages = all.unwrap_or_default();
        for word in overlay.field.text.split_whitespace().filter_map(Pattern::new) {
            let number = word.text.parse::<usize>().ok();
            stages.retain(|&stage| number == Some(stage) || word.is_in(&self.timeline.stages[stage].name));
        }
        let exact = overlay.field.text.trim().parse().ok().and_then(|number| stages.binary_search(&number).ok());
        let nearest = stages.partition_point(|&stage| stage <= reader.page.number).saturating_sub(1);
        (overlay.selected, overlay.choices) = (exact.unwrap_or(nearest), Choices::Stages(stages));
        if overlay.is_accepted && !overlay.is_waiting {
            self.accept();
        }
    }

    /// Brings the finder's list up to date with its query, in a job if the module is large.
    fn rank(&mut self) {
        const AT_ONCE: usize = 1000;
        let stage = self.stage();
        let Some(finder) = self.overlay.as_mut().filter(|overlay| overlay.purpose == Purpose::Find) else { return };
        let (catalog, summary) =
            (self.timeline.catalogs.ask(stage).cloned(), self.timeline.summaries.ask(stage).cloned());
        finder.is_waiting = catalog.is_none() || (summary.is_none() && finder.sort == Sort::Change);
        let Some(catalog) = catalog.filter(|_| !finder.is_waiting) else { return };
        let (query, sort, stage) = (finder.field.text.clone(), finder.sort, self.timeline.stages[stage].clone());
        if catalog.entries.len() <= AT_ONCE {
            let places = catalog.rank(&stage.module.tables, summary.as_deref(), &query, sort, || false);
            return self.ranked(catalog, places.unwrap_or_default());
        }
        self.jobs.start(Kind::Rank, move |link| {
            let places = catalog.rank(&stage.module.tables, summary.as_deref(), &query, sort, || link.is_cancelled());
            if let Some(places) = places {
                link.update(|explorer: &mut Self| explorer.ranked(catalog, places));
            }
            Ok(())
        });
    }

    fn ranked(&mut self, catalog: Arc<Catalog>, places: Vec<usize>) {
        self.jobs.cancel(Kind::Rank);
        if let Some(finder) = self.overlay.as_mut().filter(|overlay| overlay.purpose == Purpose::Find) {
            finder.selected = finder.selected.min(places.len().saturating_sub(1));
            finder.choices = Choices::Globals(catalog, places);
            if finder.is_accepted {
                self.accept();
            }
        }
    }

    pub(super) fn accept(&mut self) {
        let Some(mut overlay) = self.overlay.take() else { return };
        let (text, stage) = (overlay.field.text.clone(), self.stage());
        match (overlay.purpose, &overlay.choices) {
            (Purpose::Find, Choices::Globals(catalog, places))
                if !self.jobs.is_running(Kind::Rank) && !overlay.is_waiting =>
            {
                match places.get(overlay.selected) {
                    Some(&place) => self.jump(Place { stage, site: Site::Global(catalog.entries[place].global) }),
                    None => self.overlay = Some(overlay),
                }
            }
            (Purpose::Stage, Choices::Stages(stages)) if !overlay.is_waiting => match stages.get(overlay.selected) {
                Some(&stage) => {
                    self.remember();
                    self.go_to_stage(stage);
                }
                None => self.overlay = Some(overlay),
            },
            (Purpose::Find | Purpose::Stage, _) => self.overlay = Some(Overlay { is_accepted: true, ..overlay }),
            (Purpose::Help, Choices::Keys(bindings)) => {
                if let Some((Mode::Reading, binding)) = bindings.get(overlay.selected) {
                    self.act(binding.action, None);
                }
            }
            (Purpose::SearchModule, _) => {
                if let Some(pattern) = Pattern::new(&text).or(self.search.clone()) {
                    self.search_module(pattern);
                }
            }
            (Purpose::Passes, _) if text.trim().is_empty() && overlay.selected == 0 => {}
            (Purpose::Passes, _) => {
                if overlay.selected > 0 || Pipeline::parse(&text).is_err() {
                    overlay.complete();
                }
                match Pipeline::parse(&overlay.field.text) {
                    Ok(pipeline) => self.run_passes(stage, pipeline),
                    Err(error) => {
                        self.complain(error);
                        self.overlay = Some(overlay);
                    }
                }
            }
            (Purpose::Save | Purpose::Dot, _) if !text.is_empty() => {
                let home = text.strip_prefix("~/").and_then(|rest| Some(std::env::home_dir()?.join(rest)));
                // A bare `-` would be the screen.
                let path = home.unwrap_or_else(|| if text == "-" { "./-".into() } else { PathBuf::from(&text) });
                if path.exists() && !overlay.is_accepted {
                    self.complain("That file exists; Enter again replaces it");
                    self.overlay = Some(Overlay { is_accepted: true, ..overlay });
                } else if overlay.purpose == Purpose::Save {
                    self.save(path);
                } else {
                    self.export_dot(path);
                }
            }
            _ => {}
        }
    }
}

/// A name from the module as the harmless name of a file.
fn file_name(name: &str) -> String {
    let words = name.split(|character: char| !character.is_ascii_alphanumeric() && !"-_".contains(character));
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_").chars().take(60).collect()
}
