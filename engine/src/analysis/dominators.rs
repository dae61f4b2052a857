//! The dominator tree, by Lengauer and Tarjan's algorithm with path compression.

use std::ops::Range;
use std::sync::OnceLock;

use bevy_ecs::component::Component;

use super::cfg::{Adjacency, Numbering};
use super::{Cfg, NONE, reset};
use crate::ir::BlockId;

/// Which blocks lie on every path from the entry to another. Queries take constant time.
#[derive(Component, Clone, Debug, Default)]
#[component(storage = "SparseSet")]
pub struct Dominators {
    numbering: Numbering,
    /// By block number.
    nodes: Vec<TreeNode>,
    /// Few users ask, so this is made on demand.
    children: OnceLock<Adjacency>,
    preorder: Vec<BlockId>,
    /// By place in the graph's preorder.
    vertices: Vec<Vertex>,
    path: Vec<u32>,
}

#[derive(Clone, Copy, Debug)]
struct TreeNode {
    parent: BlockId,
    parent_number: u32,
    level: u32,
    /// The subtree is this run of the tree's preorder. An unreachable block has an empty one past all others.
    start: u32,
    size: u32,
}

/// The algorithm's state for one block. Every field is a place in the graph's preorder.
#[derive(Clone, Copy, Debug)]
struct Vertex {
    ancestor: u32,
    semi: u32,
    /// The vertex of least `semi` between this one and `ancestor`.
    label: u32,
    idom: u32,
    /// The list of vertices that this one semidominates, and this one's link in another's list.
    bucket: u32,
    next_in_bucket: u32,
}

impl Dominators {
    pub fn new(cfg: &Cfg) -> Self {
        let mut dominators = Self::default();
        dominators.compute(cfg);
        dominators
    }

    /// Becomes the tree of `cfg`.
    pub fn compute(&mut self, cfg: &Cfg) {
        self.numbering.assign(cfg.blocks());
        self.find_parents(cfg);
        self.lay_out_tree(cfg);
    }

    fn find_parents(&mut self, cfg: &Cfg) {
        self.vertices.clear();
        self.vertices.extend(cfg.preorder.iter().zip(0..).map(|(&(_, parent), own)| Vertex {
            ancestor: parent,
            semi: own,
            label: own,
            idom: parent,
            bucket: NONE,
            next_in_bucket: NONE,
        }));
        for own in (1..self.vertices.len()).rev() {
            self.empty_bucket(own);
            let (number, parent) = cfg.preorder[own];
            let mut semi = parent;
            for &source in cfg.predecessor_numbers(number) {
                let source = cfg.preorder_index[source as usize];
                if source <= own as u32 {
                    semi = semi.min(source);
                } else if source != NONE {
                    let least = self.least_above(source, own as u32);
                    semi = semi.min(self.vertices[least as usize].semi);
                }
            }
            self.vertices[own].semi = semi;
            // Most blocks are semidominated by their parent, which is then their dominator.
            if semi != parent {
                self.vertices[own].next_in_bucket =
                    std::mem::replace(&mut self.vertices[semi as usize].bucket, own as u32);
            }
        }
        if !self.vertices.is_empty() {
            self.empty_bucket(0);
        }
        for own in 1..self.vertices.len() {
            let Vertex { semi, idom, .. } = self.vertices[own];
            if idom != semi {
                self.vertices[own].idom = self.vertices[idom as usize].idom;
            }
        }
    }

    /// Gives each vertex that `own` semidominates its dominator, or a vertex with the same dominator.
    #[inline]
    fn empty_bucket(&mut self, own: usize) {
        let mut member = self.vertices[own].bucket;
        while member != NONE {
            let least = self.least_above(member, own as u32);
            let idom = if self.vertices[least as usize].semi < own as u32 { least } else { own as u32 };
            self.vertices[member as usize].idom = idom;
            member = self.vertices[member as usize].next_in_bucket;
        }
    }

    /// The vertex of least `semi` on the search tree's path up from `vertex`, among those after `bound`.
    #[inline]
    fn least_above(&mut self, vertex: u32, bound: u32) -> u32 {
        let vertices = &mut self.vertices[..];
        let mut top = vertex;
        while vertices[top as usize].ancestor > bound {
            self.path.push(top);
            top = vertices[top as usize].ancestor;
        }
        while let Some(below) = self.path.pop() {
            let Vertex { ancestor, label, .. } = vertices[top as usize];
            if vertices[label as usize].semi < vertices[vertices[below as usize].label as usize].semi {
                vertices[below as usize].label = label;
            }
            vertices[below as usize].ancestor = ancestor;
            top = below;
        }
        vertices[vertex as usize].label
    }

    fn lay_out_tree(&mut self, cfg: &Cfg) {
        let blocks = cfg.blocks();
        reset(
            &mut self.nodes,
            blocks.len(),
            TreeNode { parent: BlockId::NONE, parent_number: NONE, level: 0, start: NONE, size: 0 },
        );
        let number = |vertex: u32| cfg.preorder[vertex as usize].0 as usize;
        let vertices = &self.vertices;
        let edges = (1..vertices.len() as u32).map(|own| (number(vertices[own as usize].idom), number(own)));
        // A dominator precedes what it dominates, so sizes sum backwards and starts are dealt out forwards.
        for (parent, child) in edges.clone().rev() {
            self.nodes[child].size += 1;
            self.nodes[child].start = self.nodes[parent].size;
            self.nodes[parent].size += self.nodes[child].size;
        }
        reset(&mut self.preorder, vertices.len(), blocks.first().copied().unwrap_or_default());
        if let Some(entry) = self.nodes.first_mut() {
            (entry.start, entry.size) = (0, entry.size + 1);
        }
        for (parent, child) in edges {
            let (above, TreeNode { start: after, size, .. }) = (self.nodes[parent], self.nodes[child]);
            let start = above.start + above.size - after - size;
            self.nodes[child] =
                TreeNode { parent: blocks[parent], parent_number: parent as u32, level: above.level + 1, start, size };
            self.preorder[start as usize] = blocks[child];
        }
        self.children.take();
    }

    #[inline]
    fn number(&self, block: BlockId) -> usize {
        self.numbering.get(block).expect("a block of this function")
    }

    #[inline]
    fn node(&self, block: BlockId) -> &TreeNode {
        &self.nodes[self.number(block)]
    }

    #[inline]
    pub fn is_reachable(&self, block: BlockId) -> bool {
        self.node(block).size != 0
    }

    /// The immediate dominator; `None` for the entry and for unreachable blocks.
    #[inline]
    pub fn parent(&self, block: BlockId) -> Option<BlockId> {
        self.node(block).parent.some()
    }

    /// The blocks that `block` immediately dominates.
    #[inline]
    pub fn children(&self, block: BlockId) -> &[BlockId] {
        let group = || {
            let (mut children, below_entry) = (Adjacency::default(), self.preorder.iter().skip(1));
            children
                .group(self.nodes.len(), below_entry.map(|&child| (self.node(child).parent_number as usize, child)));
            children
        };
        self.children.get_or_init(group).get(self.number(block))
    }

    /// The depth in the tree; zero for the entry and for unreachable blocks.
    #[inline]
    pub fn level(&self, block: BlockId) -> u32 {
        self.node(block).level
    }

    /// By block number: the number of its immediate dominator, and its level. `None` for the entry and for unreachable
    /// blocks.
    #[inline]
    pub fn parent_and_level(&self, number: u32) -> Option<(u32, u32)> {
        let node = &self.nodes[number as usize];
        (node.parent_number != NONE).then_some((node.parent_number, node.level))
    }

    /// The reachable blocks, each directly followed by those that it dominates.
    #[inline]
    pub fn preorder(&self) -> &[BlockId] {
        &self.preorder
    }

    /// Where in [`Dominators::preorder`] the blocks that `block` dominates are, itself first.
    #[inline]
    pub fn subtree(&self, block: BlockId) -> Range<usize> {
        let node = self.node(block);
        let start = (node.start as usize).min(self.preorder.len());
        start..start + node.size as usize
    }

    /// Whether every path from the entry to `block` passes `dominator`. So a block dominates itself, and every block
    /// dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        let (above, below) = (self.node(dominator), self.node(block));
        below.size == 0 || below.start.wrapping_sub(above.start) < above.size
    }

    #[inline]
    pub fn strictly_dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        dominator != block && self.dominates(dominator, block)
    }

    /// Whether every path from the entry to `target` takes one edge, from `source`. If so, that edge dominates what
    /// `target` does. It takes time in proportion to the edges into `target`.
    pub fn edge_dominates_target(&self, cfg: &Cfg, source: BlockId, target: BlockId) -> bool {
        let sources = cfg.predecessors(target);
        sources.iter().filter(|&&other| other == source).count() == 1
            && sources.iter().all(|&other| other == source || self.dominates(target, other))
    }
}
