//! What a region does, other than call.

use super::body::Body;
use super::{Kind, pick};

pub type Statement = fn(&mut Body<'_>);

pub const PLAIN: &[Statement] = &[
    |body| body.arithmetic(),
    |body| body.convert(),
    |body| body.select(),
    |body| body.load_slot(),
    |body| body.load_slot(),
    |body| body.store_slot(),
    |body| body.store_slot(),
    |body| body.load_cell(),
    |body| body.store_cell(),
    |body| body.copy_cell(),
    |body| body.use_scratch(),
    |body| body.use_half_written_slot(),
    |body| body.read_constant(),
    |body| body.print(),
    |body| body.print(),
    |body| body.throw(),
];

pub const MANAGED: &[Statement] = &[
    |body| body.allocate(),
    |body| body.allocate(),
    |body| body.take_interior(),
    |body| body.pack_object(),
    |body| body.unpack_object(),
    |body| body.store_interior(),
    |body| body.link_objects(),
    |body| body.follow_link(),
    |body| body.emit("call void @safepoint()"),
];

impl Body<'_> {
    /// Mixes any value into the digest.
    pub fn observe(&mut self) {
        let kind = self.any_kind();
        let value = self.value(kind);
        self.absorb(kind, &value);
    }

    /// Mixes in a number that depends on all of `value`, and on no address.
    pub fn absorb(&mut self, kind: Kind, value: &str) {
        let mut parts = Vec::new();
        let mut part = |kind: Kind, instruction: String| parts.push((kind, instruction));
        match kind {
            Kind::Long => {
                let digest = self.temporary("load i64, ptr %digest");
                let spread = self.temporary(format!("mul i64 {digest}, 1099511628211"));
                let turned = self.temporary(format!("call i64 @llvm.fshl.i64(i64 {spread}, i64 {spread}, i64 23)"));
                let mixed = self.temporary(format!("add i64 {turned}, {value}"));
                self.emit(format!("store i64 {mixed}, ptr %digest"));
            }
            Kind::Bool | Kind::Byte | Kind::Int => part(Kind::Long, format!("sext {kind} {value} to i64")),
            Kind::Double => part(Kind::Long, format!("bitcast double {value} to i64")),
            Kind::Vector => {
                (0..2).for_each(|lane| part(Kind::Long, format!("extractelement {kind} {value}, i32 {lane}")))
            }
            Kind::Pair | Kind::Boxed => {
                let members = if kind == Kind::Pair { [Kind::Long, Kind::Int] } else { [Kind::Object, Kind::Long] };
                (0..2).for_each(|at| part(members[at], format!("extractvalue {kind} {value}, {at}")));
            }
            Kind::Cell => part(Kind::Vector, format!("load <2 x i64>, ptr {value}, align 8")),
            Kind::Object => {
                (1..3).for_each(|at| part(Kind::Interior, format!("getelementptr i64, {kind} {value}, i64 {at}")))
            }
            Kind::Interior => part(Kind::Long, format!("load i64, {kind} {value}")),
        }
        for (kind, instruction) in parts {
            let part = self.temporary(instruction);
            self.absorb(kind, &part);
        }
    }

    pub fn derived_from_digest(&mut self, kind: Kind) -> String {
        let digest = self.define(Kind::Long, "load i64, ptr %digest");
        let instruction = match kind {
            Kind::Bool | Kind::Byte | Kind::Int => format!("trunc i64 {digest} to {kind}"),
            Kind::Double => format!("sitofp i64 {digest} to double"),
            Kind::Vector => format!("insertelement {kind} {}, i64 {digest}, i32 1", self.value(kind)),
            Kind::Pair => format!("insertvalue {kind} {}, i64 {digest}, 0", self.value(kind)),
            Kind::Boxed => format!("insertvalue {kind} {}, i64 {digest}, 1", self.value(kind)),
            Kind::Long => return digest,
            Kind::Cell | Kind::Object | Kind::Interior => return self.value(kind),
        };
        self.define(kind, instruction)
    }

    pub fn condition(&mut self) -> String {
        if self.random.bool() {
            return self.derived_from_digest(Kind::Bool);
        }
        let (kind, test) = (pick(self.random, &Kind::INTEGERS), pick(self.random, &["eq", "ne", "ult", "sgt", "sle"]));
        let [left, right] = [self.value(kind), self.value(kind)];
        self.define(Kind::Bool, format!("icmp {test} {kind} {left}, {right}"))
    }

    pub fn arithmetic(&mut self) {
        let kind = pick(self.random, &Kind::INTEGERS);
        let (left, mut right) = (self.value(kind), self.value(kind));
        let operator = pick(self.random, &["add", "sub", "mul", "and", "or", "xor", "udiv", "urem", "shl", "ashr"]);
        match operator {
            "udiv" | "urem" => right = self.temporary(format!("or {kind} {right}, 1")),
            "shl" | "ashr" => right = self.temporary(format!("and {kind} {right}, 7")),
            _ => {}
        }
        let result = self.define(kind, format!("{operator} {kind} {left}, {right}"));
        if kind == Kind::Long {
            self.describe_value(&result);
        }
    }

    fn convert(&mut self) {
        let kind = self.any_kind();
        self.derived_from_digest(kind);
    }

    fn select(&mut self) {
        let kind = self.any_kind();
        let [condition, one, other] = [self.condition(), self.value(kind), self.value(kind)];
        self.define(kind, format!("select i1 {condition}, {kind} {one}, {kind} {other}"));
    }

    fn load_slot(&mut self) {
        let (kind, slot) = pick(self.random, &self.slots);
        let value = self.define(kind, format!("load {kind}, ptr {slot}"));
        self.absorb(kind, &value);
    }

    fn store_slot(&mut self) {
        let (kind, slot) = pick(self.random, &self.slots);
        let value = if self.random.bool() { self.value(kind) } else { self.derived_from_digest(kind) };
        self.emit(format!("store {kind} {value}, ptr {slot}"));
    }

    pub fn new_cell(&mut self) -> String {
        let (cell, contents) = (self.alloca("[2 x i64]"), self.value(Kind::Vector));
        self.emit(format!("store <2 x i64> {contents}, ptr {cell}, align 8"));
        cell
    }

    fn cell_member(&mut self) -> String {
        let (cell, index) = (self.value(Kind::Cell), self.index_below(2));
        if self.random.bool() {
            cell
        } else {
            self.temporary(format!("getelementptr inbounds i64, ptr {cell}, i64 {index}"))
        }
    }

    fn index_below(&mut self, bound: u8) -> String {
        let number = self.value(Kind::Long);
        if self.random.bool() {
            self.random.u8(..bound).to_string()
        } else {
            self.temporary(format!("urem i64 {number}, {bound}"))
        }
    }

    fn load_cell(&mut self) {
        let (member, how) = (self.cell_member(), pick(self.random, &["", "", "", "volatile "]));
        self.define(Kind::Long, format!("load {how}i64, ptr {member}"));
    }

    fn store_cell(&mut self) {
        let (member, value) = (self.cell_member(), self.derived_from_digest(Kind::Long));
        if self.random.u8(..6) == 0 {
            self.define(Kind::Long, format!("atomicrmw add ptr {member}, i64 {value} seq_cst"));
        } else {
            self.emit(format!("store i64 {value}, ptr {member}"));
        }
    }

    fn copy_cell(&mut self) {
        let [to, from] = [self.value(Kind::Cell), self.value(Kind::Cell)];
        self.emit(format!("call void @llvm.memmove.p0.p0.i64(ptr {to}, ptr {from}, i64 16, i1 false)"));
    }

    /// Passes a number through memory that lives only here.
    fn use_scratch(&mut self) {
        let (memory, release) = match self.random.u8(..3) {
            0 => (self.temporary("call ptr @malloc(i64 8)"), Some("free")),
            // The collector walks only frames of a fixed size.
            1 if !self.program.has_collector => (self.temporary("alloca i64"), None),
            _ => {
                let slot = self.alloca(Kind::Long);
                self.emit(format!("call void @llvm.lifetime.start.p0(ptr {slot})"));
                (slot, Some("llvm.lifetime.end.p0"))
            }
        };
        let value = self.value(Kind::Long);
        self.emit(format!("store i64 {value}, ptr {memory}"));
        self.define(Kind::Long, format!("load i64, ptr {memory}"));
        if let Some(release) = release {
            self.emit(format!("call void @{release}(ptr {memory})"));
        }
    }

    /// The slot is undefined on the path that does not read it.
    fn use_half_written_slot(&mut self) {
        let kind = self.any_kind();
        let [slot, value, condition] = [self.alloca(kind), self.value(kind), self.condition()];
        self.only_if(&condition, |body| body.emit(format!("store {kind} {value}, ptr {slot}")));
        self.arithmetic();
        self.only_if(&condition, |body| {
            let loaded = body.temporary(format!("load {kind}, ptr {slot}"));
            body.absorb(kind, &loaded);
        });
    }

    fn read_constant(&mut self) {
        let index = self.index_below(4);
        let (table, reading) = pick(
            self.random,
            &[("i64, ptr @primes", "load i64, ptr AT"), ("i8, ptr @text", "call i64 @strlen(ptr AT)")],
        );
        let address = self.temporary(format!("getelementptr inbounds {table}, i64 {index}"));
        self.define(Kind::Long, reading.replace("AT", &address));
    }

    pub fn print(&mut self) {
        let digest = self.temporary("load i64, ptr %digest");
        self.emit(format!("call void @print(i64 {digest})"));
    }

    fn throw(&mut self) {
        let digest = self.temporary("load i64, ptr %digest");
        let is_rare = self.temporary(format!("icmp ult i64 {digest}, {}", u64::MAX / 6));
        let thrower = if self.signature.is_managed && self.random.bool() { "collect_and_throw" } else { "throw" };
        self.only_if(&is_rare, |body| {
            body.emit(format!("call void @{thrower}(i64 {digest})"));
            body.emit("unreachable");
        });
    }

    pub fn allocate(&mut self) {
        let object = self.define(Kind::Object, "call ptr addrspace(1) @allocate(i32 1, i32 2)");
        let digest = self.temporary("load i64, ptr %digest");
        let field = self.temporary(format!("getelementptr i64, ptr addrspace(1) {object}, i64 1"));
        self.emit(format!("store i64 {digest}, ptr addrspace(1) {field}"));
    }

    pub fn take_interior(&mut self) {
        let (object, index) = (self.value(Kind::Object), self.index_below(2));
        let numbers = self.temporary(format!("getelementptr i8, ptr addrspace(1) {object}, i64 8"));
        self.define(Kind::Interior, format!("getelementptr i64, ptr addrspace(1) {numbers}, i64 {index}"));
    }

    pub fn pack_object(&mut self) {
        let (kind, object, number) = (Kind::Boxed, self.value(Kind::Object), self.value(Kind::Long));
        let half = self.temporary(format!("insertvalue {kind} poison, ptr addrspace(1) {object}, 0"));
        self.define(kind, format!("insertvalue {kind} {half}, i64 {number}, 1"));
    }

    fn unpack_object(&mut self) {
        let boxed = self.value(Kind::Boxed);
        self.define(Kind::Object, format!("extractvalue {} {boxed}, 0", Kind::Boxed));
    }

    fn store_interior(&mut self) {
        let (field, value) = (self.value(Kind::Interior), self.derived_from_digest(Kind::Long));
        self.emit(format!("store i64 {value}, ptr addrspace(1) {field}"));
    }

    fn link_objects(&mut self) {
        let [from, to] = [self.value(Kind::Object), self.value(Kind::Object)];
        self.emit(format!("store ptr addrspace(1) {to}, ptr addrspace(1) {from}"));
    }

    fn follow_link(&mut self) {
        let (kind, from) = (Kind::Object, self.value(Kind::Object));
        let next = self.temporary(format!("load {kind}, {kind} {from}"));
        let is_last = self.temporary(format!("icmp eq {kind} {next}, null"));
        self.define(kind, format!("select i1 {is_last}, {kind} {from}, {kind} {next}"));
    }
}
