//! Rows that each name the one before twice, which only bitcode and snapshots can hold in few bytes.

use ecsir::engine::{ConstExpr, Opcode, Type, TypeId, Value, text};
use ecsir::{Module, Stage};

use crate::{Sandbox, assert_has};

/// A module whose global holds what `grow` makes of the global's own address in so many steps.
fn grown(steps: u32, grow: fn(&mut Module, Value) -> Value) -> Module {
    let source = b"@g = global i64 ptrtoint (ptr @g to i64)\ndefine ptr @f() { ret ptr @g }";
    let mut module = text::read(source).unwrap();
    let global = module.find_global(b"g").unwrap();
    let first = module.tables.global(global).init;
    let init = (0..steps).fold(first, |value, _| grow(&mut module, value));
    let value_ty = module.tables.type_of(init);
    module.tables.update_global(global, |global| (global.init, global.value_ty) = (init, value_ty));
    module
}

fn doubled_type(module: &mut Module, value: Value) -> Value {
    let ty = module.tables.struct_type(&[module.tables.type_of(value); 2]);
    module.tables.zero(ty)
}

fn doubled_array(module: &mut Module, value: Value) -> Value {
    let ty = module.tables.intern_type(Type::Array { elem: module.tables.type_of(value), len: 2 });
    module.tables.aggregate(ty, &[value; 2])
}

fn doubled_sum(module: &mut Module, value: Value) -> Value {
    let sum = ConstExpr { op: Opcode::Add.into(), source: TypeId::NONE, in_range: None, operands: &[value; 2] };
    module.tables.const_expr(TypeId::I64, sum)
}

fn wrapped_type(module: &mut Module, value: Value) -> Value {
    let ty = module.tables.struct_type(&[module.tables.type_of(value)]);
    module.tables.zero(ty)
}

#[test]
fn what_would_print_for_ever_or_nests_too_deep_is_refused() {
    let sandbox = Sandbox::new();
    let growths = [doubled_type, doubled_array, doubled_sum, wrapped_type];
    for (grow, steps) in growths.into_iter().zip([100, 100, 100, 600]) {
        let (small, huge) = (grown(8, grow), grown(steps, grow));
        ecsir::write_bitcode(sandbox.path("small.bc"), &small).unwrap();
        ecsir::write_bitcode(sandbox.path("huge.bc"), &huge).unwrap();
        ecsir::save(sandbox.path("small.ecsir"), &[Stage::input(small)]).unwrap();
        ecsir::save(sandbox.path("huge.ecsir"), &[Stage::input(huge)]).unwrap();
        for format in ["bc", "ecsir"] {
            assert_eq!(sandbox.capped(&format!("opt small.{format} -S")), (0, String::new()));
            assert_has(&sandbox.capped(&format!("opt huge.{format} -S")).1, "than the limit");
            // This opens a snapshot lazily.
            assert_has(&sandbox.capped(&format!("show ir huge.{format} --func g")).1, "than the limit");
        }
    }
}
