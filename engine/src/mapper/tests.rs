use super::*;
use crate::tables::*;
use crate::vocab::*;
use crate::{text, verify};

fn read(source: &str) -> Module {
    text::read(source.as_bytes()).unwrap()
}

fn printed(module: &Module) -> String {
    assert_eq!(verify::module(module).first().map(|fault| &fault.message), None);
    text::write::to_string(module)
}

fn global(module: &Module, name: &str) -> GlobalId {
    module.find_global(name.as_bytes()).unwrap()
}

/// Copies each global that is reached, with all its contents.
struct CopyAll(Vec<GlobalId>);

impl Materializer for CopyAll {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        let source = value.as_global()?;
        let prototype = demand.prototype(source);
        let copy = demand.target().declare_global(&prototype);
        demand.schedule_contents(source, copy, demand.context());
        self.0.push(copy);
        Some(copy.into())
    }
}

/// What `root` reaches, as a module of its own.
fn copy_from(source: &Module, root: &str, types: &mut dyn TypeRemapper) -> Module {
    let (mut copy, mut map, mut all) = (Module::default(), ValueMap::default(), CopyAll(Vec::new()));
    let mut mapper =
        Mapper::between(source, &mut copy.tables, Context::with_materializer(&mut map, &mut all)).with_types(types);
    mapper.map_value(global(source, root));
    let copied = mapper.finish().unwrap();
    copy.adopt(copied);
    copy.append_globals(&all.0);
    copy.split_chunks();
    copy
}

/// Nodes with random edges, some of them distinct and some pointing at one global.
fn random_graph(random: &mut fastrand::Rng, tables: &mut Tables, marked: GlobalId) -> Vec<NodeId> {
    let nodes: Vec<NodeId> = (0..random.usize(1..14)).map(|row| NodeId::new(tables[Tag::Node].len() + row)).collect();
    for node in &nodes {
        let mut record =
            vec![Node::header(NodeKind::Tuple, random.u8(..5) == 0), tables.int(TypeId::I32, node.index() as i64).0];
        record.extend((0..random.usize(..3)).map(|_| nodes[random.usize(..nodes.len())].0));
        record.extend((random.u8(..8) == 0).then_some(marked.0));
        let row = tables[Tag::Node].push_unindexed(&record);
        tables[Tag::Node].index_row(row);
    }
    nodes
}

#[test]
fn a_node_is_copied_exactly_if_it_reaches_something_that_changes() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..500 {
        let mut module = read("@old = global i8 0\n@new = global i8 0");
        let (old, new) = (global(&module, "old"), global(&module, "new"));
        let mut nodes = random_graph(&mut random, &mut module.tables, old);
        random.shuffle(&mut nodes);
        let mut map = ValueMap::default();
        map.insert(old, new);
        let mut mapper = Mapper::within(&mut module.tables, Context::new(&mut map));
        nodes.iter().for_each(|&node| _ = mapper.map_node(node));
        drop(mapper);

        let tables = &module.tables;
        for &node in &nodes {
            let mut reached = vec![node];
            for index in 0..nodes.len() {
                let children = reached.get(index).into_iter().flat_map(|&from| tables.node(from).children());
                for child in children.collect::<Vec<_>>() {
                    reached.extend((!reached.contains(&child)).then_some(child));
                }
            }
            let changes =
                |&node: &NodeId| tables.node(node).is_distinct() || tables.node(node).elements().contains(&old.into());
            let copy = map.get(node).unwrap();
            assert_eq!(copy != node.into(), reached.iter().any(changes));
            let expected = tables.node(node).record().iter().map(|&word| map.word(word).unwrap_or(word));
            assert!(expected.eq(tables.as_node(copy).unwrap().record().iter().copied()));
        }
    }
}

#[test]
fn long_chains_of_nodes_and_globals_need_no_stack() {
    const LENGTH: usize = 50_000;
    let mut source = String::from("@g0 = global ptr null, !note !0\n");
    for link in 1..LENGTH {
        let distinct = if link > LENGTH / 2 { "distinct" } else { "" };
        source += &format!("@g{link} = global ptr @g{}\n!{} = {distinct} !{{!{link}}}\n", link - 1, link - 1);
    }
    let source = read(&format!("{source}!{} = !{{!0}}", LENGTH - 1));
    let copy = copy_from(&source, &format!("g{}", LENGTH - 1), &mut |ty, _: &mut Tables| ty);
    assert_eq!((copy.globals().count(), copy.tables[Tag::Node].len()), (LENGTH, LENGTH));
}

#[test]
fn a_block_address_can_be_mapped_before_its_body() {
    let source = read(
        "@table = global ptr blockaddress(@f, %there)
         @unused = global i8 0
         define void @f() {\n indirectbr ptr blockaddress(@f, %there), [label %there]\nthere:\n ret void\n}",
    );
    let text = printed(&copy_from(&source, "table", &mut |ty, _: &mut Tables| ty));
    assert_eq!((text.matches("blockaddress(@f, %there)").count(), text.contains("unused")), (2, false));
}

#[test]
fn types_change_in_constants_instructions_and_attributes() {
    let source = read(
        "%Old = type { i32 }
         @v = global [1 x %Old] [%Old { i32 7 }]
         declare void @take(ptr byval(%Old))
         define %Old @f(%Old %x) {
           %slot = alloca %Old
           %field = getelementptr %Old, ptr @v, i64 1
           call void @take(ptr byval(%Old) %slot)
           ret %Old %x
         }",
    );
    let mut rename = |ty: TypeId, tables: &mut Tables| {
        let name = StructName::Named(tables.intern_str(b"New"));
        match tables.ty(ty) {
            Type::Struct(_) => tables.intern_type(Type::Struct(StructType {
                name,
                packed: false,
                opaque: false,
                fields: &[TypeId::I32],
            })),
            _ => ty,
        }
    };
    let text = printed(&copy_from(&source, "f", &mut rename));
    assert_eq!((text.matches("%New").count(), text.contains("%Old")), (10, false));
}

#[test]
fn flags_decide_what_becomes_of_things_that_the_map_lacks() {
    let mut module = read("@g = global ptr getelementptr (i8, ptr @g, i64 1)\n!named = !{!0}\n!0 = distinct !{ptr @g}");
    let (offset, node) = (module.tables.global(global(&module, "g")).init, module.named_metadata("named")[0]);
    let local = Value::from(InstId::new(0));
    let mut mapped = |flags: MapFlags, value: Value| {
        let mut map = ValueMap::default();
        let mut mapper = Mapper::within(&mut module.tables, Context::new(&mut map));
        mapper.add_flags(flags);
        mapper.map_value(value)
    };
    assert_eq!((mapped(MapFlags::empty(), local), mapped(MapFlags::IGNORE_MISSING_LOCALS, local)), (None, Some(local)));
    assert_eq!(
        (mapped(MapFlags::empty(), offset), mapped(MapFlags::NULL_MISSING_GLOBALS, offset)),
        (Some(offset), None)
    );
    assert_ne!(mapped(MapFlags::empty(), node), Some(node));
    assert_eq!(mapped(MapFlags::NO_MODULE_LEVEL_CHANGES, node), Some(node));
    assert_eq!(mapped(MapFlags::REUSE_DISTINCT_NODES | MapFlags::NULL_MISSING_GLOBALS, node), Some(node));
    assert_eq!(module.tables.as_node(node).unwrap().elements(), [Value::NONE]);
}

#[test]
fn an_instruction_is_rewritten_in_place_unless_a_local_is_missing() {
    let mut module = read("define i8 @f(i8 %a, i8 %b) {\n %sum = add i8 %a, %b\n ret i8 %sum\n}");
    let (mut chunk, mut map) = (ChunkBuf::default(), ValueMap::default());
    chunk.append_body(&module.chunks[0].get().columns(), FuncId::new(0));
    let ([a, b], seven) = ([0, 1].map(|row| Value::from(ArgId::new(row))), module.tables.int(TypeId::I8, 7));
    map.insert(a, seven);
    let mut mapper = Mapper::within(&mut module.tables, Context::new(&mut map));
    assert_eq!(mapper.remap_inst(&mut chunk.clone(), InstId::new(0)), Err(Unmapped(b)));
    mapper.add_flags(MapFlags::IGNORE_MISSING_LOCALS);
    assert_eq!((mapper.remap_inst(&mut chunk, InstId::new(0)), &chunk.uses[..2]), (Ok(()), &[seven, b][..]));
}

#[test]
fn appended_members_follow_the_prefix_and_old_constructors_gain_a_field() {
    let source = read("declare void @late()\n@old = global { i32, ptr } { i32 2, ptr @late }");
    let mut target = read(
        "declare void @early()
         @llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 1, ptr @early, ptr null }]",
    );
    let (variable, members) =
        (global(&target, "llvm.global_ctors"), vec![source.tables.global(global(&source, "old")).init]);
    let (prefix, mut map) = (target.tables.global(variable).init, ValueMap::default());
    let mut mapper = Mapper::between(&source, &mut target.tables, Context::new(&mut map));
    mapper.schedule(Work::Appending { variable, prefix, members, two_field_constructors: true }, ContextId::MAIN);
    let copied = mapper.finish().unwrap();
    target.adopt(copied);
    assert!(printed(&target).contains("ptr @early, ptr null }, { i32, ptr, ptr } { i32 2, ptr @late, ptr null }]"));
}

#[test]
fn each_context_has_its_own_map() {
    let mut module =
        read("@a = global ptr null\n@b = global ptr null\n@x = global i8 0\n@y = global i8 0\n@z = global i8 0");
    let [a, b, x, y, z] = ["a", "b", "x", "y", "z"].map(|name| global(&module, name));
    let (mut first, mut second) = (ValueMap::default(), ValueMap::default());
    first.insert(x, y);
    second.insert(x, z);
    let mut mapper = Mapper::within(&mut module.tables, Context::new(&mut first));
    let other = mapper.add_context(Context::new(&mut second));
    mapper.schedule(Work::Initializer { variable: a, init: x.into() }, other);
    mapper.schedule(Work::Initializer { variable: b, init: x.into() }, ContextId::MAIN);
    assert_eq!(mapper.map_value(x), Some(y.into()));
    drop(mapper);
    assert_eq!([a, b].map(|variable| module.tables.global(variable).init), [z.into(), y.into()]);
}

#[test]
fn splitting_follows_the_order_and_keeps_chunks_that_are_right() {
    let body = " call void @f0()\n".repeat(100);
    let mut module =
        read(&(0..300).map(|number| format!("define void @f{number}() {{\n{body} ret void\n}}\n")).collect::<String>());
    module.set_order(module.order.get().iter().rev().copied().collect::<Vec<_>>());
    module.split_chunks();
    let laid_out = module.chunks.iter().flat_map(|chunk| chunk.get().funcs.iter().map(|func| func.global));
    assert!(laid_out.eq(module.order.get().iter().copied()));
    assert!(module.chunks.iter().all(|chunk| chunk.get().ops.len() < CHUNK_INSTS + 101));
    assert_eq!(printed(&module).matches("call void @f0()").count(), 30_000);

    let before = module.clone();
    module.split_chunks();
    assert!(module.chunks.iter().zip(&before.chunks).all(|(now, before)| now.get().shares(before.get())));
}
