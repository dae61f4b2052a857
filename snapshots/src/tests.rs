//! Whole files: saved, opened, damaged and forged.

use std::panic::catch_unwind;

use bytes::Bytes;
use ecsir_engine::store::{Damage, Tag, Word};
use ecsir_engine::*;
use rkyv::rancor;

use crate::format::{ALIGN, ArchivedDirectory, Header};
use crate::{Error, Snapshot, VERSION};

const SAMPLE: &str = include_str!("../tests/sample.ll");
const SAMPLE_SNAPSHOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sample.ecsir");

/// The sample, then a stage that changes one column and leaves records.
fn sample_stages() -> Vec<Stage> {
    let first = Stage::input(text::read(SAMPLE.as_bytes()).unwrap());
    let mut module = first.module.clone();
    module.chunks[0].get_mut().names.make_mut()[0] = Name(module.tables.intern_str(b"renamed"));
    let global = module.find_global(b"choose").unwrap();
    let notes = Notes::new([Note { global, kind: NoteKind::Replaced, payload: &[Word::new(Tag::Inst, 2), global.0] }]);
    let counters = vec![Counter { what: "values renamed".into(), count: 1 }];
    vec![first, Stage { name: "rename".into(), module, notes, counters, ..Stage::default() }]
}

fn saved(stages: &[Stage]) -> Vec<u8> {
    let mut file = Vec::new();
    crate::write(stages, &mut file).unwrap();
    file
}

fn open(file: &[u8]) -> Result<Snapshot, Error> {
    Snapshot::new(Bytes::copy_from_slice(file))
}

/// Everything that a stage holds.
fn described(stage: &Stage) -> String {
    let mut text = Vec::new();
    text::write::module(&stage.module, &mut text).unwrap();
    let found = |(_, global): (_, Global)| stage.module.find_global(stage.module.tables.str(global.name));
    let users: Vec<_> = stage.module.globals().filter_map(found).map(|id| stage.global_users().of(id)).collect();
    let origins: Vec<_> = stage.module.views().map(|view| view.columns.origins).collect();
    let notes: Vec<_> = stage.notes.iter().collect();
    format!("{} {notes:?} {:?} {users:?} {origins:?}\n{}", stage.name, stage.counters, String::from_utf8_lossy(&text))
}

fn all_described(stages: &[Stage]) -> Vec<String> {
    stages.iter().map(described).collect()
}

#[test]
fn the_committed_snapshot_still_reads_and_is_still_what_is_written() {
    let (stages, advice) = (sample_stages(), "if the layout changed, raise VERSION; then run the test with BLESS=1");
    if std::env::var_os("BLESS").is_some() {
        std::fs::write(SAMPLE_SNAPSHOT, saved(&stages)).unwrap();
    }
    let committed = std::fs::read(SAMPLE_SNAPSHOT).unwrap();
    let opened = open(&committed).and_then(|snapshot| snapshot.stages()).expect(advice);
    assert_eq!(all_described(&opened), all_described(&stages), "{advice}");
    assert!(saved(&opened) == committed, "{advice}");
}

#[test]
fn what_a_pass_left_alone_is_stored_once_and_shared_when_opened() {
    let stages = sample_stages();
    let (one, both) = (saved(&stages[..1]), saved(&stages));
    assert!(both.len() < one.len() * 5 / 4, "{} bytes grew to {}", one.len(), both.len());
    let opened = open(&both).unwrap().stages().unwrap();
    let [before, after] = [0, 1].map(|stage| opened[stage].module.chunks[0].get());
    assert!(before.uses.shares(&after.uses) && !before.names.shares(&after.names));
}

#[test]
fn bytes_at_any_address_open() {
    let shifted = Bytes::from([&[0], &saved(&sample_stages())[..]].concat()).slice(1..);
    assert_eq!(all_described(&Snapshot::new(shifted).unwrap().stages().unwrap()), all_described(&sample_stages()));
}

#[test]
fn each_refusal_says_which_it_is() {
    let file = saved(&sample_stages());
    assert_eq!(open(SAMPLE.as_bytes()).err(), Some(Error::Foreign));
    for len in 0..file.len() {
        assert!(matches!(open(&file[..len]), Err(Error::Truncated { .. })), "cut to {len} bytes");
    }
    assert!(matches!(open(&[&file[..], b"more"].concat()), Err(Error::Damaged(_))));
    let mut newer = file;
    newer[8..16].copy_from_slice([VERSION + 1, !(VERSION + 1)].map(u32::to_le_bytes).as_flattened());
    assert_eq!(open(&newer).err(), Some(Error::Newer(VERSION + 1)));
}

#[test]
fn a_flipped_bit_in_any_byte_is_found_and_never_misread() {
    let stages = sample_stages();
    let (file, expected, mut random) = (saved(&stages), described(&stages[1]), fastrand::Rng::with_seed(3));
    for byte in 0..file.len() {
        let mut damaged = file.clone();
        damaged[byte] ^= 1 << random.u8(..8);
        let snapshot = match open(&damaged) {
            Ok(snapshot) => snapshot,
            Err(error) => {
                assert!(matches!(error, Error::Damaged(_)) || byte < 8, "byte {byte}: {error}");
                continue;
            }
        };
        assert!(matches!(snapshot.stages(), Err(Error::Damaged(_))), "byte {byte}");
        if random.u8(..8) == 0
            && let Ok(stage) = snapshot.lazy_stage(1)
            && let Ok(found) = Damage::catch(|| described(&stage))
        {
            assert_eq!(found, expected, "byte {byte}");
        }
    }
}

#[test]
fn one_function_can_be_read_while_another_chunk_is_damaged() {
    let function = |number: usize| {
        format!("define i32 @f{number}(i32 %x) {{\n{}ret i32 %x\n}}\n", "add i32 %x, 1\n".repeat(1000 + number))
    };
    let module = text::read((0..40).map(function).collect::<String>().as_bytes()).unwrap();
    let uses: &[u8] = bytemuck::cast_slice(&module.chunks.last().unwrap().get().uses);
    let mut file = saved(&[Stage::input(module.clone())]);
    let part = part_ranges(&file).into_iter().find(|range| file[range.clone()] == *uses).unwrap();
    file[part.start] ^= 1;

    let lazy = open(&file).unwrap().lazy_stage(0).unwrap().module;
    let rows = |name: &[u8]| {
        Damage::catch(|| lazy.body(lazy.find_global(name)?).map(|(view, func)| view.packed_rows(func).len()))
    };
    assert_eq!((rows(b"f0"), rows(b"missing")), (Ok(Some(1001)), Ok(None)));
    assert!(rows(b"f39").unwrap_err().0.contains("`uses`, that fails its checksum"));
}

fn part_ranges(file: &[u8]) -> Vec<std::ops::Range<usize>> {
    let len = Header::read(file).unwrap().directory_len.to_native() as usize;
    let directory = rkyv::access::<ArchivedDirectory, rancor::Error>(&file[Header::LEN..][..len]).unwrap();
    let base = Header::LEN + len.next_multiple_of(ALIGN);
    let range = |start: usize, len: u64| start..start + len as usize;
    directory.parts.iter().map(|part| range(base + part.offset.to_native() as usize, part.len.to_native())).collect()
}

/// `file` with one word changed, and every checksum made to agree.
fn forged(file: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let parts = part_ranges(file);
    let (at, part) = std::iter::repeat_with(|| random.usize(..file.len() / 4) * 4)
        .find_map(|at| Some((at, parts.iter().find(|part| part.start <= at && at + 4 <= part.end)?.clone())))
        .unwrap();
    let word = |at: usize| u32::from_le_bytes(file[at..at + 4].try_into().unwrap());
    let new = match random.u8(..6) {
        0 => word(at) ^ 1 << random.u8(..32),
        1 => word(at) & !Word::MAX_INT | random.u32(..24),
        2 => word(at).wrapping_add_signed(random.i32(-2..=2)),
        3 => word(part.start + random.usize(..part.len() / 4) * 4),
        4 => Word::new(Tag::ALL[random.usize(..Tag::ALL.len())], random.usize(..8)).raw(),
        _ => random.u32(..4),
    };
    let mut forged = file.to_vec();
    forged[at..at + 4].copy_from_slice(&new.to_le_bytes());
    crate::reseal(&mut forged).unwrap();
    forged
}

#[test]
fn wrong_contents_with_right_checksums_never_crash() {
    const ROUNDS: u64 = 4000;
    let file = saved(&sample_stages());
    let survives = |seed: u64| {
        let stages = open(&forged(&file, &mut fastrand::Rng::with_seed(seed))).and_then(|snapshot| snapshot.stages());
        let Ok([before, after]) = stages.as_deref() else { return false };
        verify::module(&after.module);
        diff::module(&before.module, &after.module);
        described(after);
        saved(std::slice::from_ref(after));
        true
    };
    let outcomes: Vec<_> = (0..ROUNDS).map(|seed| catch_unwind(|| survives(seed)).map_err(|_| seed)).collect();
    assert_eq!(
        outcomes.iter().filter_map(|outcome| outcome.err()).collect::<Vec<_>>(),
        [0_u64; 0],
        "these seeds panic"
    );
    let accepted = outcomes.iter().filter(|&&outcome| outcome == Ok(true)).count() as u64;
    assert!((ROUNDS / 10..ROUNDS * 9 / 10).contains(&accepted), "{accepted} forgeries were accepted");
}
