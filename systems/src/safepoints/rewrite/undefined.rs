//! Makes null the managed pointers that a struct or array leaves undefined, as the payload of an empty option often is.
//! Whoever receives such a value may list each of its pointers as a root.

use ahash::AHashMap;
use ecsir_engine::store::Tag;
use ecsir_engine::world::Editor;
use ecsir_engine::{Const, ConstId, FuncId, Opcode, Tables, Type, TypeTraits, UseId, Value};

use crate::safepoints::bases::is_undefined;
use crate::safepoints::policy::Managed;

/// Whether some constant may be an aggregate with an undefined pointer in it. Few modules have one.
pub(super) fn may_occur(tables: &Tables) -> bool {
    (0..tables[Tag::Const].len()).map(ConstId::new).any(|id| {
        let ty = tables.const_type(id);
        matches!(tables.ty(ty), Type::Struct(_) | Type::Array { .. })
            && tables.traits(ty).intersects(TypeTraits::POINTER | TypeTraits::FOREIGN_POINTER)
            && std::iter::once(id.into()).chain(tables.const_operands(id)).any(|part| is_undefined(tables, part))
    })
}

pub(super) fn define_pointers(editor: &mut Editor<'_>, func: FuncId, managed: &Managed) {
    let view = editor.view();
    let is_part = |at: &UseId| {
        let (value, inserts) = (editor.used_value(*at), view.opcode(editor.user(*at)) == Opcode::InsertValue);
        value.is_constant() && (inserts || managed.is_aggregate(view.tables, view.type_of(value)))
    };
    let insts = view.blocks(func).flat_map(|block| view.insts(block));
    let uses: Vec<UseId> = insts.flat_map(|inst| editor.operand_uses(inst)).filter(is_part).collect();
    let mut known = AHashMap::new();
    for at in uses {
        let constant = editor.used_value(at);
        let defined = defined(editor.tables_mut(), constant, managed, &mut known);
        editor.set_use(at, defined);
    }
}

fn defined(tables: &mut Tables, constant: Value, managed: &Managed, known: &mut AHashMap<Value, Value>) -> Value {
    if let Some(&result) = known.get(&constant) {
        return result;
    }
    let ty = tables.type_of(constant);
    let result = match tables.as_const(constant).filter(|_| managed.holds(tables, ty)) {
        Some(Const::Undef | Const::Poison) => tables.zero(ty),
        Some(Const::Aggregate(members)) => {
            let mut members = members.to_vec();
            members.iter_mut().for_each(|member| *member = defined(tables, *member, managed, known));
            tables.intern_const(ty, Const::Aggregate(&members))
        }
        _ => constant,
    };
    known.insert(constant, result);
    result
}
