//! Putting the dump of a loop into the function that it is part of.
//!
//! LLVM prints the loop's preheader, its blocks and its exits. These take the place of their earlier selves and the
//! rest of the function stays, though the pass may have changed that too. A value or a block that is used but is
//! neither printed nor known gets a stand-in.

use ahash::{AHashMap, AHashSet};

use super::bodies::{Draft, Rows, by_origin, plain};
use super::fragment::{Fragment, LoopShape, number_in};
use super::function::Importer;
use super::guess::Votes;
use super::history::{History, ONLY};
use super::matching::Matcher;
use super::module;
use super::outline::{Class, Outline, Place};
use crate::analysis::{Cfg, Dominators, Loops};
use crate::diff::likeness::{Likeness, mix};
use crate::diff::unseen;
use crate::ir::*;
use crate::mapper::MappedInst;
use crate::store::{Tag, Word};
use crate::tables::Tables;
use crate::vocab::Opcode;

/// Imports the loop. False if the function has no loop that it can be a later version of.
pub(super) fn import(importer: &mut Importer, history: &mut History, id: GlobalId, fragment: &Fragment<'_>) -> bool {
    let mut votes = Votes::default();
    let (Some(before), Some(mut new)) = (history.body(id), importer.outline(history, id, fragment, &mut votes)) else {
        return false;
    };
    let old = Outline::new(View::packed(&history.tables, before.columns()), ONLY, &mut importer.likeness);
    let new_numbers = take_numbers(&mut new);
    let sides = Sides { old_numbers: numbers(&old), new_numbers, old: &old, new: &new, shape: fragment.shape };
    let Some(region) = sides.find_loop() else { return false };
    let partners = sides.pair(&region);
    votes.of_bodies(&old, &new, &partners);
    let plan = sides.plan(&region, &partners, &mut importer.likeness);
    let new_numbers = sides.new_numbers;

    importer.map_globals(history, fragment, Some(id));
    importer.guess(history, fragment, id, votes);
    for (item, _) in new.items.iter().zip(&new_numbers).filter(|(_, number)| number.is_some()) {
        importer.map.insert(new.view.name_of(item.value), Value::NONE);
    }
    let mut dumped = Rows::default();
    let mut mapper = module::mapper(&fragment.module, &mut history.tables, &mut importer.map);
    for item in &new.items {
        dumped.push_mapped(&mut mapper, &new.view, item.value, |local| plan.names[new.place(local)]);
    }
    drop(mapper);
    let earlier = history.rows(id);
    let draft = plan.assemble(&mut history.tables, &earlier, &dumped);
    history.define(id, history.tables.global(id), Some(&draft));
    true
}

/// The number that each local has in the function's text.
fn numbers(outline: &Outline<'_>) -> Vec<Option<usize>> {
    let mut next = 0..;
    let is_numbered =
        |value: Value| outline.view.name_of(value).is_none() && outline.view.type_of(value) != TypeId::VOID;
    outline.items.iter().map(|item| if is_numbered(item.value) { next.next() } else { None }).collect()
}

/// The number that each local of a loop has in the dump. The name that stood for it is forgotten.
fn take_numbers(outline: &mut Outline<'_>) -> Vec<Option<usize>> {
    let view = outline.view;
    let take = |item: &mut super::outline::Item| {
        number_in(view.tables.str(view.name_of(item.value))).inspect(|_| item.name = 0)
    };
    outline.items.iter_mut().map(take).collect()
}

struct Sides<'a> {
    old: &'a Outline<'a>,
    /// Its arguments are the values and labels that it uses without defining them.
    new: &'a Outline<'a>,
    old_numbers: Vec<Option<usize>>,
    new_numbers: Vec<Option<usize>>,
    shape: LoopShape,
}

/// The blocks of the earlier function that a dump can show.
struct Region {
    header: Place,
    inside: AHashSet<Place>,
    /// The blocks outside that lead to the header.
    entries: Vec<Place>,
    exits: Vec<Place>,
}

impl Sides<'_> {
    fn have_one_label(&self, old: Place, new: Place) -> bool {
        self.old.items[old].name == self.new.items[new].name && self.old_numbers[old] == self.new_numbers[new]
    }

    /// The earlier loop that has most in common with the dump's.
    fn find_loop(&self) -> Option<Region> {
        let (old, new) = (self.old, self.new);
        let dumped: Vec<Place> = new.blocks().skip(self.shape.has_preheader.into()).take(self.shape.blocks).collect();
        let keys = |outline: &Outline<'_>, block: Place| {
            let items = (block..outline.contents(block).end).map(|place| &outline.items[place]);
            items.filter(|item| !item.is_record()).map(|item| mix(item.gist, item.name)).collect::<Vec<_>>()
        };
        let mut wanted = AHashMap::<u64, usize>::new();
        dumped.iter().flat_map(|&block| keys(new, block)).for_each(|key| *wanted.entry(key).or_default() += 1);
        let size: usize = wanted.values().sum();

        let cfg = Cfg::new(&old.view, old.func);
        let loops = Loops::new(&cfg, &Dominators::new(&cfg));
        let mut members = AHashMap::<Place, Vec<Place>>::new();
        for block in old.view.blocks(old.func) {
            for header in std::iter::successors(loops.innermost(block), |&header| loops.enclosing(header)) {
                members.entry(old.place(header.into())).or_default().push(old.place(block.into()));
            }
        }
        let first = *dumped.first()?;
        let rank = |(&header, blocks): (&Place, &Vec<Place>)| {
            let (mut seen, mut own_size, mut common) = (AHashMap::<u64, usize>::new(), 0, 0);
            for key in blocks.iter().flat_map(|&block| keys(old, block)) {
                own_size += 1;
                if let Some(&count) = wanted.get(&key) {
                    let used = seen.entry(key).or_default();
                    (common, *used) = (common + usize::from(*used < count), *used + 1);
                }
            }
            let is_namesake = new.items[first].name != 0 && self.have_one_label(header, first);
            let distance = self.old_numbers[header]
                .zip(self.new_numbers[first])
                .map_or(usize::MAX, |(old, new)| old.abs_diff(new));
            (is_namesake || 2 * common >= size.min(own_size)).then_some((
                !is_namesake,
                own_size + size - 2 * common,
                distance,
                header,
            ))
        };
        let (.., header) = members.iter().filter_map(rank).min()?;

        let inside: AHashSet<Place> = members[&header].iter().copied().collect();
        let block = |place: Place| BlockId(old.items[place].value.0);
        let outside = |blocks: &[BlockId]| -> Vec<Place> {
            blocks.iter().map(|&block| old.place(block.into())).filter(|place| !inside.contains(place)).collect()
        };
        let exits = members[&header].iter().flat_map(|&member| outside(cfg.successors(block(member)))).collect();
        Some(Region { header, entries: outside(cfg.predecessors(block(header))), exits, inside })
    }

    fn pair(&self, region: &Region) -> Vec<Option<Place>> {
        let (old, new) = (self.old, self.new);
        let (old_entry, new_first) = (old.arg_count(), new.arg_count());
        let shows_entry =
            self.shape.starts_at_entry || (new.items[new_first].name != 0 && self.have_one_label(old_entry, new_first));
        let around = region.entries.iter().filter(|_| self.shape.has_preheader).chain(&region.exits);
        let mut blocks: Vec<Place> =
            region.inside.iter().chain(around).copied().filter(|&block| block != old_entry).collect();
        blocks.extend(shows_entry.then_some(old_entry));
        blocks.sort_unstable();
        blocks.dedup();
        let mut takes_part = vec![false; old.items.len()];
        blocks.iter().for_each(|&block| takes_part[block..old.contents(block).end].fill(true));

        let mut matcher = Matcher::new(old, new, |place| takes_part[place]);
        let labelled: AHashMap<_, Place> =
            blocks.iter().map(|&block| ((old.items[block].name, self.old_numbers[block]), block)).collect();
        for block in new.blocks() {
            let is_entry = shows_entry && block == new_first;
            let namesake = labelled.get(&(new.items[block].name, self.new_numbers[block])).copied();
            let Some(earlier) =
                if is_entry { Some(old_entry) } else { namesake }.filter(|&earlier| matcher.are_open(earlier, block))
            else {
                continue;
            };
            let shapes = |outline: &Outline<'_>, block: Place| {
                outline.contents(block).map(|place| outline.items[place].shape).collect::<Vec<_>>()
            };
            let is_unchanged = shapes(old, earlier) == shapes(new, block);
            if is_unchanged {
                old.contents(earlier).zip(new.contents(block)).for_each(|(old, new)| matcher.pair(old, new));
            }
            if is_unchanged || is_entry || new.items[block].name != 0 {
                matcher.pair(earlier, block);
            }
        }
        let mut partners = matcher.finish();

        // A block outside the loop that the dump does not clearly show stays, with all that it holds.
        let mut shown = region.inside.clone();
        for block in new.blocks() {
            let Some(earlier) = partners[block] else { continue };
            let kept = new
                .contents(block)
                .filter(|&place| partners[place].is_some_and(|from| old.items[from].block == earlier));
            let is_clear = self.have_one_label(earlier, block) || earlier == old_entry;
            if is_clear
                || (2 * kept.count() > old.contents(earlier).len() && old.items[earlier].name == new.items[block].name)
            {
                shown.insert(earlier);
            }
        }
        for partner in &mut partners {
            partner.take_if(|&mut from| {
                !shown.contains(&if old.items[from].class == Class::Block { from } else { old.items[from].block })
            });
        }
        partners
    }

    /// For each value or label that the dump uses without defining it, the earlier local that it is.
    fn free_locals(&self, partners: &[Option<Place>], likeness: &mut Likeness) -> Vec<Option<Place>> {
        let (old, new) = (self.old, self.new);
        let mut votes = AHashMap::<(Place, Place), usize>::new();
        for (place, partner) in partners.iter().enumerate().filter_map(|(place, partner)| Some((place, (*partner)?))) {
            let operands = new.operands(place).zip(old.operands(partner)).filter_map(|(new, old)| new.zip(old));
            let is_alike = old.items[partner].shape == new.items[place].shape;
            operands
                .filter(|&(free, _)| free < new.arg_count())
                .for_each(|pair| *votes.entry(pair).or_default() += 1 + usize::from(is_alike));
        }
        // Numbers move only from the first place where something was added or removed.
        let first_shown = partners.iter().flatten().filter_map(|&place| self.old_numbers[place]).min().unwrap_or(0);
        let labelled: AHashMap<_, Place> =
            (0..old.items.len()).map(|place| ((old.items[place].name, self.old_numbers[place]), place)).collect();
        let is_steady = new.blocks().all(|block| {
            partners[block].is_some_and(|earlier| self.have_one_label(earlier, block) || earlier == old.arg_count())
        });
        for free in 0..new.arg_count() {
            let Some(&namesake) = labelled.get(&(new.items[free].name, self.new_numbers[free])) else { continue };
            match self.new_numbers[free] {
                Some(number) if namesake > old.arg_count() => {
                    *votes.entry((free, namesake)).or_default() += usize::from(number < first_shown || is_steady);
                }
                _ => drop(votes.insert((free, namesake), usize::MAX)),
            }
        }
        let mut votes: Vec<_> =
            votes.into_iter().filter(|vote| vote.1 > 0).map(|(pair, count)| (std::cmp::Reverse(count), pair)).collect();
        votes.sort_unstable();
        // What the dump defines is not free, but for an entry block without a label.
        let mut taken: AHashSet<Place> =
            partners.iter().flatten().copied().filter(|&place| place != old.arg_count()).collect();
        let mut found = vec![None; new.arg_count()];
        for (_, (free, earlier)) in votes {
            let is_typed_alike =
                likeness.of(old.view.tables, old.view.type_of(old.items[earlier].value).0) == new.items[free].shape;
            if found[free].is_none()
                && is_typed_alike
                && old.items[earlier].name == new.items[free].name
                && taken.insert(earlier)
            {
                found[free] = Some(earlier);
            }
        }
        found
    }

    fn plan(&self, region: &Region, partners: &[Option<Place>], likeness: &mut Likeness) -> Plan {
        let (old, new) = (self.old, self.new);
        let mut next_origin = old.view.func(old.func).next_origin.index();
        let mut sources = self.free_locals(partners, likeness);
        sources.extend_from_slice(&partners[new.arg_count()..]);
        // If a new exit leads to an unknown block and one old exit is left without a way to it, that is the block.
        let is_label = |place: Place| new.view.type_of(new.items[place].value) == TypeId::LABEL;
        let targets = new.blocks().flat_map(|block| new.operands(new.contents(block).end - 1).flatten());
        let unknown: AHashSet<Place> =
            targets.filter(|&free| free < new.arg_count() && is_label(free) && sources[free].is_none()).collect();
        let placed: AHashSet<Place> = sources.iter().flatten().copied().collect();
        let stranded: AHashSet<Place> = region.exits.iter().copied().filter(|exit| !placed.contains(exit)).collect();
        if let ([free], [exit]) = (&Vec::from_iter(unknown)[..], &Vec::from_iter(stranded)[..])
            && old.items[*exit].name == new.items[*free].name
        {
            sources[*free] = Some(*exit);
        }
        let name = |(place, source): (Place, &Option<Place>)| match *source {
            Some(earlier) => by_origin(old.items[earlier].value, old.origin(earlier)),
            None => {
                next_origin += 1;
                Value(Word::new(if is_label(place) { Tag::Block } else { Tag::Inst }, next_origin - 1))
            }
        };
        let names: Vec<Value> = sources.iter().enumerate().map(name).collect();

        // A new block follows the one before it in the dump.
        let (mut replacements, mut waiting, mut last) = (AHashMap::<Place, Vec<Place>>::new(), Vec::new(), None);
        for block in new.blocks() {
            waiting.push(block);
            last = partners[block].or(last);
            if let Some(earlier) = last {
                replacements.entry(earlier).or_default().append(&mut waiting);
            }
        }
        replacements.entry(region.header).or_default().append(&mut waiting);
        let mut pieces = vec![Piece::Kept(0..old.arg_count())];
        for block in old.blocks() {
            match replacements.get(&block).filter(|blocks| !blocks.is_empty()) {
                Some(blocks) => {
                    pieces.extend(blocks.iter().map(|&block| Piece::Dumped(block..new.contents(block).end)))
                }
                None if region.inside.contains(&block) => {}
                None => pieces.push(Piece::Kept(block..old.contents(block).end)),
            }
        }
        let first = new.arg_count();
        let header = by_origin(old.items[region.header].value, old.origin(region.header));
        let entries = region.entries.iter().map(|&block| old.contents(block).end - 1).collect();
        Plan { pieces, header, way_in: names[first], entries, names, next_origin }
    }
}

/// Consecutive rows of the earlier function or of the dump.
enum Piece {
    Kept(std::ops::Range<Place>),
    Dumped(std::ops::Range<Place>),
}

struct Plan {
    pieces: Vec<Piece>,
    /// What stands for each item of the dump, by origin.
    names: Vec<Value>,
    /// The earlier branches at `entries` lead to the dump's first block in place of the earlier header.
    header: Value,
    way_in: Value,
    entries: Vec<Place>,
    next_origin: usize,
}

impl Plan {
    fn assemble(mut self, tables: &mut Tables, earlier: &Rows, dumped: &Rows) -> Draft {
        let mut rows: Vec<(Value, MappedInst, Vec<Value>)> = Vec::new();
        for piece in &self.pieces {
            let (source, places, is_kept) = match piece {
                Piece::Kept(places) => (earlier, places, true),
                Piece::Dumped(places) => (dumped, places, false),
            };
            for place in places.clone() {
                let (local, inst, operands) = source.get(place);
                let leads_in = is_kept && self.entries.contains(&place);
                let redirect =
                    |&operand: &Value| if leads_in && operand == self.header { self.way_in } else { operand };
                rows.push((local, inst, operands.iter().map(redirect).collect()));
            }
        }
        let mut is_defined = vec![false; self.next_origin];
        rows.iter().for_each(|row| is_defined[row.0.0.index()] = true);
        let used = rows.iter().flat_map(|row| &row.2).filter(|operand| operand.is_local());
        let missing: Vec<Value> =
            used.filter(|local| !std::mem::replace(&mut is_defined[local.0.index()], true)).copied().collect();

        let mut types = AHashMap::new();
        if !missing.is_empty() {
            types.extend(earlier.iter().chain(dumped.iter()).map(|(local, inst, _)| (local, inst.ty)));
        }
        let (mut values, mut blocks) = (Vec::new(), Vec::new());
        for local in missing {
            let name = tables.intern_str(format!("{}.{}", unseen::MARK, local.0.index()).as_bytes());
            let (ty, with) =
                (types[&local], |opcode: Opcode, ty, name| MappedInst { op: opcode.into(), ..plain(ty, name) });
            if ty == TypeId::LABEL {
                let end = InstId::new(self.next_origin).into();
                self.next_origin += 1;
                blocks.extend([
                    (local, plain(ty, name), Vec::new()),
                    (end, with(Opcode::Unreachable, TypeId::VOID, StrId::NONE), Vec::new()),
                ]);
            } else {
                values.push((local, with(Opcode::Freeze, ty, name), vec![tables.poison(ty)]));
            }
        }
        let entry = rows.iter().position(|row| row.0.as_block().is_some()).map_or(0, |entry| entry + 1);
        rows.splice(entry..entry, values);
        let mut draft = Draft { rows: Rows::default(), next_origin: Origin::new(self.next_origin) };
        rows.into_iter().chain(blocks).for_each(|(local, inst, operands)| draft.rows.push(local, inst, operands));
        draft
    }
}
