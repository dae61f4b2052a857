//! The explorer driven by scripted keys against a screen in memory.

mod lenses;
mod random;
mod reading;
mod screens;
mod stats;
mod time;

use std::path::PathBuf;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use crossterm::event::{Event, KeyModifiers, MouseEvent, MouseEventKind};
use ecsir_engine::{Stage, text};
use ecsir_systems::pipeline::{Pipeline, Progress};
use ecsir_tui::{Effect, Explorer, Host, Loaded, demo};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::buffer::Cell;

struct Session {
    explorer: Explorer,
    terminal: Terminal<TestBackend>,
    /// The path, the number of stages and the current stage of each save.
    saved: Arc<Mutex<Vec<(PathBuf, usize, usize)>>>,
}

/// Without their times, which would differ from run to run.
fn stages(source: &str, passes: &str) -> Vec<Stage> {
    let module = text::read(source.as_bytes()).unwrap();
    let later = Pipeline::parse(passes).unwrap().stages(&module, &Progress::default()).unwrap();
    [Stage::input(module)].into_iter().chain(later).map(|stage| Stage { elapsed: None, ..stage }).collect()
}

impl Session {
    /// The demo as the command line opens it.
    fn demo() -> Self {
        Self::open(stages(demo::IR, demo::PASSES), 1)
    }

    fn open(stages: Vec<Stage>, current: usize) -> Self {
        Self::loading(move || Ok(Loaded { stages, current, inputs: Vec::new(), is_trusted: false }))
    }

    fn loading(load: impl FnOnce() -> Result<Loaded, String> + Send + 'static) -> Self {
        let saved = Arc::<Mutex<Vec<_>>>::default();
        let log = saved.clone();
        let explorer = Explorer::new(Host {
            title: "demo".into(),
            load: Box::new(load),
            write_file: |path, bytes| std::fs::write(path, bytes),
            save: Arc::new(move |save| {
                // This one takes until it is cancelled.
                while save.path.ends_with("endless.ll") {
                    if save.is_cancelled.load(Ordering::Relaxed) {
                        return Err(std::io::Error::other("cancelled"));
                    }
                    std::thread::yield_now();
                }
                log.lock().unwrap().push((save.path.to_owned(), save.stages.len(), save.current));
                Ok(())
            }),
            passes: Pipeline::default(),
            sources: vec![demo::SOURCE],
            start: demo::START,
        });
        let mut session = Self { explorer, terminal: Terminal::new(TestBackend::new(100, 30)).unwrap(), saved };
        session.settle();
        session
    }

    fn draw(&mut self) {
        self.terminal.draw(|frame| self.explorer.draw(frame)).unwrap();
    }

    fn settle(&mut self) -> &mut Self {
        self.draw();
        while self.explorer.is_busy() {
            self.explorer.settle();
            self.draw();
        }
        self
    }

    fn resize(&mut self, width: u16, height: u16) -> &mut Self {
        self.terminal.backend_mut().resize(width, height);
        self.settle()
    }

    fn play(&mut self, script: &str) -> &mut Self {
        for word in script.split_whitespace() {
            self.explorer.play(word);
            self.settle();
        }
        self
    }

    fn mouse(&mut self, kind: MouseEventKind, (column, row): (u16, u16)) -> &mut Self {
        self.explorer.handle(Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE }));
        self.settle()
    }

    fn rows(&self) -> impl Iterator<Item = &[Cell]> {
        let buffer = self.terminal.backend().buffer();
        buffer.content.chunks(usize::from(buffer.area.width).max(1))
    }

    fn screen(&self) -> String {
        self.rows().map(|row| row.iter().map(Cell::symbol).collect::<String>().trim_end().to_owned() + "\n").collect()
    }

    /// The column and row where `text` first shows.
    #[track_caller]
    fn locate(&self, text: &str) -> (u16, u16) {
        let screen = self.screen();
        let found = (0..)
            .zip(screen.lines())
            .find_map(|(row, line)| Some((line[..line.find(text)?].chars().count() as u16, row)));
        found.unwrap_or_else(|| panic!("`{text}` is not on the screen:\n{screen}"))
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        self.locate(text);
        self
    }

    #[track_caller]
    fn lacks(&mut self, text: &str) -> &mut Self {
        assert!(!self.screen().contains(text), "`{text}` is on the screen:\n{}", self.screen());
        self
    }

    /// What `y` copies.
    fn copied(&mut self) -> String {
        self.explorer.take_effects();
        match &self.play("y").explorer.take_effects()[..] {
            [Effect::Copy(text)] => text.clone(),
            effects => panic!("{effects:?}"),
        }
    }

    /// Asserts that the cursor's line has `text`.
    #[track_caller]
    fn is_on(&mut self, text: &str) -> &mut Self {
        let line = self.copied();
        assert!(line.contains(text), "the cursor is on `{line}`, not `{text}`:\n{}", self.screen());
        self
    }
}

/// Parses, but fails the verifier in three functions.
const FAULTY: &str = "
define i32 @early(i1 %c) {
  %a = add i32 %b, 1
  %b = add i32 %a, 1
  ret i32 %b
}
define i32 @stray(i1 %c) {
entry:
  br i1 %c, label %join, label %entry
join:
  %p = phi i32 [ 0, %join ], [ %p, %dead ]
  ret i32 %p
dead:
  %self = add i32 %self, %p
  br label %dead
}
define void @mistyped() {
  ret i32 0
}
";

/// Names that are mangled, wide, or would command a terminal.
const NAMES: &str = r#"
@"\1B]0;title\07" = global [3 x i8] c"\1B[H"
@0 = global ptr getelementptr (i8, ptr @"\1B]0;title\07", i64 1)
declare void @_ZN4core3ptr13drop_in_place17h0123456789abcdefE(ptr)
define void @_ZN4shop5Order6cancelEi(ptr %"\1B[2J") !dbg !2 {
  call void @_ZN4core3ptr13drop_in_place17h0123456789abcdefE(ptr @0), !dbg !3
  call void @"\E6\97\A5\E6\9C\AC\C2\9B"()
  ret void
}
define void @"\E6\97\A5\E6\9C\AC\C2\9B"() {
  ret void
}
!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!4}
!0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "\1B[31m.c", directory: "")
!2 = distinct !DISubprogram(name: "cancel", file: !1, line: 1, type: !DISubroutineType(types: !{}), unit: !0, spFlags: DISPFlagDefinition)
!3 = !DILocation(line: 2, scope: !2)
!4 = !{i32 2, !"Debug Info Version", i32 3}
"#;
