//! All that the engine holds about the entity under the cursor.

use std::fmt::Display;
use std::rc::Rc;

use ecsir_engine::*;

use super::{MAX_LISTED, Sheet, Sight};
use crate::catalog::global_name;
use crate::keys::Action;
use crate::listing::snippet;
use crate::page::Page;
use crate::text::{Class, Text, counted};

pub(super) fn write(sight: &Sight<'_>, sheet: &mut Sheet) {
    let (page, value) = (&sight.cursor.page, sight.cursor.value);
    let users = page.users(value);
    let used = if value.is_local() && !users.is_empty() {
        format!(", {}", counted(users.len(), "user"))
    } else {
        String::new()
    };
    let title = |what: &dyn Display| page.name(value).aside(format_args!("  {what}{used}"));
    match (value.kind(), page.body()) {
        (ValueKind::Inst(inst), Some((view, _))) => {
            sheet.line(title(&view.opcode(inst).help()));
            instruction(page, &view, inst, sheet);
        }
        (ValueKind::Arg(arg), Some((view, func))) => {
            let number = view.arg_number(arg);
            sheet.line(title(&format_args!("argument {number}")));
            sheet.line(field("Ty", ty(page, view.arg(arg).ty)));
            attributes(
                page,
                "Attributes",
                view.tables.attrs_at(view.symbol(func).attrs, AttrPosition::Param(number as u32)),
                sheet,
            );
        }
        (ValueKind::Block(block), Some((view, _))) => {
            sheet.line(title(&format_args!("block of {}", counted(view.insts(block).count(), "instruction"))));
            sheet.line(field(
                "Entity",
                Text::plain(format_args!("row {}, origin {}", block.index(), view.block(block).origin.index())),
            ));
            sheet.code("Ends in   ", page, view.block(block).last.into());
        }
        (ValueKind::Global(global), _) => {
            sheet.link(title(&page.tables().global(global).kind.name()), page.place(value));
            symbol(page, global, sheet);
        }
        (ValueKind::Node(node), _) => {
            sheet.link(title(&"metadata node"), page.place(value));
            sheet.line(snippet(page.module(), |printer| printer.node_body(node)).shortened(1000));
        }
        (ValueKind::Const(constant), _) => {
            sheet.line(title(&"constant"));
            sheet.line(field("Ty", ty(page, page.tables().const_type(constant))));
            if let Some(bits) = page.tables().as_u64(value) {
                sheet.line(field("Bits", Text::plain(format_args!("{bits:#x}"))));
            }
        }
        _ => return sheet.note("Nothing is defined on this line."),
    }
    if !users.is_empty() {
        sheet.heading(counted(users.len(), "user") + if value.is_local() { "" } else { " in this function" });
        users.iter().take(MAX_LISTED).for_each(|&user| sheet.code("  ", page, user.into()));
    }
    if value.as_global().is_some() || users.len() > MAX_LISTED {
        sheet.note(format_args!("{} lists all its users", Action::Uses.key()));
    }
}

fn field(name: &str, text: Text) -> Text {
    Text::faint(format_args!("{name:<10}")).join(&text)
}

fn ty(page: &Page, ty: TypeId) -> Text {
    snippet(page.module(), |printer| printer.type_definition(ty)).shortened(400)
}

/// Fields are named after the components that hold them.
fn instruction(page: &Rc<Page>, view: &View<'_>, inst: InstId, sheet: &mut Sheet) {
    sheet.line(field("Ty", ty(page, view.ty(inst))));
    let operands = view.operands(inst);
    if !operands.is_empty() {
        sheet.heading(counted(operands.len(), "operand"));
    }
    for (number, &operand) in operands.iter().enumerate().take(MAX_LISTED) {
        sheet.code(format_args!("  {number} "), page, operand);
    }
    if let Some(call) = view.call(inst) {
        attribute_list(page, "the call", call.attrs, sheet);
        if let Some(callee) = call.callee.as_global() {
            attributes(
                page,
                "Attributes of the callee",
                view.tables.attrs_at(view.tables.global(callee).attrs, AttrPosition::Function),
                sheet,
            );
        }
    }
    sheet.heading("Components");
    let chunk = page.symbol().and_then(|symbol| symbol.body).map_or(0, |body| body.chunk.index());
    sheet.line(field(
        "Entity",
        Text::plain(format_args!("row {} of chunk {chunk}, origin {}", inst.index(), view.origin(inst).index())),
    ));
    let flags = Flags::KEYWORDS.iter().filter(|(flag, _)| view.op(inst).flags().contains(*flag));
    let op = flags.fold(Text::new(Class::Opcode, view.opcode(inst).name()), |text, (_, flag)| {
        text.and(' ').then(Class::Keyword, flag)
    });
    sheet.line(field("Op", op));
    if let Some(detail) = view.detail(inst).ty.some() {
        sheet.line(field("Detail", ty(page, detail)));
    }
    let parent = view.parent(inst).into();
    sheet.link(field("Parent", page.name(parent)), page.place(parent));
    locations(page, view.loc(inst), sheet);
    attachments(page, view.attachments(inst), sheet);
}

/// A location, and those of the calls that it was inlined at.
fn locations(page: &Page, location: NodeId, sheet: &mut Sheet) {
    const MAX_DEPTH: usize = 16;
    let tables = page.tables();
    let chain = std::iter::successors(location.some(), |&location| tables.node(location).child(Field::InlinedAt));
    for (depth, location) in chain.take(MAX_DEPTH).enumerate() {
        let text = SourceLine::of(tables, location)
            .map_or_else(|| page.name(location.into()), |at| Text::plain(at.label(tables)));
        sheet.link(field(if depth == 0 { "Loc" } else { "  from" }, text), page.place(location.into()));
    }
}

fn attachments(page: &Page, attachments: &[Attachment], sheet: &mut Sheet) {
    for attachment in attachments {
        let kind = Text::plain(format_args!("!{} ", demangle::printable(page.tables().md_kind_name(attachment.kind))));
        sheet.link(field("Attached", kind.join(&page.name(attachment.node))), page.place(attachment.node));
    }
}

fn symbol(page: &Page, id: GlobalId, sheet: &mut Sheet) {
    let (global, module) = (page.tables().global(id), page.module());
    if demangle::demangle(page.tables().str(global.name)).is_some() {
        sheet.line(field("Name", Text::plain(global_name(module, id))));
        sheet.line(field("Symbol", Text::plain(demangle::printable(page.tables().str(global.name)))));
    }
    sheet.line(field("Ty", ty(page, global.value_ty)));
    let linkage = if global.linkage == Linkage::External { "external" } else { global.linkage.name() };
    sheet.line(field(
        "Linkage",
        Text::new(Class::Keyword, linkage).aside(if global.is_declaration() { ", only declared" } else { "" }),
    ));
    if let Some((view, func)) = module.body(id) {
        let insts = view.blocks(func).flat_map(|block| view.insts(block)).count();
        sheet.line(field(
            "Body",
            Text::plain(format_args!(
                "{} in {}",
                counted(insts, "instruction"),
                counted(view.blocks(func).count(), "block")
            )),
        ));
    }
    attachments(page, page.tables().attachments(global.attachments), sheet);
    attribute_list(page, &format!("the {}", global.kind.name()), global.attrs, sheet);
}

fn attribute_list(page: &Page, owner: &str, list: AttrListId, sheet: &mut Sheet) {
    for (index, &set) in page.tables().attr_list(list).0.iter().enumerate() {
        let title = match index {
            0 => format!("Attributes of {owner}"),
            1 => "Attributes of the result".to_owned(),
            _ => format!("Attributes of argument {}", index - 2),
        };
        attributes(page, &title, page.tables().attr_set(set), sheet);
    }
}

fn attributes(page: &Page, title: &str, set: AttrSet<'_>, sheet: &mut Sheet) {
    if !set.0.is_empty() {
        sheet.heading(title);
    }
    for attr in set.0 {
        let help = if attr.is(AttrKind::Text) { "" } else { attr.kind().help() };
        sheet.line(
            Text::plain("  ")
                .join(&snippet(page.module(), |printer| printer.attr(attr)))
                .aside(format_args!(" {help}")),
        );
    }
}
