//! Choosing between comdats of one name.

use ahash::AHashMap;
use ecsir_engine::mapper::{Context, MapFlags, Mapper, ValueMap};
use ecsir_engine::store::Tag;
use ecsir_engine::*;

use super::resolve::size;
use super::{LinkError, Symbols};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Winner {
    Earlier,
    Later,
    Both,
}

/// The winner for each comdat of `source`. The members of an earlier comdat that loses become declarations.
pub(super) fn choose(
    result: &mut Module,
    symbols: &mut Symbols,
    source: &Module,
) -> Result<AHashMap<ComdatId, Winner>, LinkError> {
    let (mut winners, mut scratch) = (AHashMap::new(), ValueMap::default());
    for comdat in source.globals().filter_map(|(_, global)| global.comdat.some()) {
        if winners.contains_key(&comdat) {
            continue;
        }
        let Comdat { name, selection } = source.tables.comdat(comdat);
        let name = source.tables.str(name);
        let Some(earlier) = find(&result.tables, name) else {
            winners.insert(comdat, Winner::Later);
            continue;
        };
        let winner = winner(result, source, earlier, selection, &mut scratch)
            .map_err(|problem| symbols.conflict("the comdat", name, symbols.comdats[&earlier].0, problem))?;
        if winner == Winner::Later {
            result.tables.set_selection(earlier, selection);
            displace(&mut result.tables, symbols, earlier);
        }
        winners.insert(comdat, winner);
    }
    Ok(winners)
}

fn find(tables: &Tables, name: &[u8]) -> Option<ComdatId> {
    let name = StrId::new(tables.strings.find(name)?);
    tables[Tag::Comdat].find(&[name.0]).map(ComdatId::new)
}

fn winner(
    result: &mut Module,
    source: &Module,
    earlier: ComdatId,
    later: Selection,
    scratch: &mut ValueMap,
) -> Result<Winner, &'static str> {
    let Comdat { name, selection } = result.tables.comdat(earlier);
    let selection = match (selection, later) {
        (Selection::Any, Selection::Any) => return Ok(Winner::Earlier),
        (Selection::NoDeduplicate, Selection::NoDeduplicate) => return Ok(Winner::Both),
        (Selection::Any, Selection::Largest) | (Selection::Largest, Selection::Any) => Selection::Largest,
        _ if selection == later => selection,
        _ => return Err("has selection kinds that do not go together"),
    };
    let leader = |module: &Module| {
        let leader = module.tables.base_object(module.find_global(result.tables.str(name))?)?;
        Some(module.tables.global(leader)).filter(|leader| leader.kind == GlobalKind::Variable)
    };
    let (held, offered) = leader(result).zip(leader(source)).ok_or("is chosen by its data, but names no variable")?;
    let growth = size(result, source, &offered).cmp(&size(result, result, &held));
    match selection {
        Selection::Largest if growth.is_gt() => Ok(Winner::Later),
        Selection::SameSize if growth.is_ne() => Err("is `samesize`, but its sizes differ"),
        Selection::ExactMatch => {
            let mapper = Mapper::between(source, &mut result.tables, Context::new(scratch));
            let contents = mapper.with_flags(MapFlags::NULL_MISSING_GLOBALS).map_value(offered.init);
            if contents == held.init.some() {
                Ok(Winner::Earlier)
            } else {
                Err("is `exactmatch`, but its contents differ")
            }
        }
        _ => Ok(Winner::Earlier),
    }
}

fn displace(tables: &mut Tables, symbols: &mut Symbols, comdat: ComdatId) {
    let fresh = (symbols.current_file(), Vec::new());
    let (_, mut members) = symbols.comdats.insert(comdat, fresh).unwrap_or_default();
    members.retain(|&member| tables.comdat_of(member) == Some(comdat));
    for member in members {
        let declaration = tables.global(member).declaration(tables);
        tables.update_global(member, |global| *global = declaration);
        symbols.displaced.insert(member);
    }
}

/// `variable` as a nameless private copy, which keeps its contents in their section.
pub(super) fn anonymous(variable: Global) -> Global {
    Global { name: StrId::NONE, ..variable }.localized(Linkage::Private)
}

/// Keeps the contents of a variable of the result that is about to be replaced.
pub(super) fn keep_contents(result: &mut Module, symbols: &mut Symbols, variable: GlobalId) {
    let variable = result.tables.global(variable);
    if !variable.is_declaration() {
        let copy = result.tables.declare_global(&anonymous(variable));
        symbols.place(copy);
    }
}
