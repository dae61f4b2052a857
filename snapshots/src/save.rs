//! Laying stages out as a file.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use ahash::AHashMap;
use bytemuck::Pod;
use ecsir_engine::limits::MAX_NESTING;
use ecsir_engine::store::{Column, PAGE_ROWS, Pool, Tag, Word};
use ecsir_engine::{Chunk, ColumnVisitor, ConstId, GlobalUsers, Module, Row, Stage, Tables};
use rayon::prelude::*;
use rkyv::rancor;
use rkyv::rend::u16_le;

use crate::format::*;

/// Large enough that the kernel sees few writes, small enough to stay in cache.
const BUFFER_BYTES: usize = 1 << 19;

/// Writes a snapshot of `stages`, of which there must be one at least. The same stages give the same bytes.
pub fn write(stages: &[Stage], out: impl Write) -> io::Result<()> {
    if stages.is_empty() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "a snapshot needs a stage"));
    }
    let prepared = stages.par_iter().map(Prepared::new).collect::<io::Result<Vec<_>>>()?;
    let mut layout = Layout::default();
    // The first round only learns which columns there are, so that they can be hashed in parallel.
    prepared.iter().for_each(|stage| drop(layout.manifest(stage)));
    layout.place_columns();
    let mut entries = Vec::new();
    for (stage, prepared) in stages.iter().zip(&prepared) {
        let archive = rkyv::to_bytes::<rancor::Error>(&layout.manifest(prepared)).map_err(io::Error::other)?;
        let manifest = layout.place(checksum(&archive), Cow::Owned(archive.into_vec()));
        entries.push(StageEntry { name: stage.name.clone(), manifest });
    }
    layout.write(entries, out)
}

/// A stage with its pools sealed and its indices built.
struct Prepared<'a> {
    stage: &'a Stage,
    tables: Tables,
    const_depths: Vec<u16_le>,
    symbols: Pool<Word>,
    users: GlobalUsers,
    notes: Pool<Word>,
    named_metadata: Pool<Word>,
}

impl<'a> Prepared<'a> {
    fn new(stage: &'a Stage) -> io::Result<Self> {
        let module = &stage.module;
        let (mut tables, mut notes) = (module.tables.clone(), stage.notes.pool.clone());
        tables.seal();
        notes.seal();
        let ((const_depths, symbols), users) =
            rayon::join(|| (const_depths(&tables), tables.symbol_buckets()), || GlobalUsers::new(module));
        let named_metadata = named_metadata(module);
        Ok(Self { stage, tables, const_depths: const_depths?, symbols, users, notes, named_metadata })
    }
}

fn const_depths(tables: &Tables) -> io::Result<Vec<u16_le>> {
    let mut depths = Vec::<u16_le>::with_capacity(tables[Tag::Const].len());
    for row in 0..tables[Tag::Const].len() {
        let inner = tables.const_operands(ConstId::new(row)).filter_map(|operand| operand.as_const());
        let depth = inner.map(|id| depths.get(id.index()).map_or(u16::MAX, |depth| depth + 1)).max().unwrap_or(0);
        if u32::from(depth) > MAX_NESTING {
            return Err(io::Error::other(format!("a constant nests more than {MAX_NESTING} deep")));
        }
        depths.push(depth.into());
    }
    Ok(depths)
}

fn named_metadata(module: &Module) -> Pool<Word> {
    let mut pool = Pool::default();
    for named in &module.header.named_metadata {
        pool.push(&[&[named.name.0], bytemuck::cast_slice(&named.operands)].concat());
    }
    pool.seal();
    pool
}

/// The parts of the file. Columns that are the same memory are hashed once, and equal ones are stored once.
#[derive(Default)]
struct Layout<'a> {
    /// Distinct runs of memory, in the order first met.
    columns: Vec<&'a [u8]>,
    by_address: AHashMap<(usize, usize), PartId>,
    by_checksum: AHashMap<u64, PartId>,
    parts: Vec<Part>,
    contents: Vec<Cow<'a, [u8]>>,
}

impl<'a> Layout<'a> {
    fn manifest(&mut self, prepared: &'a Prepared<'_>) -> Manifest {
        let Prepared { stage, tables, .. } = prepared;
        let header = &stage.module.header;
        Manifest {
            strings: self.pool(&tables.strings),
            records: Tables::RECORD_TAGS.map(|tag| self.pool(&tables[tag])),
            const_depths: prepared.const_depths.chunks(PAGE_ROWS).map(|depths| self.column(depths)).collect(),
            symbols: self.pool(&prepared.symbols),
            users: self.pool(&prepared.users.pool),
            notes: self.pool(&prepared.notes),
            order: self.column(stage.module.order.get()),
            chunks: stage.module.chunks.iter().map(|chunk| self.chunk(chunk.get())).collect(),
            header: [header.source_filename, header.data_layout, header.triple, header.asm].map(|text| text.0.raw()),
            named_metadata: self.pool(&prepared.named_metadata),
            counters: stage.counters.iter().map(|counter| (counter.what.clone(), counter.count)).collect(),
        }
    }

    fn pool<T: Pod>(&mut self, pool: &'a Pool<T>) -> PoolEntry {
        let pages = pool.pages().iter().map(|page| [self.column(&page.get().bounds), self.column(&page.get().items)]);
        PoolEntry { rows: pool.len() as u32, pages: pages.collect() }
    }

    fn chunk(&mut self, chunk: &'a Chunk) -> [PartId; CHUNK_COLUMNS] {
        struct Collector<'l, 'a>(&'l mut Layout<'a>, Vec<PartId>);

        impl<'a> ColumnVisitor<'a> for Collector<'_, 'a> {
            fn column<T: Row>(&mut self, _: &'static str, column: &'a Column<T>) {
                self.1.push(self.0.column(column));
            }
        }

        let mut collector = Collector(self, Vec::with_capacity(CHUNK_COLUMNS));
        chunk.visit(&mut collector);
        collector.1.try_into().expect("the format has a part for each column")
    }

    /// The part that holds `rows`, once [`Layout::place_columns`] has run.
    fn column<T: Pod>(&mut self, rows: &'a [T]) -> PartId {
        let bytes: &[u8] = bytemuck::cast_slice(rows);
        *self.by_address.entry(address(bytes)).or_insert_with(|| {
            self.columns.push(bytes);
            0
        })
    }

    fn place_columns(&mut self) {
        let hashed: Vec<_> = self.columns.par_iter().map(|&bytes| (checksum(bytes), bytes)).collect();
        for (checksum, bytes) in hashed {
            let part = self.place(checksum, Cow::Borrowed(bytes));
            self.by_address.insert(address(bytes), part);
        }
    }

    fn place(&mut self, checksum: u64, bytes: Cow<'a, [u8]>) -> PartId {
        let next = self.parts.len() as PartId;
        let known = *self.by_checksum.entry(checksum).or_insert(next);
        if known != next && self.contents[known as usize] == bytes {
            return known;
        }
        self.parts.push(Part { offset: self.end(), len: bytes.len() as u64, checksum });
        self.contents.push(bytes);
        next
    }

    fn end(&self) -> u64 {
        self.parts.last().map_or(0, |last| (last.offset + last.len).next_multiple_of(ALIGN as u64))
    }

    fn write(self, stages: Vec<StageEntry>, out: impl Write) -> io::Result<()> {
        let parts_len = self.end();
        let directory = Directory { parts: self.parts, stages };
        let directory = rkyv::to_bytes::<rancor::Error>(&directory).map_err(io::Error::other)?;
        let header =
            Header::new((Header::LEN + directory.len().next_multiple_of(ALIGN)) as u64 + parts_len, &directory);
        let mut out = BufWriter::with_capacity(BUFFER_BYTES, out);
        for bytes in
            [bytemuck::bytes_of(&header), &directory].into_iter().chain(self.contents.iter().map(|part| &**part))
        {
            out.write_all(bytes)?;
            out.write_all(&[0; ALIGN][..bytes.len().next_multiple_of(ALIGN) - bytes.len()])?;
        }
        out.flush()
    }
}

fn address(bytes: &[u8]) -> (usize, usize) {
    (bytes.as_ptr().addr(), bytes.len())
}
