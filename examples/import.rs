//! Imports a function from a library into a program with the value mapper, along with whatever it needs.
//!
//! It shows the mapper's three means of extension: a materializer that makes each global when it is first reached, work
//! that the materializer schedules instead of recursing, and a second context in which the same source maps to
//! something else. `docs/mapper.md` walks through it.
//!
//! Run it with `cargo run --example import`.

use ecsir::engine::mapper::{Context, ContextId, Demand, Mapper, Materializer, ValueMap, Work};
use ecsir::engine::{Global, GlobalId, GlobalKind, Linkage, Module, Value, text, verify};

const LIBRARY: &str = r#"
@handlers = internal constant [1 x ptr] [ptr @log]
@default_log = alias void (), ptr @log

define weak void @log() {
  ret void
}

define void @run() {
  %handler = load ptr, ptr @handlers
  call void %handler()
  call void @default_log()
  ret void
}

define void @never_reached() {
  ret void
}
"#;

const PROGRAM: &str = r#"
declare void @puts(ptr)

define void @log() {
  call void @puts(ptr null)
  ret void
}
"#;

/// The id that the second context gets: contexts are numbered in the order given.
const ALIAS_TARGETS: ContextId = ContextId(1);

/// In the main context, a symbol that the program has is the program's. Anything else is imported.
#[derive(Default)]
struct Importer {
    made: Vec<GlobalId>,
}

impl Materializer for Importer {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        // Constants and metadata are left to the mapper.
        let source = value.as_global()?;
        let name = demand.source().global_name(source).to_vec();
        if let Some(own) = demand.target().find_global(&name) {
            return Some(own.into());
        }
        // The prototype is enough to answer with. Its contents may lead back here, so they are mapped later.
        let prototype = demand.prototype(source);
        let copy = demand.target().declare_global(&prototype);
        match demand.source().global(source) {
            Global { kind: GlobalKind::Alias, init, .. } => {
                demand.schedule(Work::Target { symbol: copy, target: init }, ALIAS_TARGETS);
            }
            _ => demand.schedule_contents(source, copy, ContextId::MAIN),
        }
        self.made.push(copy);
        Some(copy.into())
    }
}

/// An alias means the library's own definition, even if the program overrides that name. So here each global maps to
/// a private copy.
#[derive(Default)]
struct PrivateCopies {
    made: Vec<GlobalId>,
}

impl Materializer for PrivateCopies {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        let source = value.as_global()?;
        let name = [demand.source().global_name(source), b".library"].concat();
        let prototype = Global { name: demand.target().intern_str(&name), ..demand.prototype(source) };
        let copy = demand.target().declare_global(&prototype.localized(Linkage::Private));
        // What the copy's body calls is resolved in the ordinary way.
        demand.schedule_contents(source, copy, ContextId::MAIN);
        self.made.push(copy);
        Some(copy.into())
    }
}

fn import(library: &Module, program: &mut Module, function: GlobalId) -> Result<(), Box<dyn std::error::Error>> {
    let (mut map, mut importer) = (ValueMap::default(), Importer::default());
    let (mut alias_map, mut private_copies) = (ValueMap::default(), PrivateCopies::default());

    let mut mapper = Mapper::between(library, &mut program.tables, Context::with_materializer(&mut map, &mut importer));
    let second = mapper.add_context(Context::with_materializer(&mut alias_map, &mut private_copies));
    assert_eq!(second, ALIAS_TARGETS);
    mapper.map_value(function);
    let copied = mapper.finish()?;

    program.adopt(copied);
    program.append_globals(&[importer.made, private_copies.made].concat());
    program.split_chunks();
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (library, mut program) = (text::read(LIBRARY.as_bytes())?, text::read(PROGRAM.as_bytes())?);
    import(&library, &mut program, library.find_global(b"run").ok_or("the library has no @run")?)?;
    assert!(verify::module(&program).is_empty());

    let printed = text::write::to_string(&program);
    assert!(
        printed.contains("[ptr @log]") && printed.contains("ptr @log.library") && !printed.contains("never_reached")
    );
    print!("{printed}");
    Ok(())
}

#[test]
fn the_example_runs() {
    main().unwrap();
}
