//! One function: its frame, its regions and the values that each may use.

use std::fmt::Display;

use fastrand::Rng;

use super::flow::Flow;
use super::statements::{MANAGED, PLAIN, Statement};
use super::{GLOBAL_CELLS, Kind, Metadata, Param, Program, Signature, pick};

/// Values, or the slots that hold them, each with its kind.
pub type Values = Vec<(Kind, String)>;

pub struct Body<'a> {
    pub program: &'a Program,
    pub signature: &'a Signature,
    /// Which function this is; `@program` comes after all others.
    pub number: usize,
    pub random: &'a mut Rng,
    metadata: &'a mut Metadata,
    /// The `DISubprogram` and one variable of it.
    debug: Option<(usize, usize)>,
    allocas: Vec<String>,
    lines: Vec<String>,
    names: usize,
    pub block: String,
    /// What dominates the next instruction.
    pub values: Values,
    pub slots: Values,
    /// The cells that outlive the call, and so may be returned.
    lasting: Vec<String>,
    edges: Vec<Edge>,
}

/// An edge to a region, with what its phis may take.
struct Edge {
    from: String,
    to: usize,
    values: Values,
}

impl<'a> Body<'a> {
    pub fn function(program: &'a Program, number: usize, random: &'a mut Rng, metadata: &'a mut Metadata) -> String {
        let mut body = Self::new(program, &program.signatures[number], number, random, metadata);
        // Functions that do only some kinds of thing give the analyses something to find.
        let offered = PLAIN.iter().chain(if body.signature.is_managed { MANAGED } else { &[] });
        let rarity = body.random.u8(2..5);
        let mut menu: Vec<Statement> = offered.copied().filter(|_| body.random.u8(..rarity) == 0).collect();
        menu.extend([|body: &mut Body<'_>| body.arithmetic(), |body: &mut Body<'_>| body.observe()] as [Statement; 2]);
        if body.random.u8(..3) != 0 {
            menu.extend(
                [|body: &mut Body<'_>| body.call_any(), |body: &mut Body<'_>| body.call_any()] as [Statement; 2]
            );
            let is_deepest = body.define(Kind::Bool, "icmp eq i32 %depth, 0");
            body.only_if(&is_deepest, Self::leave);
        }
        let count = pick(body.random, &[1, 1, 2, 4, 6, 9]);
        let flow = Flow::random(body.random, count);
        body.regions(&flow, &menu);
        let linkage = pick(body.random, &["", "internal ", "internal ", "private ", "linkonce_odr ", "weak "]);
        let hint =
            pick(body.random, &["", "", "", "", " alwaysinline", " alwaysinline", " noinline", " noinline optnone"]);
        let params = body.signature.params.iter().zip(0..).map(|(param, at)| format!(", {} %p{at}", param.spelt()));
        let (convention, result) = (body.signature.convention, body.signature.result_type());
        let head = format!("{linkage}{convention}{result} @f{number}(i32 %depth{}){hint}", params.collect::<String>());
        body.finish(&head)
    }

    /// `@program`, which calls most functions twice, catches what they throw and prints all that can be seen.
    pub fn main(program: &'a Program, random: &'a mut Rng, metadata: &'a mut Metadata) -> String {
        let signature =
            Signature { result: None, params: Vec::new(), convention: "", is_managed: program.has_collector };
        let count = program.signatures.len();
        let mut body = Body::new(program, &signature, count, random, metadata);
        for callee in (1..count).chain(1..count) {
            body.catching(callee, "2");
            body.observe();
            body.print();
        }
        for cell in GLOBAL_CELLS {
            body.absorb(Kind::Cell, cell);
            body.print();
        }
        body.emit("ret void");
        body.finish("void @program()")
    }

    fn new(
        program: &'a Program,
        signature: &'a Signature,
        number: usize,
        random: &'a mut Rng,
        metadata: &'a mut Metadata,
    ) -> Self {
        let debug = (program.has_debug_info && random.u8(..6) != 0).then(|| {
            let fields = "file: !1, type: !3, spFlags: DISPFlagDefinition, unit: !0";
            let scope = metadata.add(&format!("distinct !DISubprogram(name: \"f{number}\", {fields})"));
            (scope, metadata.add(&format!("!DILocalVariable(name: \"seen\", scope: !{scope}, type: !4)")))
        });
        let (allocas, lines, values, slots, lasting, edges) = Default::default();
        let block = "entry".into();
        #[rustfmt::skip]
        let mut body = Self {
            program, signature, number, random, metadata, debug, allocas, lines, names: 0, block, values, slots, lasting, edges,
        };
        body.open_frame();
        body
    }

    fn open_frame(&mut self) {
        self.allocas.extend(["%digest = alloca i64".into(), "%fuel = alloca i32".into()]);
        self.describe_slot("%digest");
        self.emit(format!("store i64 {}, ptr %digest", self.number));
        self.emit("store i32 4, ptr %fuel");
        for (position, &param) in self.signature.params.iter().enumerate() {
            self.values.push((param.kind(), format!("%p{position}")));
            self.lasting.extend((param == Param::Plain(Kind::Cell)).then(|| format!("%p{position}")));
        }
        if self.signature.is_managed {
            self.allocate();
            self.take_interior();
            self.pack_object();
        }
        for (kind, value) in self.values.clone() {
            if self.random.bool() {
                self.absorb(kind, &value);
            }
        }
        if self.random.bool() {
            let cell = self.new_cell();
            self.values.push((Kind::Cell, cell));
        }
        for _ in 0..self.random.u8(1..6) {
            let kind = self.any_kind();
            let (slot, value) = (self.alloca(kind), self.value(kind));
            if kind == Kind::Long {
                self.describe_slot(&slot);
            }
            self.emit(format!("store {kind} {value}, ptr {slot}"));
            self.slots.push((kind, slot));
        }
    }

    fn regions(&mut self, flow: &Flow, menu: &[Statement]) {
        let (shared, mut defined, mut phis) = (self.values.clone(), Vec::<Values>::new(), Vec::new());
        for (region, successors) in flow.successors.iter().enumerate() {
            let dominators = defined.iter().enumerate().filter(|&(earlier, _)| flow.dominates(earlier, region));
            self.values = shared.iter().chain(dominators.flat_map(|(_, values)| values)).cloned().collect();
            let inherited = self.values.len();
            if region > 0 {
                self.start(&format!("r{region}"));
                for _ in 0..self.random.u8(..4) {
                    let kind = self.any_kind();
                    phis.push((self.lines.len(), region, kind));
                    self.define(kind, format!("phi {kind} INPUTS"));
                }
            }
            for _ in 0..self.random.u8(1..8) {
                pick(self.random, menu)(self);
            }
            defined.push(self.values[inherited..].to_vec());
            self.branch(region, successors);
        }
        if flow.successors.len() > 1 && self.random.u8(..3) == 0 {
            self.values = shared;
            self.start("unreached");
            pick(self.random, menu)(self);
            let target = self.random.usize(1..flow.successors.len());
            self.jump(format!("br label %r{target}"), &[target]);
        }
        let edges = std::mem::take(&mut self.edges);
        for (line, region, kind) in phis {
            let incoming: Vec<_> = edges.iter().filter(|edge| edge.to == region).collect();
            let mut inputs = Vec::new();
            // Edges from one block must agree.
            for parallel in incoming.chunk_by(|one, other| one.from == other.from) {
                self.values.clone_from(&parallel[0].values);
                inputs.extend(vec![format!("[ {}, %{} ]", self.value(kind), parallel[0].from); parallel.len()]);
            }
            self.lines[line] = self.lines[line].replace("INPUTS", &inputs.join(", "));
        }
    }

    fn branch(&mut self, region: usize, successors: &[usize]) {
        let Some(&onward) = successors.first() else { return self.leave() };
        // Every cycle has an edge that goes back, and each of those burns fuel.
        if successors.iter().any(|&target| target <= region) {
            let fuel = self.temporary("load i32, ptr %fuel");
            let less = self.temporary(format!("sub nsw i32 {fuel}, 1"));
            self.emit(format!("store i32 {less}, ptr %fuel"));
            let (is_spent, fuelled) = (self.temporary(format!("icmp slt i32 {less}, 0")), self.label());
            self.jump(format!("br i1 {is_spent}, label %r{onward}, label %{fuelled}"), &[onward]);
            self.start(&fuelled);
        }
        let terminator = match successors {
            [_] => format!("br label %r{onward}"),
            [_, other] => format!("br i1 {}, label %r{other}, label %r{onward}", self.condition()),
            _ => {
                let digest = self.temporary("load i64, ptr %digest");
                let choice = self.temporary(format!("urem i64 {digest}, {}", successors.len()));
                let cases = successors[1..].iter().zip(0..).map(|(to, case)| format!(" i64 {case}, label %r{to}"));
                format!("switch i64 {choice}, label %r{onward} [{} ]", cases.collect::<String>())
            }
        };
        self.jump(terminator, successors);
    }

    fn jump(&mut self, terminator: String, targets: &[usize]) {
        self.emit(terminator);
        self.edges.extend(targets.iter().map(|&to| Edge { from: self.block.clone(), to, values: self.values.clone() }));
    }

    fn leave(&mut self) {
        let Some(kind) = self.signature.result else { return self.emit("ret void") };
        let value = match kind {
            Kind::Cell if self.lasting.is_empty() => pick(self.random, &GLOBAL_CELLS).into(),
            Kind::Cell => pick(self.random, &self.lasting),
            _ if self.random.u8(..4) == 0 => self.value(kind),
            _ => self.derived_from_digest(kind),
        };
        self.emit(format!("ret {kind} {value}"));
    }

    fn finish(self, head: &str) -> String {
        let collector = if self.signature.is_managed { " gc \"statepoint-example\"" } else { "" };
        let lines = self.allocas.iter().map(|alloca| format!("  {alloca}\n")).chain(self.lines).collect::<String>();
        let personality = if lines.contains("landingpad") { " personality ptr @__gxx_personality_v0" } else { "" };
        let debug = self.debug.map_or(String::new(), |(scope, _)| format!(" !dbg !{scope}"));
        format!("define {head}{collector}{personality}{debug} {{\nentry:\n{lines}}}\n")
    }

    /// Runs what `inside` writes only if `condition` holds. It may end its block.
    pub fn only_if(&mut self, condition: &str, inside: impl FnOnce(&mut Self)) {
        let (then, after, outside) = (self.label(), self.label(), self.values.len());
        self.emit(format!("br i1 {condition}, label %{then}, label %{after}"));
        self.start(&then);
        inside(self);
        if !self.lines.last().is_some_and(|line| line.starts_with("  ret ") || line.starts_with("  unreachable")) {
            self.emit(format!("br label %{after}"));
        }
        self.values.truncate(outside);
        self.start(&after);
    }

    pub fn any_kind(&mut self) -> Kind {
        Kind::random(self.random, self.signature.is_managed)
    }

    /// A value at hand, most likely a recent one, or else a constant.
    pub fn value(&mut self, kind: Kind) -> String {
        let known: Vec<_> = self.values.iter().filter(|value| value.0 == kind).map(|value| &value.1).collect();
        if !known.is_empty() && (Kind::MANAGED.contains(&kind) || self.random.u8(..6) != 0) {
            return known[self.random.usize(..known.len()).max(self.random.usize(..known.len()))].clone();
        }
        let number = self.random.i8(..) >> self.random.u8(..8);
        match kind {
            Kind::Bool => (number < 0).to_string(),
            Kind::Double => format!("{number}.5"),
            Kind::Vector => format!("<i64 {number}, i64 9>"),
            Kind::Pair => format!("{{ i64 {number}, i32 9 }}"),
            Kind::Cell => pick(self.random, &GLOBAL_CELLS).into(),
            _ => number.to_string(),
        }
    }

    pub fn label(&mut self) -> String {
        self.names += 1;
        format!("n{}", self.names)
    }

    pub fn start(&mut self, block: &str) {
        self.lines.push(format!("{block}:\n"));
        self.block = block.into();
    }

    /// A slot in the entry block.
    pub fn alloca(&mut self, ty: impl Display) -> String {
        let slot = format!("%{}", self.label());
        self.allocas.push(format!("{slot} = alloca {ty}"));
        slot
    }

    pub fn emit(&mut self, instruction: impl Display) {
        let location = self.location().map_or(String::new(), |location| format!(", !dbg {location}"));
        self.lines.push(format!("  {instruction}{location}\n"));
    }

    /// A value that only its own statement uses.
    pub fn temporary(&mut self, instruction: impl Display) -> String {
        let name = format!("%{}", self.label());
        self.emit(format!("{name} = {instruction}"));
        name
    }

    /// A value that any later statement may use.
    pub fn define(&mut self, kind: Kind, instruction: impl Display) -> String {
        let name = self.temporary(instruction);
        self.values.push((kind, name.clone()));
        name
    }

    pub fn describe_value(&mut self, value: &str) {
        if let Some(((_, variable), location)) = self.debug.zip(self.location()) {
            self.lines.push(format!("    #dbg_value(i64 {value}, !{variable}, !DIExpression(), {location})\n"));
        }
    }

    fn describe_slot(&mut self, slot: &str) {
        if let Some(((scope, _), location)) = self.debug.zip(self.location()) {
            let variable = self.metadata.add(&format!("!DILocalVariable(name: \"{slot}\", scope: !{scope}, type: !4)"));
            self.lines.push(format!("    #dbg_declare(ptr {slot}, !{variable}, !DIExpression(), {location})\n"));
        }
    }

    fn location(&self) -> Option<String> {
        self.debug.map(|(scope, _)| format!("!DILocation(line: {}, scope: !{scope})", self.lines.len() / 4 + 1))
    }
}
