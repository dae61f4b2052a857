//! The optimistic fixpoint that every kind of fact shares.
//!
//! A kind turns each body into *rules*, each of which caps one node by a constant or by a monotone function of up to
//! two others. Every node starts at the best state, and a worklist lowers nodes until all rules hold, so a guess is
//! rechecked whenever anything that it rests on changes.

use std::collections::VecDeque;

use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use ecsir_engine::{Attr, AttrKind, AttrPosition, InstId};

use super::Reason;
use super::declared::Declared;
use super::lattice::Lattice;
use super::notes::Trail;
use super::program::{FactNode, Program, Slot};
use super::rules::{Cause, Grant, Rule, Rules};
use super::summary::{LiveBody, LiveCall};
use super::write::Findings;
use crate::dense::Groups;

/// A kind of fact.
pub trait Kind: Sized + Send + Sync + 'static {
    type State: Lattice;
    /// What a rule needs to know to turn its inputs into a cap.
    type Edge: Copy + Default + Send + Sync;
    /// The attributes that express it. The first names the kind.
    const ATTRS: &'static [AttrKind];
    /// Whether safepoints, which a later pass adds to a function with a collector, would make it false.
    const BREAKS_AT_SAFEPOINTS: bool = false;

    fn applies(slot: &Slot) -> bool;

    /// What the kind's own attributes say.
    fn stated(declared: &Declared) -> Self::State;

    /// What other attributes in the input say.
    fn implied(_program: &Program, _slot: &Slot, _declared: &Declared) -> Self::State {
        Self::State::WORST
    }

    /// The cap that a rule puts on its target. An input that is left out is the worst state.
    fn transfer(_edge: Self::Edge, first: Self::State, second: Self::State) -> Self::State {
        first.join(second)
    }

    /// The attribute that says `state` of the position `at`, and where it goes.
    fn attribute(_state: Self::State, at: AttrPosition) -> Option<(AttrPosition, Attr)> {
        Some((at, Attr::flag(Self::ATTRS[0])))
    }
}

/// What is known of one kind of fact at one position.
#[derive(Component)]
pub struct State<K: Kind> {
    /// What the rules allow: assumed while the kind is being solved, proved afterwards.
    found: K::State,
    /// What holds whatever the rules say.
    given: K::State,
}

impl<K: Kind> Default for State<K> {
    fn default() -> Self {
        Self { found: K::State::WORST, given: K::State::WORST }
    }
}

/// The system parameter for reading a kind that was solved earlier.
#[derive(SystemParam)]
pub struct Solved<'w, 's, K: Kind> {
    states: Query<'w, 's, &'static State<K>>,
}

impl<K: Kind> Solved<'_, '_, K> {
    pub fn states(&self) -> States<'_, K> {
        States(self.states.contiguous_iter().ok().and_then(|mut tables| tables.next()).unwrap_or_default())
    }
}

/// One kind's state for each position.
pub struct States<'a, K: Kind>(&'a [State<K>]);

impl<K: Kind> States<'_, K> {
    /// All that holds.
    #[inline]
    pub fn of(&self, node: FactNode) -> K::State {
        self.0.get(node.index()).map_or(K::State::WORST, |state| state.found.join(state.given))
    }

    /// What holds of a call as a whole, by its own attributes or its callee's state.
    #[inline]
    pub fn at_call(&self, site: &LiveCall<'_>) -> K::State {
        K::stated(site.declared(AttrPosition::Function)).join(self.of(site.callee_node(AttrPosition::Function)))
    }

    /// What holds without taking the position's own attributes at their word.
    #[inline]
    pub fn proved(&self, node: FactNode) -> K::State {
        self.0.get(node.index()).map_or(K::State::WORST, |state| state.found)
    }
}

/// The solved states of the floating values of one chunk.
pub struct Floating<K: Kind> {
    /// By instruction: one more than the index in `states`, or zero.
    numbers: Vec<u32>,
    states: Vec<K::State>,
}

impl<K: Kind> Floating<K> {
    /// `None` if no rule spoke of `inst`.
    pub fn of(&self, inst: InstId) -> Option<K::State> {
        Some(self.states[self.numbers.get(inst.index())?.checked_sub(1)? as usize])
    }
}

/// The system parameter with which a kind's system solves it.
#[derive(SystemParam)]
pub struct Solver<'w, 's, K: Kind> {
    program: Res<'w, Program>,
    findings: ResMut<'w, Findings>,
    states: Query<'w, 's, &'static mut State<K>>,
}

impl<K: Kind> Solver<'_, '_, K> {
    /// Gathers the rules of every body in parallel, runs them to a fixpoint, and records what is new.
    pub fn solve(&mut self, scan: impl Fn(&LiveBody<'_>, &mut Rules<K>) + Sync) -> Vec<Floating<K>> {
        let program = &*self.program;
        let mut tables = self.states.contiguous_iter_mut().expect("states are table components");
        let Some(mut positions) = tables.next() else { return Vec::new() };
        let is_enabled = K::ATTRS.iter().any(|&kind| program.options.is_enabled(kind));
        let mut chunks = program.per_chunk(|chunk| {
            let mut rules = Rules::new(program, chunk);
            for body in program.bodies(chunk).filter(|_| is_enabled) {
                rules.next_body();
                scan(&body, &mut rules);
            }
            rules
        });

        let mut fixpoint = Fixpoint::start(program, &mut positions, is_enabled);
        let starts: Vec<usize> = chunks.iter_mut().map(|chunk| fixpoint.add(chunk)).collect();
        fixpoint.run();
        fixpoint.report(&mut self.findings);
        let floating = chunks.into_iter().zip(starts).map(|(chunk, start)| Floating {
            states: fixpoint.floating[start..][..chunk.floating_count()].to_vec(),
            numbers: chunk.into_numbers(),
        });
        floating.collect()
    }
}

/// How often a node may be lowered before it is given up. Only a count of bytes in a cycle gets that far.
const MAX_LOWERINGS: u8 = 48;

struct Fixpoint<'a, K: Kind> {
    program: &'a Program,
    positions: &'a mut [State<K>],
    /// The nodes that follow the positions.
    floating: Vec<K::State>,
    /// The rules that may yet lower their target.
    rules: Vec<Rule<K>>,
    /// Kept only when explanations are asked for.
    trail: Option<Trail>,
    is_enabled: bool,
}

impl<'a, K: Kind> Fixpoint<'a, K> {
    fn start(program: &'a Program, positions: &'a mut [State<K>], is_enabled: bool) -> Self {
        let trail = program.explain.then(|| Trail::new(K::ATTRS[0], positions.len()));
        let mut fixpoint = Self { program, positions, floating: Vec::new(), rules: Vec::new(), trail, is_enabled };
        for (node, slot) in (0..).map(FactNode).zip(&program.slots).filter(|(_, slot)| K::applies(slot)) {
            let (declared, closure) = (program.declared(node), fixpoint.closure(slot));
            fixpoint.positions[node.index()] = State {
                found: if closure.is_none() { K::State::BEST } else { K::State::WORST },
                given: K::stated(declared).join(K::implied(program, slot, declared)),
            };
            if let (Some(trail), Some(reason)) = (&mut fixpoint.trail, closure) {
                trail.blame(node, Cause::general(reason));
            }
        }
        fixpoint
    }

    /// Why nothing is deduced at `slot`.
    fn closure(&self, slot: &Slot) -> Option<Reason> {
        let symbol = self.program.symbol(slot.function);
        let is_collected = K::BREAKS_AT_SAFEPOINTS && symbol.global.gc.is_some();
        symbol
            .opaque
            .or(is_collected.then_some(Reason::Collector))
            .or((!self.is_enabled).then_some(Reason::SwitchedOff))
    }

    /// Applies a chunk's rules once. Gives the index of its first floating node.
    fn add(&mut self, chunk: &mut Rules<K>) -> usize {
        let start = self.floating.len();
        self.floating.resize(start + chunk.floating_count(), K::State::BEST);
        let (grants, rules) = chunk.take(start);
        for Grant { target, state, cause } in grants {
            let slot = &self.program.slots[target.index()];
            let given = self.positions[target.index()].given;
            if K::applies(slot) && self.closure(slot).is_none() && !given.implies(state) {
                self.positions[target.index()].given = given.join(state);
                self.trail.iter_mut().for_each(|trail| trail.credit(target, cause));
            }
        }
        for rule in rules {
            self.apply(&rule);
            if *self.found(rule.target) != K::State::WORST && (rule.edge.is_some() || self.trail.is_some()) {
                self.rules.push(rule);
            }
        }
        start
    }

    fn run(&mut self) {
        let mut rules = std::mem::take(&mut self.rules);
        rules.retain(|rule| *self.found(rule.target) != K::State::WORST);
        let node_count = self.positions.len() + self.floating.len();
        let readers = Groups::from_pairs(
            node_count,
            rules.iter().zip(0u32..).flat_map(|(rule, index)| {
                rule.inputs
                    .into_iter()
                    .filter(|&input| input != FactNode::UNKNOWN)
                    .map(move |input| (input.index(), index))
            }),
        );
        let (mut lowerings, mut is_queued) = (vec![0u8; node_count], vec![true; rules.len()]);
        let mut queue: VecDeque<u32> = (0..rules.len() as u32).collect();
        while let Some(index) = queue.pop_front() {
            is_queued[index as usize] = false;
            let rule = &rules[index as usize];
            if !self.apply(rule) {
                continue;
            }
            lowerings[rule.target.index()] += 1;
            if lowerings[rule.target.index()] == MAX_LOWERINGS {
                *self.found(rule.target) = K::State::WORST;
                let cause = Cause { reason: Reason::Unsettled, on: FactNode::UNKNOWN, ..rule.cause };
                self.trail.iter_mut().for_each(|trail| trail.blame(rule.target, cause));
            }
            let waiting = readers.get(rule.target.0).iter();
            queue.extend(waiting.filter(|&&reader| !std::mem::replace(&mut is_queued[reader as usize], true)));
        }
        self.rules = rules;
    }

    /// Lowers the rule's target as far as the rule demands, and says whether that changed it.
    #[inline]
    fn apply(&mut self, rule: &Rule<K>) -> bool {
        let [first, second] = rule.inputs.map(|input| self.value(input));
        let cap = rule.edge.map_or(rule.floor, |edge| rule.floor.join(K::transfer(edge, first, second)));
        let found = self.found(rule.target);
        let lowered = found.meet(cap);
        let changed = std::mem::replace(found, lowered) != lowered;
        if changed && let Some(trail) = &mut self.trail {
            trail.blame(rule.target, rule.cause);
        }
        changed
    }

    #[inline]
    fn value(&self, node: FactNode) -> K::State {
        match node.index().checked_sub(self.positions.len()) {
            None => States(self.positions).of(node),
            Some(index) => self.floating.get(index).copied().unwrap_or(K::State::WORST),
        }
    }

    #[inline]
    fn found(&mut self, node: FactNode) -> &mut K::State {
        match node.index().checked_sub(self.positions.len()) {
            None => &mut self.positions[node.index()].found,
            Some(index) => &mut self.floating[index],
        }
    }

    fn report(&mut self, findings: &mut Findings) {
        let program = self.program;
        if let Some(trail) = &mut self.trail {
            let causes = self.rules.iter().map(|rule| (rule.target.index(), rule.cause));
            trail.rest_on(Groups::from_pairs(self.positions.len() + self.floating.len(), causes));
        }
        for (node, slot) in (0..).map(FactNode).zip(&program.slots).filter(|(_, slot)| K::applies(slot)) {
            let State { found, given } = self.positions[node.index()];
            let state = found.join(given);
            let is_new = self.closure(slot).is_none() && !K::stated(program.declared(node)).implies(state);
            let attribute = is_new.then(|| K::attribute(state, slot.at)).flatten();
            let written = attribute.and_then(|(at, attr)| findings.add(program, slot.function, at, attr));
            if let Some(trail) = self.trail.as_ref().filter(|_| program.symbol(slot.function).opaque.is_none()) {
                let is_limited = state != K::State::BEST;
                trail.record(program, &mut findings.notes, node, written, !given.implies(found), is_limited);
            }
        }
    }
}
