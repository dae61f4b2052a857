//! Typed ids, and the [`Value`] that an operand is.

use std::fmt;

use bevy_ecs::component::Component;

use crate::store::{Tag, Word};

/// What all ids share: they are a [`Word`] that holds a row.
pub trait Id: Copy + Eq + bytemuck::Pod {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident: $tag:ident,)*) => {$(
        stored! {
            $(#[$meta])*
            pub struct $name(pub Word);
        }

        impl $name {
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(Word::new(Tag::$tag, index))
            }

            #[inline]
            pub const fn index(self) -> usize {
                self.0.index()
            }
        }

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self::new(index)
            }

            #[inline]
            fn index(self) -> usize {
                self.0.index()
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(formatter)
            }
        }
    )*};
}

ids! {
    /// An instruction or debug record: a row of its chunk.
    #[derive(Component)]
    InstId: Inst,
    /// A function's argument: a row of its chunk.
    #[derive(Component)]
    ArgId: Arg,
    /// A basic block: a row of its chunk.
    #[derive(Component)]
    BlockId: Block,
    /// One operand of one instruction: a row of its chunk.
    #[derive(Component)]
    UseId: Int,
    /// A function's body: a row of its chunk. The function as a symbol is a [`GlobalId`].
    #[derive(Component)]
    FuncId: Int,
    /// A chunk of a module.
    ChunkId: Int,
    /// The identity of an argument, block or instruction within its function, which no pass changes or reuses.
    /// Argument `n` has origin `n`.
    #[derive(Component)]
    Origin: Int,
    /// An interned string of bytes. The empty string is `NONE`.
    StrId: Str,
    TypeId: Type,
    ComdatId: Comdat,
    /// A variable, function, alias or ifunc. It stays the same from stage to stage.
    GlobalId: Global,
    ConstId: Const,
    /// A `DIExpression`.
    ExprId: Expr,
    /// The attributes at one position. The empty set is `NONE`.
    AttrSetId: AttrSet,
    /// The attributes of a function or call at all positions. The empty list is `NONE`.
    AttrListId: AttrList,
    /// See [`Extra`](crate::Extra).
    ExtraId: Extra,
    /// A metadata node.
    NodeId: Node,
    /// A list of metadata attachments. The empty list is `NONE`.
    AttachId: Attach,
}

macro_rules! optional {
    ($($name:ident)*) => {$(
        impl $name {
            pub const NONE: Self = Self(Word::NONE);

            #[inline]
            pub const fn is_none(self) -> bool {
                self.0.is_none()
            }

            #[inline]
            pub const fn is_some(self) -> bool {
                !self.is_none()
            }

            /// `None` for `NONE`.
            #[inline]
            pub const fn some(self) -> Option<Self> {
                if self.is_none() { None } else { Some(self) }
            }
        }
    )*};
}

optional!(Value InstId ArgId BlockId StrId TypeId ComdatId GlobalId ConstId ExprId AttrSetId AttrListId ExtraId NodeId AttachId);

stored! {
    /// An operand of an instruction, a constant or a metadata node. As a component it is what a use refers to.
    ///
    /// Metadata needs no wrapper: a node, string or expression is a value, and a constant or local where metadata is
    /// expected is that constant or local as metadata. `NONE` is metadata's `null`.
    #[derive(Component)]
    pub struct Value(pub Word);
}

macro_rules! value_kinds {
    ($($variant:ident($id:ident) $accessor:ident,)*) => {
        /// A [`Value`], unpacked for matching.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum ValueKind {
            /// `NONE`, or a number in a field of a debug-info node.
            Int(u32),
            $($variant($id),)*
        }

        impl Value {
            #[inline]
            pub const fn kind(self) -> ValueKind {
                match self.0.tag() {
                    $(Tag::$variant => ValueKind::$variant($id(self.0)),)*
                    _ => ValueKind::Int(self.0.payload()),
                }
            }

            $(
                #[inline]
                pub const fn $accessor(self) -> Option<$id> {
                    if matches!(self.0.tag(), Tag::$variant) { Some($id(self.0)) } else { None }
                }
            )*
        }

        $(
            impl From<$id> for Value {
                #[inline]
                fn from(id: $id) -> Self {
                    Self(id.0)
                }
            }
        )*
    };
}

value_kinds! {
    Inst(InstId) as_inst,
    Arg(ArgId) as_arg,
    Block(BlockId) as_block,
    Global(GlobalId) as_global,
    Const(ConstId) as_const,
    Node(NodeId) as_node,
    Expr(ExprId) as_expr,
    Str(StrId) as_str,
}

impl Value {
    /// An instruction, argument or block: meaningful only within its chunk.
    #[inline]
    pub const fn is_local(self) -> bool {
        matches!(self.0.tag(), Tag::Inst | Tag::Arg | Tag::Block)
    }

    /// A constant in LLVM's sense, which includes the address of a global.
    #[inline]
    pub const fn is_constant(self) -> bool {
        matches!(self.0.tag(), Tag::Const | Tag::Global)
    }

    /// A node, an expression, a string or `null`.
    #[inline]
    pub const fn is_metadata(self) -> bool {
        !self.is_local() && !self.is_constant()
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}
