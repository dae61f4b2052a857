//! Bitcode that claims huge counts, put together bit by bit.

use crate::Sandbox;

const HUGE: u64 = 4_000_000_000;
/// The highest row.
const LARGE: u64 = (1 << 28) - 2;

enum Entry {
    Block(u64, Vec<Entry>),
    Record(u64, Vec<u64>),
    /// A record's code, and a count of operands that do not follow.
    Claim(u64, u64),
    /// A string table of no bytes.
    EmptyBlob,
}

use Entry::{Block, Claim, EmptyBlob, Record};

#[derive(Default)]
struct Bits(Vec<bool>);

impl Bits {
    fn fixed(&mut self, value: u64, width: u32) -> &mut Self {
        self.0.extend((0..width).map(|bit| value >> bit & 1 != 0));
        self
    }

    fn vbr(&mut self, value: u64, width: u32) -> &mut Self {
        match value >> (width - 1) {
            0 => self.fixed(value, width),
            rest => self.fixed(value, width - 1).fixed(1, 1).vbr(rest, width),
        }
    }

    fn align(&mut self) -> &mut Self {
        self.0.resize(self.0.len().next_multiple_of(32), false);
        self
    }

    /// `width` is that of the enclosing block's entry ids.
    fn entry(&mut self, entry: &Entry, width: u32) -> &mut Self {
        match entry {
            Block(id, entries) => {
                let mut inner = Self::default();
                entries.iter().fold(&mut inner, |bits, entry| bits.entry(entry, 3)).fixed(0, 3).align();
                self.fixed(1, width).vbr(*id, 8).vbr(3, 4).align().fixed(inner.0.len() as u64 / 32, 32);
                self.0.extend(inner.0);
                self
            }
            Record(code, operands) => {
                self.entry(&Claim(*code, operands.len() as u64), width);
                operands.iter().fold(self, |bits, &operand| bits.vbr(operand, 6))
            }
            Claim(code, count) => self.fixed(3, width).vbr(*code, 6).vbr(*count, 6),
            EmptyBlob => {
                self.fixed(2, width).vbr(2, 5).fixed(1, 1).vbr(1, 8).fixed(0, 1).fixed(5, 3);
                self.fixed(4, width).vbr(0, 6).align()
            }
        }
    }
}

/// A module with the types `void`, `void ()`, `i8` and `[HUGE x i8]`, one function, and `more` before its `body`.
fn module(more: Vec<Entry>, body: Vec<Entry>) -> Vec<u8> {
    let types = vec![Record(2, vec![]), Record(21, vec![0, 0]), Record(7, vec![8]), Record(11, vec![HUGE, 2])];
    let function = Record(8, [vec![0, 0, 1], vec![0; 16]].concat());
    let entries = [Record(1, vec![2]), Block(17, types), function].into_iter().chain(more).chain([Block(12, body)]);
    let mut bits = Bits::default();
    bits.fixed(0xdec0_4342, 32).entry(&Block(8, entries.collect()), 2).entry(&Block(23, vec![EmptyBlob]), 2);
    bits.0.chunks(8).map(|byte| byte.iter().rev().fold(0, |sum, &bit| sum << 1 | u8::from(bit))).collect()
}

#[test]
fn no_number_in_bitcode_is_taken_on_trust() {
    let sandbox = Sandbox::new();
    let (blocks, ret) = (|count: u64| Record(1, vec![count]), || Record(10, vec![]));
    let in_block = |id: u64, entries: Vec<Entry>| module(vec![Block(id, entries)], vec![blocks(1), ret()]);
    let in_body = |entry: Entry| module(vec![], vec![blocks(1), entry, ret()]);

    // The count of types is only a hint.
    sandbox.write("valid.bc", in_block(17, vec![Record(1, vec![HUGE])]));
    assert_eq!(sandbox.capped("opt valid.bc -S"), (0, String::new()));

    let cases = [
        (in_block(17, vec![Claim(18, HUGE)]), "ends in the middle"),
        (in_block(17, vec![Record(7, vec![(1 << 23) + 1])]), "out of range"),
        (in_block(17, vec![Record(12, vec![1 << 32, 2])]), "out of range"),
        (in_block(17, vec![Record(25, vec![1 << 24])]), "out of range"),
        (in_block(17, vec![Record(26, vec![HUGE])]), "out of range"),
        (in_block(17, vec![Record(11, vec![1, LARGE])]), "not defined"),
        (in_block(11, vec![Record(1, vec![3]), Record(8, vec![1])]), "does not suit"),
        (in_block(11, vec![Record(1, vec![2]), Record(10, vec![0, LARGE, LARGE])]), "not defined"),
        (in_block(11, vec![Record(1, vec![2]), Record(10, vec![0, 1, 1])]), "contains itself"),
        (in_block(15, vec![Record(3, vec![LARGE])]), "not defined"),
        (in_block(15, vec![Record(35, vec![HUGE, 0])]), "out of range"),
        (in_block(10, vec![Record(3, vec![1, LARGE, 0, 18])]), "at byte"),
        (module(vec![Record(8, [vec![HUGE, HUGE, 1], vec![0; 16]].concat())], vec![blocks(1), ret()]), "at byte"),
        (module(vec![], vec![blocks(LARGE), ret()]), "blocks that it declares"),
        (in_body(Record(11, vec![LARGE])), "not declared"),
        (in_body(Record(58, vec![(1 << 32) - LARGE / 2, 2])), "never defined"),
        (in_body(Claim(16, HUGE)), "ends in the middle"),
    ];
    for (number, (file, cause)) in cases.into_iter().enumerate() {
        sandbox.assert_refused(&format!("{number}.bc"), file, cause);
    }
}
