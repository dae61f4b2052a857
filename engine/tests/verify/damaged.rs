//! Modules that no reader would give, as a faulty pass might leave them.

use ecsir_engine::store::{Tag, Word};
use ecsir_engine::*;

use super::{cases, read};

const ROUNDS: usize = 300;

fn pick<'a, T>(random: &mut fastrand::Rng, rows: &'a mut [T]) -> Option<&'a mut T> {
    let row = random.usize(..rows.len().max(1));
    rows.get_mut(row)
}

/// Any reference that exists somewhere in the module or chunk, or none.
fn any_word(random: &mut fastrand::Rng, tables: &Tables, tags: &[Tag]) -> Word {
    let tag = tags[random.usize(..tags.len())];
    let rows = match tag {
        Tag::Inst | Tag::Arg | Tag::Block => 20,
        Tag::Str => tables.strings.len(),
        _ => tables[tag].len(),
    };
    if rows == 0 || random.u8(..16) == 0 { Word::NONE } else { Word::new(tag, random.usize(..rows)) }
}

fn damage(random: &mut fastrand::Rng, module: &mut Module) -> Option<()> {
    const METADATA: [Tag; 6] = [Tag::Node, Tag::Node, Tag::Const, Tag::Global, Tag::Str, Tag::Expr];
    let tables = &module.tables;
    let chunk = module.chunks.first_mut()?.get_mut();
    let mut word = |tags: &[Tag]| any_word(&mut random.fork(), tables, tags);
    let (local, metadata, ty) =
        (word(&[Tag::Inst, Tag::Inst, Tag::Arg, Tag::Block]), word(&METADATA), word(&[Tag::Type]));
    let (inst, extra, attached, node) =
        (word(&[Tag::Inst]), word(&[Tag::Extra]), word(&[Tag::Attach]), word(&[Tag::Node]));
    match random.u8(..12) {
        0 | 1 => *pick(random, chunk.uses.make_mut())? = Value(local),
        2 => *pick(random, chunk.uses.make_mut())? = Value(metadata),
        3 => *pick(random, chunk.ops.make_mut())? = random.choice(Opcode::ALL).copied()?.into(),
        4 => pick(random, chunk.operands.make_mut())?.count = random.u32(..6).into(),
        5 => *pick(random, chunk.types.make_mut())? = Ty(TypeId(ty)),
        6 => pick(random, chunk.details.make_mut())?.ty = TypeId(ty),
        7 => pick(random, chunk.details.make_mut())?.extra = ExtraId(extra),
        8 => pick(random, chunk.blocks.make_mut())?.last = InstId(inst),
        9 => *pick(random, chunk.attached.make_mut())? = Attached(AttachId(attached)),
        10 => *pick(random, chunk.locs.make_mut())? = Loc(NodeId(node)),
        _ => {
            let record = module.tables[Tag::Node].get_mut(NodeId(node).some()?.index());
            *pick(random, record).filter(|field| field.tag() != Tag::Int)? = metadata;
        }
    }
    Some(())
}

#[test]
fn random_damage_never_panics_and_is_found_by_either_entry_point() {
    let (mut random, mut refused) = (fastrand::Rng::with_seed(3), 0);
    for (source, _) in cases().into_iter().filter(|(_, words)| words.is_none()) {
        let valid = read(&source);
        for _ in 0..ROUNDS {
            let mut module = valid.clone();
            for _ in 0..random.usize(1..4) {
                damage(&mut random, &mut module);
            }
            let faults = verify::module(&module);
            // Only a full run sees a faulty node that was in the tables all along, but that nothing referred to.
            if !faults.iter().any(|fault| matches!(fault.site, Site::Node(_))) {
                assert_eq!(verify::changed(&valid, &module), faults);
            }
            refused += usize::from(!faults.is_empty());
        }
    }
    assert!(refused > 5 * ROUNDS, "only {refused} were refused");
}

#[test]
fn unchanged_code_is_checked_again_when_what_it_uses_changes() {
    let before = read("@g = global i8 0\ndefine ptr @f() {\n  ret ptr @g\n}");
    let (variable, function) = (before.find_global(b"g").unwrap(), before.find_global(b"f").unwrap());
    assert_eq!(verify::changed(&before, &before.clone()), []);
    let mut after = before.clone();
    after.order = store::Column::from(&[function][..]).into();
    assert!(matches!(verify::changed(&before, &after)[..], [verify::Fault { site: Site::Local(..), .. }]));
    let mut after = before.clone();
    let elsewhere = after.tables.ptr_type(1);
    after.tables.update_global(variable, |global| global.ptr_ty = elsewhere);
    assert!(verify::changed(&before, &after)[0].message.contains("what this function returns"));
}

#[test]
fn an_operand_from_another_function_is_refused() {
    let mut module = read("define i8 @f(i8 %a) {\n  ret i8 %a\n}\ndefine i8 @g(i8 %b) {\n  ret i8 %b\n}");
    module.chunks[0].get_mut().uses.make_mut().swap(0, 1);
    let faults = verify::module(&module);
    assert!(
        faults.len() == 2 && faults.iter().all(|fault| fault.message.contains("not in this function")),
        "{faults:?}"
    );
}

#[test]
fn a_checksum_without_a_kind_is_refused() {
    // Text cannot say this, but bitcode can.
    let mut module = read("!files = !{!0}\n!0 = !DIFile(filename: \"a.c\", directory: \"/\")");
    let file = &mut module.header.named_metadata[0].operands[0];
    let checksum = module.tables.intern_str(b"x");
    let node = NodeBuilder::from_node(module.tables.as_node(*file).unwrap()).with(Field::Checksum, checksum);
    *file = module.tables.intern_node(&node).into();
    assert!(verify::module(&module).iter().any(|fault| fault.message.contains("checksumkind")));
}
