//! Variables, aliases, ifuncs, comdats and functions.

use super::listing::{Class, Marks};
use super::printer::Printer;
use crate::ir::*;
use crate::tables::{AttrPosition, Const, FnType, Global, GlobalFlags, GlobalKind};
use crate::vocab::{Linkage, Opcode, ThreadLocal};

/// Where the comment after a label starts.
const COMMENT_COLUMN: usize = 50;

/// Each block's predecessors, as linked lists by row. The last edge in the text comes first, as in LLVM's use lists.
#[derive(Default)]
pub(super) struct Predecessors {
    heads: Vec<u32>,
    edges: Vec<(BlockId, u32)>,
}

impl Predecessors {
    const END: u32 = u32::MAX;

    fn collect(&mut self, view: &View<'_>, func: FuncId) {
        self.heads.resize(self.heads.len().max(view.columns.blocks.len()), Self::END);
        view.blocks(func).for_each(|block| self.heads[block.index()] = Self::END);
        self.edges.clear();
        for block in view.blocks(func) {
            for target in view.successors(block) {
                let next = std::mem::replace(&mut self.heads[target.index()], self.edges.len() as u32);
                self.edges.push((block, next));
            }
        }
    }

    fn of(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        let edge = |index: u32| self.edges.get(index as usize);
        std::iter::successors(edge(self.heads[block.index()]), move |&&(_, next)| edge(next)).map(|&(from, _)| from)
    }
}

impl<'a, M: Marks> Printer<'a, M> {
    /// A variable, alias, ifunc or function with its body, and a final newline.
    pub fn global(&mut self, id: GlobalId) -> &mut Self {
        let global = self.tables.global(id);
        self.begin_row(id);
        match (global.kind, global.body.zip(self.module)) {
            (GlobalKind::Absent, _) => return self,
            (GlobalKind::Function, Some((body, module))) => return self.function(module.view(body.chunk), body.func),
            (GlobalKind::Function, None) => self.signature(id, &global, None),
            (GlobalKind::Variable, _) => self.variable(id, &global),
            (GlobalKind::Alias | GlobalKind::IFunc, _) => self.indirect_symbol(id, &global),
        }
        self.newline()
    }

    /// A function of any view, packed or loaded, and a final newline.
    pub fn function(&mut self, view: View<'a>, func: FuncId) -> &mut Self {
        let id = view.func(func).global;
        self.enter(view, func);
        self.begin_row(id);
        self.signature(id, &view.symbol(func), Some(func));
        self.out.str(" {");
        self.newline();
        let mut predecessors = std::mem::take(&mut self.predecessors);
        predecessors.collect(&view, func);
        for block in view.blocks(func) {
            self.begin_row(block);
            if block != view.func(func).entry {
                self.newline().label_with_predecessors(block, &predecessors);
            } else if view.block(block).name.is_some() {
                self.block_label(block);
                self.newline();
            }
            for inst in view.entries(block) {
                self.inst_line(inst);
                if let (Opcode::Call, &[token, base, derived, callee]) = (view.opcode(inst), view.operands(inst))
                    && view.type_of(token) == TypeId::TOKEN
                    && self.tables.str(view.name_of(callee)).starts_with(b"llvm.experimental.gc.relocate")
                {
                    self.relocation_comment(token, [base, derived], &predecessors);
                }
                self.newline();
            }
        }
        self.predecessors = predecessors;
        self.begin_row(id);
        self.out.byte(b'}');
        self.newline()
    }

    /// Names the base and derived pointers that a `gc.relocate` picks from its statepoint by index.
    fn relocation_comment(&mut self, token: Value, indices: [Value; 2], predecessors: &Predecessors) {
        let view = self.view;
        let pointers = || {
            let mut statepoint = token.as_inst()?;
            if view.opcode(statepoint) == Opcode::LandingPad {
                statepoint = view.block(predecessors.of(view.parent(statepoint)).next()?).last;
            }
            let call = view.call(statepoint)?;
            let live = call.bundles().find(|&(tag, _)| view.tables.str(tag) == b"gc-live");
            let live = live.map_or(call.args, |(_, inputs)| inputs);
            let [base, derived] = indices.map(|index| live.get(view.tables.as_u64(index)? as usize).copied());
            Some([base?, derived?])
        };
        if let Some(pointers) = pointers() {
            self.out.byte(b' ');
            self.token(Class::Comment, Value::NONE, |this| this.out.str("; ("));
            self.list(pointers, |this, pointer| this.token(Class::Comment, pointer, |this| this.value(pointer)));
            self.token(Class::Comment, Value::NONE, |this| this.out.byte(b')'));
        }
    }

    fn block_label(&mut self, block: BlockId) {
        self.token(Class::Local, block.into(), |this| this.bare_local(block.into()));
        self.out.byte(b':');
    }

    fn label_with_predecessors(&mut self, block: BlockId, predecessors: &Predecessors) {
        let comment_start = self.out.len() + COMMENT_COLUMN;
        self.block_label(block);
        self.out.0.resize(comment_start.max(self.out.len() + 1), b' ');
        if predecessors.of(block).next().is_none() {
            self.token(Class::Comment, Value::NONE, |this| this.out.str("; No predecessors!"));
        } else {
            self.token(Class::Comment, Value::NONE, |this| this.out.str("; preds = "));
            self.list(predecessors.of(block), |this, from| {
                this.token(Class::Comment, from.into(), |this| this.local(from.into()));
            });
        }
        self.newline();
    }

    /// A function up to its body, which is `func` of the current view.
    fn signature(&mut self, id: GlobalId, global: &Global, func: Option<FuncId>) {
        let attrs = self.tables.attr_list(global.attrs);
        if self.numbering.is_some() {
            self.attrs_comment(attrs.at(AttrPosition::Function));
        }
        if func.is_some() {
            self.words("define");
        } else {
            self.words("declare");
            self.attachments(" ", global.attachments);
        }
        self.symbol_properties(global);
        self.call_conv(global.conv);
        self.spaced_attrs(attrs.at(AttrPosition::Return));
        let FnType { ret, params, variadic } = self.tables.fn_type(global.value_ty).unwrap_or(FnType {
            ret: global.value_ty,
            params: &[],
            variadic: false,
        });
        self.out.byte(b' ');
        self.ty(ret).out.byte(b' ');
        self.global_name(id);
        self.out.byte(b'(');
        let mut args = func.map(|func| self.view.args(func)).into_iter().flatten();
        self.list(params.iter().zip(0..), |this, (&ty, index)| {
            this.ty(ty).spaced_attrs(attrs.at(AttrPosition::Param(index)));
            if let Some(arg) = args.next() {
                this.out.byte(b' ');
                this.local(arg.into());
            }
        });
        self.ellipsis(variadic, params.len());
        self.out.byte(b')');
        self.space_then_word(global.unnamed_addr.name());
        self.code_space(global.ptr_ty);
        self.group_reference(attrs.at(AttrPosition::Function));
        self.optional_string(" section ", global.section);
        self.optional_string(" partition ", global.partition);
        self.comdat_reference(" comdat", global);
        if let Some(align) = global.align {
            self.words(" align ");
            self.number(align.bytes());
        }
        self.optional_string(" gc ", global.gc);
        for (phrase, value) in
            [(" prefix ", global.prefix), (" prologue ", global.prologue), (" personality ", global.personality)]
        {
            if value.is_some() {
                self.words(phrase);
                self.typed(value);
            }
        }
        if func.is_some() {
            self.attachments(" ", global.attachments);
        }
    }

    /// The keywords from the linkage to `unnamed_addr`, each after a space. A function has the last one later.
    fn symbol_properties(&mut self, global: &Global) {
        if global.linkage != Linkage::External || (global.kind == GlobalKind::Variable && global.init.is_none()) {
            self.space_then_word(global.linkage.name());
        }
        if global.flags.contains(GlobalFlags::DSO_LOCAL) && !global.is_implicitly_dso_local() {
            self.words(" dso_local");
        }
        self.space_then_word(global.visibility.name());
        if global.kind == GlobalKind::IFunc {
            return;
        }
        self.space_then_word(global.dll_storage.name());
        match global.thread_local {
            ThreadLocal::No => {}
            ThreadLocal::General => self.words(" thread_local"),
            model => {
                self.words(" thread_local(");
                self.words(model.name());
                self.out.byte(b')');
            }
        }
        if global.kind != GlobalKind::Function {
            self.space_then_word(global.unnamed_addr.name());
        }
    }

    fn variable(&mut self, id: GlobalId, global: &Global) {
        self.global_name(id);
        self.out.str(" =");
        self.symbol_properties(global);
        if global.ptr_ty != TypeId::PTR {
            self.out.byte(b' ');
            self.address_space(global.ptr_ty);
        }
        if global.flags.contains(GlobalFlags::EXTERNALLY_INITIALIZED) {
            self.words(" externally_initialized");
        }
        self.words(if global.flags.contains(GlobalFlags::CONSTANT) { " constant " } else { " global " });
        self.ty(global.value_ty);
        if global.init.is_some() {
            self.out.byte(b' ');
            self.value(global.init);
        }
        self.optional_string(", section ", global.section);
        self.optional_string(", partition ", global.partition);
        if !global.code_model.name().is_empty() {
            self.words(", code_model ");
            self.string(global.code_model.name().as_bytes());
        }
        for (_, keyword) in GlobalFlags::SANITIZER_KEYWORDS.into_iter().filter(|&(flag, _)| global.flags.contains(flag))
        {
            self.out.byte(b',');
            self.space_then_word(keyword);
        }
        self.comdat_reference(", comdat", global);
        if let Some(align) = global.align {
            self.alignment(align);
        }
        self.attachments(", ", global.attachments);
        self.group_reference(self.tables.attr_list(global.attrs).at(AttrPosition::Function));
    }

    /// An alias or an ifunc.
    fn indirect_symbol(&mut self, id: GlobalId, global: &Global) {
        self.global_name(id);
        self.out.str(" =");
        self.symbol_properties(global);
        self.space_then_word(global.kind.name());
        self.out.byte(b' ');
        self.ty(global.value_ty).out.str(", ");
        match self.tables.as_const(global.init) {
            Some(Const::Expr(_)) => self.value(global.init),
            _ => self.typed(global.init),
        }
        self.optional_string(", partition ", global.partition);
        self.attachments(", ", global.attachments);
    }

    fn comdat_reference(&mut self, phrase: &str, global: &Global) {
        let Some(comdat) = global.comdat.some() else { return };
        self.words(phrase);
        if self.tables.comdat(comdat).name != global.name {
            self.out.byte(b'(');
            self.comdat_name(comdat);
            self.out.byte(b')');
        }
    }

    fn comdat_name(&mut self, id: ComdatId) {
        self.token(Class::Global, Value::NONE, |this| {
            this.out.byte(b'$');
            this.out.name(this.tables.str(this.tables.comdat(id).name));
        });
    }

    /// `$name = comdat any`.
    pub fn comdat(&mut self, id: ComdatId) -> &mut Self {
        self.comdat_name(id);
        self.words(" = comdat ");
        self.words(self.tables.comdat(id).selection.name());
        self
    }
}
