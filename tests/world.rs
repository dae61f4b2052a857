//! The World, the editor and the pipeline, as a user's passes see them.

use std::fmt::Write;

use ecsir::bevy_ecs::prelude::{Commands, Component, Entity, Query, With};
use ecsir::engine::world::{ChunkWorld, Editor, Edits, Ir, Journal, ModuleUse, NewInst, Place};
use ecsir::engine::*;
use ecsir::systems::mem2reg::{KeptReason, SlotKept, SlotPromoted};
use ecsir::systems::pipeline::{FunctionPass, Pipeline, Progress};

fn read(source: &str) -> Module {
    text::read(source.as_bytes()).unwrap()
}

fn checked_text(module: &Module) -> String {
    let faults: Vec<String> = verify::module(module).into_iter().map(|fault| fault.message).collect();
    assert_eq!(faults, [""; 0]);
    text::write::to_string(module)
}

fn run(source: &str, pass: FunctionPass) -> Result<String, String> {
    let mut module = read(source);
    Pipeline::default().then("own", pass).run(&mut module).map_err(|error| error.to_string())?;
    Ok(checked_text(&module))
}

fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

const SUM: &str = "define i32 @f(i32 %x) {\n  %a = add i32 %x, 1\n  %b = add i32 %a, 2\n  ret i32 %b\n}";

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Sparse;

#[derive(Component)]
struct InTable;

fn mark_adds(insts: Query<(Entity, &Op)>, mut commands: Commands) {
    for (entity, _) in insts.iter().filter(|(_, op)| op.opcode() == Opcode::Add) {
        commands.entity(entity).insert(Sparse);
    }
}

fn freeze_marked(marked: Query<&InstId, With<Sparse>>, ir: Ir, mut edits: Edits) {
    for &inst in &marked {
        let frozen = edits.insert(Place::Before(inst), NewInst::cast(Opcode::Freeze, ir.operand(inst, 0), ir.ty(inst)));
        edits.set_operand(inst, 0, frozen);
    }
}

#[test]
fn a_reused_world_gives_what_a_fresh_one_does_in_any_order() {
    let mut random = fastrand::Rng::with_seed(3);
    let body = |size: usize| lines(size, |n| format!("%v{n} = {} i32 %x, {n}", ["add", "mul", "sub"][(n + size) % 3]));
    let sizes: Vec<usize> = (0..12).map(|_| random.usize(1..4000)).collect();
    let source = lines(12, |n| format!("define void @f{n}(i32 %x) {{\n{}ret void\n}}", body(sizes[n])));
    let module = read(&source);
    assert!(module.chunks.len() > 2);
    let transform = |order: &[usize], reuse: bool| {
        let (mut world, mut outcomes, mut result) = (ChunkWorld::default(), Vec::new(), module.clone());
        for &chunk in order {
            if !reuse {
                world = ChunkWorld::default();
            }
            world.load(&module.tables, &module.header, module.chunks[chunk].get());
            world.world_mut().run_system_cached(mark_adds).unwrap();
            world.world_mut().run_system_cached(freeze_marked).unwrap();
            outcomes.push((ChunkId::new(chunk), world.finish().unwrap()));
        }
        outcomes.sort_by_key(|&(chunk, _)| chunk);
        result.commit(outcomes, &mut Journal::default()).unwrap();
        let origins: Vec<Origin> = result.chunks.iter().flat_map(|chunk| chunk.get().origins.to_vec()).collect();
        (checked_text(&result), origins)
    };
    let mut order: Vec<usize> = (0..module.chunks.len()).collect();
    let fresh = transform(&order, false);
    assert_eq!(fresh.0.matches("freeze").count(), source.matches("add").count());
    random.shuffle(&mut order);
    assert!(transform(&order, true) == fresh);
}

#[test]
fn rows_that_spill_are_edited_as_entities_are_and_come_back_for_queries() {
    let body = |size: usize| lines(size, |n| format!("%v{n} = {} i32 %x, {n}", ["add", "mul"][n % 2]));
    // One spills as it is loaded, one as it grows, and one not at all.
    let source = lines(3, |n| format!("define void @f{n}(i32 %x) {{\n{}ret void\n}}", body([20_000, 5_000, 9][n])));
    let triple = |mut editor: Editor| {
        for inst in (0..editor.view().columns.ops.len()).map(InstId::new) {
            let copy = NewInst::copy_of(&editor.view(), inst).named(StrId::NONE);
            (0..2).filter(|_| copy.ty != TypeId::VOID).for_each(|_| _ = editor.insert(Place::Before(inst), &copy));
        }
    };
    let transform = |first: FunctionPass| {
        let (mut module, queries) = (read(&source), FunctionPass::new(|| (mark_adds, freeze_marked)));
        Pipeline::default().then("triple", first).then("freeze", queries).run(&mut module).unwrap();
        checked_text(&module)
    };
    let spilled = transform(FunctionPass::new(move || triple).spilling());
    assert_eq!(spilled.matches("freeze").count(), 3 * source.matches("add").count());
    assert!(spilled == transform(FunctionPass::new(move || triple)));
}

#[test]
fn systems_that_move_rows_or_leave_uses_dangling_fail_clearly() {
    let in_table = |insts: Query<Entity, With<Op>>, mut commands: Commands| {
        commands.entity(insts.iter().next().unwrap()).insert(InTable);
    };
    let despawn = |insts: Query<Entity, With<Op>>, mut commands: Commands| {
        commands.entity(insts.iter().next().unwrap()).despawn()
    };
    assert!(run(SUM, FunctionPass::new(move || (in_table, freeze_marked))).unwrap_err().contains("SparseSet"));
    assert!(run(SUM, FunctionPass::new(move || despawn)).unwrap_err().contains("despawning"));
    let erase = |mut editor: Editor| editor.erase(InstId::new(0));
    assert!(run(SUM, FunctionPass::new(move || erase)).unwrap_err().contains("still uses"));
}

#[test]
fn writes_through_a_query_are_packed_and_other_columns_stay_shared() {
    let add_flags = |mut ops: Query<&mut Op>| {
        ops.iter_mut().filter(|op| op.opcode() == Opcode::Add).for_each(|mut op| *op = op.with_flags(Flags::NSW));
    };
    let (before, pipeline) = (read(SUM), Pipeline::default().then("flags", FunctionPass::new(move || add_flags)));
    let after = pipeline.stages(&before, &Progress::default()).unwrap().remove(0).module;
    assert_eq!(checked_text(&after).matches("add nsw").count(), 2);
    assert!(after.chunks[0].get().uses.shares(&before.chunks[0].get().uses));
}

#[test]
fn random_edits_keep_operands_order_and_use_lists_as_a_plain_model_has_them() {
    let module = read(SUM);
    for seed in 0..30 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut world = ChunkWorld::of_function(&module, module.find_global(b"f").unwrap()).unwrap();
        let mut editor = world.editor().unwrap();
        let block = BlockId::new(0);
        let mut model: Vec<(InstId, Vec<Value>)> =
            editor.entries(block).into_iter().map(|inst| (inst, editor.operands(inst).to_vec())).collect();
        for step in 0..150 {
            let (at, other) = (random.usize(..model.len()), random.usize(..model.len()));
            let (inst, anchor, value) = (model[at].0, model[other].0, Value::from(model[other].0));
            match random.u8(..7) {
                0 | 1 => model.insert(
                    at,
                    (editor.insert(Place::Before(inst), NewInst::new(Opcode::Phi, TypeId::I32, &[value])), vec![value]),
                ),
                2 => {
                    editor.push_operands(inst, &[value, value]);
                    model[at].1.extend([value, value]);
                }
                3 if !model[at].1.is_empty() => {
                    let index = random.usize(..model[at].1.len());
                    editor.remove_operands(inst, index..index + 1);
                    model[at].1.remove(index);
                }
                4 if at != other => {
                    editor.move_to(inst, Place::After(anchor));
                    let moved = model.remove(at);
                    model.insert(other + usize::from(other < at), moved);
                }
                5 if at != other => {
                    if random.bool() {
                        editor.replace_all_uses(inst, value);
                    } else {
                        editor.replace_later(inst, value);
                        editor.apply_replacements();
                    }
                    editor.erase(inst);
                    model.remove(at);
                    model
                        .iter_mut()
                        .flat_map(|(_, operands)| operands)
                        .filter(|old| **old == inst.into())
                        .for_each(|old| *old = value);
                }
                _ => {}
            }
            let actual: Vec<_> =
                editor.entries(block).into_iter().map(|inst| (inst, editor.operands(inst).to_vec())).collect();
            assert_eq!(actual, model, "seed {seed}, step {step}");
            let mut users: Vec<InstId> = editor.users(value).collect();
            let uses =
                model.iter().flat_map(|(user, operands)| operands.iter().filter(|&&own| own == value).map(|_| *user));
            let mut expected: Vec<InstId> = uses.collect();
            users.sort();
            expected.sort();
            assert_eq!(users, expected, "seed {seed}, step {step}");
        }
    }
}

#[test]
fn blocks_and_functions_can_be_split_made_and_erased() {
    let reshape = |mut editor: Editor| {
        let (func, taken) = (FuncId::new(0), editor.tables_mut().intern_str(b"a"));
        let tail = editor.split_block(InstId::new(1), taken);
        editor.split_edge(BlockId::new(0), tail, StrId::NONE);
        editor.with_flow(func, |_, cfg, dominators| assert_eq!((cfg.blocks().len(), dominators.level(tail)), (3, 2)));
        let (symbol, name) = (editor.view().symbol(func), editor.tables_mut().intern_str(b"made"));
        let made = editor.tables_mut().declare_global(&Global { name, body: None, ..symbol });
        let made = editor.create_function(made);
        let Func { entry, first_arg, .. } = *editor.view().func(made);
        editor.insert(Place::End(entry), NewInst::ret(Some(first_arg.into())));
        editor.erase_function(FuncId::new(1));
    };
    let result =
        run(&format!("{SUM}\ndefine void @gone() {{ ret void }}"), FunctionPass::new(move || reshape)).unwrap();
    assert!(
        result.contains("a1:") && result.contains("define i32 @made(i32 %0)") && !result.contains("gone"),
        "{result}"
    );
}

#[test]
fn a_global_is_found_and_replaced_across_the_module() {
    let mut module =
        read("@a = global i8 0\n@b = global i8 0\n@c = global [1 x ptr] [ptr @a]\ndefine ptr @f() { ret ptr @a }");
    let [a, b] = [b"a", b"b"].map(|name| module.find_global(name).unwrap());
    assert!(matches!(module.uses_of(a)[..], [ModuleUse::Operand { index: 0, .. }, ModuleUse::Constant(_)]));
    module.replace_all_uses(a, b).unwrap();
    assert_eq!((module.uses_of(a).len(), module.uses_of(b).len()), (0, 2));
}

#[test]
fn pass_lists_nest_and_mistakes_are_explained() {
    let names = |list| {
        Pipeline::parse(list)
            .map(|pipeline| pipeline.names().collect::<Vec<_>>().join(" "))
            .unwrap_or_else(|error| error.0)
    };
    assert_eq!(names("module(function(mem2reg, dce),cgscc()),globaldce"), "mem2reg dce globaldce");
    assert!(names("mem2rag").contains("did you mean `mem2reg`"));
    for list in ["function(dce", "dce)", "dce,", ",dce", "dce<x>", "dce<", "dce(dce)", "function(dce)dce"] {
        assert!(Pipeline::parse(list).is_err(), "{list}");
    }
    let progress = Progress::default();
    progress.cancel();
    assert!(Pipeline::parse("dce").unwrap().stages(&read(SUM), &progress).is_err());
}

#[test]
fn mem2reg_says_what_became_of_each_slot() {
    let source = "define i8 @f(i8 %x) {\n%a = alloca i8\n%b = alloca i8\nstore i8 %x, ptr %a\n%v = load volatile i8, ptr %b\nret i8 %v\n}";
    let stage = Pipeline::parse("mem2reg").unwrap().stages(&read(source), &Progress::default()).unwrap().remove(0);
    let kept: Vec<KeptReason> = stage.notes.iter().filter_map(SlotKept::decode).map(|kept| kept.reason).collect();
    let held: Vec<Origin> =
        stage.notes.iter().filter_map(SlotPromoted::decode).flat_map(|slot| slot.locals()).collect();
    assert_eq!((kept, held), (vec![KeptReason::Volatile], vec![Origin::new(0)]));
}

/// At this size, quadratic work would take minutes and recursion would overflow the stack.
#[test]
fn mem2reg_scales_to_huge_functions() {
    const COUNT: usize = 20_000;
    let slots = lines(COUNT, |n| format!("%s{n} = alloca i32\nstore i32 0, ptr %s{n}"));
    let one_block = lines(COUNT, |n| format!("store i32 %x, ptr %s{n}\n%v{n} = load i32, ptr %s{n}"));
    let mut switch = format!("switch i32 %x, label %end [\n{}]\n", lines(COUNT, |n| format!("i32 {n}, label %c{n}")));
    switch += &lines(COUNT, |n| format!("c{n}:\n%v{n} = load i32, ptr %s{n}\nstore i32 %x, ptr %s{n}\nbr label %end"));
    let mut chain =
        lines(COUNT, |n| format!("br label %b{n}\nb{n}:\n%v{n} = load i32, ptr %s0\nstore i32 %v{n}, ptr %s0"));
    writeln!(chain, "br i1 poison, label %b0, label %end").unwrap();
    for body in [one_block + "br label %end\n", switch, chain] {
        let mut module = read(&format!("define void @f(i32 %x) {{\n{slots}{body}end:\nret void\n}}"));
        Pipeline::parse("mem2reg").unwrap().run(&mut module).unwrap();
        assert!(module.chunks[0].get().ops.iter().all(|op| op.opcode().is_terminator()));
    }
}
