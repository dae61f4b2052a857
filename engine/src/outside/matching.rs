//! Which locals of one version of a body are which of another.
//!
//! As in Heckel's method ("A technique for isolating differences between files", 1978), what is unique on both sides
//! is paired, and each pair spreads to its like neighbours: here also to its operands. That is repeated with ever
//! weaker keys on what is left. Each round is linear, and their number is fixed.

use ahash::AHashMap;

use super::outline::{Class, Item, Outline, Place};
use crate::diff::likeness::mix;
use crate::diff::order::in_order;
use crate::ir::Origin;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fate {
    Open,
    /// Takes no part.
    Excluded,
    Paired(u32),
}

/// One version, and what has become of its items.
struct Side<'a> {
    outline: &'a Outline<'a>,
    fates: Vec<Fate>,
    /// The open items in order, and some that have been paired since the last round.
    open: Vec<Place>,
    is_old: bool,
}

/// An open item, as a key sees it.
struct Candidate<'a> {
    side: &'a Side<'a>,
    place: Place,
    item: &'a Item,
    /// The pairs just before and just after the run of open items that it is in.
    neighbours: [u64; 2],
}

impl Side<'_> {
    fn partner(&self, place: Place) -> Option<Place> {
        match self.fates.get(place)? {
            Fate::Paired(partner) => Some(*partner as Place),
            _ => None,
        }
    }

    fn is_open(&self, place: Place) -> bool {
        self.fates.get(place) == Some(&Fate::Open)
    }

    /// A number that both items of a pair have; zero for any other.
    fn pair_number(&self, place: Place) -> u64 {
        self.partner(place).map_or(0, |partner| 1 + if self.is_old { place } else { partner } as u64)
    }

    fn keys(&mut self, key: &impl Fn(&Candidate<'_>) -> Option<u64>) -> Vec<(u64, Place)> {
        self.open.retain(|&place| self.fates[place] == Fate::Open);
        let mut keys = Vec::with_capacity(self.open.len());
        for run in self.open.chunk_by(|left, right| left + 1 == *right) {
            let neighbours = [run[0].wrapping_sub(1), run[run.len() - 1] + 1].map(|place| self.pair_number(place));
            let candidate =
                |place: Place| Candidate { side: self, place, item: &self.outline.items[place], neighbours };
            keys.extend(run.iter().filter_map(|&place| Some((key(&candidate(place))?, place))));
        }
        keys
    }
}

impl Candidate<'_> {
    /// `hash` with the pairs among its operands, if there are any.
    fn wired(&self, hash: u64) -> Option<u64> {
        let operands = self.side.outline.operands(self.place).flatten().map(|operand| self.side.pair_number(operand));
        operands.clone().any(|pair| pair != 0).then(|| operands.fold(hash, mix))
    }

    fn named(&self, hash: u64) -> Option<u64> {
        (self.item.name != 0).then(|| mix(hash, self.item.name))
    }

    fn located(&self, hash: u64) -> Option<u64> {
        (self.item.source != 0).then(|| mix(hash, self.item.source))
    }

    fn is_code(&self) -> bool {
        self.item.class != Class::Block && !self.item.is_record()
    }
}

/// When the items that share a key are paired.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Quota {
    /// Each side has one.
    Unique,
    /// Each side has as many; they are paired in order.
    Equal,
    /// Always, in order, as far as they go.
    Any,
}

pub(super) struct Matcher<'a> {
    old: Side<'a>,
    new: Side<'a>,
    /// The pairs that have not spread yet.
    fresh: Vec<(Place, Place)>,
}

/// For each item of `new`, the item of `old` that it is.
pub(super) fn pair_bodies(old: &Outline<'_>, new: &Outline<'_>) -> Vec<Option<Place>> {
    let in_place: Vec<_> = (0..new.items.len()).map(Some).collect();
    let is_aligned = old.items.iter().map(|item| item.class).eq(new.items.iter().map(|item| item.class));
    let cost_in_place = if is_aligned { cost(old, new, &in_place) } else { usize::MAX };
    if cost_in_place <= 1 {
        return in_place;
    }
    let mut matcher = Matcher::new(old, new, |place| place >= old.arg_count());
    for arg in 0..old.arg_count().min(new.arg_count()) {
        matcher.pair(arg, arg);
    }
    matcher.pair(old.arg_count(), new.arg_count());
    let partners = matcher.finish();
    let own_cost = cost(old, new, &partners);
    if cost_in_place <= own_cost {
        return in_place;
    }
    // In repetitive code, a mere insertion or deletion can mislead the keys.
    let least = old.items.len().abs_diff(new.items.len());
    (own_cost > least)
        .then(|| around_one_gap(old, new).find(|pairs| cost(old, new, pairs) == least))
        .flatten()
        .unwrap_or(partners)
}

/// Some ways to pair the start of each body and the end of each, so that nothing of the shorter is left.
fn around_one_gap(old: &Outline<'_>, new: &Outline<'_>) -> impl Iterator<Item = Vec<Option<Place>>> {
    const TRIES: usize = 16;
    let (old_len, new_len) = (old.items.len(), new.items.len());
    let is_alike = |&(before, after): &(Place, Place)| {
        let from_either_end = |(before, after): (Option<Place>, Option<Place>)| {
            before == after || before.map(|place| old_len - place) == after.map(|place| new_len - place)
        };
        (old.items[before].class, old.items[before].shape) == (new.items[after].class, new.items[after].shape)
            && old.operands(before).zip(new.operands(after)).all(from_either_end)
    };
    let shorter = old_len.min(new_len);
    let start = (0..old_len).zip(0..new_len).take_while(is_alike).count();
    let end = (0..old_len).rev().zip((0..new_len).rev()).take_while(is_alike).count();
    ((shorter - end).max(new.arg_count() + 1)..=start).rev().take(TRIES).map(move |gap| {
        let from_end = |place: Place| (new_len - place <= shorter - gap).then(|| old_len - (new_len - place));
        (0..new_len).map(|place| if place < gap { Some(place) } else { from_end(place) }).collect()
    })
}

/// About how many lines of a diff these pairs lead to.
fn cost(old: &Outline<'_>, new: &Outline<'_>, partners: &[Option<Place>]) -> usize {
    let (mut differing, mut paired, mut last) = (0, 0, 0);
    for (place, partner) in partners.iter().enumerate().filter_map(|(place, partner)| Some((place, (*partner)?))) {
        let operands = new.operands(place).map(|operand| operand.and_then(|operand| partners[operand]));
        let (before, after) = (&old.items[partner], &new.items[place]);
        let moved_in_source = before.source != after.source && before.source != 0 && after.source != 0;
        let is_same = before.shape == after.shape && !moved_in_source && old.operands(partner).eq(operands);
        differing += usize::from(!is_same || partner < last);
        (paired, last) = (paired + 1, partner);
    }
    differing + old.items.len() + new.items.len() - 2 * paired
}

/// The origin of each item of `new`, and the next that is free.
pub(super) fn origins(
    old: Option<&Outline<'_>>,
    new: &Outline<'_>,
    partners: &[Option<Place>],
) -> (Vec<Origin>, Origin) {
    let args = new.arg_count();
    let mut next = old.map_or(0, |old| old.view.func(old.func).next_origin.index()).max(args);
    let origin_of = |place: Place| match old.zip(partners[place]).map(|(old, partner)| old.origin(partner)) {
        _ if place < args => Origin::new(place),
        // A new argument takes the origin of its number.
        Some(origin) if origin.index() >= args => origin,
        _ => {
            next += 1;
            Origin::new(next - 1)
        }
    };
    ((0..new.items.len()).map(origin_of).collect(), Origin::new(next))
}

impl<'a> Matcher<'a> {
    /// Only the items of `old` that `takes_part` accepts are candidates, and no argument of `new`.
    pub fn new(old: &'a Outline<'a>, new: &'a Outline<'a>, takes_part: impl Fn(Place) -> bool) -> Self {
        let side = |outline: &'a Outline<'a>, is_old: bool, takes_part: &dyn Fn(Place) -> bool| {
            let places = 0..outline.items.len();
            let fates = places.clone().map(|place| if takes_part(place) { Fate::Open } else { Fate::Excluded });
            Side { outline, fates: fates.collect(), open: places.collect(), is_old }
        };
        Self {
            old: side(old, true, &takes_part),
            new: side(new, false, &|place| place >= new.arg_count()),
            fresh: Vec::new(),
        }
    }

    pub fn pair(&mut self, old: Place, new: Place) {
        (self.old.fates[old], self.new.fates[new]) = (Fate::Paired(new as u32), Fate::Paired(old as u32));
        self.fresh.push((old, new));
    }

    pub fn are_open(&self, old: Place, new: Place) -> bool {
        self.old.is_open(old) && self.new.is_open(new)
    }

    /// For each item of `new`, the item of `old` that it is.
    pub fn finish(mut self) -> Vec<Option<Place>> {
        let rings = |outline: &Outline<'_>| {
            let near = outline.surroundings(&outline.items.iter().map(|item| item.shape).collect::<Vec<_>>());
            [outline.surroundings(&near), near]
        };
        for (old, new) in rings(self.old.outline).into_iter().zip(rings(self.new.outline)) {
            let around = |open: &Candidate<'_>| if open.side.is_old { old[open.place] } else { new[open.place] };
            self.pair_by(Quota::Unique, |open| open.located(around(open)));
            self.pair_by(Quota::Unique, |open| Some(around(open)));
        }
        self.spread();
        self.round(Quota::Unique, |open| open.named(open.item.shape));
        self.round(Quota::Unique, |open| open.located(open.item.shape));
        self.round(Quota::Unique, |open| open.wired(open.item.shape).filter(|_| open.is_code()));
        self.pair_blocks();
        self.round(Quota::Unique, |open| open.named(open.item.class_hash()));
        self.in_gaps(Quota::Equal, |open| open.wired(open.item.shape));
        self.in_gaps(Quota::Equal, |open| Some(open.item.shape));
        self.round(Quota::Unique, |open| open.located(open.item.class_hash()));
        self.in_gaps(Quota::Equal, |open| open.is_code().then_some(open.item.gist));
        self.in_gaps(Quota::Equal, |open| open.wired(open.item.class_hash()));
        self.pair_blocks();
        self.in_gaps(Quota::Any, |open| open.wired(open.item.shape));
        self.pair_terminators();
        // What is alone between the same two pairs took the other's place.
        let between = |open: &Candidate<'_>, hash: u64| Some(open.neighbours.into_iter().fold(hash, mix));
        self.round(Quota::Unique, |open| between(open, open.item.class_hash()));
        self.round(Quota::Unique, |open| open.wired(0).filter(|_| open.is_code()).and_then(|hash| between(open, hash)));
        self.round(Quota::Unique, |open| open.named(0).filter(|_| open.is_code()));
        self.in_gaps(Quota::Any, |open| open.is_code().then_some(open.item.shape));
        self.pair_blocks();
        self.pair_terminators();
        self.prefer_staying();
        (0..self.new.fates.len()).map(|place| self.new.partner(place)).collect()
    }

    /// Pairs by `key` among the items that follow the same pair, and then among those that precede the same.
    fn in_gaps(&mut self, quota: Quota, key: impl Fn(&Candidate<'_>) -> Option<u64>) {
        for end in 0..2 {
            self.round(quota, |open| Some(mix(key(open).filter(|_| open.neighbours[end] != 0)?, open.neighbours[end])));
        }
    }

    fn round(&mut self, quota: Quota, key: impl Fn(&Candidate<'_>) -> Option<u64>) {
        self.pair_by(quota, key);
        self.spread();
    }

    fn pair_by(&mut self, quota: Quota, key: impl Fn(&Candidate<'_>) -> Option<u64>) {
        if self.old.open.is_empty() || self.new.open.is_empty() {
            return;
        }
        let [mut old, mut new] = [&mut self.old, &mut self.new].map(|side| side.keys(&key));
        old.sort_unstable();
        new.sort_unstable();
        let same_key = |left: &(u64, Place), right: &(u64, Place)| left.0 == right.0;
        let mut old_groups = old.chunk_by(same_key).peekable();
        for new in new.chunk_by(same_key) {
            while old_groups.next_if(|old| old[0].0 < new[0].0).is_some() {}
            let Some(old) = old_groups.next_if(|old| old[0].0 == new[0].0) else { continue };
            if quota == Quota::Any || (old.len() == new.len() && (quota == Quota::Equal || old.len() == 1)) {
                old.iter().zip(new).for_each(|(old, new)| self.pair(old.1, new.1));
            }
        }
    }

    fn spread(&mut self) {
        let (old_outline, new_outline) = (self.old.outline, self.new.outline);
        // In program order, so that no hash value decides between two claims.
        self.fresh.sort_unstable();
        // An operand says more than a neighbour, so every pair spreads to its operands first.
        let (mut to_operands, mut to_neighbours) = (0, 0);
        while to_neighbours < self.fresh.len() {
            while let Some(&(old, new)) = self.fresh.get(to_operands) {
                to_operands += 1;
                let is_alike = old_outline.items[old].shape == new_outline.items[new].shape;
                let operands = old_outline.operands(old).zip(new_outline.operands(new)).filter(|_| is_alike);
                for (old, new) in operands.filter_map(|(old, new)| old.zip(new)) {
                    // A branch may have been sent elsewhere, and all blocks look alike.
                    if old_outline.items[old].class != Class::Block {
                        self.pair_if_alike(old, new);
                    }
                }
            }
            let (old, new) = self.fresh[to_neighbours];
            to_neighbours += 1;
            self.pair_if_alike(old + 1, new + 1);
            self.pair_if_alike(old.wrapping_sub(1), new.wrapping_sub(1));
        }
        self.fresh.clear();
    }

    /// Where one of two equal instructions went, the other stayed in its place rather than moved to it.
    fn prefer_staying(&mut self) {
        let pairs: Vec<_> = (0..self.new.fates.len()).filter_map(|new| Some((self.new.partner(new)?, new))).collect();
        let stays = in_order(&pairs.iter().map(|pair| pair.0).collect::<Vec<_>>());
        // For each pair, the old place of the next that stays.
        let mut limits = vec![self.old.fates.len(); pairs.len() + 1];
        (0..pairs.len())
            .rev()
            .for_each(|index| limits[index] = if stays[index] { pairs[index].0 } else { limits[index + 1] });
        let (before, after, mut from) = (self.old.outline, self.new.outline, 0);
        for (index, &(old, new)) in pairs.iter().enumerate() {
            const REACH: usize = 16;
            let operands = |outline: &Outline<'_>, side: &Side<'_>, place: Place| -> Vec<u64> {
                outline.operands(place).flatten().map(|operand| side.pair_number(operand)).collect()
            };
            let is_twin = |&twin: &Place| {
                let (item, wanted) = (&before.items[twin], &after.items[new]);
                self.old.is_open(twin)
                    && (item.class, item.shape) == (wanted.class, wanted.shape)
                    && matches!(item.class, Class::Inst(_))
                    && (wanted.source == 0 || wanted.source == item.source || wanted.source != before.items[old].source)
                    && (wanted.name == 0 || wanted.name == item.name || wanted.name != before.items[old].name)
                    && operands(before, &self.old, twin) == operands(after, &self.new, new)
            };
            if stays[index] {
                from = old + 1;
            } else if let Some(twin) = (from..limits[index]).take(REACH).find(is_twin) {
                self.old.fates[old] = Fate::Open;
                self.pair(twin, new);
                from = twin + 1;
            }
        }
    }

    fn pair_if_alike(&mut self, old: Place, new: Place) {
        if !self.are_open(old, new) {
            return;
        }
        let (before, after) = (&self.old.outline.items[old], &self.new.outline.items[new]);
        let contradict = |operands: (Option<Place>, Option<Place>)| match operands {
            (Some(old), Some(new)) if self.new.fates[new] != Fate::Excluded => {
                self.old.pair_number(old) != self.new.pair_number(new)
            }
            _ => false,
        };
        let is_alike = match before.class {
            // Which block comes next says nothing, so a block goes with its first instruction.
            Class::Block => self.old.partner(old + 1) == Some(new + 1) || self.are_alike_heads(old, new),
            _ => before.source == after.source || before.source == 0 || after.source == 0,
        };
        if before.class == after.class
            && before.shape == after.shape
            && is_alike
            && !self.old.outline.operands(old).zip(self.new.outline.operands(new)).any(contradict)
        {
            self.pair(old, new);
        }
    }

    fn are_alike_heads(&self, old: Place, new: Place) -> bool {
        self.are_open(old + 1, new + 1)
            && self.old.outline.items[old + 1].shape == self.new.outline.items[new + 1].shape
    }

    /// Pairs each block with the one that gave it most instructions.
    fn pair_blocks(&mut self) {
        let mut votes = AHashMap::<(Place, Place), usize>::new();
        let (old, new) = (self.old.outline, self.new.outline);
        for &block in self.new.open.iter().filter(|&&place| new.items[place].class == Class::Block) {
            let sources = new.contents(block).filter_map(|place| Some(old.items[self.new.partner(place)?].block));
            sources.for_each(|source| *votes.entry((source, block)).or_default() += 1);
        }
        let mut votes: Vec<_> = votes.into_iter().map(|(pair, count)| (std::cmp::Reverse(count), pair)).collect();
        votes.sort_unstable();
        for (_, (old, new)) in votes {
            if self.are_open(old, new) {
                self.pair(old, new);
            }
        }
        self.spread();
    }

    fn pair_terminators(&mut self) {
        self.round(Quota::Unique, |open| {
            let ends_block = matches!(open.item.class, Class::Inst(opcode) if opcode.is_terminator());
            let block = open.side.pair_number(open.item.block);
            (ends_block && block != 0).then(|| mix(block, open.item.class_hash()))
        });
    }
}
