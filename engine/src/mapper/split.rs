//! Moving bodies between chunks.

use std::sync::Arc;

use rayon::prelude::*;

use crate::ir::*;
use crate::store::{Lazy, Tag, Word};
use crate::tables::Body;

impl ChunkBuf {
    /// Appends a packed body, with its locals renumbered and all else as it is.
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
        for operands in &from.operands[rows.clone()] {
            let first = self.uses.len();
            self.uses.extend(from.uses[operands.rows()].iter().map(|value| Value(shift(value.0))));
            self.operands.push(Operands::new(first..self.uses.len()));
        }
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
#[expect(clippy::large_enum_variant, reason = "there is one for each chunk")]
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

    fn plan_chunks(&self, mut bodies: &[Body]) -> Vec<Plan> {
        let (mut plans, mut gathered, mut size) = (Vec::new(), Vec::new(), 0);
        let shared: Vec<Arc<Lazy<Chunk>>> = self.chunks.iter().cloned().map(Arc::new).collect();
        while let Some(&body) = bodies.first() {
            let columns = self.view(body.chunk).columns;
            let count = columns.funcs.len();
            let in_place = |(row, own): (usize, &Body)| *own == Body { chunk: body.chunk, func: FuncId::new(row) };
            let fits = match columns.ops.len() {
                insts if insts < CHUNK_INSTS / 2 => count == bodies.len() && gathered.is_empty(),
                insts => insts - columns.inst_rows(FuncId::new(count - 1)).len() < 2 * CHUNK_INSTS,
            };
            let keeps = fits && bodies.get(..count).is_some_and(|run| run.iter().enumerate().all(in_place));
            if !keeps {
                gathered.push((Arc::clone(&shared[body.chunk.index()]), body.func));
                size += columns.inst_rows(body.func).len();
            }
            bodies = &bodies[if keeps { count } else { 1 }..];
            if !gathered.is_empty() && (keeps || size >= CHUNK_INSTS || bodies.is_empty()) {
                plans.push(Plan::Gather(std::mem::take(&mut gathered)));
                size = 0;
            }
            plans.extend(keeps.then(|| Plan::Keep(self.chunks[body.chunk.index()].clone())));
        }
        plans
    }
}
