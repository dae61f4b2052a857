//! Random control flow, often irreducible.

use fastrand::Rng;

/// Regions, each of which becomes one block or more. Region 0 comes first and no edge leads back to it.
pub struct Flow {
    /// The first of a region's successors is a later region. Without any, it returns.
    pub successors: Vec<Vec<usize>>,
}

impl Flow {
    pub fn random(random: &mut Rng, count: usize) -> Self {
        let mut successors = vec![Vec::new(); count];
        // Each region is reached from an earlier one, so those that dominate it are written before it.
        for region in 1..count {
            successors[random.usize(region.saturating_sub(3)..region)].push(region);
        }
        for (region, targets) in successors.iter_mut().enumerate().take(count - 1) {
            if targets.is_empty() && random.u8(..6) != 0 {
                targets.push(random.usize(region + 1..count));
            }
            while !targets.is_empty() && random.bool() {
                targets.push(random.usize(1..count));
            }
        }
        Self { successors }
    }

    /// Whether every path to `region` passes the earlier region `through`.
    pub fn dominates(&self, through: usize, region: usize) -> bool {
        let (mut seen, mut stack) = (vec![false; self.successors.len()], vec![0]);
        while let Some(next) = stack.pop() {
            if next != through && !std::mem::replace(&mut seen[next], true) {
                stack.extend(&self.successors[next]);
            }
        }
        !seen[region]
    }
}
