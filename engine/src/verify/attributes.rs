//! Attributes: where they may stand, on what types, and beside which others.

use super::context::{Context, Rule};
use super::fault::Check;
use super::types::Class;
use crate::ir::{AttrListId, TypeId};
use crate::tables::{Attr, AttrPosition, AttrSet, FnType};
use crate::vocab::AttrKind::{self, *};
use crate::vocab::{AttrPayload, AttrPlaces, MemoryPlace, ModRef};

/// Groups of which one position may have only one.
const RIVALS: &[&[AttrKind]] = &[
    &[ByVal, InAlloca, Preallocated, SRet, Nest, ByRef],
    &[ByVal, InAlloca, Preallocated, InReg, Nest, ByRef],
    &[InAlloca, ReadOnly],
    &[SRet, Returned],
    &[ZeroExt, SignExt],
    &[ReadNone, ReadOnly, WriteOnly],
    &[ReadNone, ReadOnly, Writable],
    &[NoInline, AlwaysInline],
    &[OptNone, OptSize],
    &[OptNone, MinSize],
    &[OptNone, OptDebug],
    &[OptDebug, OptSize],
    &[OptDebug, MinSize],
    &[SanitizeRealtime, SanitizeRealtimeBlocking],
];

/// The same for the string attributes of functions.
const TEXT_RIVALS: &[&[&str]] = &[
    &["aarch64_pstate_sm_enabled", "aarch64_pstate_sm_compatible"],
    &[
        "aarch64_new_za",
        "aarch64_in_za",
        "aarch64_inout_za",
        "aarch64_out_za",
        "aarch64_preserves_za",
        "aarch64_za_state_agnostic",
    ],
    &[
        "aarch64_new_zt0",
        "aarch64_in_zt0",
        "aarch64_inout_zt0",
        "aarch64_out_zt0",
        "aarch64_preserves_zt0",
        "aarch64_za_state_agnostic",
    ],
];

/// What only one parameter of a function may have.
const UNIQUE: [AttrKind; 6] = [Nest, Returned, SRet, SwiftSelf, SwiftAsync, SwiftError];

impl Context<'_> {
    /// Checks the attributes of a function or call, up to its last fixed parameter.
    #[inline]
    pub(super) fn check_attrs(&self, list: AttrListId, fn_ty: TypeId) -> Check {
        if list.is_none() {
            return Ok(());
        }
        self.passed.once(Rule::SignatureAttrs, list, fn_ty, || match self.tables.fn_type(fn_ty) {
            Some(signature) => self.check_against_signature(list, signature),
            None => Ok(()),
        })
    }

    fn check_against_signature(&self, list: AttrListId, signature: FnType<'_>) -> Check {
        let (tables, sets) = (self.tables, self.tables.attr_list(list));
        let function = tables.attrs_at(list, AttrPosition::Function);
        self.passed.once(Rule::FunctionAttrs, sets.at(AttrPosition::Function), TypeId::VOID, || {
            self.check_function_attrs(function)
        })?;
        self.check_value_attrs(tables.attrs_at(list, AttrPosition::Return), AttrPlaces::RET, signature.ret)
            .map_err(|flaw| flaw.within("the result"))?;
        ensure!(
            signature.variadic || sets.params().len() <= signature.params.len(),
            "there are attributes for more parameters than there are"
        );
        let mut seen = [false; UNIQUE.len()];
        for (number, (&set, &ty)) in sets.params().iter().zip(signature.params).enumerate() {
            let attrs = tables.attr_set(set);
            let mut check = || {
                self.check_value_attrs(attrs, AttrPlaces::PARAM, ty)?;
                for (kind, seen) in UNIQUE.into_iter().zip(&mut seen) {
                    ensure!(!attrs.has(kind) || !std::mem::replace(seen, true), "only one parameter can be `{kind}`");
                }
                ensure!(!attrs.has(SRet) || number < 2, "only the first or second parameter can be `sret`");
                ensure!(
                    !attrs.has(InAlloca) || number + 1 == signature.params.len(),
                    "only the last parameter can be `inalloca`"
                );
                let writes = matches!(function.memory().get(MemoryPlace::Arg), ModRef::Write | ModRef::ReadWrite);
                ensure!(writes || !attrs.has(Writable), "`writable` contradicts a `memory` that writes no argument");
                self.check_returned(attrs, ty, signature.ret)
            };
            check().map_err(|flaw| flaw.within(format_args!("parameter {}", number + 1)))?;
        }
        let variants = function.text(tables, "vector-function-abi-variant").unwrap_or_default();
        for name in variants.split(|&byte| byte == b',').filter(|name| !name.is_empty()) {
            ensure!(
                vector_variant_params(name) == Some(signature.params.len()),
                "\"{}\" does not name a vector variant of this function",
                name.escape_ascii()
            );
        }
        if let Some(packed) = function.int(AllocSize) {
            for number in [(packed >> 32) as u32, packed as u32].into_iter().filter(|&number| number != u32::MAX) {
                let param = signature.params.get(number as usize);
                ensure!(
                    param.is_some_and(|&ty| self.types.info(ty).is_scalar(Class::INT)),
                    "`allocsize` names parameter {number}, which is not an integer parameter"
                );
            }
        }
        Ok(())
    }

    pub(super) fn check_returned(&self, attrs: AttrSet<'_>, ty: TypeId, ret: TypeId) -> Check {
        let (from, to) = (self.types.info(ty), self.types.info(ret));
        let same_bits = from.is_vector() && to.is_vector() && from.bits() == to.bits();
        ensure!(
            ty == ret || same_bits || !attrs.has(Returned),
            "{} cannot be `returned` as {}",
            self.show(ty),
            self.show(ret)
        );
        Ok(())
    }

    /// Checks the attributes of one parameter or result.
    pub(super) fn check_value_attrs(&self, attrs: AttrSet<'_>, place: AttrPlaces, ty: TypeId) -> Check {
        self.check_set(attrs, place)?;
        let info = self.types.info(ty);
        for attr in attrs.0 {
            let kind = attr.kind();
            let fits = match kind {
                AllocAlign | SignExt | ZeroExt => info.is_scalar(Class::INT),
                NoAlias
                | NonNull
                | ReadNone
                | ReadOnly
                | Dereferenceable
                | DereferenceableOrNull
                | Writable
                | DeadOnUnwind
                | DeadOnReturn
                | Initializes
                | Captures
                | Nest
                | SwiftError
                | Preallocated
                | InAlloca
                | ByVal
                | SRet
                | ByRef
                | ElementType
                | AllocPtr => info.is_scalar(Class::PTR),
                Align => info.is(Class::PTR),
                Range => info.is(Class::INT) && attr.range().iter().all(|&end| self.tables.type_of(end) == info.scalar),
                NoFpClass => info.is(Class::FAST_MATH),
                NoUndef => ty != TypeId::VOID,
                _ => true,
            };
            ensure!(fits, "`{kind}` does not apply to {}", self.show(ty));
            ensure!(
                kind != ImmArg || attrs.0.iter().all(|other| other.is(ImmArg) || other.is(Range)),
                "`immarg` allows no other attribute but `range`"
            );
        }
        Ok(())
    }

    /// The rules that hold wherever a set stands.
    fn check_set(&self, attrs: AttrSet<'_>, place: AttrPlaces) -> Check {
        let mut present = 0u128;
        for attr in attrs.0 {
            let kind = attr.kind();
            let name = match place {
                AttrPlaces::FN => "a function",
                AttrPlaces::RET => "a result",
                _ => "a parameter",
            };
            ensure!(kind.places().contains(place), "`{kind}` does not apply to {name}");
            self.check_payload(attr, place)?;
            present |= 1 << kind as u8;
        }
        for group in if attrs.0.len() > 1 { RIVALS } else { &[] } {
            let mut found = group.iter().filter(|&&kind| present & 1 << kind as u8 != 0);
            if let (Some(first), Some(second)) = (found.next(), found.next()) {
                refuse!("`{first}` and `{second}` exclude each other");
            }
        }
        Ok(())
    }

    fn check_payload(&self, attr: &Attr, place: AttrPlaces) -> Check {
        let kind = attr.kind();
        if kind.payload() == AttrPayload::Type {
            self.types.check(attr.ty())?;
        }
        let (high, low) = ((attr.int() >> 32) as u32, attr.int() as u32);
        match kind {
            ByVal | ByRef | InAlloca | Preallocated if place == AttrPlaces::PARAM => {
                let (ty, info) = (attr.ty(), self.types.info(attr.ty()));
                ensure!(info.is(Class::SIZED), "`{kind}` needs a type with a size, not {}", self.show(ty));
                ensure!(kind != ByVal || !info.is(Class::NOT_LOCAL), "{} cannot be copied to the stack", self.show(ty));
                ensure!(self.layout.of(self.tables, ty).alloc_size() < 1 << 32, "`{kind}` is limited to under 4 GiB");
            }
            Align | AlignStack => {
                ensure!(crate::ir::Align::from_bytes(attr.int()).is_some(), "`{kind}` needs a power of two up to 2^32");
            }
            NoFpClass => ensure!((1..=0x3ff).contains(&attr.int()), "`nofpclass` must name some classes of float"),
            Range => {
                let [start, end] = attr.range();
                ensure!(self.is_int(start) && self.is_int(end), "the bounds of `range` must be integers");
                ensure!(start != end || self.tables.is_zero(start), "an empty `range` is written with bounds of 0");
            }
            Initializes => {
                let bounds: Vec<i64> = attr.ranges(self.tables).flatten().collect();
                ensure!(
                    !bounds.is_empty() && bounds.is_sorted_by(|left, right| left < right),
                    "`initializes` needs ranges that ascend and neither touch nor are empty"
                );
            }
            AllocSize => ensure!(high != low, "`allocsize` needs two different parameters"),
            AllocKind => {
                let (action, contents) = (low & 0b111, low >> 3);
                ensure!(action.is_power_of_two(), "`allockind` needs exactly one of alloc, realloc and free");
                ensure!(action != 0b100 || contents == 0, "`allockind(\"free\")` takes no other kind");
                ensure!(contents & 0b11 != 0b11, "`allockind` cannot be both zeroed and uninitialized");
            }
            VScaleRange => ensure!(
                high.is_power_of_two() && (low == 0 || (low.is_power_of_two() && high <= low)),
                "the bounds of `vscale_range` must be powers of two, the lower first"
            ),
            _ => {}
        }
        Ok(())
    }

    fn check_function_attrs(&self, attrs: AttrSet<'_>) -> Check {
        self.check_set(attrs, AttrPlaces::FN)?;
        ensure!(!attrs.has(OptNone) || attrs.has(NoInline), "`optnone` needs `noinline`");
        for (key, value) in attrs.0.iter().filter(|attr| attr.is(Text)).map(Attr::text) {
            if let Some(expected) = unmet_expectation(self.tables.str(key), self.tables.str(value)) {
                refuse!("\"{}\" takes {expected}, not \"{}\"", self.text(key), self.text(value));
            }
        }
        let has = |key: &str| attrs.text(self.tables, key).is_some();
        for group in TEXT_RIVALS {
            let mut found = group.iter().filter(|key| has(key));
            if let (Some(first), Some(second)) = (found.next(), found.next()) {
                refuse!("\"{first}\" and \"{second}\" exclude each other");
            }
        }
        ensure!(
            !has("sign-return-address-key") || has("sign-return-address"),
            "\"sign-return-address-key\" needs \"sign-return-address\""
        );
        Ok(())
    }
}

/// What the string attribute `key` takes, if `value` is not that.
fn unmet_expectation(key: &[u8], value: &[u8]) -> Option<&'static str> {
    let is_denormal_mode =
        |mode: &[u8]| matches!(mode, b"" | b"ieee" | b"preserve-sign" | b"positive-zero" | b"dynamic");
    let (valid, expected) = match key {
        b"less-precise-fpmad"
        | b"no-infs-fp-math"
        | b"no-nans-fp-math"
        | b"no-signed-zeros-fp-math"
        | b"no-jump-tables"
        | b"no-inline-line-tables"
        | b"profile-sample-accurate"
        | b"use-sample-profile" => (matches!(value, b"" | b"true" | b"false"), "true or false"),
        b"frame-pointer" => (
            matches!(value, b"all" | b"non-leaf" | b"non-leaf-no-reserve" | b"none" | b"reserved"),
            "all, non-leaf, non-leaf-no-reserve, reserved or none",
        ),
        b"patchable-function-prefix" | b"patchable-function-entry" | b"warn-stack-size" => {
            let digits = str::from_utf8(value).ok().filter(|digits| !digits.starts_with('+'));
            (digits.is_some_and(|digits| digits.parse::<u32>().is_ok()), "an unsigned number")
        }
        b"patchable-function-entry-section" | b"alloc-variant-zeroed" => (!value.is_empty(), "a name"),
        b"sign-return-address" => (matches!(value, b"none" | b"all" | b"non-leaf"), "none, all or non-leaf"),
        b"sign-return-address-key" => (matches!(value, b"a_key" | b"b_key"), "a_key or b_key"),
        // Older modules spell out true and false.
        b"branch-target-enforcement" | b"branch-protection-pauth-lr" | b"guarded-control-stack" => {
            (matches!(value, b"" | b"true" | b"false"), "no value")
        }
        b"denormal-fp-math" | b"denormal-fp-math-f32" => (
            value.splitn(2, |&byte| byte == b',').all(is_denormal_mode),
            "one or two of ieee, preserve-sign, positive-zero and dynamic",
        ),

        _ => return None,
    };
    (!valid).then_some(expected)
}

/// The number of parameters in `_ZGV`, an instruction set, a mask letter, a length, parameters, then `_` and a name.
fn vector_variant_params(name: &[u8]) -> Option<usize> {
    let rest = name.strip_prefix(b"_ZGV")?;
    let [b'M' | b'N', b'x' | b'1'..=b'9', rest @ ..] = rest.strip_prefix(b"_LLVM_").or(rest.get(1..))? else {
        return None;
    };
    let params = &rest[..rest.iter().position(|&byte| byte == b'_')?];
    Some(params.iter().filter(|letter| b"vulRLU".contains(letter)).count())
}
