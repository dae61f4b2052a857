//! Why a value is live: the way to its nearest use.

use std::collections::VecDeque;

use ahash::AHashMap;
use ecsir_engine::analysis::Cfg;
use ecsir_engine::{BlockId, InstId, Opcode, Value, View};

/// One use of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    pub user: InstId,
    /// Where the value is needed: the user's block, or for a phi the block that the value comes from.
    pub block: BlockId,
    /// The operand's position.
    pub operand: usize,
}

impl Use {
    /// Every use of an argument or instruction in the function, in program order.
    pub fn all<'a>(view: &'a View<'_>, cfg: &'a Cfg) -> impl Iterator<Item = (Value, Self)> + 'a {
        cfg.blocks().iter().flat_map(|&block| view.insts(block)).flat_map(|user| Self::by(view, user))
    }

    /// The uses of arguments and instructions that `user` makes.
    pub fn by<'a>(view: &View<'a>, user: InstId) -> impl Iterator<Item = (Value, Self)> + use<'a> {
        let (operands, is_phi, home) = (view.operands(user), view.opcode(user) == Opcode::Phi, view.parent(user));
        let locals = operands.iter().enumerate().filter(|(_, value)| value.is_local() && value.as_block().is_none());
        locals.map(move |(operand, &value)| {
            (value, Self { user, block: if is_phi { BlockId(operands[operand + 1].0) } else { home }, operand })
        })
    }
}

/// A way to a use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NextUse {
    pub user: InstId,
    /// The blocks entered on the way, ending with the user's; empty if it is further down the same block.
    pub path: Vec<BlockId>,
}

/// The way to the nearest use of one value from anywhere, found by one search backwards from all of its uses.
pub struct NextUses {
    definition: Option<InstId>,
    /// The users that need the value in each block, in order, and then the phis that take it from there.
    users: AHashMap<BlockId, Vec<InstId>>,
    /// For each block that the value is live into: how many edges away a use is, and the block to go to next.
    steps: AHashMap<BlockId, (u32, BlockId)>,
}

impl NextUses {
    /// `definition` is `None` for an argument. `uses` are in program order.
    pub fn new(view: &View<'_>, cfg: &Cfg, definition: Option<InstId>, uses: impl IntoIterator<Item = Use>) -> Self {
        let home = definition.map(|inst| view.parent(inst));
        let (mut users, mut steps, mut queue) = (AHashMap::<_, Vec<_>>::new(), AHashMap::new(), VecDeque::new());
        for Use { user, block, .. } in uses {
            users.entry(block).or_default().push(user);
            if Some(block) != home && steps.insert(block, (0, BlockId::NONE)).is_none() {
                queue.push_back((block, 0));
            }
        }
        users.values_mut().for_each(|users| users.sort_by_key(|&user| view.opcode(user) == Opcode::Phi));
        while let Some((block, distance)) = queue.pop_front() {
            for &source in cfg.predecessors(block).iter().filter(|&&source| Some(source) != home) {
                steps.entry(source).or_insert_with(|| {
                    queue.push_back((source, distance + 1));
                    (distance + 1, block)
                });
            }
        }
        Self { definition, users, steps }
    }

    /// The way from just after `inst`. `place` gives numbers that grow down a block.
    pub fn after(&self, view: &View<'_>, cfg: &Cfg, inst: InstId, place: impl Fn(InstId) -> usize) -> Option<NextUse> {
        let (block, here) = (view.parent(inst), place(inst));
        if self.definition.is_some_and(|own| view.parent(own) == block && place(own) > here) {
            return None;
        }
        let users = self.users.get(&block).map_or(&[][..], Vec::as_slice);
        let passed = users.partition_point(|&user| view.opcode(user) != Opcode::Phi && place(user) <= here);
        if let Some(&user) = users.get(passed) {
            return Some(Self::arrive(view, user, Vec::new()));
        }
        let onward = cfg.successors(block).iter().filter_map(|&next| Some((self.steps.get(&next)?.0, next)));
        self.on_entry(view, onward.min_by_key(|&(distance, _)| distance)?.1)
    }

    /// The way from the top of `block`, which is the first of its path.
    pub fn on_entry(&self, view: &View<'_>, block: BlockId) -> Option<NextUse> {
        let (mut path, mut last) = (vec![block], block);
        while let Some(next) = self.steps.get(&last)?.1.some() {
            path.push(next);
            last = next;
        }
        Some(Self::arrive(view, self.users[&last][0], path))
    }

    fn arrive(view: &View<'_>, user: InstId, mut path: Vec<BlockId>) -> NextUse {
        path.extend((view.opcode(user) == Opcode::Phi).then(|| view.parent(user)));
        NextUse { user, path }
    }
}
