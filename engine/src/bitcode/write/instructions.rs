//! The records of instructions.

use super::body::Bodies;
use super::numbering::{align_number, attrs_number, type_number};
use crate::bitcode::codes::{CASTS, FLOAT_OPERATORS, INT_OPERATORS, alloca, bundle, call, encode_flags, inst};
use crate::bitcode::inst_layout::{Part, code_of, layout};
use crate::bitcode::stream::fold_sign;
use crate::*;

impl Bodies<'_> {
    /// How far `id` is before the next value's. It wraps round for a value defined later.
    #[inline]
    fn push_distance(&mut self, id: u32) {
        self.operands.push(self.next_value.wrapping_sub(id).into());
    }

    #[inline]
    fn push_value(&mut self, value: Value) {
        self.push_distance(self.id(value));
    }

    /// A value, and its type if it is defined later.
    #[inline]
    fn push_typed(&mut self, value: Value) {
        let id = self.id(value);
        self.push_distance(id);
        if id >= self.next_value {
            self.operands.push(type_number(self.view.type_of(value)));
        }
    }

    fn push_blocks(&mut self, blocks: &[Value]) {
        blocks.iter().for_each(|&block| self.operands.push(self.block(block)));
    }

    #[inline]
    pub(super) fn instruction(&mut self, inst: InstId) {
        let atomic = self.view.atomic(inst);
        let code = match code_of(self.view.opcode(inst), atomic.is_some()) {
            Some(code) => self.regular(inst, code, atomic),
            None => match self.view.call(inst) {
                Some(call) => self.call(self.view.op(inst), &call),
                None => self.irregular(inst),
            },
        };
        self.emit(code);
    }

    fn regular(&mut self, inst: InstId, code: u64, atomic: Option<Atomic>) -> u64 {
        let (op, values) = (self.view.op(inst), self.view.operands(inst));
        let of_atomic = |part: &dyn Fn(Atomic) -> u64| atomic.map_or(0, part);
        for &part in layout(code).map_or(&[][..], |(_, parts)| parts) {
            let number = match part {
                Part::ResultType => type_number(self.view.ty(inst)),
                Part::SourceType => type_number(self.view.detail(inst).ty),
                Part::Operator => [INT_OPERATORS, CASTS, FLOAT_OPERATORS]
                    .iter()
                    .find_map(|codes| codes.encode(op.opcode()))
                    .unwrap_or(0),
                Part::Predicate => op.predicate() as u64,
                Part::OptionalFlags if op.flags().is_empty() => continue,
                Part::Flags | Part::OptionalFlags => encode_flags(op),
                Part::Flag(flag) => op.flags().contains(flag).into(),
                Part::Align => align_number(Some(op.align())),
                Part::Ordering => of_atomic(&|atomic| atomic.ordering as u64),
                Part::FailureOrdering => of_atomic(&|atomic| atomic.failure as u64),
                Part::Rmw => of_atomic(&|atomic| atomic.rmw as u64),
                Part::Scope => of_atomic(&|atomic| {
                    self.numbering.sync_scopes.iter().take_while(|&&scope| scope != atomic.scope).count() as u64
                }),
                _ => {
                    self.push_part(inst, part, values);
                    continue;
                }
            };
            self.operands.push(number);
        }
        code
    }

    #[inline(always)]
    fn push_part(&mut self, inst: InstId, part: Part, values: &[Value]) {
        match part {
            Part::Typed(place) => self.push_typed(values[place]),
            Part::Alike(place) | Part::Element(place) | Part::Token(place) => self.push_value(values[place]),
            Part::Spelt(place) => {
                self.operands.push(type_number(self.view.type_of(values[place])));
                self.push_value(values[place]);
            }
            Part::TypedRest => values.iter().for_each(|&value| self.push_typed(value)),
            Part::BlockRest => self.push_blocks(&values[1..]),
            _ => self.operands.extend(self.view.indices(inst).map(u64::from)),
        }
    }

    fn irregular(&mut self, inst: InstId) -> u64 {
        let (op, ty, tables) = (self.view.op(inst), self.view.ty(inst), self.view.tables);
        match (op.opcode(), self.view.operands(inst)) {
            (Opcode::Br, [condition, targets @ ..]) if !targets.is_empty() => {
                self.push_blocks(targets);
                self.push_value(*condition);
                inst::BR
            }
            (Opcode::Br, target) => {
                self.push_blocks(target);
                inst::BR
            }
            (Opcode::Alloca, &[count]) => {
                let (align, has) = (
                    align_number(Some(op.align())),
                    |flag: Flags, bit: u64| if op.flags().contains(flag) { bit } else { 0 },
                );
                let marks = alloca::TYPED
                    | has(Flags::INALLOCA, alloca::IN_ALLOCA)
                    | has(Flags::SWIFTERROR, alloca::SWIFT_ERROR);
                let types = [self.view.detail(inst).ty, self.view.type_of(count)].map(type_number);
                self.operands.extend([
                    types[0],
                    types[1],
                    self.id(count).into(),
                    align & 0x1f | (align & 0xe0) << 3 | marks,
                ]);
                self.operands.extend(
                    tables.address_space(ty).filter(|&space| space != self.numbering.alloca_space).map(u64::from),
                );
                inst::ALLOCA
            }
            (Opcode::Phi, _) => {
                self.operands.push(type_number(ty));
                for (value, block) in self.view.incoming(inst) {
                    self.operands.extend([
                        fold_sign(i64::from(self.next_value) - i64::from(self.id(value))),
                        self.block(block.into()),
                    ]);
                }
                self.operands.extend(Some(encode_flags(op)).filter(|&flags| flags != 0));
                inst::PHI
            }
            (Opcode::Switch, values @ [_, default, cases @ ..]) => {
                self.push_part(inst, Part::Spelt(0), values);
                self.push_blocks(&[*default]);
                cases
                    .as_chunks()
                    .0
                    .iter()
                    .for_each(|&[case, target]| self.operands.extend([self.id(case).into(), self.block(target)]));
                inst::SWITCH
            }
            (Opcode::LandingPad, clauses) => {
                self.operands.extend([type_number(ty), op.is_marked().into(), clauses.len() as u64]);
                for &clause in clauses {
                    self.operands.push(matches!(tables.ty(tables.type_of(clause)), Type::Array { .. }).into());
                    self.push_typed(clause);
                }
                inst::LANDING_PAD
            }
            (opcode @ (Opcode::CatchPad | Opcode::CleanupPad), [args @ .., parent]) => {
                self.push_value(*parent);
                self.operands.push(args.len() as u64);
                self.push_part(inst, Part::TypedRest, args);
                if opcode == Opcode::CatchPad { inst::CATCH_PAD } else { inst::CLEANUP_PAD }
            }
            (Opcode::CatchSwitch, [parent, targets @ ..]) => {
                let (unwind, handlers) = targets.split_at(op.is_marked().into());
                self.push_value(*parent);
                self.operands.push(handlers.len() as u64);
                self.push_blocks(handlers);
                self.push_blocks(unwind);
                inst::CATCH_SWITCH
            }
            (opcode, _) => unreachable!("the verifier refuses this {opcode}"),
        }
    }

    fn call(&mut self, op: Op, call: &Call<'_>) -> u64 {
        for (tag, inputs) in call.bundles() {
            self.operands.push(self.numbering.bundle_tags.partition_point(|&own| own < tag) as u64);
            for &input in inputs {
                if input.is_metadata() {
                    self.operands.push(bundle::METADATA_INPUT);
                    self.push_distance(self.numbering.node(input) as u32);
                } else {
                    self.push_typed(input);
                }
            }
            self.emit(inst::BUNDLE);
        }
        let (conv, flags) = (u64::from(call.conv.0), encode_flags(op));
        self.operands.push(attrs_number(call.attrs));
        let code = match (op.opcode(), call.targets) {
            (Opcode::Invoke, targets) => {
                self.operands.push(conv | call::TYPED_INVOKE);
                self.push_blocks(targets);
                inst::INVOKE
            }
            (Opcode::CallBr, [default, indirect @ ..]) => {
                self.operands.extend([conv << 1 | call::TYPED, self.block(*default), indirect.len() as u64]);
                self.push_blocks(indirect);
                inst::CALL_BR
            }
            _ => {
                let tail = match op.tail() {
                    TailKind::None => 0,
                    TailKind::Tail => call::TAIL,
                    TailKind::MustTail => call::TAIL | call::MUST_TAIL,
                    TailKind::NoTail => call::NO_TAIL,
                };
                self.operands.push(conv << 1 | call::TYPED | tail | if flags == 0 { 0 } else { call::FLAGGED });
                self.operands.extend((flags != 0).then_some(flags));
                inst::CALL
            }
        };
        self.operands.push(type_number(call.fn_ty));
        match call.callee.as_const().and_then(|_| self.asm.get(&(call.callee, call.fn_ty))) {
            Some(&asm) => self.push_distance(asm),
            None => self.push_typed(call.callee),
        }
        let params = self.view.tables.fn_type(call.fn_ty).map_or(&[][..], |signature| signature.params);
        for (index, &arg) in call.args.iter().enumerate() {
            match params.get(index).copied() {
                Some(TypeId::METADATA) => {
                    let id = self.metadata(arg);
                    self.push_distance(id as u32);
                }
                Some(TypeId::LABEL) => self.push_blocks(&[arg]),
                Some(_) => self.push_value(arg),
                None => self.push_typed(arg),
            }
        }
        code
    }
}
