//! Refuses the ways of holding a managed pointer that the rewrite cannot follow across a safepoint.

use ahash::AHashSet;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::world::{Editor, Failure};
use ecsir_engine::{AttrKind, AttrPosition, BlockId, FuncId, InstId, Opcode, Value, View};

use crate::dense::Numbering;
use crate::liveness::{LiveSet, Liveness};
use crate::safepoints::bases::is_address_step;
use crate::safepoints::policy::Managed;

/// One function, with its safepoints.
pub(super) struct Untracked<'a, 'w> {
    pub editor: &'a Editor<'w>,
    pub func: FuncId,
    pub cfg: &'a Cfg,
    pub managed: &'a Managed,
    pub safepoints: &'a Numbering,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Side {
    Before,
    After,
}

impl Untracked<'_, '_> {
    fn insts<'v>(&'v self, view: &'v View<'_>) -> impl Iterator<Item = InstId> {
        self.cfg.reverse_postorder().iter().flat_map(|&block| view.insts(block))
    }

    /// The instructions that can run on one side of a call that `is_safepoint`.
    fn beside(&self, view: &View<'_>, side: Side, is_safepoint: impl Fn(InstId) -> bool) -> AHashSet<InstId> {
        let neighbours = |block: BlockId| {
            if side == Side::After { self.cfg.successors(block) } else { self.cfg.predecessors(block) }
        };
        let (mut found, mut entered, mut stack) = (AHashSet::new(), AHashSet::new(), Vec::new());
        for &block in self.cfg.reverse_postorder() {
            let mut insts: Vec<InstId> = view.insts(block).collect();
            if side == Side::Before {
                insts.reverse();
            }
            if let Some(first) = insts.iter().position(|&inst| is_safepoint(inst)) {
                found.extend(&insts[first + 1..]);
                stack.extend(neighbours(block));
            }
        }
        while let Some(block) = stack.pop() {
            if entered.insert(block) {
                found.extend(view.insts(block));
                stack.extend(neighbours(block));
            }
        }
        found
    }

    /// The memory behind a `byval` or `sret` parameter is a stack slot that nothing here can promote.
    pub fn refuse_parameter_slots(&self) -> Result<(), Failure> {
        let view = &self.editor.view();
        let (tables, attrs) = (view.tables, view.symbol(self.func).attrs);
        for (number, arg) in (0..).zip(view.args(self.func)) {
            let set = tables.attrs_at(attrs, AttrPosition::Param(number));
            let attr = set.get(AttrKind::ByVal).or(set.get(AttrKind::SRet));
            let Some(attr) = attr.filter(|_| !self.managed.is_pointer(tables, view.arg(arg).ty)) else { continue };
            let is_listed = |inst: InstId| {
                let mut bundles = view.call(inst).into_iter().flat_map(|call| call.bundles());
                bundles.any(|(tag, roots)| tables.str(tag) == b"gc-live" && roots.contains(&arg.into()))
            };
            // A copy is read after it went stale; a result goes stale after it was written.
            let side = if attr.is(AttrKind::ByVal) { Side::After } else { Side::Before };
            let exposed =
                self.beside(view, side, |inst| self.safepoints.get(inst.into()).is_some() && !is_listed(inst));
            let mut addresses = AHashSet::from_iter([Value::from(arg)]);
            for inst in self.insts(view) {
                if !view.operands(inst).iter().any(|operand| addresses.contains(operand)) {
                    continue;
                }
                let touches_pointer = match (view.opcode(inst), view.operands(inst)) {
                    (opcode, _) if is_address_step(view, inst) || matches!(opcode, Opcode::Phi | Opcode::Select) => {
                        !addresses.insert(inst.into())
                    }
                    (Opcode::Load, _) => side == Side::After && self.managed.holds(tables, view.ty(inst)),
                    (Opcode::Store, &[value, _]) => {
                        side == Side::Before && value.is_local() && self.managed.holds(tables, view.type_of(value))
                    }
                    _ => self.managed.holds(tables, attr.ty()),
                };
                if touches_pointer && exposed.contains(&inst) {
                    let message = format!(
                        "the memory behind this function's `{}` parameter holds a managed pointer across a safepoint; keep the \
                         pointer in a value there, or list the parameter as a root in a \"gc-live\" bundle",
                        attr.kind()
                    );
                    return Err(Failure::new(self.editor.site(inst), message));
                }
            }
        }
        Ok(())
    }

    /// A pointer cast out of the managed space is computed again after a safepoint, which takes knowing what from.
    pub fn refuse_merged_casts(&self, liveness: &mut Liveness) -> Result<(), Failure> {
        let view = &self.editor.view();
        let is_managed = |value: Value| self.managed.is_pointer(view.tables, view.type_of(value));
        let refuse = |at: Value, how: &str| {
            let message =
                format!("this pointer was cast out of the managed space, and {how}; keep it managed until it is used");
            Err(Failure::new(self.editor.site(at), message))
        };
        let cast_out = |&inst: &InstId| {
            view.opcode(inst) == Opcode::AddrSpaceCast
                && !is_managed(inst.into())
                && view.operand(inst, 0).is_local()
                && is_managed(view.operand(inst, 0))
        };
        // Each such pointer, and whether it went through a phi or a select.
        let mut stack: Vec<(InstId, bool)> = self.insts(view).filter(cast_out).map(|cast| (cast, false)).collect();
        let (mut seen, mut stores) = (AHashSet::new(), Vec::new());
        while let Some((pointer, merged)) = stack.pop() {
            for user in seen.insert((pointer, merged)).then(|| self.editor.users(pointer)).into_iter().flatten() {
                match view.opcode(user) {
                    Opcode::Phi | Opcode::Select | Opcode::Freeze => stack.push((user, true)),
                    Opcode::Store if view.operand(user, 0) == pointer.into() => stores.push(user),
                    _ if !is_address_step(view, user) => {}
                    _ if !is_managed(user.into()) => stack.push((user, merged)),
                    _ if merged => return refuse(user.into(), "its base is lost in a phi or select"),
                    _ => {}
                }
            }
        }
        let is_safepoint = |inst: InstId| self.safepoints.get(inst.into()).is_some();
        if !stores.is_empty() {
            let exposed = self.beside(view, Side::Before, is_safepoint);
            if let Some(&store) = stores.iter().find(|store| exposed.contains(store)) {
                return refuse(store.into(), "is stored where a later safepoint cannot update it");
            }
        }
        let mut stale = None;
        if seen.iter().any(|&(_, merged)| merged) {
            liveness.compute(view, self.func, |ty| {
                view.tables.address_space(ty).is_some() && !self.managed.is_pointer(view.tables, ty)
            });
            let mut live = LiveSet::default();
            for &block in self.cfg.reverse_postorder() {
                liveness.walk_back(view, block, &mut live, |inst, live| {
                    let values = live
                        .numbers()
                        .iter()
                        .take_while(|_| is_safepoint(inst))
                        .map(|&number| liveness.numbering().value(number));
                    stale = stale
                        .or(values.filter_map(Value::as_inst).filter(|&pointer| seen.contains(&(pointer, true))).min());
                });
            }
        }
        stale.map_or(Ok(()), |pointer| refuse(pointer.into(), "is live across a safepoint after a phi or select"))
    }
}
