//! Copying the live part of a callee's body into the caller, through the mapper.

use ecsir_engine::mapper::{Context, Demand, MapFlags, Mapper, Materializer, ValueMap};
use ecsir_engine::world::{Editor, NewInst, Place};
use ecsir_engine::*;

use super::callee::{Callee, is_musttail, is_static_alloca};
use super::site::CallSite;
use super::survey::Survey;
use crate::clone::copy_owned_metadata;

/// What one inlined body became. Its lists are reused from call to call.
#[derive(Default)]
pub(super) struct Splice {
    pub map: ValueMap,
    /// Each instruction and debug record that was copied, with its copy, in the callee's order.
    pub insts: Vec<(InstId, InstId)>,
    /// The copies of the callee's static slots, with whether each already has lifetime markers.
    pub slots: Vec<(InstId, bool)>,
    /// The copied `ret`s that end the callee but not the caller.
    pub returns: Vec<InstId>,
    /// Where the caller carries on, if the callee's code needed blocks of its own.
    pub continuation: Option<BlockId>,
    pub has_dynamic_slots: bool,
    blocks: Vec<BlockId>,
    mapped: Vec<NewInst>,
    operands: Vec<Value>,
}

impl Splice {
    /// Puts the code that `survey` found live just before the call, whose arguments the map already holds. Each `ret`
    /// is copied as it is, but a lone one lies right before the call.
    pub fn copy_body(&mut self, editor: &mut Editor<'_>, site: &CallSite, callee: &Callee, survey: &Survey) {
        self.lay_out_blocks(editor, site, callee, survey);
        self.reserve_insts(editor, callee, survey);
        self.map_insts(editor, site, callee, survey);

        let (columns, entry) = (callee.columns(), editor.view().func(site.func).entry);
        let (mut slot_place, home) = (Place::Start(entry), editor.view().parent(site.call));
        let mut slots = self.slots.iter().map(|&(slot, _)| slot).peekable();
        for (&(source, copy), new) in self.insts.iter().zip(self.mapped.drain(..)) {
            let block = self.map.get(columns.parents[source.index()].0).and_then(Value::as_block).unwrap_or(home);
            let place = if slots.next_if_eq(&copy).is_some() {
                std::mem::replace(&mut slot_place, Place::After(copy))
            } else if block == home {
                Place::Before(site.call)
            } else {
                Place::End(block)
            };
            editor.insert_reserved(copy, place, new);
        }
    }

    /// Whether a block of the callee was live.
    pub fn is_copied(&self, block: BlockId) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }

    /// The callee's entry continues the call's block, and its only returning block starts the continuation.
    fn lay_out_blocks(&mut self, editor: &mut Editor<'_>, site: &CallSite, callee: &Callee, survey: &Survey) {
        self.blocks.clone_from(&survey.order);
        self.blocks.sort_unstable();
        let view = callee.view(editor.tables());
        let mut returning = self.blocks.iter().copied().filter(|&block| returns_to_caller(&view, site, block));
        let only_return = returning.next().filter(|_| returning.next().is_none());
        let (entry, head) = (self.blocks[0], editor.view().parent(site.call));
        self.map.insert(entry, head);
        self.continuation = (only_return != Some(entry)).then(|| {
            let name = editor.suffixed_name(head, ".exit");
            let continuation = editor.split_block(site.call, name);
            editor.erase(editor.view().block(head).last);
            continuation
        });
        let Some(continuation) = self.continuation else { return };
        for &block in &self.blocks[1..] {
            let name = callee.columns().blocks[block.index()].name;
            let copy =
                if only_return == Some(block) { continuation } else { editor.insert_block_before(continuation, name) };
            self.map.insert(block, copy);
        }
    }

    /// Gives each live instruction its copy's id or the constant that it comes to, so that any order can be mapped.
    fn reserve_insts(&mut self, editor: &mut Editor<'_>, callee: &Callee, survey: &Survey) {
        let columns = callee.columns();
        self.insts.clear();
        for block in self.blocks.iter().map(|block| columns.blocks[block.index()]) {
            for inst in (block.first.index()..=block.last.index()).map(InstId::new) {
                let fact = survey.fact(editor.tables(), inst.into());
                let copy = fact.value(editor.tables_mut(), columns.types[inst.index()].0).unwrap_or_else(|| {
                    let copy = editor.reserve_inst();
                    self.insts.push((inst, copy));
                    copy.into()
                });
                self.map.insert(inst, copy);
            }
        }
    }

    fn map_insts(&mut self, editor: &mut Editor<'_>, site: &CallSite, callee: &Callee, survey: &Survey) {
        let (columns, call_loc) = (callee.columns(), site.loc);
        let has_debug_info = editor.tables().attachment(callee.symbol.attachments, FixedKind::Dbg).is_some();
        let spare_block = editor.view().parent(site.call);
        let mut locations =
            InCaller { columns, call_loc, inlined_at: NodeId::NONE, spare_block, flattens: site.flattens_locations };
        let mut mapper = Mapper::within(editor.tables_mut(), Context::with_materializer(&mut self.map, &mut locations));
        if callee.summary.has_attachments {
            copy_owned_metadata(&mut mapper, &columns, callee.func);
        }
        mapper.add_flags(MapFlags::NO_MODULE_LEVEL_CHANGES);

        self.slots.clear();
        self.returns.clear();
        self.has_dynamic_slots = false;
        for &(source, copy) in &self.insts {
            self.operands.clear();
            let mapped = mapper.map_inst(&columns, source, &mut self.operands).expect("every local has a stand-in");
            let mut new = NewInst {
                detail: mapped.detail,
                name: mapped.name,
                loc: mapped.loc,
                attached: mapped.attached,
                ..NewInst::new(mapped.op, mapped.ty, &self.operands)
            };
            let (opcode, block) = (mapped.op.opcode(), columns.parents[source.index()].0);
            let mut takes_call_loc = !has_debug_info || opcode.is_call() || site.flattens_locations;
            match opcode {
                Opcode::Phi => keep_live_edges(&callee.view(mapper.source()), survey, source, &mut new),
                Opcode::Br | Opcode::Switch if let Some(target) = survey.only_successor(block) => {
                    let target = mapper.map_value(target).unwrap_or_default();
                    new = NewInst::jump(BlockId(target.0)).at(new.loc);
                }
                Opcode::Ret if returns_to_caller(&callee.view(mapper.source()), site, block) => self.returns.push(copy),
                Opcode::Alloca if is_static_alloca(&callee.view(mapper.source()), source) => {
                    self.slots.push((copy, callee.summary.marked_slots.contains(&source.into())));
                    takes_call_loc = false;
                }
                Opcode::Alloca => self.has_dynamic_slots = true,
                _ => {}
            }
            if new.loc.is_none() && takes_call_loc {
                new.loc = call_loc;
            }
            self.mapped.push(new);
        }
    }
}

/// Whether a block of the callee ends in a `ret` that gives control back to the caller. One that follows a call which
/// must be its function's last act stays a `ret`.
fn returns_to_caller(view: &View<'_>, site: &CallSite, block: BlockId) -> bool {
    let mut backwards = view.insts(block).rev();
    backwards.next().is_some_and(|last| view.opcode(last) == Opcode::Ret)
        && !backwards.find(|&inst| view.opcode(inst) != Opcode::BitCast).is_some_and(|inst| {
            (site.tail == TailKind::MustTail && is_musttail(view, inst))
                || view.intrinsic(inst) == Some(Intrinsic::Deoptimize)
        })
}

/// Drops a phi's edges that the call cannot take. A branch that was decided leaves one edge, however many it had.
fn keep_live_edges(view: &View<'_>, survey: &Survey, phi: InstId, new: &mut NewInst) {
    let (mut kept, mut decided) = (0, smallvec::SmallVec::<[BlockId; 4]>::new());
    for (edge, (_, from)) in view.incoming(phi).enumerate() {
        let is_taken = match survey.only_successor(from) {
            Some(only) if only != view.parent(phi) || decided.contains(&from) => false,
            Some(_) => {
                decided.push(from);
                true
            }
            None => survey.is_live(from),
        };
        if is_taken {
            new.operands.copy_within(2 * edge..2 * edge + 2, kept);
            kept += 2;
        }
    }
    new.operands.truncate(kept);
}

/// Gives the callee's locations their place in the caller, and its dead locals stand-ins.
struct InCaller<'a> {
    columns: Columns<'a>,
    call_loc: NodeId,
    /// A distinct copy of `call_loc`, which tells this call from others on its line. It is made when first needed.
    inlined_at: NodeId,
    spare_block: BlockId,
    flattens: bool,
}

impl Materializer for InCaller<'_> {
    fn materialize(&mut self, value: Value, demand: &mut Demand<'_, '_>) -> Option<Value> {
        match value.kind() {
            ValueKind::Inst(dead) => Some(demand.target().poison(self.columns.types[dead.index()].0)),
            ValueKind::Block(_) => Some(self.spare_block.into()),
            ValueKind::Node(node) => match demand.source().node(node).kind() {
                NodeKind::Tuple | NodeKind::AssignId => None,
                NodeKind::Location if self.flattens => Some(self.call_loc.into()),
                NodeKind::Location if self.call_loc.is_some() => Some(self.location(node, demand)),
                _ => Some(value),
            },
            _ => Some(value),
        }
    }
}

impl InCaller<'_> {
    /// `innermost` with the call added to the far end of its chain of `inlinedAt`.
    fn location(&mut self, innermost: NodeId, demand: &mut Demand<'_, '_>) -> Value {
        if self.inlined_at.is_none() {
            let mut call = NodeBuilder::from_node(demand.source().node(self.call_loc));
            call.distinct = true;
            self.inlined_at = demand.target().intern_node(&call);
        }
        let mut chain = smallvec::SmallVec::<[NodeId; 8]>::new();
        let (mut next, mut outer) = (Some(innermost), Value::from(self.inlined_at));
        while let Some(location) = next {
            if let Some(known) = demand.map().get(location) {
                outer = known;
                break;
            }
            // This also ends a chain that loops.
            demand.map().insert(location, self.inlined_at);
            chain.push(location);
            next = demand.source().node(location).child(Field::InlinedAt);
        }
        for location in chain.into_iter().rev() {
            let moved = NodeBuilder::from_node(demand.source().node(location)).with(Field::InlinedAt, outer);
            outer = demand.target().intern_node(&moved).into();
            demand.map().insert(location, outer);
        }
        outer
    }
}
