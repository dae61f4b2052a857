//! Globals and comdats.

use super::Tables;
use crate::ir::*;
use crate::store::{Tag, Word};
use crate::vocab::*;

keywords! {
    #[derive(Default)]
    pub enum GlobalKind {
        /// A row that is not part of the module: erased, or named but not yet defined. Its name can be taken again.
        #[default]
        Absent = 0 "absent",
        Variable = 1 "variable", Alias = 2 "alias", IFunc = 3 "ifunc", Function = 4 "function",
    }
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct GlobalFlags: u32 {
        /// Set also where local linkage or hidden visibility implies it.
        const DSO_LOCAL = 1;
        const CONSTANT = 1 << 1;
        const EXTERNALLY_INITIALIZED = 1 << 2;
        const NO_SANITIZE_ADDRESS = 1 << 3;
        const NO_SANITIZE_HWADDRESS = 1 << 4;
        const SANITIZE_MEMTAG = 1 << 5;
        const SANITIZE_ADDRESS_DYNINIT = 1 << 6;
    }
}

impl GlobalFlags {
    /// The flags that follow a variable's initializer, in the order written.
    pub const SANITIZER_KEYWORDS: [(Self, &'static str); 4] = [
        (Self::NO_SANITIZE_ADDRESS, "no_sanitize_address"),
        (Self::NO_SANITIZE_HWADDRESS, "no_sanitize_hwaddress"),
        (Self::SANITIZE_MEMTAG, "sanitize_memtag"),
        (Self::SANITIZE_ADDRESS_DYNINIT, "sanitize_address_dyninit"),
    ];
}

/// Where a function's body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Body {
    pub chunk: ChunkId,
    pub func: FuncId,
}

/// A variable, alias, ifunc or function, copied out of the table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Global {
    /// `NONE` if it prints as a number.
    pub name: StrId,
    pub kind: GlobalKind,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub dll_storage: DllStorage,
    pub thread_local: ThreadLocal,
    pub unnamed_addr: UnnamedAddr,
    pub code_model: CodeModel,
    pub flags: GlobalFlags,
    pub conv: CallConv,
    pub align: Option<Align>,
    /// The type of its address.
    pub ptr_ty: TypeId,
    /// The type of what it holds; for a function, the function type.
    pub value_ty: TypeId,
    /// A variable's initializer, an alias's target or an ifunc's resolver.
    pub init: Value,
    /// A variable has its attributes at the function position.
    pub attrs: AttrListId,
    /// With `!dbg`. A kind may come more than once.
    pub attachments: AttachId,
    pub comdat: ComdatId,
    pub section: StrId,
    pub partition: StrId,
    pub gc: StrId,
    pub personality: Value,
    pub prefix: Value,
    pub prologue: Value,
    pub body: Option<Body>,
}

impl Global {
    /// The words in a global's record.
    pub const WORDS: usize = 17;

    /// Neither a body nor an initializer is in this module.
    #[inline]
    pub fn is_declaration(&self) -> bool {
        self.body.is_none() && self.init.is_none()
    }

    /// Whether its linkage or visibility makes it `dso_local` without saying so.
    pub fn is_implicitly_dso_local(&self) -> bool {
        self.linkage.is_local() || (self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak)
    }

    /// The constants that it refers to, some of which may be `NONE`.
    pub fn operands(&self) -> [Value; 4] {
        [self.init, self.personality, self.prefix, self.prologue]
    }

    #[inline(always)]
    pub fn decode(record: &[Word]) -> Self {
        let record: &[Word; Self::WORDS] = record.try_into().expect("a global's record has a fixed length");
        let field = |word: usize, shift: u32, bits: u32| record[word].raw() >> shift & ((1 << bits) - 1);
        Self {
            name: StrId(record[0]),
            kind: GlobalKind::from_code(field(1, 0, 3)).unwrap_or_default(),
            linkage: Linkage::from_code(field(1, 3, 4)).unwrap_or_default(),
            visibility: Visibility::from_code(field(1, 7, 2)).unwrap_or_default(),
            dll_storage: DllStorage::from_code(field(1, 9, 2)).unwrap_or_default(),
            thread_local: ThreadLocal::from_code(field(1, 11, 3)).unwrap_or_default(),
            unnamed_addr: UnnamedAddr::from_code(field(1, 14, 2)).unwrap_or_default(),
            code_model: CodeModel::from_code(field(1, 16, 3)).unwrap_or_default(),
            flags: GlobalFlags::from_bits_truncate(field(1, 19, 9)),
            conv: CallConv(field(2, 0, 10) as u16),
            align: field(2, 10, 6).checked_sub(1).and_then(Align::from_log2),
            ptr_ty: TypeId(record[3]),
            value_ty: TypeId(record[4]),
            init: Value(record[5]),
            attrs: AttrListId(record[6]),
            attachments: AttachId(record[7]),
            comdat: ComdatId(record[8]),
            section: StrId(record[9]),
            partition: StrId(record[10]),
            gc: StrId(record[11]),
            personality: Value(record[12]),
            prefix: Value(record[13]),
            prologue: Value(record[14]),
            body: record[15]
                .index()
                .checked_sub(1)
                .map(|chunk| Body { chunk: ChunkId::new(chunk), func: FuncId(record[16]) }),
        }
    }

    pub fn encode(&self) -> [Word; Self::WORDS] {
        let properties = self.kind as u32
            | (self.linkage as u32) << 3
            | (self.visibility as u32) << 7
            | (self.dll_storage as u32) << 9
            | (self.thread_local as u32) << 11
            | (self.unnamed_addr as u32) << 14
            | (self.code_model as u32) << 16
            | self.flags.bits() << 19;
        [
            self.name.0,
            Word::int(properties),
            Word::int(u32::from(self.conv.0) | self.align.map_or(0, |align| align.log2() + 1) << 10),
            self.ptr_ty.0,
            self.value_ty.0,
            self.init.0,
            self.attrs.0,
            self.attachments.0,
            self.comdat.0,
            self.section.0,
            self.partition.0,
            self.gc.0,
            self.personality.0,
            self.prefix.0,
            self.prologue.0,
            Word::int(self.body.map_or(0, |body| body.chunk.index() as u32 + 1)),
            self.body.map_or(Word::NONE, |body| body.func.0),
        ]
    }
}

/// `$name = comdat selection`. A module has the comdats that its globals name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comdat {
    pub name: StrId,
    pub selection: Selection,
}

impl Tables {
    /// Most callers want one field, and decode only that.
    #[inline(always)]
    pub fn global(&self, id: GlobalId) -> Global {
        Global::decode(self[Tag::Global].get(id.index()))
    }

    #[inline]
    pub fn global_name(&self, id: GlobalId) -> &[u8] {
        self.str(self.global(id).name)
    }

    /// The row with `global`'s name, which is `global` if there was none or it was absent. An unnamed global always gets
    /// a new row. The caller adds a new one to the module's order.
    pub fn declare_global(&mut self, global: &Global) -> GlobalId {
        let id = GlobalId(self.intern(Tag::Global, &global.encode()));
        if self.global(id).kind == GlobalKind::Absent {
            self.update_global(id, |absent| *absent = *global);
        }
        id
    }

    /// Changes a global. A new name must be one that no other row has. If nothing changes, its page stays shared.
    pub fn update_global(&mut self, id: GlobalId, edit: impl FnOnce(&mut Global)) {
        let before = self.global(id);
        let mut after = before;
        edit(&mut after);
        if after != before {
            self[Tag::Global].get_mut(id.index()).copy_from_slice(&after.encode());
        }
        if after.name != before.name {
            self[Tag::Global].index_row(id.index());
        }
    }

    pub fn comdat(&self, id: ComdatId) -> Comdat {
        let record = self[Tag::Comdat].get(id.index());
        Comdat { name: StrId(record[0]), selection: Selection::from_code(record[1].raw()).unwrap_or(Selection::Any) }
    }

    /// The comdat with this name, made with this selection if there was none.
    pub fn declare_comdat(&mut self, comdat: Comdat) -> ComdatId {
        ComdatId(self.intern(Tag::Comdat, &[comdat.name.0, Word::int(comdat.selection as u32)]))
    }

    pub fn set_selection(&mut self, id: ComdatId, selection: Selection) {
        self[Tag::Comdat].get_mut(id.index())[1] = Word::int(selection as u32);
    }
}
