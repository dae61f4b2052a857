//! Seeded random keys, clicks and sizes.

use crossterm::event::{MouseButton, MouseEventKind};
use ecsir_tui::demo;
use ecsir_tui::keys::{self, Action, Mode};

use crate::{FAULTY, NAMES, Session, stages};

const SIZES: [(u16, u16); 10] =
    [(0, 0), (1, 1), (200, 0), (0, 9), (3, 40), (24, 5), (61, 9), (80, 24), (131, 30), (210, 20)];
const TYPED: [&str; 8] = ["mem2reg", "mem2reg,inline", "globaldce", "attributor", "%", "日本", "call", "7"];
const MOUSE: [MouseEventKind; 5] = [
    MouseEventKind::Down(MouseButton::Left),
    MouseEventKind::Drag(MouseButton::Left),
    MouseEventKind::ScrollUp,
    MouseEventKind::ScrollDown,
    MouseEventKind::ScrollRight,
];

/// `ECSIR_RANDOM_STEPS` makes the run longer.
fn monkey(mut session: Session, seed: u64) {
    let steps = std::env::var("ECSIR_RANDOM_STEPS").map_or(600, |steps| steps.parse().unwrap());
    let bindings = keys::bindings(Mode::Reading).chain(keys::bindings(Mode::Typing));
    // Exporting is left out, because it writes real files.
    let words: Vec<&str> = bindings
        .filter(|binding| binding.action != Action::ExportDot)
        .map(|binding| binding.key())
        .filter(|&key| key != "?")
        .collect();
    let mut random = fastrand::Rng::with_seed(seed);
    for _ in 0..steps {
        match random.u8(..20) {
            0 => {
                let (width, height) = random.choice(SIZES).unwrap();
                session.resize(width, height)
            }
            1 | 2 => session.mouse(random.choice(MOUSE).unwrap(), (random.u16(..140), random.u16(..30))),
            3 => session.play(random.choice(TYPED).unwrap()),
            4 | 5 => session.play("Enter"),
            6 => session.play(if random.u8(..8) == 0 { "Esc F1 Down PageDown Esc" } else { "Esc" }),
            // Two keys before a frame, as when they are typed fast.
            7 => {
                session.explorer.play(random.choice(&words).unwrap());
                session.play(random.choice(&words).unwrap())
            }
            _ => session.play(random.choice(&words).unwrap()),
        };
        let screen = session.screen();
        assert!(!screen.chars().any(|character| character.is_control() && character != '\n'), "{screen:?}");
        assert!(!screen.contains("internal error"), "{screen}");
    }
}

#[test]
fn on_the_demo() {
    monkey(Session::demo(), 1);
    monkey(Session::open(stages(demo::IR, "inline,globaldce,mem2reg,rewrite-statepoints-for-gc"), 2), 2);
}

#[test]
fn on_a_faulty_module() {
    monkey(Session::open(stages(FAULTY, ""), 0), 3);
}

#[test]
fn on_awkward_names() {
    monkey(Session::open(stages(NAMES, "attributor"), 0), 4);
}

#[test]
fn on_an_empty_module() {
    monkey(Session::open(stages("", ""), 0), 5);
}
