//! The target's data layout: how large and how aligned each type is.

use ahash::AHashMap;

use super::{StructType, Tables, Type};
use crate::ir::{Align, TypeId};
use crate::limits::MAX_ADDRESS_SPACE;

/// The required and the preferred alignment of scalars or vectors of some number of bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Rule {
    bits: u32,
    abi: Align,
    preferred: Align,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct PointerRule {
    space: u32,
    rule: Rule,
    index_bits: u32,
}

/// A parsed `target datalayout`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DataLayout {
    pub big_endian: bool,
    pub alloca_space: u32,
    pub program_space: u32,
    pub globals_space: u32,
    /// Address spaces whose pointers have no stable integer form.
    pub non_integral: Vec<u32>,
    ints: Vec<Rule>,
    floats: Vec<Rule>,
    vectors: Vec<Rule>,
    pointers: Vec<PointerRule>,
    aggregate: Rule,
}

/// The size and alignment of a type. For a scalable type, sizes are those at `vscale` 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypeLayout {
    pub bits: u64,
    pub abi: Align,
    pub preferred: Align,
}

impl TypeLayout {
    /// The bytes that a store writes.
    pub const fn store_size(&self) -> u64 {
        self.bits.div_ceil(8)
    }

    /// The distance between elements of an array.
    pub const fn alloc_size(&self) -> u64 {
        round_up(self.store_size(), self.abi)
    }
}

const fn round_up(bytes: u64, align: Align) -> u64 {
    bytes.saturating_add(align.bytes() - 1) & !(align.bytes() - 1)
}

fn natural_align(bits: u64) -> Align {
    Align::from_bytes(bits.div_ceil(8).clamp(1, 1 << 32).next_power_of_two()).unwrap_or(Align::ONE)
}

impl Default for DataLayout {
    fn default() -> Self {
        let rule = |bits: u32, abi: u64, preferred: u64| Rule {
            bits,
            abi: natural_align(abi),
            preferred: natural_align(preferred),
        };
        let natural = |bits: u32| rule(bits, bits.into(), bits.into());
        Self {
            big_endian: false,
            alloca_space: 0,
            program_space: 0,
            globals_space: 0,
            non_integral: Vec::new(),
            ints: vec![natural(1), natural(8), natural(16), natural(32), rule(64, 32, 64)],
            floats: [16, 32, 64, 128].map(natural).into(),
            vectors: [64, 128].map(natural).into(),
            pointers: vec![PointerRule { space: 0, rule: natural(64), index_bits: 64 }],
            aggregate: rule(0, 8, 64),
        }
    }
}

impl DataLayout {
    /// Parses a layout string; an error says what is wrong with which part.
    pub fn parse(text: &[u8]) -> Result<Self, String> {
        let mut layout = Self::default();
        let text = String::from_utf8_lossy(text);
        for part in text.split('-').filter(|_| !text.is_empty()) {
            layout.apply(part).map_err(|cause| format!("data layout part '{}' {cause}", part.escape_debug()))?;
        }
        Ok(layout)
    }

    fn apply(&mut self, part: &str) -> Result<(), &'static str> {
        if let Some(spaces) = part.strip_prefix("ni:") {
            for space in spaces.split(':').map(number) {
                self.non_integral
                    .push(space.ok().filter(|&space| space != 0).ok_or("must list address spaces above 0")?);
            }
            return Ok(());
        }
        let (letter, rest) = part.split_at_checked(1).ok_or("is empty or unknown")?;
        let fields: Vec<&str> = rest.split(':').collect();
        match (letter, &fields[..]) {
            ("e" | "E", [""]) => self.big_endian = letter == "E",
            ("A", [space]) => self.alloca_space = number(space)?,
            ("P", [space]) => self.program_space = number(space)?,
            ("G", [space]) => self.globals_space = number(space)?,
            ("S", [bits]) => drop(alignment(bits)?),
            ("F", [bits]) => drop(alignment(bits.strip_prefix(['i', 'n']).ok_or("needs 'i' or 'n'")?)?),
            ("m", ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) | ("s", _) => {}
            ("n", widths) => widths.iter().try_for_each(|bits| width(bits).map(drop))?,
            ("a", ["" | "0", abi, preferred @ ..]) => {
                self.aggregate = rule(0, if *abi == "0" { "8" } else { abi }, preferred)?
            }
            ("i" | "f" | "v", [bits, abi, preferred @ ..]) => {
                let rule = rule(width(bits)?, abi, preferred)?;
                let rules = match letter {
                    "i" if rule.bits == 8 && rule.abi != Align::ONE => return Err("must align i8 to one byte"),
                    "i" => &mut self.ints,
                    "f" => &mut self.floats,
                    _ => &mut self.vectors,
                };
                rules.retain(|old| old.bits != rule.bits);
                rules.insert(rules.partition_point(|old| old.bits < rule.bits), rule);
            }
            ("p", [space, bits, abi, rest @ ..]) if rest.len() <= 2 => {
                let digits = space.trim_start_matches(['u', 'e']);
                let space_number = if digits.is_empty() { 0 } else { number(digits)? };
                let rule = rule(width(bits)?, abi, &rest[..rest.len().min(1)])?;
                let index_bits = rest.get(1).map_or(Ok(rule.bits), |bits| width(bits))?;
                if index_bits > rule.bits {
                    return Err("has an index wider than its pointer");
                }
                self.non_integral.extend((digits.len() < space.len()).then_some(space_number));
                self.pointers.insert(0, PointerRule { space: space_number, rule, index_bits });
            }
            _ => return Err("is unknown or has the wrong fields"),
        }
        Ok(())
    }

    fn pointer(&self, space: u32) -> &PointerRule {
        let find = |space: u32| self.pointers.iter().find(|pointer| pointer.space == space);
        find(space).or_else(|| find(0)).expect("address space 0 always has a rule")
    }

    pub fn pointer_bits(&self, space: u32) -> u32 {
        self.pointer(space).rule.bits
    }

    /// The width in which `getelementptr` computes offsets.
    pub fn index_bits(&self, space: u32) -> u32 {
        self.pointer(space).index_bits
    }

    /// The layout of `ty`; a type without a size has no bits.
    pub fn of(&self, tables: &Tables, ty: TypeId) -> TypeLayout {
        self.measure(tables, ty, &mut AHashMap::new())
    }

    /// The byte offset of each field of a struct.
    pub fn field_offsets(&self, tables: &Tables, layout: StructType<'_>) -> Vec<u64> {
        let mut offsets = Vec::with_capacity(layout.fields.len());
        self.place_fields(tables, layout, &mut AHashMap::new(), |offset| offsets.push(offset));
        offsets
    }

    /// `known` keeps a struct that is nested many times from being measured each time.
    fn measure(&self, tables: &Tables, ty: TypeId, known: &mut AHashMap<TypeId, TypeLayout>) -> TypeLayout {
        let by_rule = |bits: u64, rule: Option<&Rule>| {
            let (abi, preferred) =
                rule.map_or((natural_align(bits), natural_align(bits)), |rule| (rule.abi, rule.preferred));
            TypeLayout { bits, abi, preferred }
        };
        let exactly = |bits: u64, rules: &[Rule]| by_rule(bits, rules.iter().find(|rule| u64::from(rule.bits) == bits));
        match tables.ty(ty) {
            Type::Int(bits) => {
                by_rule(bits.into(), self.ints.iter().find(|rule| rule.bits >= bits).or(self.ints.last()))
            }
            Type::Float(kind) => exactly(kind.bits().into(), &self.floats),
            Type::Ptr(space) => by_rule(self.pointer_bits(space).into(), Some(&self.pointer(space).rule)),
            // Laid out as a vector of sixteen predicate bits.
            Type::Target { name, .. } if tables.str(name) == b"aarch64.svcount" => exactly(16, &self.vectors),
            Type::Target { .. } | Type::Label => self.measure(tables, TypeId::PTR, known),
            Type::X86Amx => TypeLayout { bits: 8192, ..by_rule(512, None) },
            Type::Vector { elem, len, .. } => {
                exactly(self.measure(tables, elem, known).bits * u64::from(len), &self.vectors)
            }
            Type::Array { elem, len } => {
                let elem = self.measure(tables, elem, known);
                TypeLayout { bits: elem.alloc_size().saturating_mul(len).saturating_mul(8), ..elem }
            }
            Type::Struct(layout) => known.get(&ty).copied().unwrap_or_else(|| {
                let measured = self.place_fields(tables, layout, known, drop);
                known.insert(ty, measured);
                measured
            }),
            Type::Void | Type::Metadata | Type::Token | Type::Function(_) => by_rule(0, None),
        }
    }

    fn place_fields(
        &self,
        tables: &Tables,
        layout: StructType<'_>,
        known: &mut AHashMap<TypeId, TypeLayout>,
        mut place: impl FnMut(u64),
    ) -> TypeLayout {
        let (mut size, mut widest) = (0, Align::ONE);
        for &field in layout.fields {
            let field = self.measure(tables, field, known);
            let align = if layout.packed { Align::ONE } else { field.abi };
            size = round_up(size, align);
            place(size);
            size = size.saturating_add(field.alloc_size());
            widest = widest.max(align);
        }
        TypeLayout {
            bits: round_up(size, widest).saturating_mul(8),
            abi: if layout.packed { Align::ONE } else { widest.max(self.aggregate.abi) },
            preferred: widest.max(self.aggregate.preferred),
        }
    }
}

fn number(digits: &str) -> Result<u32, &'static str> {
    digits.parse().ok().filter(|&number| number <= MAX_ADDRESS_SPACE).ok_or("needs a number below 2^24")
}

fn width(digits: &str) -> Result<u32, &'static str> {
    number(digits).ok().filter(|&bits| bits != 0).ok_or("needs a size above 0 and below 2^24")
}

fn alignment(digits: &str) -> Result<Align, &'static str> {
    let bits = digits.parse::<u16>().ok().filter(|bits| bits % 8 == 0);
    bits.and_then(|bits| Align::from_bytes((bits / 8).into())).ok_or("needs an alignment of 8 times a power of two")
}

fn rule(bits: u32, abi: &str, preferred: &[&str]) -> Result<Rule, &'static str> {
    let abi = alignment(abi)?;
    match preferred {
        [] => Ok(Rule { bits, abi, preferred: abi }),
        [preferred] if alignment(preferred)? >= abi => Ok(Rule { bits, abi, preferred: alignment(preferred)? }),
        [_] => Err("prefers less alignment than it requires"),
        _ => Err("has too many fields"),
    }
}
