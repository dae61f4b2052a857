//! The row types of a chunk. Each is a bevy component, a packed column and an archived column.

use std::ops::Range;

use bevy_ecs::component::Component;
use rend::u32_le;

use super::ids::*;

stored! {
    /// The type of an instruction's result; `void` if it has none.
    #[derive(Component, Debug)]
    pub struct Ty(pub TypeId);

    /// An instruction's name; `NONE` if it prints as a number. Names are unique within a packed function.
    #[derive(Component, Debug)]
    pub struct Name(pub StrId);

    /// An instruction's `!dbg` location, or `NONE`.
    #[derive(Component, Debug)]
    pub struct Loc(pub NodeId);

    /// An instruction's metadata attachments other than `!dbg`.
    #[derive(Component, Debug)]
    pub struct Attached(pub AttachId);

    /// The block that holds an instruction.
    #[derive(Component, Debug)]
    pub struct Parent(pub BlockId);

    /// What only some opcodes have.
    #[derive(Component, Debug)]
    pub struct Detail {
        /// The allocated type of `alloca`, the source type of `getelementptr`, the function type of a call.
        pub ty: TypeId,
        pub extra: ExtraId,
    }

    /// An instruction's uses: consecutive rows of the use column, laid out as [`Opcode`](crate::Opcode) says.
    #[derive(Component, Debug)]
    pub struct Operands {
        pub first: UseId,
        pub count: u32_le,
    }

    /// A function's argument.
    #[derive(Component, Debug)]
    pub struct Arg {
        pub func: FuncId,
        pub ty: TypeId,
        pub name: StrId,
    }

    /// A basic block. Its instructions run from `first` to `last`, which are `NONE` only while it is being built.
    #[derive(Component, Debug)]
    pub struct Block {
        pub func: FuncId,
        pub first: InstId,
        pub last: InstId,
        pub name: StrId,
        pub origin: Origin,
    }

    /// A function's body. Its blocks run from `entry` to `last_block`.
    #[derive(Component, Debug)]
    pub struct Func {
        pub global: GlobalId,
        /// Where its arguments start, even if it has none.
        pub first_arg: ArgId,
        pub arg_count: u32_le,
        pub entry: BlockId,
        pub last_block: BlockId,
        /// The origin that the next new block or instruction gets.
        pub next_origin: Origin,
    }

    /// An instruction's neighbours in its block. Only a loaded chunk has these: packed rows are in program order.
    #[derive(Component, Debug)]
    pub struct InstLink {
        pub prev: InstId,
        pub next: InstId,
    }

    /// A block's neighbours in its function. Only a loaded chunk has these.
    #[derive(Component, Debug)]
    pub struct BlockLink {
        pub prev: BlockId,
        pub next: BlockId,
    }
}

impl Operands {
    #[inline]
    pub fn new(rows: Range<usize>) -> Self {
        Self { first: UseId::new(rows.start), count: (rows.len() as u32).into() }
    }

    #[inline]
    pub fn rows(self) -> Range<usize> {
        self.first.index()..self.first.index() + self.count.to_native() as usize
    }
}

impl Func {
    #[inline]
    pub fn arg_rows(&self) -> Range<usize> {
        self.first_arg.index()..self.first_arg.index() + self.arg_count.to_native() as usize
    }
}
