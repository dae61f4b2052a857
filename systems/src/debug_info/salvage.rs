//! Describing a variable by the operands of an instruction that is about to be erased.

use ecsir_engine::dwarf::ENCODINGS;
use ecsir_engine::world::Editor;
use ecsir_engine::*;
use smallvec::SmallVec;

use super::expression::{Elements, FRAGMENT, elements, operation, operations};

const ARG: u64 = operation("LLVM_arg");
const STACK_VALUE: u64 = operation("stack_value");
/// Beyond these, a record costs a debugger more than it tells.
const MAX_ELEMENTS: usize = 128;
const MAX_LOCATIONS: usize = 16;

/// Rewrites the debug records that name `inst` so that they do not. One that cannot be says that its variable is lost.
pub fn salvage(editor: &mut Editor<'_>, layout: &DataLayout, inst: InstId) {
    let mut records: SmallVec<[InstId; 4]> = editor.uses(inst).map(|at| editor.user(at)).collect();
    records.dedup();
    for record in records {
        let opcode = editor.view().opcode(record);
        if opcode == Opcode::DbgAssign && editor.operand(record, 3) == inst.into() {
            let view = editor.view();
            if let Some(recipe) = Recipe::of(&view, layout, inst, 0).filter(|recipe| recipe.more.is_empty()) {
                let expression = recipe.applied(&elements(view.tables, view.operand(record, 4)), 0, false);
                let expression = editor.tables_mut().intern_expr(&expression);
                editor.set_operand(record, 3, editor.operand(inst, 0));
                editor.set_operand(record, 4, expression);
            }
        }
        let locations = editor.view().debug_record(record).map_or(Vec::new(), |parts| parts.locations.to_vec());
        if locations.contains(&inst.into()) {
            rewrite(editor, layout, inst, record, locations);
        }
    }
}

fn rewrite(editor: &mut Editor<'_>, layout: &DataLayout, inst: InstId, record: InstId, mut locations: Vec<Value>) {
    let (view, count) = (editor.view(), locations.len());
    let (op, mut expression) = (view.op(record), elements(view.tables, view.operand(record, 1)));
    let (is_value, mut known) = (op.opcode() != Opcode::DbgDeclare, true);
    for number in 0..count {
        if locations[number] == inst.into() {
            let arguments = operations(&expression).filter(|step| step[0] == ARG).map(|step| step[1] + 1).max();
            let Some(recipe) = Recipe::of(&view, layout, inst, arguments.unwrap_or(0)) else {
                known = false;
                break;
            };
            expression = recipe.applied(&expression, number as u64, is_value);
            locations[number] = view.operand(inst, 0);
            locations.extend(recipe.more);
        }
    }
    let grew = locations.len() > count;
    if known && expression.len() <= MAX_ELEMENTS && (!grew || (is_value && locations.len() <= MAX_LOCATIONS)) {
        let expression = editor.tables_mut().intern_expr(&expression);
        editor.set_operand(record, 1, expression);
        editor.set_op(record, op.with_mark(op.is_marked() || grew));
    } else {
        locations.truncate(count);
        for location in &mut locations {
            let ty = editor.view().type_of(*location);
            *location = editor.tables_mut().poison(ty);
        }
    }
    let head = &editor.operands(record)[..editor.operand_count(record) - count];
    editor.set_operands(record, &[head, &locations].concat());
}

/// How to compute an instruction from its first operand.
struct Recipe {
    steps: Elements,
    /// The other values that the steps need.
    more: Vec<Value>,
    /// How many values the expression takes so far; zero if it has just the one, unnumbered.
    arguments: u64,
}

impl Recipe {
    fn of(view: &View<'_>, layout: &DataLayout, inst: InstId, arguments: u64) -> Option<Self> {
        let (tables, op, operands) = (view.tables, view.op(inst), view.operands(inst));
        let mut recipe = Self { steps: Elements::new(), more: Vec::new(), arguments };
        let is_signed = matches!(op.predicate(), Predicate::Sgt | Predicate::Sge | Predicate::Slt | Predicate::Sle);
        let name = match op.opcode() {
            Opcode::BitCast => return Some(recipe),
            Opcode::Trunc | Opcode::ZExt | Opcode::SExt | Opcode::PtrToInt | Opcode::IntToPtr => {
                let bits = |ty| match tables.ty(ty) {
                    Type::Ptr(space) => Some(layout.pointer_bits(space).into()),
                    _ => tables.int_width(ty).map(u64::from),
                };
                let (from, to) = (bits(view.type_of(operands[0]))?, bits(view.ty(inst))?);
                let encoding = ENCODINGS.get(if op.opcode() == Opcode::SExt { "signed" } else { "unsigned" }).into();
                let convert = operation("LLVM_convert");
                recipe
                    .steps
                    .extend([convert, from, encoding, convert, to, encoding].into_iter().filter(|_| from != to));
                return Some(recipe);
            }
            Opcode::GetElementPtr => return recipe.with_indices(view, layout, inst),
            Opcode::Add => "plus",
            Opcode::Sub => "minus",
            Opcode::SDiv => "div",
            Opcode::SRem => "mod",
            Opcode::LShr => "shr",
            Opcode::AShr => "shra",
            Opcode::Mul | Opcode::Or | Opcode::And | Opcode::Xor | Opcode::Shl => op.opcode().name(),
            Opcode::ICmp => op.predicate().name().trim_start_matches(['s', 'u']),
            _ => return None,
        };
        let is_int = matches!(tables.as_const(operands[1]), Some(Const::Int(_)));
        match (op.opcode(), is_int.then(|| tables.as_i64(operands[1]))) {
            (_, Some(None)) => return None,
            (Opcode::Add, Some(Some(offset))) => return Some(recipe.with_offset(offset)),
            (Opcode::Sub, Some(Some(offset))) => return Some(recipe.with_offset(offset.wrapping_neg())),
            (opcode, Some(Some(number))) => {
                let push = if opcode == Opcode::ICmp && is_signed { "consts" } else { "constu" };
                recipe.steps.extend([operation(push), number as u64]);
            }
            (_, None) => recipe.push_value(operands[1]),
        }
        recipe.steps.push(operation(name));
        Some(recipe)
    }

    fn push_value(&mut self, value: Value) {
        if self.arguments == 0 {
            self.steps.extend([ARG, 0]);
            self.arguments = 1;
        }
        self.steps.extend([ARG, self.arguments]);
        self.arguments += 1;
        self.more.push(value);
    }

    fn with_offset(mut self, offset: i64) -> Self {
        match offset {
            0 => {}
            1.. => self.steps.extend([operation("plus_uconst"), offset as u64]),
            _ => self.steps.extend([operation("constu"), offset.unsigned_abs(), operation("minus")]),
        }
        self
    }

    fn with_indices(mut self, view: &View<'_>, layout: &DataLayout, gep: InstId) -> Option<Self> {
        let (tables, mut ty, mut offset) = (view.tables, view.detail(gep).ty, 0i64);
        if tables.scalar_type(view.ty(gep)) != view.ty(gep) {
            return None;
        }
        for (depth, &index) in view.operands(gep)[1..].iter().enumerate() {
            let outer = tables.ty(ty);
            if depth > 0 {
                ty = tables.indexed_type(ty, index)?;
            }
            let element = Some(layout.of(tables, ty)).filter(|_| !tables.traits(ty).contains(TypeTraits::SCALABLE))?;
            match (outer, tables.as_i64(index)) {
                (Type::Struct(fields), Some(field)) if depth > 0 => {
                    offset = offset.wrapping_add(*layout.field_offsets(tables, fields).get(field as usize)? as i64);
                }
                (_, Some(count)) => offset = offset.wrapping_add(count.wrapping_mul(element.alloc_size() as i64)),
                (_, None) => {
                    self.push_value(index);
                    self.steps.extend([operation("constu"), element.alloc_size(), operation("mul"), operation("plus")]);
                }
            }
        }
        Some(self.with_offset(offset))
    }

    /// `expression` with the steps applied to its value `number`.
    fn applied(&self, expression: &[u64], number: u64, is_value: bool) -> Elements {
        let is_numbered = operations(expression).any(|step| step[0] == ARG);
        let mut result = if is_numbered { Elements::new() } else { self.steps.clone() };
        let mut needs_mark = is_value && (is_numbered || !self.steps.is_empty());
        for step in operations(expression) {
            if matches!(step[0], STACK_VALUE | FRAGMENT) && std::mem::take(&mut needs_mark) && step[0] == FRAGMENT {
                result.push(STACK_VALUE);
            }
            result.extend_from_slice(step);
            if step == [ARG, number] {
                result.extend_from_slice(&self.steps);
            }
        }
        result.extend(needs_mark.then_some(STACK_VALUE));
        result
    }
}
