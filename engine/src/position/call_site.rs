//! Abstract call sites: a call itself, or a call that a broker such as `pthread_create` makes on its behalf.

use crate::ir::*;
use crate::tables::{GlobalKind, Tables};
use crate::vocab::FixedKind;

/// A call, or one of the callbacks that its callee's `!callback` describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    pub inst: InstId,
    pub callback: Option<Callback>,
}

/// One entry of a `!callback` list: the operand that is called, the operand for each of its arguments, and whether
/// the broker's variadic arguments follow those.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callback(NodeId);

impl Callback {
    /// The callbacks that `broker` declares.
    pub fn of(tables: &Tables, broker: GlobalId) -> impl Iterator<Item = Self> + use<'_> {
        let list = tables.attachment(tables.global(broker).attachments, FixedKind::Callback);
        let entries = list.and_then(|list| tables.as_node(list)).map_or(&[][..], |list| list.elements());
        entries.iter().filter_map(|entry| entry.as_node()).map(Self)
    }

    /// The number of the operand that the broker calls.
    pub fn callee_operand(self, tables: &Tables) -> Option<u32> {
        operand_index(tables, *tables.node(self.0).elements().first()?)
    }
}

fn operand_index(tables: &Tables, encoded: Value) -> Option<u32> {
    tables.as_i64(encoded)?.try_into().ok()
}

impl CallSite {
    pub const fn direct(inst: InstId) -> Self {
        Self { inst, callback: None }
    }

    /// The calls that the callee of `inst` may make on its behalf.
    pub fn callbacks<'a>(view: &View<'a>, inst: InstId) -> impl Iterator<Item = Self> + use<'a> {
        let tables = view.tables;
        let callbacks =
            Self::direct(inst).callee(view).into_iter().flat_map(move |broker| Callback::of(tables, broker));
        callbacks.map(move |callback| Self { inst, callback: Some(callback) })
    }

    /// The value that is called.
    pub fn called_value(&self, view: &View<'_>) -> Option<Value> {
        let call = view.call(self.inst)?;
        match self.callback {
            None => Some(call.callee),
            Some(callback) => call.args.get(callback.callee_operand(view.tables)? as usize).copied(),
        }
    }

    /// The function that is called, if the call names it.
    pub fn callee(&self, view: &View<'_>) -> Option<GlobalId> {
        self.called_value(view)?.as_global().filter(|&callee| view.tables.global(callee).kind == GlobalKind::Function)
    }

    /// Which of the call's operands the callee gets as its argument `number`.
    pub fn operand_number(&self, view: &View<'_>, number: u32) -> Option<u32> {
        let (tables, call) = (view.tables, view.call(self.inst)?);
        let operand = match self.callback.map(|callback| tables.node(callback.0).elements()) {
            None => number,
            Some([_, payload @ .., passes_variadic]) => match payload.get(number as usize) {
                Some(&encoded) => operand_index(tables, encoded)?,
                None if tables.is_zero(*passes_variadic) => return None,
                None => (number - payload.len() as u32).checked_add(tables.fn_type(call.fn_ty)?.params.len() as u32)?,
            },
            Some(_) => return None,
        };
        ((operand as usize) < call.args.len()).then_some(operand)
    }
}
