//! Instructions and debug records.

use super::buffer::Padded;
use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::*;
use crate::tables::{Atomic, AttrPosition, Type};
use crate::vocab::{CallConv, Opcode, TailKind};

/// The indent of the later lines of `invoke`, `callbr` and `landingpad`.
const CONTINUATION: &str = "          ";

static OPCODES: [Padded<24>; Opcode::ALL.len()] = {
    let (mut names, mut index) = ([Padded::EMPTY; Opcode::ALL.len()], 0);
    while index < names.len() {
        names[Opcode::ALL[index] as usize] = Padded::EMPTY.and(Opcode::ALL[index].name().as_bytes());
        index += 1;
    }
    names
};

impl<'a, M: Marks> Printer<'a, M> {
    /// An instruction or debug record, without indent or final newline.
    pub fn inst(&mut self, view: View<'a>, inst: InstId) -> &mut Self {
        self.enter(view, view.func_of(inst));
        self.begin_row(inst);
        if view.opcode(inst).is_debug_record() {
            self.debug_record(inst)
        } else {
            self.instruction(inst)
        }
        self
    }

    /// An instruction or debug record of the current function, with its indent.
    #[inline]
    pub(super) fn inst_line(&mut self, inst: InstId) {
        self.begin_row(inst);
        if self.view.opcode(inst).is_debug_record() {
            self.out.str("    ");
            self.debug_record(inst);
        } else {
            self.out.str("  ");
            self.instruction(inst);
        }
    }

    #[inline(always)]
    fn opcode(&mut self, opcode: Opcode) {
        self.token(Class::Keyword, Value::NONE, |this| this.out.padded(&OPCODES[opcode as usize]));
    }

    fn instruction(&mut self, inst: InstId) {
        let (op, ty) = (self.view.op(inst), self.view.ty(inst));
        let opcode = op.opcode();
        if ty != TypeId::VOID {
            self.local(inst.into());
            self.out.str(" = ");
        }
        if opcode == Opcode::Call {
            self.word_then_space(op.tail().name());
        }
        self.opcode(opcode);
        match opcode {
            Opcode::Load | Opcode::Store | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::Fence => self.access(inst),
            _ => {
                self.flags(op.flags());
                if opcode.is_call() { self.call(inst) } else { self.operands(inst, op, ty) }
            }
        }
        if let Some(loc) = self.view.loc(inst).some() {
            self.out.str(", ");
            self.token(Class::Metadata, Value::NONE, |this| this.out.str("!dbg"));
            self.out.byte(b' ');
            self.node_reference(loc);
        }
        self.attachments(", ", self.view.columns.attached[inst.index()].0);
    }

    #[inline(always)]
    pub(super) fn flags(&mut self, flags: Flags) {
        if !flags.is_empty() {
            self.flag_keywords(flags);
        }
    }

    fn flag_keywords(&mut self, mut flags: Flags) {
        for &(flag, keyword) in &Flags::KEYWORDS {
            if flags.contains(flag) {
                self.space_then_word(keyword);
                flags.remove(flag);
                if flags.is_empty() {
                    break;
                }
            }
        }
    }

    /// What follows the flags of an instruction that is neither a call nor a memory access.
    #[inline]
    fn operands(&mut self, inst: InstId, op: Op, ty: TypeId) {
        let (opcode, operands) = (op.opcode(), self.view.operands(inst));
        if opcode == Opcode::Unreachable {
            return;
        }
        self.out.byte(b' ');
        match (opcode, operands) {
            (Opcode::Ret, []) => _ = self.ty(TypeId::VOID),
            (Opcode::Alloca, &[count]) => self.alloca(inst, count),
            (Opcode::GetElementPtr, _) => {
                self.ty(self.view.detail(inst).ty).out.str(", ");
                self.typed_list(operands);
            }
            (Opcode::ICmp | Opcode::FCmp, &[left, right]) => {
                self.word_then_space(op.predicate().name());
                self.pair(left, right);
            }
            (_, &[left, right]) if opcode.is_binary() => self.pair(left, right),
            (_, &[value]) if opcode.is_cast() => {
                self.typed(value);
                self.words(" to ");
                self.ty(ty);
            }
            (Opcode::Phi, _) => {
                self.ty(ty).out.byte(b' ');
                self.list(operands.as_chunks::<2>().0, |this, &incoming| {
                    this.out.str("[ ");
                    this.list(incoming, Self::value);
                    this.out.str(" ]");
                });
            }
            (Opcode::Switch, [value, default, cases @ ..]) => {
                self.typed_list(&[*value, *default]);
                self.out.str(" [");
                for case in cases.chunks(2) {
                    self.newline().out.str("    ");
                    self.typed_list(case);
                }
                self.newline().out.str("  ]");
            }
            (Opcode::IndirectBr, [address, targets @ ..]) => {
                self.typed(*address);
                self.enclosed(", [", targets, b']');
            }
            (Opcode::ExtractValue | Opcode::InsertValue, _) => {
                self.typed_list(operands);
                for index in self.view.indices(inst) {
                    self.out.str(", ");
                    self.number(index.into());
                }
            }
            (Opcode::VaArg, &[list]) => {
                self.typed(list);
                self.out.str(", ");
                self.ty(ty);
            }
            (Opcode::ShuffleVector, _) => self.shuffle_operands(operands),
            (Opcode::LandingPad, _) => self.landing_pad(ty, op.is_marked(), operands),
            (Opcode::CatchSwitch, [parent, targets @ ..]) => {
                let (unwind, handlers) = targets.split_at(usize::from(op.is_marked()).min(targets.len()));
                self.pad(*parent, handlers);
                self.unwind_target(unwind);
            }
            (Opcode::CatchPad | Opcode::CleanupPad, [args @ .., parent]) => self.pad(*parent, args),
            (Opcode::CatchRet, &[pad, target]) => {
                self.words("from ");
                self.value(pad);
                self.words(" to ");
                self.typed(target);
            }
            (Opcode::CleanupRet, [pad, unwind @ ..]) => {
                self.words("from ");
                self.value(*pad);
                self.unwind_target(unwind);
            }
            _ => self.typed_list(operands),
        }
    }

    /// Two operands that share a type.
    fn pair(&mut self, left: Value, right: Value) {
        self.typed(left);
        self.out.str(", ");
        self.value(right);
    }

    fn alloca(&mut self, inst: InstId, count: Value) {
        self.ty(self.view.detail(inst).ty);
        if self.tables.as_u64(count) != Some(1) || self.tables.type_of(count) != TypeId::I32 {
            self.out.str(", ");
            self.typed(count);
        }
        self.alignment(self.view.op(inst).align());
        if self.view.ty(inst) != TypeId::PTR {
            self.out.str(", ");
            self.address_space(self.view.ty(inst));
        }
    }

    #[inline]
    pub(super) fn alignment(&mut self, align: Align) {
        self.words(", align ");
        self.number(align.bytes());
    }

    /// What follows the opcode of an instruction that is, or may be, atomic.
    #[inline]
    fn access(&mut self, inst: InstId) {
        let (op, atomic) = (self.view.op(inst), self.view.atomic(inst));
        let opcode = op.opcode();
        match (opcode, atomic) {
            (Opcode::Fence, Some(atomic)) => return self.ordering(atomic),
            (Opcode::Load | Opcode::Store, Some(_)) => self.words(" atomic"),
            _ => {}
        }
        self.flags(op.flags());
        self.out.byte(b' ');
        match (opcode, atomic) {
            (Opcode::Load, _) => self.ty(self.view.ty(inst)).out.str(", "),
            (Opcode::AtomicRmw, Some(atomic)) => self.word_then_space(atomic.rmw.name()),
            _ => {}
        }
        self.typed_list(self.view.operands(inst));
        if let Some(atomic) = atomic {
            self.ordering(atomic);
        }
        self.alignment(op.align());
    }

    fn ordering(&mut self, atomic: Atomic) {
        if atomic.scope.is_some() {
            self.optional_string(" syncscope(", atomic.scope);
            self.out.byte(b')');
        }
        self.space_then_word(atomic.ordering.name());
        self.space_then_word(atomic.failure.name());
    }

    fn landing_pad(&mut self, ty: TypeId, is_cleanup: bool, clauses: &[Value]) {
        self.ty(ty);
        if is_cleanup {
            self.continue_with("cleanup");
        }
        for &clause in clauses {
            let is_filter = matches!(self.tables.ty(self.view.type_of(clause)), Type::Array { .. });
            self.continue_with(if is_filter { "filter " } else { "catch " });
            self.typed(clause);
        }
    }

    fn continue_with(&mut self, phrase: &str) {
        self.newline().out.str(CONTINUATION);
        self.words(phrase);
    }

    fn pad(&mut self, parent: Value, operands: &[Value]) {
        self.words("within ");
        self.value(parent);
        self.enclosed(" [", operands, b']');
    }

    /// Where unwinding goes: to the one block in `target`, or else to the caller.
    fn unwind_target(&mut self, target: &[Value]) {
        self.words(if target.is_empty() { " unwind to caller" } else { " unwind " });
        self.typed_list(target);
    }

    /// A space and the convention, unless it is C's.
    #[inline]
    pub(super) fn call_conv(&mut self, conv: CallConv) {
        if conv != CallConv::C {
            self.out.byte(b' ');
            self.token(Class::Keyword, Value::NONE, |this| match conv.name() {
                Some(name) => this.out.str(name),
                None => {
                    this.out.str("cc");
                    this.out.unsigned(conv.0.into());
                }
            });
        }
    }

    fn call(&mut self, inst: InstId) {
        let Some(call) = self.view.call(inst) else { return };
        let (op, attrs) = (self.view.op(inst), self.tables.attr_list(call.attrs));
        self.call_conv(call.conv);
        self.spaced_attrs(attrs.at(AttrPosition::Return));
        if op.opcode() != Opcode::CallBr {
            self.code_space(self.view.type_of(call.callee));
        }
        self.out.byte(b' ');
        let fixed = self.tables.fn_type(call.fn_ty).filter(|signature| !signature.variadic);
        self.ty(fixed.map_or(call.fn_ty, |signature| signature.ret)).out.byte(b' ');
        self.value(call.callee);
        self.out.byte(b'(');
        let param_types = fixed.map_or(&[][..], |signature| signature.params);
        self.list(call.args.iter().enumerate(), |this, (index, &arg)| {
            let set = attrs.at(AttrPosition::Param(index as u32));
            if param_types.get(index) == Some(&TypeId::METADATA) {
                this.ty(TypeId::METADATA).spaced_attrs(set);
                this.out.byte(b' ');
                this.metadata(arg);
            } else if set.is_some() {
                this.ty(this.view.type_of(arg)).spaced_attrs(set);
                this.out.byte(b' ');
                this.value(arg);
            } else {
                this.typed(arg);
            }
        });
        let forwards = op.opcode() == Opcode::Call && op.tail() == TailKind::MustTail;
        self.ellipsis(forwards && self.is_in_variadic_function(), call.args.len());
        self.out.byte(b')');
        self.group_reference(attrs.at(AttrPosition::Function));
        if !call.bundle_shapes.is_empty() {
            self.out.str(" [ ");
            self.list(call.bundles(), |this, (tag, inputs)| {
                this.string(this.tables.str(tag));
                this.enclosed("(", inputs, b')');
            });
            self.out.str(" ]");
        }
        if let [first, others @ ..] = call.targets {
            self.continue_with("to ");
            self.typed(*first);
            if op.opcode() == Opcode::Invoke { self.unwind_target(others) } else { self.enclosed(" [", others, b']') }
        }
    }

    fn debug_record(&mut self, inst: InstId) {
        let op = self.view.op(inst);
        self.opcode(op.opcode());
        self.out.byte(b'(');
        match self.view.debug_record(inst) {
            Some(record) => {
                if op.is_marked() {
                    self.token(Class::Metadata, Value::NONE, |this| this.out.str("!DIArgList"));
                    self.enclosed("(", record.locations, b')');
                } else {
                    self.metadata_list(record.locations);
                }
                for &part in [record.variable, record.expression].iter().chain(record.assign.iter().flatten()) {
                    self.out.str(", ");
                    self.metadata(part);
                }
            }
            None => self.metadata_list(self.view.operands(inst)),
        }
        self.out.str(", ");
        self.metadata(self.view.loc(inst).into());
        self.out.byte(b')');
    }
}
