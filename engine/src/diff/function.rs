//! One function in two stages, row by row.

use ahash::AHashMap;

use super::likeness::Judge;
use super::{Change, Tally, order, symbol, unseen};
use crate::ir::*;
use crate::tables::{Global, Tables};

/// An argument, block, instruction or debug record, with its id in each stage's chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub change: Change,
    pub origin: Origin,
    /// `NONE` if it was added.
    pub before: Value,
    /// `NONE` if it was removed.
    pub after: Value,
}

impl Row {
    /// Whether this row has a line of the earlier stage.
    pub fn is_in_before(&self) -> bool {
        !matches!(self.change, Change::Added | Change::MovedHere)
    }

    /// Whether this row has a line of the later stage.
    pub fn is_in_after(&self) -> bool {
        !matches!(self.change, Change::Removed | Change::MovedAway)
    }
}

/// Both versions of a global, aligned. One without a body has no rows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionDiff {
    /// What became of all but the body: name, linkage, type, attributes, attachments, initializer.
    pub symbol: Change,
    /// Each stage's rows are in its program order. Between two that stay, what left comes before what arrived.
    pub rows: Vec<Row>,
}

/// One stage's side of the comparison.
struct Side<'a> {
    view: View<'a>,
    locals: Vec<(Origin, Value)>,
}

impl<'a> Side<'a> {
    fn new(module: &'a Module, global: Option<Global>) -> Self {
        let Some(body) = global.and_then(|global| global.body) else {
            return Self { view: View::packed(&module.tables, Columns::default()), locals: Vec::new() };
        };
        Self::of_body(module.view(body.chunk), body.func)
    }

    fn of_body(view: View<'a>, func: FuncId) -> Self {
        Self { view, locals: view.locals(func).filter_map(|local| Some((view.origin_of(local)?, local))).collect() }
    }
}

impl FunctionDiff {
    pub fn new(before: &Module, after: &Module, global: GlobalId) -> Self {
        let (old, new) = (symbol(before, global), symbol(after, global));
        let symbol = match (old, new) {
            (None, Some(_)) => Change::Added,
            (Some(_), None) => Change::Removed,
            (Some(old), Some(new)) if symbols_differ(&after.tables, old, new) => Change::Changed,
            (Some(Global { comdat, .. }), Some(_))
                if comdat.is_some() && before.tables.comdat(comdat) != after.tables.comdat(comdat) =>
            {
                Change::Changed
            }
            _ => Change::Same,
        };
        Self { symbol, rows: align(&Side::new(before, old), &Side::new(after, new)) }
    }

    pub fn tally(&self) -> Tally {
        let count = |change: Change| self.rows.iter().filter(|row| row.change == change).count();
        Tally {
            added: count(Change::Added),
            removed: count(Change::Removed),
            changed: count(Change::Changed),
            moved: count(Change::MovedHere),
        }
    }
}

/// Whether two versions of a global differ in anything but the contents of their bodies.
pub fn symbols_differ(tables: &Tables, old: Global, new: Global) -> bool {
    let words = |global: Global| Global { body: None, ..global }.encode();
    old.body.is_some() != new.body.is_some()
        || !(Judge::new(tables).all_agree(&words(old), &words(new)) || unseen::is_global(tables, &old))
}

/// Whether two versions of a body differ.
pub fn bodies_differ(before: (View<'_>, FuncId), after: (View<'_>, FuncId)) -> bool {
    let (before, after) = (Side::of_body(before.0, before.1), Side::of_body(after.0, after.1));
    let mut judge = Judge::new(after.view.tables);
    before.locals.len() != after.locals.len()
        || (before.locals.iter().zip(&after.locals))
            .any(|(old, new)| old.0 != new.0 || !is_same(&mut judge, &before.view, old.1, &after.view, new.1))
}

fn align(before: &Side<'_>, after: &Side<'_>) -> Vec<Row> {
    let old_places: AHashMap<Origin, usize> = before.locals.iter().map(|local| local.0).zip(0..).collect();
    let sources: Vec<Option<usize>> = after.locals.iter().map(|(origin, _)| old_places.get(origin).copied()).collect();
    let mut successors = vec![Value::NONE; before.locals.len()];
    for (&source, &(_, value)) in sources.iter().zip(&after.locals) {
        if let Some(place) = source {
            successors[place] = value;
        }
    }
    let departed = |place: usize| {
        let ((origin, before), after) = (before.locals[place], successors[place]);
        Row { change: if after.is_none() { Change::Removed } else { Change::MovedAway }, origin, before, after }
    };

    let mut stays = order::in_order(&sources.iter().flatten().copied().collect::<Vec<_>>()).into_iter();
    let mut judge = Judge::new(after.view.tables);
    let (mut rows, mut arrived, mut next_old) = (Vec::with_capacity(after.locals.len()), Vec::new(), 0);
    for (&source, &(origin, new)) in sources.iter().zip(&after.locals) {
        let old = source.map_or(Value::NONE, |place| before.locals[place].1);
        let row = |change| Row { change, origin, before: old, after: new };
        match source {
            None => arrived.push(row(Change::Added)),
            Some(_) if stays.next() != Some(true) => arrived.push(row(Change::MovedHere)),
            Some(place) => {
                rows.extend((next_old..place).map(departed).chain(arrived.drain(..)));
                rows.push(row(if is_same(&mut judge, &before.view, old, &after.view, new) {
                    Change::Same
                } else {
                    Change::Changed
                }));
                next_old = place + 1;
            }
        }
    }
    rows.extend((next_old..before.locals.len()).map(departed).chain(arrived));
    rows
}

fn is_same(judge: &mut Judge<'_>, before: &View<'_>, old: Value, after: &View<'_>, new: Value) -> bool {
    let (Some(old), Some(new)) = (old.as_inst(), new.as_inst()) else {
        return old.0.tag() == new.0.tag() && judge.agree(before.type_of(old).0, after.type_of(new).0);
    };
    let fields = |view: &View<'_>, inst: InstId| {
        let (detail, attached) = (view.detail(inst), view.columns.attached[inst.index()].0);
        [view.ty(inst).0, detail.ty.0, detail.extra.0, view.loc(inst).0, attached.0]
    };
    let (old_operands, new_operands) = (before.operands(old), after.operands(new));
    before.op(old) == after.op(new)
        && judge.all_agree(&fields(before, old), &fields(after, new))
        && old_operands.len() == new_operands.len()
        && old_operands.iter().zip(new_operands).all(|(&old, &new)| {
            match (before.origin_of(old), after.origin_of(new)) {
                (None, None) => judge.agree(old.0, new.0),
                (old, new) => old == new,
            }
        })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{diff, text};

    /// Reads a function and gives its instructions these origins, as if a pass had made it.
    fn stage(body: &str, origins: &[usize]) -> Module {
        let mut module = text::read(format!("define i32 @f(i32 %x) {{\n{body}\n}}").as_bytes()).unwrap();
        module.chunks[0].get_mut().origins = origins.iter().map(|&origin| Origin::new(origin)).collect();
        module
    }

    fn changes(before: &Module, after: &Module) -> Vec<(usize, Change)> {
        let rows = FunctionDiff::new(before, after, before.find_global(b"f").unwrap()).rows;
        rows.iter().filter(|row| row.change != Change::Same).map(|row| (row.origin.index(), row.change)).collect()
    }

    #[test]
    fn renumbering_is_no_change() {
        let before = stage("%1 = add i32 %x, %x\n%2 = mul i32 %x, %x\nret i32 %2", &[2, 3, 4]);
        let after = stage("%1 = mul i32 %x, %x\nret i32 %1", &[3, 4]);
        assert_eq!(changes(&before, &after), [(2, Change::Removed)]);
        assert_eq!(diff::module(&before, &after)[0].tally, Tally { removed: 1, ..Tally::default() });
        assert_eq!(diff::module(&before, &before.clone()), []);
    }

    #[test]
    fn edits_moves_and_additions_are_told_apart() {
        let before = stage("%1 = add i32 %x, %x\n%2 = mul i32 %x, %x\n%3 = or i32 %x, %x\nret i32 %3", &[2, 3, 4, 5]);
        let body = "%1 = mul nsw i32 %x, %x\n%2 = or i32 %x, %x\n%3 = add i32 %x, %x\n%4 = freeze i32 %2\nret i32 %4";
        let expected = [
            (2, Change::MovedAway),
            (3, Change::Changed),
            (2, Change::MovedHere),
            (6, Change::Added),
            (5, Change::Changed),
        ];
        assert_eq!(changes(&before, &stage(body, &[3, 4, 2, 6, 5])), expected);
    }
}
