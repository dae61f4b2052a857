//! Clicks, drags and the wheel, against where the last frame put things.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use ecsir_engine::Site;
use ratatui::layout::Position;

use super::Explorer;
use crate::keys::{Action, Motion, Way};
use crate::page::Place;
use crate::text::offset_of_column;

const WHEEL_ROWS: usize = 3;

impl Explorer {
    pub(super) fn point(&mut self, mouse: MouseEvent) {
        let at = Position::new(mouse.column, mouse.row);
        match mouse.kind {
            MouseEventKind::ScrollUp => self.scroll(at, Way::Back),
            MouseEventKind::ScrollDown => self.scroll(at, Way::Forth),
            MouseEventKind::ScrollLeft => self.act(Action::Pan(Way::Back), None),
            MouseEventKind::ScrollRight => self.act(Action::Pan(Way::Forth), None),
            MouseEventKind::Down(MouseButton::Left) => self.click(at),
            MouseEventKind::Drag(MouseButton::Left) if self.overlay.is_none() && self.geometry.code.contains(at) => {
                if let Some(reader) = &mut self.reader {
                    let from = reader.row;
                    reader.go_to_row(reader.top + usize::from(at.y - self.geometry.code.y));
                    reader.anchor = reader.anchor.or((reader.row != from).then_some(from));
                }
            }
            _ => {}
        }
    }

    fn scroll(&mut self, at: Position, way: Way) {
        if self.overlay.is_some() {
            (0..WHEEL_ROWS).for_each(|_| self.act_in_overlay(Action::Move(Motion::Line(way))));
        } else if let Some(panel) = self.panel.as_mut().filter(|_| self.geometry.panel.contains(at)) {
            panel.top = way.step(panel.top, WHEEL_ROWS, panel.items.len());
            panel.selected = panel.top;
        } else if self.geometry.sidebar.contains(at) {
            self.step_function(way, 1);
        } else if let Some(reader) = &mut self.reader {
            let height = usize::from(self.geometry.code.height).max(1);
            reader.top = way.step(reader.top, WHEEL_ROWS, (reader.rows.len() + 1).saturating_sub(height));
            let margin = crate::view::margin(height);
            let row = reader.row.clamp(reader.top + margin, reader.top + height - 1 - margin);
            if row != reader.row {
                reader.go_to_row(row);
            }
        }
    }

    /// A click selects, and a click on what is selected follows it.
    fn click(&mut self, at: Position) {
        (self.message, self.waiting) = (None, None);
        let geometry = &self.geometry;
        if let Some(overlay) = &mut self.overlay {
            let choice = overlay.top + usize::from(at.y.saturating_sub(geometry.choices.y));
            if geometry.choices.contains(at) && choice < overlay.choices.count() {
                overlay.selected = choice;
                self.accept();
            }
        } else if let Some(&(_, stage)) = geometry.stages.iter().find(|(area, _)| area.contains(at)) {
            self.go_to_stage(stage);
        } else if let Some(&(_, global)) = geometry.functions.iter().find(|(area, _)| area.contains(at)) {
            self.jump(Place { stage: self.stage(), site: Site::Global(global) });
        } else if let Some(&(_, item)) = geometry.panel_items.iter().find(|(area, _)| area.contains(at)) {
            let Some(panel) = &mut self.panel else { return };
            let is_again = panel.has_focus && panel.selected == item;
            (panel.has_focus, panel.selected) = (true, item);
            if is_again {
                self.follow_item();
            }
        } else if let Some(reader) = self.reader.as_mut().filter(|_| geometry.code.contains(at)) {
            self.panel.iter_mut().for_each(|panel| panel.has_focus = false);
            let before = (reader.row, reader.stop, reader.anchor.take());
            reader.go_to_row(reader.top + usize::from(at.y - geometry.code.y));
            let (page, line) = reader.line(reader.row);
            let column = reader.left + usize::from(at.x.saturating_sub(geometry.text_x));
            let byte = offset_of_column(&page.text(line).string, column);
            reader.go_to_byte(byte);
            reader.chases = false;
            if before == (reader.row, reader.stop, None) && reader.cursor().bytes.contains(&byte) {
                self.follow();
            }
        }
    }
}
