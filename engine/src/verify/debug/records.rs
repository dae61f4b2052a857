//! Where debug info meets code: `!dbg` attachments and debug records.

use crate::ir::*;
use crate::tables::{Const, Global, GlobalKind};
use crate::verify::body::Body;
use crate::verify::context::Context;
use crate::verify::fault::Check;
use crate::verify::types::Class;
use crate::vocab::{AttrKind, Field, FixedKind, NodeKind, Opcode};

impl Context<'_> {
    /// Stripping debug info looks for locations only where they belong.
    pub(in crate::verify) fn check_holds_no_location(&self, attached: NodeId) -> Check {
        ensure!(
            self.sorts_in(attached) & 1 << NodeKind::Location as u32 == 0,
            "only `!dbg` and `!llvm.loop` can hold a DILocation"
        );
        Ok(())
    }

    pub(in crate::verify) fn check_global_debug_info(&self, global: &Global) -> Check {
        let attachments = self.tables.attachments(global.attachments).iter();
        for (position, attachment) in
            attachments.take_while(|attachment| attachment.kind == FixedKind::Dbg.into()).enumerate()
        {
            if global.kind == GlobalKind::Variable {
                let is_expression = self.kind_of(attachment.node) == Some(NodeKind::GlobalVariableExpression);
                ensure!(is_expression, "a variable's `!dbg` must be a DIGlobalVariableExpression");
            } else if global.body.is_some() {
                let subprogram = self.node_of_kind(attachment.node, NodeKind::Subprogram);
                ensure!(position == 0, "a function can have only one `!dbg`");
                ensure!(
                    subprogram.is_some_and(|node| node.is_distinct()),
                    "a definition's `!dbg` must be a distinct DISubprogram"
                );
            } else if global.kind == GlobalKind::Function {
                let is_distinct = self.tables.as_node(attachment.node).is_some_and(|node| node.is_distinct());
                ensure!(!is_distinct, "a declaration's `!dbg` cannot be distinct");
            }
        }
        Ok(())
    }
}

impl Body<'_> {
    /// Checks that `loc` is a location in the function in hand.
    #[inline]
    pub(in crate::verify) fn check_location(&self, loc: NodeId) -> Check {
        let context = self.context;
        ensure!(
            context.kind_of(loc.into()) == Some(NodeKind::Location),
            "an instruction's `!dbg` must be a DILocation"
        );
        if self.function.subprogram.is_some() {
            match context.debug.owner(loc.into()) {
                Some(owner) if owner == self.function.subprogram => {}
                Some(owner) => refuse!(
                    "this DILocation is in the DISubprogram \"{}\", which is not its function's",
                    context.text(context.tables.node(owner).text(Field::Name))
                ),
                None => refuse!("the scopes of this DILocation never lead to a DISubprogram"),
            }
        }
        Ok(())
    }

    pub(in crate::verify) fn check_loop_locations(&self, properties: NodeId) -> Check {
        let elements = self.context.tables.node(properties).elements().iter();
        let mut locations = elements.filter(|&&element| self.context.kind_of(element) == Some(NodeKind::Location));
        locations.try_for_each(|location| self.check_location(NodeId(location.0)))
    }

    pub(in crate::verify) fn check_assign_id(&self, inst: InstId, id: NodeId) -> Check {
        ensure!(self.context.kind_of(id.into()) == Some(NodeKind::AssignId), "it must be a DIAssignID");
        let assigns = matches!(self.view.opcode(inst), Opcode::Alloca | Opcode::Store | Opcode::Call);
        ensure!(assigns, "it can only be on an `alloca`, a store or a call that writes memory");
        Ok(())
    }

    #[inline]
    pub(in crate::verify) fn check_record(&mut self, inst: InstId) -> Check {
        for &operand in self.view.operands(inst) {
            match operand.kind() {
                ValueKind::Const(id) => self.context.mention_constant(id)?,
                ValueKind::Global(id) => ensure!(
                    id.index() < self.context.symbols.len(),
                    "this refers to a global that the module does not have"
                ),
                _ => self.check_local(operand)?,
            }
        }
        self.check_description(inst).map_err(|flaw| flaw.within(self.view.opcode(inst)).in_debug_info())
    }

    fn check_description(&mut self, inst: InstId) -> Check {
        let (context, opcode) = (self.context, self.view.opcode(inst));
        let Some(loc) = context.node_of_kind(self.view.loc(inst).into(), NodeKind::Location) else {
            refuse!("it needs a DILocation")
        };
        let kind = if opcode == Opcode::DbgLabel { NodeKind::Label } else { NodeKind::LocalVariable };
        let Some(subject) = self.view.operands(inst).first().and_then(|&subject| context.node_of_kind(subject, kind))
        else {
            refuse!("it must describe a {kind}");
        };
        let scopes = [subject.get(Field::Scope), loc.get(Field::Scope)];
        if scopes[0] != scopes[1]
            && let [Some(own), Some(here)] = scopes.map(|scope| context.debug.owner(scope))
        {
            ensure!(
                own == here,
                "the {kind} \"{}\" and the DILocation are in different subprograms",
                context.text(subject.text(Field::Name))
            );
        }
        if opcode == Opcode::DbgLabel {
            return Ok(());
        }
        let Some(record) = self.view.debug_record(inst) else { refuse!("it has too few operands") };
        let (expression, is_list) = (context.expression(record.expression)?, self.view.op(inst).is_marked());
        let is_place = |value: Value| {
            !value.is_metadata()
                || context.node_of_kind(value, NodeKind::Tuple).is_some_and(|node| node.elements().is_empty())
        };
        ensure!(
            if is_list {
                record.locations.iter().all(|value| !value.is_metadata())
            } else {
                matches!(*record.locations, [only] if is_place(only))
            },
            "its location must be a value, a DIArgList or `!{{}}`"
        );
        if let Some([id, address, address_expression]) = record.assign {
            ensure!(context.kind_of(id) == Some(NodeKind::AssignId), "it needs a DIAssignID");
            ensure!(is_place(address), "its address must be a value or `!{{}}`");
            context.expression(address_expression)?;
        }
        let place = record.locations.first().copied().filter(|place| !is_list && !place.is_metadata());
        if let Some(address) = place.filter(|_| opcode == Opcode::DbgDeclare) {
            let info = context.types.info(self.view.type_of(address));
            ensure!(info.is_scalar(Class::PTR | Class::INT), "its location must be a pointer or an integer");
        }
        if let Some(place) = place.filter(|_| expression.is_entry_value) {
            ensure!(
                place.as_arg().is_some_and(|arg| self.arg_has(arg, AttrKind::SwiftAsync))
                    || matches!(context.tables.as_const(place), Some(Const::Undef | Const::Poison)),
                "only a `swiftasync` argument has an entry value"
            );
        }
        if subject.number(context.tables, Field::Flags)
            & u64::from(const { crate::vocab::dwarf::FLAGS.get("Artificial") })
            == 0
        {
            context.check_fragment(expression, subject)?;
        }
        let number = subject.number(context.tables, Field::Arg) as u16 as usize;
        if number > 0 && self.function.subprogram.is_some() && loc.field(Field::InlinedAt).is_none() {
            self.described_params.resize(self.described_params.len().max(number), Value::NONE);
            let earlier = std::mem::replace(&mut self.described_params[number - 1], record.variable);
            ensure!(earlier.is_none() || earlier == record.variable, "two DILocalVariables describe argument {number}");
        }
        Ok(())
    }
}
