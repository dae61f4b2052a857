//! Metadata attachments other than `!dbg`.

use num_bigint::BigInt;

use super::body::Body;
use super::context::{Context, Rule};
use super::fault::Check;
use super::operations::Operation;
use super::types::Class;
use crate::ir::*;
use crate::tables::{Attachment, Const, Global, GlobalKind, Type};
use crate::vocab::{FixedKind, Opcode};

impl Body<'_> {
    pub(super) fn check_attachments(&self, inst: InstId, operation: &Operation<'_>) -> Check {
        let context = self.context;
        for &Attachment { kind, node } in self.view.attachments(inst) {
            let outcome = context.check_attached(node).and_then(|()| match (kind.fixed(), node.as_node()) {
                (Some(kind), Some(node)) => self.check_attachment(inst, operation, kind, node),
                (None, Some(node)) => context.check_holds_no_location(node).map_err(|flaw| flaw.in_debug_info()),
                _ => Ok(()),
            });
            outcome
                .map_err(|flaw| flaw.within(format_args!("`!{}`", context.tables.md_kind_name(kind).escape_ascii())))?;
        }
        Ok(())
    }

    fn check_attachment(&self, inst: InstId, operation: &Operation<'_>, kind: FixedKind, node: NodeId) -> Check {
        use FixedKind::*;
        let (context, opcode, result) = (self.context, operation.op.opcode(), operation.result);
        let (is_load, is_call, info) = (opcode == Opcode::Load, opcode.is_call(), context.types.info(result));
        let is_access =
            matches!(opcode, Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::Call);
        let (fits, place) = match kind {
            Tbaa => (is_access || opcode == Opcode::VaArg, "an access to memory"),
            NoAliasAddrSpace => (is_access, "an access to memory"),
            Mmra => (is_access || is_call || opcode == Opcode::Fence, "an access to memory"),
            Range => ((is_load || is_call) && info.is(Class::INT), "a load or call that gives integers"),
            NonNull | Align => (is_load && info.is_scalar(Class::PTR), "a load of a pointer"),
            Dereferenceable | DereferenceableOrNull => (
                (is_load || opcode == Opcode::IntToPtr) && info.is_scalar(Class::PTR),
                "a load of a pointer, or `inttoptr`",
            ),
            NoFree => (opcode == Opcode::IntToPtr, "`inttoptr`"),
            InvariantGroup => (is_load || opcode == Opcode::Store, "a load or store"),
            Captures => (
                opcode == Opcode::Store && context.types.info(operation.inputs[0]).is_scalar(Class::PTR),
                "a store of a pointer",
            ),
            FpMath => (info.is(Class::FLOAT), "an instruction that gives floats"),
            MemProf | CallSite | CalleeType | AllocToken => (is_call, "a call"),
            Dbg => refuse!("an instruction's location cannot be among its attachments"),
            Prof => return self.check_profile(inst, node),
            Loop => return self.check_loop_locations(node).map_err(|flaw| flaw.in_debug_info()),
            AssignId => return self.check_assign_id(inst, node).map_err(|flaw| flaw.in_debug_info()),
            AliasScope | NoAlias | Annotation | AccessGroup => (true, ""),
            _ => return Ok(()),
        };
        ensure!(fits, "it can only be on {place}");
        let ty = if kind == Range { info.scalar } else { TypeId::VOID };
        context.passed.once(Rule::Attachment(kind), node, ty, || context.check_contents(kind, node, ty))
    }

    fn check_profile(&self, inst: InstId, node: NodeId) -> Check {
        let (context, opcode) = (self.context, self.view.opcode(inst));
        let elements = context.tables.node(node).elements();
        let Some(name) = elements.first().and_then(|&name| context.string(name)) else {
            refuse!("it must start with a name")
        };
        ensure!(elements.len() >= 2 || name == b"unknown", "it needs a name and a value");
        if name == b"branch_weights" {
            let weights = &elements[1 + usize::from(elements[1].as_str().is_some())..];
            let counts = match opcode {
                Opcode::Invoke => 1..=2,
                Opcode::Call => 1..=1,
                Opcode::Select => 2..=2,
                Opcode::Br | Opcode::Switch | Opcode::IndirectBr | Opcode::CallBr => {
                    let edges = self.view.successors(self.view.parent(inst)).count();
                    edges..=edges
                }
                _ => refuse!("`{opcode}` has no branches to weigh"),
            };
            ensure!(counts.contains(&weights.len()), "there must be {} weights, not {}", counts.end(), weights.len());
            ensure!(weights.iter().all(|&weight| context.is_int(weight)), "each weight must be an integer");
        } else if name == b"VP" {
            let kind = context.tables.as_u64(elements[1]);
            ensure!(kind.is_some_and(|kind| kind < 3), "a value profile must be of kind 0, 1 or 2");
            ensure!(elements.len() % 2 == 1, "a value profile holds a kind, a total, and pairs of value and count");
            ensure!(kind == Some(2) || opcode.is_call(), "this kind of value profile can only be on a call");
        }
        Ok(())
    }
}

impl Context<'_> {
    #[inline]
    fn check_attached(&self, node: Value) -> Check {
        match node.kind() {
            ValueKind::Node(node) if self.debug.has_node(node) => Ok(()),
            ValueKind::Expr(_) => self.check_any_expression(node),
            _ => refuse!("only a node can be attached"),
        }
    }

    fn check_contents(&self, kind: FixedKind, node: NodeId, ty: TypeId) -> Check {
        use FixedKind::*;
        let elements = self.tables.node(node).elements();
        let is_string = |value: &Value| value.as_str().is_some();
        let is_stack = |ids: &[Value]| !ids.is_empty() && ids.iter().all(|&id| self.is_int(id));
        let number = match *elements {
            [number] if self.tables.type_of(number) == TypeId::I64 => self.tables.as_u64(number),
            _ => None,
        };
        let (valid, expected) = match kind {
            Tbaa => return self.check_access_tag(elements),
            Range => return self.check_ranges(elements, ty, false),
            NoAliasAddrSpace => return self.check_ranges(elements, TypeId::I32, false),
            AliasScope | NoAlias => return self.check_scope_list(node.into()),
            NonNull | NoFree => (elements.is_empty(), "nothing"),
            Dereferenceable | DereferenceableOrNull => (number.is_some(), "one `i64`"),
            Align => {
                (number.and_then(crate::ir::Align::from_bytes).is_some(), "one `i64` that is a power of two up to 2^32")
            }
            FpMath => (
                matches!(*elements, [error] if self.tables.type_of(error) == TypeId::FLOAT && matches!(
                    self.tables.as_const(error),
                    Some(Const::Float(bits)) if (1..f32::INFINITY.to_bits().into()).contains(&bits.low_u128())
                )),
                "one positive, finite `float`",
            ),
            Annotation => (
                !elements.is_empty()
                    && elements.iter().all(|note| {
                        is_string(note) || self.tuple(*note).is_some_and(|parts| parts.iter().all(is_string))
                    }),
                "one or more strings or tuples of strings",
            ),
            AccessGroup => {
                let is_group = |group: Value| {
                    self.tables.as_node(group).is_some_and(|group| group.is_distinct() && group.elements().is_empty())
                };
                (
                    is_group(node.into()) || elements.iter().all(|&group| is_group(group)),
                    "groups, which are empty distinct nodes",
                )
            }
            CallSite => (is_stack(elements), "one or more integers"),
            MemProf => {
                let is_pair = |&pair: &Value| self.tuple(pair).is_some_and(|pair| pair.len() == 2 && is_stack(pair));
                let is_context = |&block: &Value| {
                    matches!(self.tuple(block), Some([stack, behaviour, sizes @ ..])
                        if self.tuple(*stack).is_some_and(is_stack) && is_string(behaviour) && sizes.iter().all(is_pair))
                };
                (
                    !elements.is_empty() && elements.iter().all(is_context),
                    "tuples of a call stack, a string and pairs of integers",
                )
            }
            Mmra => {
                let is_tag = |parts: &[Value]| parts.len() == 2 && parts.iter().all(is_string);
                (
                    is_tag(elements) || elements.iter().all(|&tag| self.tuple(tag).is_some_and(is_tag)),
                    "two strings, or tuples of two strings",
                )
            }
            Captures => {
                let is_component = |&part: &Value| {
                    crate::vocab::CAPTURE_COMPONENTS.iter().any(|(_, name)| self.string(part) == Some(name.as_bytes()))
                };
                (!elements.is_empty() && elements.iter().all(is_component), "the names of what is captured")
            }
            CalleeType => {
                (elements.iter().all(|&ty| self.tuple(ty).is_some_and(|parts| parts.len() == 2)), "type nodes")
            }
            AllocToken => {
                (matches!(elements, [name, flag] if is_string(name) && self.is_int(*flag)), "a string and an integer")
            }
            _ => return Ok(()),
        };
        ensure!(valid, "it must hold {expected}");
        Ok(())
    }

    /// Half-open ranges of `ty`, each of which may wrap round.
    fn check_ranges(&self, bounds: &[Value], ty: TypeId, may_be_full: bool) -> Check {
        let (pairs, rest) = bounds.as_chunks::<2>();
        ensure!(!pairs.is_empty() && rest.is_empty(), "it must hold one or more pairs of bounds");
        ensure!(
            bounds.iter().all(|&bound| self.is_int(bound) && self.tables.type_of(bound) == ty),
            "each bound must be a literal {}",
            self.show(ty)
        );
        let (number, modulus) = (
            |bound: Value| self.tables.signed(bound).unwrap_or_default(),
            BigInt::from(1) << self.types.info(ty).width,
        );
        let mut previous_end = None;
        for &[start, end] in pairs {
            ensure!(
                start != end || (may_be_full && self.tables.as_i64(start) == Some(-1)),
                "a range cannot be empty or full"
            );
            let (start, end) = (number(start), number(end));
            ensure!(
                previous_end.is_none_or(|previous| previous < start),
                "ranges must ascend, and neither overlap nor touch"
            );
            previous_end = Some(if end < start { end + &modulus } else { end });
        }
        ensure!(previous_end < Some(number(bounds[0]) + modulus), "the last range wraps round into the first");
        Ok(())
    }

    pub(super) fn check_scope_list(&self, list: Value) -> Check {
        let names_itself = |node: Value, name: Value| name == node || name.as_str().is_some();
        let is_comment = |rest: &[Value]| rest.len() < 2 && rest.iter().all(|comment| comment.as_str().is_some());
        for &scope in self.tuple(list).unwrap_or_default() {
            let Some(&[name, domain, ref rest @ ..]) = self.tuple(scope) else {
                refuse!("each scope must be a tuple of a name and a domain")
            };
            ensure!(
                names_itself(scope, name) && is_comment(rest),
                "a scope holds itself or a string, its domain, and perhaps a string"
            );
            ensure!(
                matches!(self.tuple(domain), Some([name, rest @ ..]) if names_itself(domain, *name) && is_comment(rest)),
                "a domain holds itself or a string, and perhaps another string"
            );
        }
        Ok(())
    }

    /// A `!tbaa` tag: the base type, the accessed type, an offset, in the newer form a size, and perhaps a flag.
    fn check_access_tag(&self, tag: &[Value]) -> Check {
        const DEEPEST: usize = 4096;
        // A tag that is just a scalar type is the oldest form.
        if tag.first().is_some_and(|first| first.as_node().is_none()) || (1..3).contains(&tag.len()) {
            return Ok(());
        }
        let &[base, access, offset, ref rest @ ..] = tag else { refuse!("it must hold two types and an offset") };
        let (Some(_), Some(accessed)) = (self.tuple(base), self.tuple(access)) else {
            refuse!("its first two elements must be types")
        };
        let is_sized = accessed.len() >= 3 && accessed[0].as_node().is_some();
        let flag = rest.get(usize::from(is_sized)..).filter(|flag| flag.len() < 2);
        ensure!(
            flag.is_some_and(|flag| flag.iter().all(|&flag| self.tables.as_u64(flag).is_some_and(|flag| flag < 2)))
                && rest.iter().all(|&number| self.is_int(number)),
            "it can only end in a flag that is 0 or 1"
        );
        let Some(mut offset) = self.tables.as_u64(offset) else { refuse!("its offset must be an integer") };
        if !is_sized {
            let parent = |ty: &&[Value]| match **ty {
                [name, parent] | [name, parent, _]
                    if name.as_str().is_some() && ty.get(2).is_none_or(|&zero| self.tables.is_zero(zero)) =>
                {
                    self.tuple(parent)
                }
                _ => None,
            };
            let mut ancestors = std::iter::successors(Some(accessed), parent).take(DEEPEST).skip(1);
            ensure!(ancestors.any(|ty| ty.len() < 2), "the accessed type must be a scalar that descends from a root");
        }
        let mut ty = base;
        for _ in 0..DEEPEST {
            if ty == access {
                ensure!(offset == 0, "its offset is not the start of the accessed type");
                return Ok(());
            }
            let (first, stride) = if is_sized { (3, 3) } else { (1, 2) };
            ty = match self.tuple(ty).unwrap_or_default() {
                [] | [_] => break,
                &[_, parent] => parent,
                &[parent, _, _] if is_sized => parent,
                parts => {
                    let fields = parts[first..].chunks(stride);
                    let start = |field: &[Value]| self.tables.as_u64(field[1]);
                    ensure!(
                        fields.clone().all(|field| field.len() == stride
                            && field[0].as_node().is_some()
                            && start(field).is_some())
                            && fields.clone().is_sorted_by_key(start),
                        "a struct type must list its fields' types with ascending offsets"
                    );
                    let Some(field) = fields.rev().find(|field| start(field) <= Some(offset)) else { break };
                    offset -= start(field).unwrap_or(0);
                    field[0]
                }
            };
        }
        refuse!("the base type does not hold the accessed type at this offset")
    }

    pub(super) fn check_global_attachments(&self, id: GlobalId, global: &Global) -> Check {
        let attachments = self.tables.attachments(global.attachments);
        for (position, &Attachment { kind, node }) in attachments.iter().enumerate() {
            let is_repeated = position > 0 && attachments[position - 1].kind == kind;
            let outcome = self.check_attached(node).and_then(|()| match kind.fixed() {
                Some(kind) => self.check_global_attachment(id, global, kind, node, is_repeated),
                None => Ok(()),
            });
            outcome
                .map_err(|flaw| flaw.within(format_args!("`!{}`", self.tables.md_kind_name(kind).escape_ascii())))?;
        }
        Ok(())
    }

    fn check_global_attachment(
        &self,
        id: GlobalId,
        global: &Global,
        kind: FixedKind,
        node: Value,
        is_repeated: bool,
    ) -> Check {
        let elements = self.tuple(node).unwrap_or_default();
        match kind {
            FixedKind::Associated | FixedKind::ImplicitRef => ensure!(
                matches!(*elements, [other] if other.is_constant()
                    && matches!(self.tables.ty(self.tables.type_of(other)), Type::Ptr(_))
                    && self.strip_casts(other) != id.into()),
                "it must hold one pointer, to something else"
            ),
            FixedKind::AbsoluteSymbol => {
                let ty = elements.first().map_or(TypeId::I64, |&bound| self.tables.type_of(bound));
                self.check_ranges(elements, ty, true)?;
                let bits = self.layout.pointer_bits(self.types.info(global.ptr_ty).width);
                ensure!(self.types.info(ty).width == bits, "each bound must have the {bits} bits of a pointer");
            }
            FixedKind::Prof if global.kind == GlobalKind::Function => {
                ensure!(global.body.is_some() && !is_repeated, "only a definition can have it, and only once");
                let valid = match (elements.first().and_then(|&name| self.string(name)), elements.get(1)) {
                    (Some(b"function_entry_count" | b"synthetic_function_entry_count"), Some(count)) => {
                        count.is_constant()
                    }
                    (name, _) => name == Some(b"unknown"),
                };
                ensure!(
                    valid,
                    "it must hold \"function_entry_count\" or \"synthetic_function_entry_count\", and a number"
                );
            }
            FixedKind::KcfiType if global.body.is_some() => ensure!(
                !is_repeated
                    && matches!(*elements, [hash] if self.is_int(hash) && self.tables.type_of(hash) == TypeId::I32),
                "a function can have one, which holds one `i32`"
            ),
            _ => {}
        }
        Ok(())
    }
}
