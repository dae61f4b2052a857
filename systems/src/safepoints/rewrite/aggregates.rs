//! Takes apart the struct and array values that hold managed pointers, since a statepoint relocates only pointers.
//!
//! Each such value becomes its *parts*: the managed pointers in it, and the largest members that hold none. Phis,
//! selects and insertions work on the parts, so an interior pointer keeps its base. The whole is put together again
//! just before each instruction that needs it.

use std::ops::Range;
use std::rc::Rc;

use ahash::{AHashMap, AHashSet};
use ecsir_engine::analysis::Cfg;
use ecsir_engine::store::Word;
use ecsir_engine::world::{Editor, Failure, NewInst, Place};
use ecsir_engine::{Const, Extra, FuncId, InstId, NodeId, Opcode, Tables, TailKind, TypeId, Value};

use super::edges;
use crate::safepoints::policy::Managed;

/// More parts than this would make the output grow out of all proportion.
const MAX_PARTS: usize = 4096;

pub(super) struct Part {
    pub path: Vec<u32>,
    pub ty: TypeId,
}

/// The parts of an aggregate type, in order of their paths.
pub(super) fn parts_of(editor: &Editor<'_>, managed: &Managed, ty: TypeId, at: Value) -> Result<Vec<Part>, Failure> {
    let (tables, mut parts, mut stack) = (editor.tables(), Vec::new(), vec![Part { path: Vec::new(), ty }]);
    while let Some(part) = stack.pop() {
        if !managed.is_aggregate(tables, part.ty) {
            parts.push(part);
            continue;
        }
        for (index, ty) in (0..).map_while(|index: u32| Some((index, tables.member_type(part.ty, index.into())?))) {
            stack.push(Part { path: [&part.path[..], &[index]].concat(), ty });
            if stack.len() + parts.len() > MAX_PARTS {
                let message = format!(
                    "this value holds managed pointers among more than {MAX_PARTS} members; keep it on the heap"
                );
                return Err(Failure::new(editor.site(at), message));
            }
        }
    }
    parts.reverse();
    Ok(parts)
}

/// An `extractvalue` with one operand, or an `insertvalue` with two.
pub(super) fn member_inst(tables: &mut Tables, ty: TypeId, operands: &[Value], path: &[u32]) -> NewInst {
    let indices: Vec<Word> = path.iter().map(|&index| Word::int(index)).collect();
    let opcode = if operands.len() == 1 { Opcode::ExtractValue } else { Opcode::InsertValue };
    NewInst::new(opcode, ty, operands).with_detail(TypeId::NONE, tables.intern_extra(Extra::Indices(&indices)))
}

/// Whether `inst` gives an aggregate that is made of other values of the function.
pub(super) fn is_composed(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::Phi | Opcode::Select | Opcode::Freeze | Opcode::InsertValue | Opcode::ExtractValue)
}

pub(super) fn scalarise(editor: &mut Editor<'_>, func: FuncId, cfg: &Cfg, managed: &Managed) -> Result<(), Failure> {
    let view = editor.view();
    let insts: Vec<InstId> = cfg.reverse_postorder().iter().flat_map(|&block| view.insts(block)).collect();
    let (args, entry) = (view.args(func), view.block(view.func(func).entry).first);
    let (layouts, values, made, phis, obsolete) = Default::default();
    let mut splitter = Splitter { editor, managed, layouts, values, made, phis, obsolete, loc: NodeId::NONE };
    for arg in args {
        splitter.extract_all(arg.into(), Place::Before(entry))?;
    }
    for &inst in &insts {
        splitter.visit(inst)?;
    }
    splitter.finish(func, &insts)
}

struct Splitter<'a, 'w> {
    editor: &'a mut Editor<'w>,
    managed: &'a Managed,
    layouts: AHashMap<TypeId, Rc<[Part]>>,
    /// The parts of each value seen so far.
    values: AHashMap<Value, Vec<Value>>,
    made: AHashSet<InstId>,
    phis: Vec<InstId>,
    obsolete: Vec<InstId>,
    loc: NodeId,
}

impl Splitter<'_, '_> {
    fn is_split(&self, value: Value) -> bool {
        self.managed.is_aggregate(self.editor.tables(), self.editor.view().type_of(value))
    }

    fn layout(&mut self, value: Value) -> Result<Rc<[Part]>, Failure> {
        let ty = self.editor.view().type_of(value);
        if !self.layouts.contains_key(&ty) {
            self.layouts.insert(ty, parts_of(self.editor, self.managed, ty, value)?.into());
        }
        Ok(self.layouts[&ty].clone())
    }

    fn make(&mut self, place: Place, new: NewInst) -> InstId {
        let inst = self.editor.insert(place, new.at(self.loc));
        self.made.insert(inst);
        inst
    }

    fn make_member(&mut self, place: Place, ty: TypeId, operands: &[Value], path: &[u32]) -> InstId {
        let new = member_inst(self.editor.tables_mut(), ty, operands, path);
        self.make(place, new)
    }

    /// The parts of a value; any that is not split is its own one part.
    fn parts(&mut self, value: Value) -> Result<Vec<Value>, Failure> {
        if !self.is_split(value) {
            return Ok(vec![self.editor.resolve(value)]);
        }
        if value.is_local() {
            return Ok(self.values[&value].clone());
        }
        let (layout, tables) = (self.layout(value)?, self.editor.tables_mut());
        let part_of_constant = |part: &Part| {
            let mut constant = value;
            for &index in &part.path {
                constant = match tables.as_const(constant) {
                    Some(Const::Aggregate(members)) => members[index as usize],
                    Some(Const::Zero) => return tables.zero(part.ty),
                    Some(Const::Undef) => return tables.undef(part.ty),
                    _ => return tables.poison(part.ty),
                };
            }
            constant
        };
        Ok(layout.iter().map(part_of_constant).collect())
    }

    fn name_part(&mut self, inst: InstId, whole: Value, part: &Part) {
        let suffix: String = part.path.iter().map(|index| format!(".{index}")).collect();
        let name = self.editor.suffixed_name(whole, &suffix);
        self.editor.set_name(inst, name);
    }

    fn extract_all(&mut self, whole: Value, mut place: Place) -> Result<(), Failure> {
        if self.is_split(whole) {
            let mut parts = Vec::new();
            for part in self.layout(whole)?.iter() {
                let inst = self.make_member(place, part.ty, &[whole], &part.path);
                self.name_part(inst, whole, part);
                parts.push(inst.into());
                place = Place::After(inst);
            }
            self.values.insert(whole, parts);
        }
        Ok(())
    }

    fn visit(&mut self, inst: InstId) -> Result<(), Failure> {
        let (view, here) = (self.editor.view(), Place::Before(inst));
        let (opcode, operands) = (view.opcode(inst), view.operands(inst).to_vec());
        self.loc = view.loc(inst);
        let whole = if opcode == Opcode::ExtractValue { operands[0] } else { inst.into() };
        if !is_composed(opcode) || !self.is_split(whole) {
            for (position, &operand) in operands.iter().enumerate() {
                if operand.is_local() && self.is_split(operand) {
                    let rebuilt = self.rebuild(operand, here)?;
                    self.editor.set_operand(inst, position, rebuilt);
                }
            }
            if opcode == Opcode::CallBr && self.is_split(whole) {
                return Err(Failure::new(
                    self.editor.site(inst),
                    "a callbr cannot give a struct that holds managed pointers",
                ));
            }
            return self.extract_all(whole, edges::after(self.editor, inst));
        }
        let (path, ty) = (view.indices(inst).collect::<Vec<u32>>(), view.ty(inst));
        let layout = self.layout(whole)?;
        let mut parts = if opcode == Opcode::Phi {
            Vec::new()
        } else {
            self.parts(operands[usize::from(opcode == Opcode::Select)])?
        };
        match opcode {
            Opcode::Phi => {
                for part in layout.iter() {
                    let phi = self.make(here, NewInst::phi(part.ty, []));
                    self.name_part(phi, whole, part);
                    parts.push(phi.into());
                }
                self.phis.push(inst);
            }
            Opcode::Select => {
                for ((value, other), part) in parts.iter_mut().zip(self.parts(operands[2])?).zip(layout.iter()) {
                    *value = self.make(here, NewInst::select(part.ty, operands[0], *value, other)).into();
                }
            }
            Opcode::Freeze => {
                for (value, part) in parts.iter_mut().zip(layout.iter()) {
                    *value = self.make(here, NewInst::new(opcode, part.ty, &[*value])).into();
                }
            }
            Opcode::InsertValue => {
                let (range, deeper) = locate(&layout, &path);
                let mut member = self.parts(operands[1])?;
                if !deeper.is_empty() {
                    member[0] =
                        self.make_member(here, layout[range.start].ty, &[parts[range.start], member[0]], deeper).into();
                }
                parts[range].copy_from_slice(&member);
            }
            _ => {
                let (range, deeper) = locate(&layout, &path);
                parts = parts[range].to_vec();
                if !deeper.is_empty() {
                    parts[0] = self.make_member(here, ty, &parts, deeper).into();
                }
            }
        }
        if self.is_split(inst.into()) {
            self.values.insert(inst.into(), parts);
        } else {
            self.editor.replace_later(inst, parts[0]);
        }
        self.obsolete.push(inst);
        Ok(())
    }

    fn rebuild(&mut self, whole: Value, place: Place) -> Result<Value, Failure> {
        // A `musttail` call must stay next to its `ret`.
        let view = self.editor.view();
        if whole
            .as_inst()
            .is_some_and(|call| view.opcode(call) == Opcode::Call && view.op(call).tail() == TailKind::MustTail)
        {
            return Ok(whole);
        }
        let ty = self.editor.view().type_of(whole);
        let mut rebuilt = self.editor.tables_mut().poison(ty);
        for (value, part) in self.parts(whole)?.into_iter().zip(self.layout(whole)?.iter()) {
            rebuilt = self.make_member(place, ty, &[rebuilt, value], &part.path).into();
        }
        Ok(rebuilt)
    }

    /// Fills in the phis, then erases what was split and the parts that none of `insts` needs.
    fn finish(mut self, func: FuncId, insts: &[InstId]) -> Result<(), Failure> {
        for phi in std::mem::take(&mut self.phis) {
            let own = self.values[&phi.into()].clone();
            for (value, source) in self.editor.view().incoming(phi).collect::<Vec<_>>() {
                for (part, input) in own.iter().zip(self.parts(value)?) {
                    self.editor.add_incoming(InstId(part.0), input, source);
                }
            }
        }
        self.obsolete.iter().for_each(|&inst| self.editor.erase(inst));
        self.editor.apply_replacements_in(func);
        let mut needed = insts.to_vec();
        while let Some(inst) = needed.pop() {
            let operands = self.editor.operands(inst).iter().filter_map(|operand| operand.as_inst());
            needed.extend(operands.filter(|operand| self.made.remove(operand)));
        }
        self.made.iter().for_each(|&unused| self.editor.erase(unused));
        Ok(())
    }
}

/// The parts that make up the member at `path`, and the rest of the path if that leads inside one part.
fn locate<'p>(layout: &[Part], path: &'p [u32]) -> (Range<usize>, &'p [u32]) {
    let start = layout.partition_point(|part| part.path[..] < *path && !path.starts_with(&part.path));
    match path.strip_prefix(&layout[start].path[..]) {
        Some(deeper) => (start..start + 1, deeper),
        None => (start..start + layout[start..].partition_point(|part| part.path.starts_with(path)), &[]),
    }
}
