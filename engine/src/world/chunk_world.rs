//! A reusable World: loading a chunk into it, and packing the result.

use ahash::AHashSet;
use bevy_ecs::prelude::{Entity, Schedule, World};

use super::editor::Editor;
use super::journal::{Failure, Journal};
use super::outcome::Outcome;
use super::pack::Packer;
use super::storage::{Kind, Loaded, RowId, Rows, SlicesMut, User};
use crate::ir::*;
use crate::tables::Tables;

/// A bevy World that holds one chunk at a time. Loading into a used one is several times cheaper than into a new one.
///
/// ```
/// use ecsir_engine::world::ChunkWorld;
/// use ecsir_engine::{Op, Opcode, text};
///
/// let module = text::read(b"define i8 @f(ptr %p) { %a = load i8, ptr %p  %b = load i8, ptr %p  ret i8 %b }")?;
/// let mut loaded = module.find_global(b"f").and_then(|f| ChunkWorld::of_function(&module, f)).ok_or("no body")?;
/// let world = loaded.world_mut();
/// assert_eq!(world.query::<&Op>().iter(world).filter(|op| op.opcode() == Opcode::Load).count(), 2);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct ChunkWorld {
    world: World,
    /// What was loaded, to share the columns that do not change.
    source: Chunk,
    packer: Packer,
    packed: ChunkBuf,
    keeps_notes: bool,
    may_spill: bool,
    /// Whether anything but the editor may have written to the rows since the load.
    exposed: bool,
}

impl Default for ChunkWorld {
    fn default() -> Self {
        Self::new(false)
    }
}

impl ChunkWorld {
    /// An empty World. Notes are recorded only if `keeps_notes`.
    pub fn new(keeps_notes: bool) -> Self {
        let mut world = World::new();
        Loaded::install(&mut world);
        let (source, packer, packed) = Default::default();
        Self { world, source, packer, packed, keeps_notes, may_spill: false, exposed: false }
    }

    /// A World that holds one function of `module`, for queries; `None` if it has no body.
    pub fn of_function(module: &Module, function: GlobalId) -> Option<Self> {
        let (view, func) = module.body(function)?;
        let mut world = Self::default();
        world.load_function(&module.header, &view, func);
        world.world_mut();
        Some(world)
    }

    /// Says whether the instructions and uses of an outsized chunk may spill into plain columns, which takes a fraction of
    /// the time and memory. They then have no entities, until [`ChunkWorld::world_mut`] or [`Editor::attach`].
    pub fn set_spilling(&mut self, may_spill: bool) {
        self.may_spill = may_spill;
        if !may_spill {
            Rows::new(&mut self.world).forbid_spilling();
        }
    }

    /// Frees what an outsized chunk has left behind. The World then needs another load.
    pub fn shrink(&mut self) {
        Rows::new(&mut self.world).shrink();
        (self.packer, self.packed) = Default::default();
    }

    /// Replaces the contents by a copy of `chunk`, with an overlay on `tables`, which are cheapest to share when sealed.
    pub fn load(&mut self, tables: &Tables, header: &Header, chunk: &Chunk) {
        self.source = chunk.clone();
        let columns = chunk.columns();
        let mut rows = Rows::new(&mut self.world);
        if self.exposed || rows.state.has_additions {
            rows.forget_additions(std::mem::take(&mut self.exposed));
        }
        rows.clear();
        rows.state.may_spill = self.may_spill;
        rows.set_len(Kind::Func, columns.funcs.len());
        rows.set_len(Kind::Arg, columns.args.len());
        rows.set_len(Kind::Block, columns.blocks.len());
        rows.set_len(Kind::Use, columns.uses.len());
        rows.set_len(Kind::Inst, columns.ops.len());
        fill(rows.get_mut(), &columns);

        let state = &mut **rows.state;
        state.tables.clone_from(tables);
        state.tables.seal();
        if state.header != *header {
            state.header = header.clone();
        }
        state.journal = Journal::new(self.keeps_notes);
        (state.failure, state.changed, state.queried, state.has_additions) = (None, false, false, false);
        state.flow_is_valid.clear();
        state.flow_is_valid.resize(columns.funcs.len(), false);
        state.named.clear();
        *state.promised.get_mut() = 0;
    }

    /// Replaces the contents by a copy of one function of any view. It becomes `FuncId` 0.
    pub fn load_function(&mut self, header: &Header, view: &View<'_>, func: FuncId) {
        self.packed.clear();
        self.packer.append(view, [func], &mut self.packed);
        self.load(view.tables, header, &self.packed.freeze());
    }

    /// The contents as they are now.
    pub fn view(&self) -> View<'_> {
        Loaded::view(&self.world)
    }

    /// The World, for queries and systems. It has exactly one entity for each row.
    pub fn world_mut(&mut self) -> &mut World {
        let mut rows = Rows::new(&mut self.world);
        if !std::mem::replace(&mut rows.state.queried, true) {
            rows.expose();
        }
        // A query may write to a branch.
        rows.state.flow_is_valid.fill(false);
        drop(rows);
        self.exposed = true;
        &mut self.world
    }

    /// The entity of a row. The other way round, the id is a component of the entity.
    pub fn entity(&self, id: impl RowId) -> Entity {
        self.world.resource::<Loaded>().state().layout.entity(id)
    }

    /// Runs systems that take no parameters but the [`Editor`] and `Local`s. This is faster than going through
    /// [`ChunkWorld::world_mut`], because entities left over from a larger chunk can stay.
    pub fn run_editors(&mut self, schedule: &mut Schedule) {
        schedule.run(&mut self.world);
    }

    /// An editor; an error if a system has failed or moved rows.
    pub fn editor(&mut self) -> Result<Editor<'_>, Failure> {
        self.check()?;
        Ok(Editor::open(&mut self.world).expect("checked above"))
    }

    /// Where notes and counters go.
    pub fn journal(&mut self) -> &mut Journal {
        &mut Loaded::state_mut(&mut self.world).journal
    }

    /// The first failure of a system, if there was one.
    pub fn check(&self) -> Result<(), Failure> {
        let state = self.world.resource::<Loaded>().state();
        match &state.failure {
            Some(failure) => Err(failure.clone()),
            None if state.is_usable(self.world.storages()) => Ok(()),
            None => Err(Failure::new(
                self.source.funcs.first().map_or(Site::Module, |func| Site::Global(func.global)),
                "a system moved the entities of the IR out of their rows: erase through `Edits` or `Editor` instead of \
                 despawning, and mark components that go on them with `#[component(storage = \"SparseSet\")]`",
            )),
        }
    }

    /// Packs what changed, and hands over the overlay and the journal. The World then needs another load.
    pub fn finish(&mut self) -> Result<Outcome, Failure> {
        self.check()?;
        let source = std::mem::take(&mut self.source);
        let state = Loaded::state_mut(&mut self.world);
        state.queried = false;
        let chunk = if self.exposed || state.changed { self.pack(source)? } else { source };
        let state = Loaded::state_mut(&mut self.world);
        let overlay = std::mem::replace(&mut state.tables, EMPTY_TABLES.clone());
        Ok(Outcome { chunk, overlay, journal: std::mem::take(&mut state.journal) })
    }

    fn pack(&mut self, source: Chunk) -> Result<Chunk, Failure> {
        let mut editor = Editor::open(&mut self.world).expect("the caller has checked");
        make_names_unique(&mut editor);
        self.packed.clear();
        let view = editor.view();
        let dangling = self.packer.append(&view, view.funcs(), &mut self.packed);
        let packed = &mut self.packed;
        let site =
            |packed: &ChunkBuf, block: &Block, origin| Site::Local(packed.funcs[block.func.index()].global, origin);
        if let Some(empty) = packed.blocks.iter().find(|block| block.first.is_none()) {
            return Err(Failure::new(site(packed, empty, empty.origin), "the pass left this block empty"));
        }
        for &(at, erased) in dangling {
            let user = InstId::new(packed.operands.partition_point(|operands| operands.rows().end <= at.index()));
            let view = View::packed(editor.tables(), packed.columns());
            let index = at.index() - packed.operands[user.index()].first.index();
            let param = |call: Call<'_>| view.tables.fn_type(call.fn_ty)?.params.get(index).copied();
            packed.uses[at.index()] = if view.opcode(user).is_debug_record() {
                let ty = editor.view().type_of(erased);
                editor.tables_mut().poison(ty)
            } else if view.call(user).and_then(param) == Some(TypeId::METADATA) {
                editor.tables_mut().intern_tuple(&[], false).into()
            } else {
                let site = site(packed, view.block(view.parent(user)), view.origin(user));
                return Err(Failure::new(site, "the pass erased a value that this instruction still uses"));
            };
        }
        Ok(packed.freeze_over(source))
    }
}

static EMPTY_TABLES: std::sync::LazyLock<Tables> = std::sync::LazyLock::new(Tables::default);

/// Copies packed columns into the World's, and links their rows in order.
fn fill(rows: SlicesMut<'_>, columns: &Columns<'_>) {
    rows.funcs.copy_from_slice(columns.funcs);
    rows.args.copy_from_slice(columns.args);
    rows.blocks.copy_from_slice(columns.blocks);
    rows.uses.copy_from_slice(columns.uses);
    rows.ops.copy_from_slice(columns.ops);
    rows.types.copy_from_slice(columns.types);
    rows.details.copy_from_slice(columns.details);
    rows.operands.copy_from_slice(columns.operands);
    rows.names.copy_from_slice(columns.names);
    rows.locs.copy_from_slice(columns.locs);
    rows.attached.copy_from_slice(columns.attached);
    rows.parents.copy_from_slice(columns.parents);
    rows.origins.copy_from_slice(columns.origins);
    for (row, link) in rows.links.iter_mut().enumerate() {
        *link = InstLink { prev: InstId::new(row.saturating_sub(1)), next: InstId::new(row + 1) };
    }
    for block in columns.blocks {
        rows.links[block.first.index()].prev = InstId::NONE;
        rows.links[block.last.index()].next = InstId::NONE;
    }
    for (row, link) in rows.block_links.iter_mut().enumerate() {
        *link = BlockLink { prev: BlockId::new(row.saturating_sub(1)), next: BlockId::new(row + 1) };
    }
    for func in columns.funcs {
        rows.block_links[func.entry.index()].prev = BlockId::NONE;
        rows.block_links[func.last_block.index()].next = BlockId::NONE;
    }
    // Most instructions have few operands: writing a fixed number, which the next overwrites, avoids a loop for each.
    for (row, operands) in columns.operands.iter().enumerate() {
        let (uses, user) = (operands.rows(), User(InstId::new(row)));
        match rows.users[uses.start..].first_chunk_mut::<4>() {
            Some(users) if uses.len() <= 4 => *users = [user; 4],
            _ => rows.users[uses].fill(user),
        }
    }
}

/// Adds a number to each new name that its function already has, as LLVM does.
fn make_names_unique(editor: &mut Editor<'_>) {
    let named = std::mem::take(&mut editor.rows.state.named);
    let mut renames = Vec::with_capacity(named.len());
    for local in named {
        let name = editor.view().name_of(local);
        if let Some(func) = owner(editor, local).filter(|_| name.is_some()) {
            editor.write_name(local, StrId::NONE);
            renames.push((func, local, name));
        }
    }
    if renames.is_empty() {
        return;
    }
    renames.sort_by_key(|&(func, ..)| func);
    let (view, mut text) = (editor.view(), Vec::new());
    let mut is_affected = vec![false; view.columns.funcs.len()];
    renames.iter().for_each(|(func, ..)| is_affected[func.index()] = true);
    // Scanning the columns is several times faster than walking the functions, as most rows have no name.
    let named = |(_, name): &(Value, StrId)| name.is_some();
    let args = view.columns.args.iter().enumerate().map(|(row, arg)| (ArgId::new(row).into(), arg.name));
    let blocks = view.columns.blocks.iter().enumerate().map(|(row, block)| (BlockId::new(row).into(), block.name));
    let insts = view.columns.names.iter().enumerate().map(|(row, name)| (InstId::new(row).into(), name.0));
    let mut taken = AHashSet::with_capacity(2 * renames.len());
    args.chain(blocks).chain(insts).filter(named).for_each(|(local, name)| {
        taken.extend(owner(editor, local).filter(|func| is_affected[func.index()]).map(|func| (func, name)));
    });
    for renames in renames.chunk_by(|one, other| one.0 == other.0) {
        let mut last_suffix = 0;
        for &(func, local, wanted) in renames {
            let mut name = wanted;
            while !taken.insert((func, name)) {
                last_suffix += 1;
                text.clear();
                text.extend_from_slice(editor.tables().str(wanted));
                text.extend_from_slice(itoa::Buffer::new().format(last_suffix).as_bytes());
                name = editor.tables_mut().intern_str(&text);
            }
            editor.write_name(local, name);
        }
    }
}

/// The function of a local that is not erased.
#[inline]
fn owner(editor: &Editor<'_>, local: Value) -> Option<FuncId> {
    let is_erased = match local.kind() {
        ValueKind::Inst(inst) => editor.is_erased(inst),
        ValueKind::Block(block) => editor.is_block_erased(block),
        _ => false,
    };
    editor.func_of(local).filter(|_| !is_erased)
}
