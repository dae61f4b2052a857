//! Moving bodies between chunks.

use std::sync::Arc;

use rayon::prelude::*;

use crate::ir::*;
use crate::store::{Lazy, Tag, Word};
use crate::tables::Body;

impl ChunkBuf {
    /// Appends a packed body, with its locals renumbered and all else as it is. Its rows are one run already, so this
    /// costs only its own size, where a [`Packer`](crate::world::Packer) needs a table for the whole chunk.
    pub fn append_body(&mut self, from: &Columns<'_>, func: FuncId) -> FuncId {
        let (source, copy) = (from.funcs[func.index()], FuncId::new(self.funcs.len()));
        let (blocks, rows) = (source.entry.index()..source.last_block.index() + 1, from.inst_rows(func));
        let mut shifts = [0; Tag::ALL.len()];
        for (tag, to, from) in [
            (Tag::Inst, self.ops.len(), rows.start),
            (Tag::Arg, self.args.len(), source.first_arg.index()),
            (Tag::Block, self.blocks.len(), blocks.start),
        ] {
            shifts[tag as usize] = (to as u32).wrapping_sub(from as u32);
        }
        let shift = |word: Word| Word::from_raw(word.raw().wrapping_add(shifts[word.tag() as usize]));

        let (entry, last_block) = (BlockId(shift(source.entry.0)), BlockId(shift(source.last_block.0)));
        self.funcs.push(Func { first_arg: ArgId::new(self.args.len()), entry, last_block, ..source });
        self.args.extend(from.args[source.arg_rows()].iter().map(|&arg| Arg { func: copy, ..arg }));
        self.blocks.extend(from.blocks[blocks].iter().map(|&block| Block {
            func: copy,
            first: InstId(shift(block.first.0)),
            last: InstId(shift(block.last.0)),
            ..block
        }));
        let uses = from.operands[rows.start].rows().start..from.operands[rows.end - 1].rows().end;
        let moved = |row: usize| row - uses.start + self.uses.len();
        self.operands.extend(
            from.operands[rows.clone()]
                .iter()
                .map(|&own| Operands { first: UseId::new(moved(own.first.index())), ..own }),
        );
        self.uses.extend(from.uses[uses].iter().map(|value| Value(shift(value.0))));
        self.parents.extend(from.parents[rows.clone()].iter().map(|parent| Parent(BlockId(shift(parent.0.0)))));
        self.ops.extend_from_slice(&from.ops[rows.clone()]);
        self.types.extend_from_slice(&from.types[rows.clone()]);
        self.details.extend_from_slice(&from.details[rows.clone()]);
        self.names.extend_from_slice(&from.names[rows.clone()]);
        self.locs.extend_from_slice(&from.locs[rows.clone()]);
        self.attached.extend_from_slice(&from.attached[rows.clone()]);
        self.origins.extend_from_slice(&from.origins[rows]);
        copy
    }
}

/// Where a new chunk's functions come from.
enum Plan {
    Keep(Lazy<Chunk>),
    Gather(Vec<(Arc<Lazy<Chunk>>, FuncId)>),
}

impl Module {
    /// Lays the bodies out in the module's order, in chunks of about [`CHUNK_INSTS`], and drops those that no function
    /// points at. A chunk that is already right stays shared. The result depends on the module alone.
    pub fn split_chunks(&mut self) {
        let bodies: Vec<Body> = self.globals().filter_map(|(_, global)| global.body).collect();
        let plans = self.plan_chunks(&bodies);
        let build = |buffer: &mut ChunkBuf, plan: Plan| match plan {
            Plan::Keep(chunk) => chunk,
            Plan::Gather(bodies) => {
                buffer.clear();
                for (chunk, func) in bodies {
                    buffer.append_body(&chunk.get().columns(), func);
                }
                Lazy::from(buffer.freeze())
            }
        };
        // Now only the plans hold the old chunks, so each is freed once its last body has moved.
        self.chunks.clear();
        self.chunks = plans.into_par_iter().map_init(ChunkBuf::default, build).collect();
        self.locate_bodies();
    }

    /// A gathered chunk ends before it would outgrow [`CHUNK_INSTS`]. So a large body lies alone and never moves again,
    /// and columns are of few sizes, which lets the allocator reuse the old ones.
    fn plan_chunks(&self, mut bodies: &[Body]) -> Vec<Plan> {
        let shared: Vec<Arc<Lazy<Chunk>>> = self.chunks.iter().cloned().map(Arc::new).collect();
        let plan = |run: &[Body]| match self.leading_chunk(run) {
            Some(count) if count == run.len() => Plan::Keep(self.chunks[run[0].chunk.index()].clone()),
            _ => Plan::Gather(run.iter().map(|body| (Arc::clone(&shared[body.chunk.index()]), body.func)).collect()),
        };
        let size_of = |body: &Body| self.view(body.chunk).columns.inst_rows(body.func).len();
        let good_chunk = |bodies: &[Body]| {
            let (count, size) = (self.leading_chunk(bodies)?, self.view(bodies[0].chunk).columns.ops.len());
            (size >= CHUNK_INSTS / 2 && size - size_of(&bodies[count - 1]) < 2 * CHUNK_INSTS).then_some(count)
        };
        let mut plans = Vec::new();
        while let Some(first) = bodies.first() {
            let mut size = size_of(first);
            let starts_another = |&next: &usize| {
                size += size_of(&bodies[next]);
                size > CHUNK_INSTS || good_chunk(&bodies[next..]).is_some()
            };
            let count = good_chunk(bodies).or_else(|| (1..bodies.len()).find(starts_another)).unwrap_or(bodies.len());
            plans.push(plan(&bodies[..count]));
            bodies = &bodies[count..];
        }
        plans
    }

    /// If `bodies` start with all those of one chunk, in its order: how many that is.
    fn leading_chunk(&self, bodies: &[Body]) -> Option<usize> {
        let chunk = bodies.first()?.chunk;
        let count = self.view(chunk).columns.funcs.len();
        let in_place = |(row, &own): (usize, &Body)| own == Body { chunk, func: FuncId::new(row) };
        bodies.get(..count)?.iter().enumerate().all(in_place).then_some(count)
    }
}
