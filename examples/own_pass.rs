//! A pass of your own, as a bevy system with an ordinary `Query`: multiplying by a power of two becomes a shift.
//!
//! `cargo run --example own_pass [FILE]`

use ecsir::bevy_ecs::prelude::Query;
use ecsir::engine::world::{Edits, Ir, NewInst, Place};
use ecsir::engine::{InstId, Loc, Op, Opcode, Ty, text};
use ecsir::systems::pipeline::{FunctionPass, Pipeline};

const DEMO: &str = "
define i32 @scale(i32 %x) {
  %factor = alloca i32
  store i32 8, ptr %factor
  %loaded = load i32, ptr %factor
  %scaled = mul i32 %x, %loaded
  ret i32 %scaled
}";

fn multiply_to_shift(insts: Query<(&InstId, &Op, &Ty, &Loc)>, ir: Ir, mut edits: Edits) {
    for (&inst, op, &Ty(ty), &Loc(loc)) in &insts {
        if let (Opcode::Mul, &[value, factor]) = (op.opcode(), ir.operands(inst))
            && let Some(factor) = ir.tables.as_u64(factor).filter(|factor| factor.is_power_of_two())
        {
            let shift = edits.insert_with(Place::Before(inst), move |tables| {
                NewInst::binary(Opcode::Shl, ty, value, tables.int(ty, factor.ilog2().into())).at(loc)
            });
            edits.replace_inst(inst, shift);
            edits.count("multiplications turned into shifts", 1);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut module = match std::env::args_os().nth(1) {
        Some(path) => ecsir::read(path)?,
        None => text::read(DEMO.as_bytes()).map_err(|error| error.message)?,
    };
    let pipeline = Pipeline::parse("mem2reg")?.then("multiply-to-shift", FunctionPass::new(|| multiply_to_shift));
    for report in pipeline.run(&mut module)? {
        report.counters.iter().for_each(|counter| eprintln!("{}: {} {}", report.name, counter.count, counter.what));
    }
    Ok(text::write::module(&module, &mut std::io::stdout())?)
}
