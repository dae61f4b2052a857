//! Drawing. Nothing here changes the state but for scroll positions, and nothing reads more than is visible.

mod bars;
mod canvas;
mod code;
mod gutter;
mod overlay;
mod panel;

use ecsir_engine::GlobalId;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};

use self::canvas::Canvas;
use crate::Explorer;
use crate::lens::Lens;
use crate::text::{Class, Text};

/// Where a frame put the things that keys and the mouse need to find.
#[derive(Default)]
pub struct Geometry {
    /// The rows of the reader.
    pub code: Rect,
    /// Where the cursor's text starts, after the gutter.
    pub text_x: u16,
    pub panel: Rect,
    pub panel_items: Vec<(Rect, usize)>,
    pub sidebar: Rect,
    pub functions: Vec<(Rect, GlobalId)>,
    pub stages: Vec<(Rect, usize)>,
    pub choices: Rect,
}

/// How many rows are kept between the cursor and the edges of a pane.
pub fn margin(height: usize) -> usize {
    (height / 5).min(4)
}

/// The top row that keeps `row` in sight, moving as little as possible from `top`; or that centres it, after a jump.
fn scrolled(top: usize, row: usize, len: usize, height: usize) -> usize {
    let (height, margin) = (height.max(1), margin(height));
    let is_far = row + margin < top || row > top + height + margin;
    let top = if is_far { row.saturating_sub(height / 2) } else { top };
    top.min(row.saturating_sub(margin)).max((row + margin + 1).saturating_sub(height)).min(len.saturating_sub(height))
}

pub fn draw(explorer: &mut Explorer, frame: &mut Frame<'_>) {
    let screen = frame.area();
    let bar = |needed: u16| Constraint::Length(u16::from(screen.height >= needed));
    let [stages, body, status, footer] = Layout::vertical([bar(6), Constraint::Fill(1), bar(2), bar(8)]).areas(screen);
    let mut canvas = Canvas::new(frame.buffer_mut());
    explorer.geometry = Geometry::default();
    if explorer.reader.is_some() {
        explorer.refresh_panel();
        bars::stages(explorer, &mut canvas, stages);
        panes(explorer, &mut canvas, body);
    } else {
        let text = Text::new(Class::Heading, &explorer.title);
        let x = body.width.saturating_sub(text.width().min(u16::MAX.into()) as u16) / 2;
        canvas.text(Rect { x, width: body.width - x, ..canvas::row(body, usize::from(body.height / 2)) }, &text);
    }
    bars::status(explorer, &mut canvas, status);
    bars::footer(explorer, &mut canvas, footer);
    if let Some(caret) = overlay::draw(explorer, &mut canvas, body, status) {
        frame.set_cursor_position(caret);
    }
}

/// All that can be said when drawing ran into a damaged part of a snapshot.
pub fn draw_message(explorer: &Explorer, frame: &mut Frame<'_>) {
    let (screen, message) = (frame.area(), explorer.message.clone().unwrap_or_default());
    let mut canvas = Canvas::new(frame.buffer_mut());
    let last = canvas::row(screen, usize::from(screen.height.saturating_sub(1)));
    canvas.clear(last);
    canvas.text(last, &message);
}

/// Secondary panes go first as the screen narrows: the function list, then the panel's place beside the code.
fn panes(explorer: &mut Explorer, canvas: &mut Canvas<'_>, body: Rect) {
    let is_split = explorer.diff == crate::reader::DiffMode::SideBySide;
    let Some(open) = &explorer.panel else {
        let width = if body.width >= if is_split { 200 } else { 110 } { (body.width / 6).min(40) } else { 0 };
        let [sidebar, code] = Layout::horizontal([Constraint::Length(width), Constraint::Fill(1)]).areas(body);
        panel::functions(explorer, canvas, sidebar);
        return code::draw(explorer, canvas, code);
    };
    let is_beside = body.width >= 130 && open.lens != Lens::Mappings && !is_split;
    let [code, side] = match (open.is_zoomed || (open.has_focus && body.height < 8), is_beside) {
        (true, _) => [Rect::default(), body],
        (false, true) => {
            Layout::horizontal([Constraint::Fill(1), Constraint::Length((body.width * 2 / 5).min(90))]).areas(body)
        }
        (false, false) => {
            let percent = if open.lens == Lens::Mappings { 35 } else { 48 };
            let height = if body.height < 8 { 0 } else { (u32::from(body.height) * percent / 100) as u16 };
            Layout::vertical([Constraint::Fill(1), Constraint::Length(height)]).areas(body)
        }
    };
    code::draw(explorer, canvas, code);
    panel::draw(explorer, canvas, side, side.x > body.x);
}
