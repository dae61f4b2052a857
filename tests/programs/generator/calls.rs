//! Calls and invokes.

use super::body::Body;
use super::{Kind, Param};

impl Body<'_> {
    /// Calls an earlier function, or now and then any, itself included.
    pub fn call_any(&mut self) {
        let signatures = &self.program.signatures;
        let among = if self.random.u8(..5) == 0 { signatures.len() } else { self.number };
        let callable = (0..among).filter(|&callee| self.signature.is_managed || !signatures[callee].is_managed);
        let Some(callee) = self.random.choice(callable.collect::<Vec<_>>()) else { return };
        let depth = self.temporary("sub nuw i32 %depth, 1");
        match self.random.u8(..6) {
            0 => self.catching(callee, &depth),
            1 => self.cleaning_up(callee, &depth),
            _ => {
                let call = self.call_text(callee, &depth);
                let result = self.perform(callee, format!("call {call}"));
                self.keep(callee, result);
            }
        }
    }

    /// Both ways out of the invoke meet again at once, so its normal edge is critical.
    pub fn catching(&mut self, callee: usize, depth: &str) {
        let kind = self.program.signatures[callee].result;
        let (result, from, after) = self.invoke(callee, depth);
        let exception = self.temporary("landingpad { ptr, i32 } catch ptr null");
        let header = self.temporary(format!("extractvalue {{ ptr, i32 }} {exception}, 0"));
        let thrown = self.temporary(format!("call ptr @__cxa_begin_catch(ptr {header})"));
        let code = self.temporary(format!("load i64, ptr {thrown}"));
        self.emit("call void @__cxa_end_catch()");
        self.absorb(Kind::Long, &code);
        self.observe();
        self.emit(format!("br label %{after}"));
        let pad = self.block.clone();
        self.start(&after);
        let merged = kind.zip(result).map(|(kind, result)| {
            let otherwise = self.value(kind);
            self.temporary(format!("phi {kind} [ {result}, %{from} ], [ {otherwise}, %{pad} ]"))
        });
        self.keep(callee, merged);
    }

    fn cleaning_up(&mut self, callee: usize, depth: &str) {
        let (result, _, after) = self.invoke(callee, depth);
        let exception = self.temporary("landingpad { ptr, i32 } cleanup");
        self.observe();
        self.print();
        self.emit(format!("resume {{ ptr, i32 }} {exception}"));
        self.start(&after);
        self.keep(callee, result);
    }

    /// Starts the landing pad. Gives the result, the invoke's block and the block that it returns to.
    fn invoke(&mut self, callee: usize, depth: &str) -> (Option<String>, String, String) {
        let (call, after, pad) = (self.call_text(callee, depth), self.label(), self.label());
        let result = self.perform(callee, format!("invoke {call} to label %{after} unwind label %{pad}"));
        let from = self.block.clone();
        self.start(&pad);
        (result, from, after)
    }

    fn call_text(&mut self, callee: usize, depth: &str) -> String {
        let signature = &self.program.signatures[callee];
        let mut arguments = String::new();
        for &param in &signature.params {
            let argument = match param {
                Param::NoAlias => self.new_cell(),
                _ if self.random.bool() => self.derived_from_digest(param.kind()),
                _ => self.value(param.kind()),
            };
            arguments += &format!(", {} {argument}", param.spelt());
        }
        let target = match self.random.u8(..5) {
            0 => self.temporary(format!("load ptr, ptr @f{callee}.address")),
            _ => format!("@f{callee}"),
        };
        format!("{}{} {target}(i32 {depth}{arguments})", signature.convention, signature.result_type())
    }

    fn perform(&mut self, callee: usize, instruction: String) -> Option<String> {
        if self.program.signatures[callee].result.is_some() {
            return Some(self.temporary(instruction));
        }
        self.emit(instruction);
        None
    }

    /// Some results stay unused, so that a call that seems to have no effect can go.
    fn keep(&mut self, callee: usize, result: Option<String>) {
        if let Some((kind, result)) = self.program.signatures[callee].result.zip(result)
            && self.random.u8(..5) != 0
        {
            self.absorb(kind, &result);
            self.values.push((kind, result));
        }
    }
}
