//! Whole screens at several sizes, and the styles that text alone does not show. `INSTA_UPDATE=always` rewrites them.

use ecsir_tui::{demo, keys};
use ratatui::style::{Color, Modifier};

use crate::{Session, stages};

fn promoted() -> Session {
    Session::open(stages(demo::IR, "mem2reg"), 1)
}

#[test]
fn screens() {
    let scenes = [
        ("opening", "", &[(40, 10), (80, 24), (160, 36)][..]),
        ("finder", "f o Tab", &[(80, 24)]),
        ("help", "? stage", &[(80, 24)]),
        ("inspector", "/add_order Enter h i", &[(80, 24), (160, 36)]),
        ("live", "/audit Enter v", &[(80, 24)]),
        ("flow", "} } c", &[(80, 24)]),
        ("unified", "d", &[(80, 24)]),
        ("side_by_side", "d d", &[(160, 36)]),
    ];
    for (name, script, sizes) in scenes {
        for &(width, height) in sizes {
            insta::assert_snapshot!(
                format!("{name}_{width}x{height}"),
                promoted().resize(width, height).play(script).screen()
            );
        }
    }
}

#[test]
fn the_cursor_and_diffs_need_no_colour() {
    let mut session = promoted();
    session.play("d /phi Enter 0");
    let cell = |text: &str| session.terminal.backend().buffer()[session.locate(text)].clone();
    assert!(
        cell("%line.0 = phi").modifier.contains(Modifier::REVERSED)
            || cell("%book.addr.0 = phi").modifier.contains(Modifier::REVERSED)
    );
    assert_eq!(cell("%book.addr = alloca").fg, Color::Red);
    let sign =
        |text: &str| session.screen().lines().nth(session.locate(text).1.into()).and_then(|line| line.chars().next());
    assert_eq!([sign("%book.addr = alloca"), sign("= phi")], [Some('-'), Some('+')]);
}

#[test]
fn colours_suit_light_and_dark_terminals() {
    for script in ["", "d", "i", "p", "v", "m", "f", "?"] {
        for cell in Session::demo().resize(160, 36).play(script).rows().flatten() {
            assert_eq!(cell.bg, Color::Reset);
            assert!(!matches!(cell.fg, Color::White | Color::Black | Color::Gray | Color::Rgb(..) | Color::Indexed(_)));
        }
    }
}

#[test]
fn the_manual_has_the_key_table() {
    const MARK: &str = "<!-- Generated from the key table; BLESS=1 cargo test rewrites it. -->\n";
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/explorer.md");
    let manual = std::fs::read_to_string(path).unwrap().replace('\r', "");
    let expected = format!("{}{MARK}{}", manual.split_once(MARK).unwrap().0, keys::manual());
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(path, &expected).unwrap();
    } else {
        assert!(manual == expected, "docs/explorer.md is out of date: run the tests with BLESS=1");
    }
}
