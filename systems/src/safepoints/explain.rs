//! Why each pointer is, or is not, in a safepoint's live set.

use ahash::{AHashMap, AHashSet};
use ecsir_engine::analysis::{Cfg, Dominators};
use ecsir_engine::{FuncId, InstId, Opcode, Value, View};

use super::policy::Managed;
use super::records::{Record, Records};
use crate::liveness::{NextUse, NextUses, Use};

/// Answers questions about the records of one rewritten function, seeing through the copies that the rewrite made.
pub struct Explainer<'a> {
    view: View<'a>,
    func: FuncId,
    cfg: Cfg,
    dominators: Dominators,
    /// The uses that the program itself makes of each original, or of a copy of it.
    uses: AHashMap<Value, Vec<Use>>,
    next_uses: AHashMap<Value, NextUses>,
    copies: AHashSet<InstId>,
}

impl<'a> Explainer<'a> {
    /// `view` must be of a packed chunk, as a module's are.
    pub fn new(view: View<'a>, func: FuncId, records: &Records) -> Self {
        let cfg = Cfg::new(&view, func);
        let originals: AHashMap<Value, Value> =
            records.copies.iter().map(|copy| (copy.inst.into(), copy.original)).collect();
        let statepoints: AHashSet<InstId> = records.safepoints.iter().map(|record| record.tokens.statepoint).collect();
        let is_own = |at: Use| match view.call(at.user).filter(|_| statepoints.contains(&at.user)) {
            Some(call) => {
                let listed = call.bundles().last().filter(|&(tag, _)| view.tables.str(tag) == b"gc-live");
                at.operand < call.args.len() + call.bundle_inputs.len() - listed.map_or(0, |(_, inputs)| inputs.len())
            }
            None => {
                records.bookkeeping.is_none_or(|first| view.origin(at.user) < first)
                    && !originals.contains_key(&at.user.into())
            }
        };
        let mut uses = AHashMap::<Value, Vec<Use>>::new();
        for (value, at) in Use::all(&view, &cfg).filter(|&(_, at)| is_own(at)) {
            uses.entry(originals.get(&value).copied().unwrap_or(value)).or_default().push(at);
        }
        let copies = records.copies.iter().map(|copy| copy.inst).collect();
        Self { view, func, dominators: Dominators::new(&cfg), cfg, uses, next_uses: AHashMap::new(), copies }
    }

    /// A shortest way from the safepoint to a use of `value`; `None` if it is there only as an argument or a base.
    pub fn next_use(&mut self, record: &Record, value: Value) -> Option<NextUse> {
        let Self { view, cfg, uses, next_uses, .. } = self;
        let search = || NextUses::new(view, cfg, value.as_inst(), uses.get(&value).into_iter().flatten().copied());
        next_uses.entry(value).or_insert_with(search).after(view, cfg, record.tokens.statepoint, InstId::index)
    }

    /// The pointers that are defined on every way to the safepoint and that nothing needs after it, nearest first.
    pub fn dead(&self, record: &Record, managed: &Managed) -> Vec<Value> {
        let (view, statepoint) = (&self.view, record.tokens.statepoint);
        let live = record.live.iter().map(|root| root.value);
        let listed: AHashSet<Value> =
            live.chain(record.rematerialised.iter().map(|own| own.0)).chain(record.constants.iter().copied()).collect();
        let blocks = std::iter::successors(Some(view.parent(statepoint)), |&block| self.dominators.parent(block));
        let earlier = blocks.flat_map(|block| {
            view.insts(block).rev().filter(move |&inst| block != view.parent(statepoint) || inst < statepoint)
        });
        let defined =
            earlier.filter(|inst| !self.copies.contains(inst) && view.opcode(*inst) != Opcode::Alloca).map(Value::from);
        let values = defined.chain(view.args(self.func).rev().map(Value::from));
        values
            .filter(|value| managed.is_pointer(view.tables, view.type_of(*value)) && !listed.contains(value))
            .collect()
    }
}
