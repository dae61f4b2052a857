//! Function blocks: the numbering of local values, locations, debug records, names and attachments.

use ahash::AHashMap;

use super::constants::write_asm;
use super::numbering::{Numbering, type_number};
use crate::bitcode::codes::{DEBUG_RECORDS, block, inst, md, name};
use crate::bitcode::stream::Encoding::{self, Array, Char6, Fixed, Literal, Vbr};
use crate::bitcode::stream::Writer;
use crate::*;

/// The commonest records of functions, each as a code and the chunk widths of its operands. Any values fit.
macro_rules! abbreviations {
    ($($code:expr => [$($width:literal)*],)*) => {
        const RECORDS: &[&[Encoding]] = &[$(&[Literal($code), $(Vbr($width),)*],)*];
    };
}

abbreviations! {
    inst::LOAD => [6 6 4 2], inst::STORE => [6 6 4 2], inst::ALLOCA => [6 5 8 8], inst::BINARY => [4 6 4],
    inst::BINARY => [4 6 4 3], inst::CAST => [4 6 5], inst::GEP => [4 6 6 6], inst::GEP => [4 6 4 6 6],
    inst::COMPARE => [4 6 7], inst::BR => [6], inst::BR => [6 6 3], inst::RET => [], inst::RET => [4],
    inst::UNREACHABLE => [], inst::EXTRACT_VALUE => [4 3], inst::PHI => [5 6 6 6 6], inst::CALL => [6 9 6 8],
    inst::CALL => [6 9 6 8 6], inst::CALL => [6 9 6 8 6 6], inst::CALL => [6 9 6 8 6 6 6],
    inst::CALL => [6 9 6 8 6 6 6 6], inst::LOCATION => [8 6 8 6 2 2 2], inst::SAME_LOCATION => [],
    inst::PLAIN_DBG_VALUE => [8 8 8 6], 61 => [8 8 8 8], 62 => [8 8 8 8],
}

const MOST_OPERANDS: usize = 8;

/// By code and count of operands: one more than the index in `RECORDS`.
static RECORD_INDEX: [[u8; MOST_OPERANDS + 1]; 128] = {
    let (mut table, mut index) = ([[0; MOST_OPERANDS + 1]; 128], 0);
    while index < RECORDS.len() {
        if let [Literal(code), operands @ ..] = RECORDS[index] {
            table[*code as usize][operands.len()] = index as u8 + 1;
        }
        index += 1;
    }
    table
};

/// Values then blocks, each with any bytes and then with the 64 common ones.
const NAMES: [[Encoding; 4]; 4] = [
    [Literal(name::VALUE), Vbr(8), Array, Fixed(8)],
    [Literal(name::VALUE), Vbr(8), Array, Char6],
    [Literal(name::BLOCK), Vbr(6), Array, Fixed(8)],
    [Literal(name::BLOCK), Vbr(6), Array, Char6],
];
const LOCAL_VALUE: [Encoding; 3] = [Literal(md::VALUE), Vbr(5), Vbr(8)];

/// The contents of the block info block. A function's metadata block defines its one abbreviation itself.
pub(super) fn define_abbreviations(stream: &mut Writer) {
    const SET_BLOCK: u64 = 1;
    stream.record(SET_BLOCK, &[block::FUNCTION]);
    RECORDS.iter().for_each(|encodings| stream.define(encodings));
    stream.record(SET_BLOCK, &[block::NAMES]);
    NAMES.iter().for_each(|encodings| stream.define(encodings));
}

pub(super) struct Bodies<'a> {
    pub view: View<'a>,
    pub numbering: &'a Numbering,
    /// The record being put together.
    pub operands: Vec<u64>,
    /// The id of the next value that an instruction defines.
    pub next_value: u32,
    /// Inline assembly that the function calls, with the call's type, and its id.
    pub asm: AHashMap<(Value, TypeId), u32>,
    /// By instruction row.
    value_ids: Vec<u32>,
    func: Func,
    /// Instructions wait here, because the metadata that they turn out to need goes before them.
    instructions: Writer,
    wrappers: Writer,
    wrapper_ids: AHashMap<Value, u64>,
    next_metadata: u64,
}

impl<'a> Bodies<'a> {
    pub fn new(view: View<'a>, numbering: &'a Numbering) -> Self {
        Self {
            view,
            numbering,
            operands: Vec::new(),
            next_value: 0,
            asm: AHashMap::new(),
            value_ids: vec![0; view.columns.ops.len()],
            func: Func::default(),
            instructions: Writer::default(),
            wrappers: Writer::default(),
            wrapper_ids: AHashMap::new(),
            next_metadata: 0,
        }
    }

    pub fn write(mut self, bodies: &[Body]) -> Writer {
        let mut stream = Writer::default();
        for body in bodies {
            stream.block(block::FUNCTION, |stream| self.function(stream, body.func));
        }
        stream
    }

    fn function(&mut self, stream: &mut Writer, func: FuncId) {
        self.func = *self.view.func(func);
        self.next_metadata = self.numbering.metadata.len() as u64;
        self.wrapper_ids.clear();
        self.number_values(stream, func);

        let (view, rows) = (self.view, self.view.packed_rows(func));
        self.operands.push(self.block(self.func.last_block.into()) + 1);
        self.emit(inst::BLOCK_COUNT);
        let (mut last_loc, mut records_from) = (NodeId::NONE, rows.start);
        for inst in rows.map(InstId::new).filter(|&inst| !view.opcode(inst).is_debug_record()) {
            self.instruction(inst);
            self.next_value += u32::from(view.ty(inst) != TypeId::VOID);
            if let Some(loc) = view.loc(inst).some() {
                self.location(loc, std::mem::replace(&mut last_loc, loc));
            }
            // Debug records follow the instruction that they stand before.
            (records_from..inst.index()).for_each(|record| self.debug_record(InstId::new(record)));
            records_from = inst.index() + 1;
        }
        if !self.wrappers.is_empty() {
            stream.block(block::METADATA, |stream| {
                stream.define(&LOCAL_VALUE);
                stream.append(&mut self.wrappers);
            });
        }
        stream.append(&mut self.instructions);
        self.names(stream, func);
        self.attachments(stream, func);
    }

    fn number_values(&mut self, stream: &mut Writer, func: FuncId) {
        let (view, mut constants) = (&self.view, Writer::default());
        let mut next = self.numbering.value_count + self.func.arg_count.to_native();
        self.asm.clear();
        for inst in view.packed_rows(func).map(InstId::new).filter(|&inst| view.opcode(inst).is_call()) {
            let (callee, fn_ty) = (view.operands(inst).last().copied().unwrap_or_default(), view.detail(inst).ty);
            if matches!(view.tables.as_const(callee), Some(Const::Asm(_))) {
                self.asm.entry((callee, fn_ty)).or_insert_with(|| {
                    write_asm(&mut constants, view.tables, callee, fn_ty);
                    next += 1;
                    next - 1
                });
            }
        }
        if !constants.is_empty() {
            stream.block(block::CONSTANTS, |stream| stream.append(&mut constants));
        }
        self.next_value = next;
        for row in view.packed_rows(func) {
            self.value_ids[row] = next;
            next += u32::from(view.columns.types[row].0 != TypeId::VOID);
        }
    }

    /// Writes the operands gathered as a record.
    #[inline]
    pub fn emit(&mut self, code: u64) {
        match RECORD_INDEX[code as usize].get(self.operands.len()).and_then(|after| usize::from(*after).checked_sub(1))
        {
            Some(index) => self.instructions.abbreviated(index, RECORDS[index], &self.operands, &[]),
            None => self.instructions.record(code, &self.operands),
        }
        self.operands.clear();
    }

    #[inline]
    pub fn id(&self, value: Value) -> u32 {
        match value.kind() {
            ValueKind::Inst(inst) => self.value_ids[inst.index()],
            ValueKind::Arg(arg) => self.numbering.value_count + (arg.index() - self.func.first_arg.index()) as u32,
            _ => self.numbering.value(value) as u32,
        }
    }

    #[inline]
    pub fn block(&self, block: Value) -> u64 {
        block.0.index().wrapping_sub(self.func.entry.index()) as u64
    }

    /// The id of `value` as metadata. A local or a constant gets a wrapper in the function's own block.
    pub fn metadata(&mut self, value: Value) -> u64 {
        if value.is_metadata() {
            return self.numbering.node(value);
        }
        let operands = [type_number(self.view.type_of(value)), self.id(value).into()];
        *self.wrapper_ids.entry(value).or_insert_with(|| {
            self.wrappers.abbreviated(0, &LOCAL_VALUE, &operands, &[]);
            self.next_metadata += 1;
            self.next_metadata - 1
        })
    }

    fn location(&mut self, loc: NodeId, last: NodeId) {
        if loc == last {
            return self.emit(inst::SAME_LOCATION);
        }
        let (tables, mut operands) = (self.view.tables, [0; 7]);
        // The record has a location's fields in their printed order.
        for (spec, value) in tables.node(loc).fields() {
            let operand = if spec.ty == FieldType::Metadata {
                Some(self.numbering.reference(value))
            } else {
                tables.field_number(value)
            };
            NodeKind::Location
                .position(spec.field)
                .into_iter()
                .for_each(|position| operands[position] = operand.unwrap_or(0));
        }
        self.operands.extend(operands);
        self.emit(inst::LOCATION);
    }

    fn debug_record(&mut self, inst: InstId) {
        let (view, op) = (self.view, self.view.op(inst));
        let mut code = DEBUG_RECORDS.encode(op.opcode()).expect("every kind of debug record has a code");
        self.operands.push(self.numbering.node(view.loc(inst)));
        let Some(record) = view.debug_record(inst) else {
            self.push_metadata(view.operands(inst));
            return self.emit(code);
        };
        self.push_metadata(&[record.variable, record.expression]);
        match *record.locations {
            _ if op.is_marked() => {
                let ids: Vec<u64> = record.locations.iter().map(|&location| self.metadata(location)).collect();
                self.wrappers.record(md::ARG_LIST, &ids);
                self.operands.push(self.next_metadata);
                self.next_metadata += 1;
            }
            [value] if op.opcode() == Opcode::DbgValue && !value.is_metadata() && self.id(value) < self.next_value => {
                self.operands.push((self.next_value - self.id(value)).into());
                code = inst::PLAIN_DBG_VALUE;
            }
            _ => self.push_metadata(record.locations),
        }
        if let Some([id, address, address_expression]) = record.assign {
            self.push_metadata(&[id, address_expression, address]);
        }
        self.emit(code);
    }

    fn push_metadata(&mut self, values: &[Value]) {
        for &value in values {
            let id = self.metadata(value);
            self.operands.push(id);
        }
    }

    fn names(&self, stream: &mut Writer, func: FuncId) {
        let view = &self.view;
        let locals = view.args(func).map(Value::from).chain(view.blocks(func).map(Value::from));
        let locals = locals.chain(view.packed_rows(func).map(|row| InstId::new(row).into()));
        let mut named = locals.filter_map(|local| Some((local, view.name_of(local).some()?))).peekable();
        if named.peek().is_some() {
            stream.block(block::NAMES, |stream| {
                for (local, name) in named {
                    let (first, id) =
                        if local.as_block().is_some() { (2, self.block(local)) } else { (0, self.id(local).into()) };
                    let (text, index) =
                        (view.tables.str(name), first + usize::from(Writer::is_char6(view.tables.str(name))));
                    stream.abbreviated(index, &NAMES[index], &[id], text);
                }
            });
        }
    }

    fn attachments(&mut self, stream: &mut Writer, func: FuncId) {
        let view = &self.view;
        let insts = view.packed_rows(func).filter(|&row| !view.columns.ops[row].opcode().is_debug_record());
        let lists = (0..).zip(insts).map(|(number, row)| (Some(number), view.columns.attached[row].0));
        let mut lists = [(None, view.symbol(func).attachments)]
            .into_iter()
            .chain(lists)
            .filter(|(_, list)| list.is_some())
            .peekable();
        if lists.peek().is_some() {
            stream.block(block::ATTACHMENTS, |stream| {
                for (number, list) in lists {
                    self.operands.extend(number);
                    self.numbering.attachments(list, &mut self.operands);
                    stream.record(md::ATTACHMENT, &self.operands);
                    self.operands.clear();
                }
            });
        }
    }
}
