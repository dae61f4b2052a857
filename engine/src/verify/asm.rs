//! The constraints of inline assembly.

use super::body::Body;
use super::fault::Check;
use super::types::Class;
use crate::ir::{Call, TypeId};
use crate::tables::{AsmFlags, AttrPosition, FnType, InlineAsm, Type};
use crate::vocab::{AttrKind, Opcode};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Output,
    Input,
    Label,
    Clobber,
}

#[derive(Clone, Copy)]
struct Constraint {
    direction: Direction,
    /// The operand is the address of the value.
    is_indirect: bool,
    /// An input is tied to this output.
    is_matched: bool,
}

/// The comma-separated constraints; `None` if they are malformed.
fn parse(text: &[u8]) -> Option<Vec<Constraint>> {
    let mut constraints: Vec<Constraint> = Vec::new();
    for piece in text.split(|&byte| byte == b',').filter(|_| !text.is_empty()) {
        let (direction, rest) = match piece {
            [b'~', rest @ ..] if rest.starts_with(b"{") => (Direction::Clobber, rest),
            [] | [b'~', ..] => return None,
            [b'=', rest @ ..] => (Direction::Output, rest),
            [b'!', rest @ ..] => (Direction::Label, rest),
            _ => (Direction::Input, piece),
        };
        let is_indirect = rest.starts_with(b"*");
        let rest = &rest[usize::from(is_indirect)..];
        let (modifiers, mut codes) = rest.split_at(rest.iter().position(|byte| !b"&%".contains(byte))?);
        let valid = match modifiers {
            b"" | b"%" => true,
            b"&" | b"&%" | b"%&" => direction == Direction::Output,
            _ => false,
        };
        if !valid || b"#*".contains(&codes[0]) {
            return None;
        }
        let has_alternatives = codes.contains(&b'|');
        while let [first, ..] = codes {
            let len = match first {
                b'{' => codes.iter().position(|&byte| byte == b'}')? + 1,
                b'^' => 3,
                b'@' => 2 + usize::from(codes.get(1)?.checked_sub(b'0')?),
                b'0'..=b'9' => {
                    let digits = codes.iter().take_while(|byte| byte.is_ascii_digit()).count();
                    let output = constraints.get_mut(str::from_utf8(&codes[..digits]).ok()?.parse::<usize>().ok()?)?;
                    let is_taken = std::mem::replace(&mut output.is_matched, true)
                        && !has_alternatives
                        && digits == codes.len()
                        && digits == rest.len();
                    if output.direction != Direction::Output || direction != Direction::Input || is_taken {
                        return None;
                    }
                    digits
                }
                _ => 1,
            };
            codes = codes.get(len..)?;
        }
        constraints.push(Constraint { direction, is_indirect, is_matched: false });
    }
    Some(constraints)
}

impl Body<'_> {
    pub(super) fn check_asm(&self, opcode: Opcode, call: &Call<'_>, signature: FnType<'_>, asm: InlineAsm) -> Check {
        let (context, tables) = (self.context, self.context.tables);
        let Some(constraints) = parse(tables.str(asm.constraints)) else {
            refuse!("\"{}\" is not a list of constraints", context.text(asm.constraints));
        };
        ensure!(!signature.variadic, "inline assembly cannot be variadic");
        let (mut outputs, mut args, mut labels, mut stage) = (0, 0, 0, Direction::Output);
        for Constraint { direction, is_indirect, .. } in constraints {
            ensure!(
                direction == stage || (direction != Direction::Output && stage != Direction::Clobber),
                "constraints must list outputs, then inputs and labels, then clobbers"
            );
            stage = direction;
            match direction {
                Direction::Output if !is_indirect => outputs += 1,
                Direction::Output | Direction::Input => {
                    let has_type =
                        tables.attrs_at(call.attrs, AttrPosition::Param(args as u32)).has(AttrKind::ElementType);
                    let is_pointer =
                        signature.params.get(args).is_none_or(|&ty| context.types.info(ty).is_scalar(Class::PTR));
                    args += 1;
                    ensure!(
                        has_type == is_indirect,
                        "argument {args} needs `elementtype` exactly if its constraint is indirect"
                    );
                    ensure!(is_pointer || !is_indirect, "argument {args} is indirect, so it must be a pointer");
                }
                Direction::Label => labels += 1,
                Direction::Clobber => {}
            }
        }
        let results = match tables.ty(signature.ret) {
            Type::Struct(layout) => Some(layout.fields.len()).filter(|&count| count > 1),
            _ => Some(usize::from(signature.ret != TypeId::VOID)),
        };
        ensure!(
            results == Some(outputs),
            "the constraints have {outputs} outputs, which {} does not fit",
            context.show(signature.ret)
        );
        ensure!(
            args == signature.params.len(),
            "the constraints take {args} arguments, not {}",
            signature.params.len()
        );
        let is_branch = opcode == Opcode::CallBr;
        ensure!(
            labels == if is_branch { call.targets.len().saturating_sub(1) } else { 0 },
            "there must be one label constraint for each indirect block of a `callbr`"
        );
        ensure!(!is_branch || !asm.flags.contains(AsmFlags::UNWIND), "the assembly of a `callbr` cannot unwind");
        Ok(())
    }
}
