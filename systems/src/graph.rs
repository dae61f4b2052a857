//! Strongly connected components, by Tarjan's algorithm.

use crate::dense::Groups;

/// The strongly connected components of a directed graph.
#[derive(Clone, Debug, Default)]
pub struct Components {
    component: Vec<u32>,
    order: Vec<u32>,
}

impl Components {
    /// Of the graph in which each node's group is its successors.
    pub fn new(successors: &Groups<u32>) -> Self {
        const NONE: u32 = u32::MAX;
        let len = successors.group_count();
        let (mut component, mut order) = (vec![NONE; len], Vec::with_capacity(len));
        // For a node on `open`, the lowest place there that it is known to reach.
        let (mut lowest, mut open) = (vec![NONE; len], Vec::new());
        let (mut path, mut count) = (Vec::new(), 0);
        for root in 0..len {
            let mut unvisited = (lowest[root] == NONE).then_some(root);
            loop {
                if let Some(node) = unvisited.take() {
                    lowest[node] = open.len() as u32;
                    path.push((node, open.len(), successors.get(node as u32)));
                    open.push(node as u32);
                }
                let Some((node, place, rest)) = path.last_mut() else { break };
                match rest.first().map(|&next| next as usize) {
                    Some(next) if lowest[next] == NONE => unvisited = Some(next),
                    Some(next) => {
                        if component[next] == NONE {
                            lowest[*node] = lowest[*node].min(lowest[next]);
                        }
                        *rest = &rest[1..];
                    }
                    None => {
                        if lowest[*node] as usize == *place {
                            order.extend(
                                open.drain(*place..).rev().inspect(|&member| component[member as usize] = count),
                            );
                            count += 1;
                        }
                        path.pop();
                    }
                }
            }
        }
        Self { component, order }
    }

    /// The number of a node's component. No edge leads to a component with a higher number.
    #[inline]
    pub fn of(&self, node: usize) -> u32 {
        self.component[node]
    }

    /// Every node, by component: successors first, as far as cycles allow.
    pub fn order(&self) -> &[u32] {
        &self.order
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn components_agree_with_the_transitive_closure() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let len = random.usize(1..12);
            let edges: Vec<(usize, u32)> =
                (0..random.usize(0..20)).map(|_| (random.usize(..len), random.usize(..len) as u32)).collect();
            let mut reaches: Vec<u32> = (0..len).map(|node| 1 << node).collect();
            for _ in 0..len {
                edges.iter().for_each(|&(from, to)| reaches[from] |= reaches[to as usize]);
            }
            let components = Components::new(&Groups::from_pairs(len, edges.iter().copied()));
            for (left, right) in (0..len).flat_map(|left| (0..len).map(move |right| (left, right))) {
                assert_eq!(components.of(left) == components.of(right), reaches[left] == reaches[right]);
            }
            assert!(edges.iter().all(|&(from, to)| components.of(from) >= components.of(to as usize)));
            assert!(components.order().is_sorted_by_key(|&node| components.of(node as usize)));
        }
    }
}
