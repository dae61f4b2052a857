//! Putting a stage together from parts that are fetched and checked on first touch.

use std::fmt;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use ecsir_engine::limits::MAX_ROWS;
use ecsir_engine::store::{Column, Damage, Lazy, PAGE_ROWS, Page, Pool, Source, Tag, Word};
use ecsir_engine::*;
use rayon::prelude::*;
use rkyv::rancor;
use rkyv::rend::{u16_le, u32_le};

use crate::check::{self, Check, Limits, Table, ensure};
use crate::format::{ArchivedManifest, ArchivedPoolEntry, CHUNK_COLUMNS};
use crate::parts::Parts;

/// A stage, with what is needed to check the rest of it.
pub struct Loaded {
    pub stage: Stage,
    context: Arc<Context>,
    symbols: Pool<Word>,
}

/// What all of a stage's sources need.
struct Context {
    parts: Arc<Parts>,
    number: usize,
    limits: Limits,
    strings: Paging,
    records: [Paging; Tables::RECORD_TAGS.len()],
    const_depths: Vec<u32_le>,
    chunks: Vec<[u32_le; CHUNK_COLUMNS]>,
    /// The tables with each page checked only in itself. Checks that look beyond one page read these, so that checking
    /// a page never sets off the checking of all that it leads to.
    shallow: OnceLock<Tables>,
}

/// The parts of a pool.
#[derive(Clone)]
struct Paging {
    rows: usize,
    pages: Arc<[[u32_le; 2]]>,
}

impl Paging {
    fn new(entry: &ArchivedPoolEntry) -> Self {
        Self { rows: entry.rows.to_native() as usize, pages: entry.pages[..].into() }
    }

    fn rows_in(&self, page: usize) -> usize {
        PAGE_ROWS.min(self.rows - page * PAGE_ROWS)
    }

    fn pool<T>(&self, source: Arc<dyn Source<Page<T>>>) -> Pool<T> {
        let pages = (0..self.pages.len() as u32).map(|page| Lazy::deferred(source.clone(), page));
        Pool::from_pages(pages.collect(), self.rows)
    }
}

/// Builds stage `number`. What it shares with `checked`, a stage that passed [`Loaded::check_all`], is checked less.
pub fn load(
    parts: &Arc<Parts>,
    number: usize,
    name: &str,
    manifest: u32_le,
    checked: Option<&Loaded>,
) -> Result<Loaded, Damage> {
    let refuse = |flaw| Damage(format!("the manifest of stage {number} {flaw}"));
    let archive = parts.bytes(manifest).map_err(refuse)?;
    let manifest = rkyv::access::<ArchivedManifest, rancor::Failure>(&archive).map_err(|_| refuse("is malformed"))?;
    let context = Arc::new(Context::new(parts, number, manifest).map_err(refuse)?);
    let checked = checked.map(|loaded| &*loaded.context).filter(|earlier| earlier.limits.are_within(&context.limits));

    let pool = |table, entry| context.pool(table, &Paging::new(entry), None);
    let symbols = pool(Table::Symbols, &manifest.symbols);
    let records =
        |tag| context.pool(Table::Records(tag), context.paging(tag), checked.map(|earlier| earlier.paging(tag)));
    let tables = Tables::from_pools(context.string_pool(), records).with_symbol_buckets(symbols.clone());

    let header_words = manifest.header.map(|word| Word::from_raw(word.to_native()));
    check::header(&context.limits, &header_words).map_err(refuse)?;
    let [source_filename, data_layout, triple, asm] = header_words.map(StrId);
    let named = pool(Table::NamedMetadata, &manifest.named_metadata);
    let decode = |record: &[Word]| NamedMetadata {
        name: StrId(record[0]),
        operands: bytemuck::cast_slice(&record[1..]).to_vec(),
    };
    let named_metadata = Damage::catch(|| named.iter().map(decode).collect())?;

    let bodies = Arc::new(BodySource { context: context.clone(), tables: tables.clone(), order: manifest.order });
    let module = Module {
        tables,
        header: Header { source_filename, data_layout, triple, asm, named_metadata },
        order: Lazy::deferred(bodies.clone(), 0),
        chunks: (0..context.chunks.len() as u32).map(|chunk| Lazy::deferred(bodies.clone(), chunk)).collect(),
    };
    let counters =
        manifest.counters.iter().map(|entry| Counter { what: entry.0.to_string(), count: entry.1.to_native() });
    let stage = Stage {
        name: name.into(),
        module,
        notes: Notes { pool: pool(Table::Notes, &manifest.notes) },
        counters: counters.collect(),
        users: GlobalUsers { pool: pool(Table::Users, &manifest.users) }.into(),
        ..Stage::default()
    };
    Ok(Loaded { stage, context, symbols })
}

impl Loaded {
    /// Touches every part. Of several damaged ones the same is reported for any number of threads.
    pub fn check_all(&self) -> Result<(), Damage> {
        let Stage { module, notes, .. } = &self.stage;
        let indices = [&self.symbols, &self.stage.global_users().pool, &notes.pool];
        let pools = Tables::RECORD_TAGS.iter().map(|&tag| &*module.tables[tag]).chain(indices);
        let pages: Vec<_> = pools.flat_map(Pool::pages).collect();
        touch(module.tables.strings.pages().par_iter())?;
        touch(pages.into_par_iter())?;
        touch(module.chunks.par_iter())?;
        module.order.try_get().map(drop)
    }
}

fn touch<'a, T: 'a>(parts: impl ParallelIterator<Item = &'a Lazy<T>>) -> Result<(), Damage> {
    parts.find_map_first(|part| part.try_get().err()).map_or(Ok(()), Err)
}

impl Context {
    fn new(parts: &Arc<Parts>, number: usize, manifest: &ArchivedManifest) -> Check<Self> {
        let others = [&manifest.strings, &manifest.symbols, &manifest.users, &manifest.notes, &manifest.named_metadata];
        for entry in manifest.records.iter().chain(others) {
            let rows = entry.rows.to_native() as usize;
            ensure(rows <= MAX_ROWS && entry.pages.len() == rows.div_ceil(PAGE_ROWS), "miscounts a table's pages")?;
        }
        let (strings, records) = (Paging::new(&manifest.strings), manifest.records.each_ref().map(Paging::new));
        let func_count = |chunk: &[u32_le; CHUNK_COLUMNS]| Ok(parts.len_of(chunk[0])? / size_of::<Func>());
        let funcs = manifest.chunks.iter().map(func_count).collect::<Check<_>>().or(Err("names a missing part"))?;
        let rows = Tables::RECORD_TAGS.into_iter().zip(records.iter().map(|paging| paging.rows));
        let context = Self {
            parts: parts.clone(),
            number,
            limits: Limits::new(rows.chain([(Tag::Str, strings.rows)]), funcs),
            strings,
            records,
            const_depths: manifest.const_depths.to_vec(),
            chunks: manifest.chunks.to_vec(),
            shallow: OnceLock::new(),
        };
        ensure(context.paging(Tag::Type).rows >= Tables::WELL_KNOWN_TYPES.len(), "lacks the built-in types")?;
        ensure(context.const_depths.len() == context.paging(Tag::Const).pages.len(), "miscounts a table's pages")?;
        Ok(context)
    }

    fn paging(&self, tag: Tag) -> &Paging {
        &self.records[tag as usize - Tag::Type as usize]
    }

    fn string_pool(&self) -> Pool<u8> {
        self.strings.pool(Arc::new(self.pages("string table", &self.strings)))
    }

    fn pages(&self, name: impl fmt::Display, paging: &Paging) -> PageSource {
        PageSource {
            parts: self.parts.clone(),
            name: format!("{name} of stage {}", self.number),
            paging: paging.clone(),
        }
    }

    fn record_source(&self, table: Table, paging: &Paging, checked: Option<&Paging>) -> RecordSource {
        let pages = self.pages(table, paging);
        // A global's record says where its body is, which is not so in every stage.
        let checked = checked.filter(|_| table != Table::Records(Tag::Global)).cloned();
        RecordSource { pages, table, limits: self.limits.clone(), checked }
    }

    fn pool(self: &Arc<Self>, table: Table, paging: &Paging, checked: Option<&Paging>) -> Pool<Word> {
        paging.pool(Arc::new(DeepSource { records: self.record_source(table, paging, checked), context: self.clone() }))
    }

    fn shallow(&self) -> &Tables {
        self.shallow.get_or_init(|| {
            Tables::from_pools(self.string_pool(), |tag| match tag {
                Tag::Type | Tag::Const | Tag::Global => {
                    self.paging(tag).pool(Arc::new(self.record_source(Table::Records(tag), self.paging(tag), None)))
                }
                _ => Pool::default(),
            })
        })
    }

    /// The stored depths of one page of constants.
    fn const_depths(&self, page: usize) -> Check<Column<u16_le>> {
        let depths = self.parts.column(self.const_depths[page]).or(Err("has depths that fail their checksum"))?;
        ensure(depths.len() == self.paging(Tag::Const).rows_in(page), "has the wrong number of depths")?;
        Ok(depths)
    }
}

/// Gives pages whose bounds are sound, which is all that strings need.
struct PageSource {
    parts: Arc<Parts>,
    name: String,
    paging: Paging,
}

impl PageSource {
    fn damage(&self, page: u32, flaw: &str) -> Damage {
        Damage(format!("page {page} of the {} {flaw}", self.name))
    }
}

impl<T: Pod> Source<Page<T>> for PageSource {
    fn load(&self, page: u32) -> Result<Page<T>, Damage> {
        let (parts, rows) = (self.paging.pages[page as usize], self.paging.rows_in(page as usize));
        self.parts.page(parts, rows).map_err(|flaw| self.damage(page, flaw))
    }
}

/// Gives pages whose records each have their table's shape and refer to rows that exist.
struct RecordSource {
    pages: PageSource,
    table: Table,
    limits: Limits,
    /// The same table in a stage that passed within narrower limits.
    checked: Option<Paging>,
}

impl Source<Page<Word>> for RecordSource {
    fn load(&self, number: u32) -> Result<Page<Word>, Damage> {
        let (page, index) = (self.pages.load(number)?, number as usize);
        if self.checked.as_ref().is_none_or(|checked| checked.pages.get(index) != self.pages.paging.pages.get(index)) {
            check::records(&self.limits, self.table, index * PAGE_ROWS, &page)
                .map_err(|flaw| self.pages.damage(number, flaw))?;
        }
        Ok(page)
    }
}

/// Gives pages whose records also agree with the rows that they name.
struct DeepSource {
    records: RecordSource,
    context: Arc<Context>,
}

impl Source<Page<Word>> for DeepSource {
    fn load(&self, number: u32) -> Result<Page<Word>, Damage> {
        let (page, context) = (self.records.load(number)?, &*self.context);
        let first = number as usize * PAGE_ROWS;
        let rows = first..first + page.records().len();
        let agreement = Damage::catch(|| match self.records.table {
            Table::Records(Tag::Type) => check::types(context.shallow(), rows),
            Table::Records(Tag::Const) => check::constants(context.shallow(), rows, |page| context.const_depths(page)),
            Table::Records(Tag::Global) => check::globals(context.shallow(), &page),
            _ => Ok(()),
        });
        agreement?.map(|()| page).map_err(|flaw| self.records.pages.damage(number, flaw))
    }
}

/// Gives the chunks and the order of the globals.
struct BodySource {
    context: Arc<Context>,
    tables: Tables,
    order: u32_le,
}

impl Source<Chunk> for BodySource {
    fn load(&self, number: u32) -> Result<Chunk, Damage> {
        struct Supplier<'a>(&'a Parts, std::slice::Iter<'a, u32_le>);

        impl ColumnSource for Supplier<'_> {
            type Error = String;

            fn column<T: Row>(&mut self, name: &'static str) -> Result<Column<T>, String> {
                let part = self.1.next().expect("the format has a part for each column");
                self.0.column(*part).map_err(|flaw| format!("has a column, `{name}`, that {flaw}"))
            }
        }

        let Context { parts, limits, chunks, number: stage, .. } = &*self.context;
        let refuse = |flaw: &str| Damage(format!("chunk {number} of stage {stage} {flaw}"));
        let chunk =
            Chunk::assemble(&mut Supplier(parts, chunks[number as usize].iter())).map_err(|flaw| refuse(&flaw))?;
        let view = View::packed(&self.tables, chunk.columns());
        Damage::catch(|| check::chunk(limits, ChunkId::new(number as usize), view))?.map_err(refuse)?;
        Ok(chunk)
    }
}

impl Source<Column<GlobalId>> for BodySource {
    fn load(&self, _: u32) -> Result<Column<GlobalId>, Damage> {
        let Context { parts, limits, number, .. } = &*self.context;
        let refuse = |flaw| Damage(format!("the list of globals of stage {number} {flaw}"));
        let order = parts.column(self.order).map_err(refuse)?;
        Damage::catch(|| check::order(limits, &self.tables, &order))?.map_err(refuse)?;
        Ok(order)
    }
}
