//! One function in two stages, row by row.

use ahash::AHashMap;

use super::{Change, Tally, order, symbol};
use crate::ir::*;
use crate::tables::Global;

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
        let view = module.view(body.chunk);
        Self {
            view,
            locals: view.locals(body.func).filter_map(|local| Some((view.origin_of(local)?, local))).collect(),
        }
    }
}

impl FunctionDiff {
    pub fn new(before: &Module, after: &Module, global: GlobalId) -> Self {
        let (old, new) = (symbol(before, global), symbol(after, global));
        let symbol = match (old, new) {
            (None, Some(_)) => Change::Added,
            (Some(_), None) => Change::Removed,
            (Some(old), Some(new))
                if Global { body: new.body, ..old } != new || old.body.is_some() != new.body.is_some() =>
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
    let (mut rows, mut arrived, mut next_old) = (Vec::with_capacity(after.locals.len()), Vec::new(), 0);
    for (&source, &(origin, new)) in sources.iter().zip(&after.locals) {
        let old = source.map_or(Value::NONE, |place| before.locals[place].1);
        let row = |change| Row { change, origin, before: old, after: new };
        match source {
            None => arrived.push(row(Change::Added)),
            Some(_) if stays.next() != Some(true) => arrived.push(row(Change::MovedHere)),
            Some(place) => {
                rows.extend((next_old..place).map(departed).chain(arrived.drain(..)));
                rows.push(row(if is_same(&before.view, old, &after.view, new) {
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

fn is_same(before: &View<'_>, old: Value, after: &View<'_>, new: Value) -> bool {
    let (Some(old), Some(new)) = (old.as_inst(), new.as_inst()) else {
        return old.0.tag() == new.0.tag() && before.type_of(old) == after.type_of(new);
    };
    let fields = |view: &View<'_>, inst: InstId| {
        (view.op(inst), view.ty(inst), view.detail(inst), view.loc(inst), view.columns.attached[inst.index()])
    };
    let identity = |view: &View<'_>, value: Value| view.origin_of(value).ok_or(value);
    let old_operands = before.operands(old).iter().map(|&operand| identity(before, operand));
    fields(before, old) == fields(after, new)
        && old_operands.eq(after.operands(new).iter().map(|&operand| identity(after, operand)))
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
