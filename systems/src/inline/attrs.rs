//! Whether a caller can take in a callee's code, and what that does to the caller's attributes.

use ecsir_engine::*;

use super::Reason;

/// Instrumentation and code generation that must be the same for all of a function's code.
const MUST_MATCH: [AttrKind; 13] = [
    AttrKind::SanitizeAddress,
    AttrKind::SanitizeThread,
    AttrKind::SanitizeType,
    AttrKind::SanitizeMemory,
    AttrKind::SanitizeHwAddress,
    AttrKind::SanitizeMemTag,
    AttrKind::SanitizeNumericalStability,
    AttrKind::SanitizeRealtime,
    AttrKind::SanitizeRealtimeBlocking,
    AttrKind::SanitizeAllocToken,
    AttrKind::SafeStack,
    AttrKind::ShadowCallStack,
    AttrKind::NoProfile,
];
const TEXT_MUST_MATCH: [&str; 4] =
    ["use-sample-profile", "sign-return-address", "sign-return-address-key", "branch-protection-pauth-lr"];
const DENORMAL_MODES: [&str; 2] = ["denormal-fp-math", "denormal-fp-math-f32"];
/// Licences that the caller keeps only if the callee has them too.
const TEXT_LICENCES: [&str; 6] = [
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "approx-func-fp-math",
    "unsafe-fp-math",
];
/// Demands that the callee's code brings along.
const DEMANDS: [AttrKind; 3] =
    [AttrKind::NoImplicitFloat, AttrKind::SpeculativeLoadHardening, AttrKind::NullPointerIsValid];
const TEXT_DEMANDS: [&str; 2] = ["no-jump-tables", "profile-sample-accurate"];
/// Weakest first.
const STACK_PROTECTORS: [AttrKind; 3] = [AttrKind::Ssp, AttrKind::SspStrong, AttrKind::SspReq];

/// Why code with the function attributes `callee` is not moved into `caller` unless it is `alwaysinline`.
pub(super) fn conflict(tables: &Tables, caller: AttrSet<'_>, callee: AttrSet<'_>) -> Option<Reason> {
    if std::ptr::eq(caller.0, callee.0) {
        return None;
    }
    let texts = |key: &str| (caller.text(tables, key), callee.text(tables, key));
    let features = |set: AttrSet<'_>| {
        let all = set.text(tables, "target-features").unwrap_or_default().split(|&byte| byte == b',');
        all.filter(|feature| !feature.is_empty())
    };
    let (cpu, wanted_cpu) = texts("target-cpu");
    let lacks = |of: AttrSet<'_>, feature: &[u8]| features(of).all(|own| own != feature);
    let (enabled, wanted) = texts("target-features");
    let needs_more = enabled != wanted
        && (features(callee).any(|feature| feature[0] == b'+' && lacks(caller, feature))
            || features(caller).any(|feature| feature[0] == b'-' && lacks(callee, feature)));
    if needs_more || wanted_cpu.is_some_and(|wanted| Some(wanted) != cpu) {
        return Some(Reason::Target);
    }

    let denormals_differ = |key: &str| {
        let [ours, theirs] = <[_; 2]>::from(texts(key)).map(|mode| mode.unwrap_or(b"ieee"));
        let mode = |text| <[u8]>::split(text, |&byte| byte == b',').cycle().take(2);
        mode(ours).zip(mode(theirs)).any(|(ours, theirs)| ours != theirs && theirs != b"dynamic")
    };
    let bars_a_builtin = |attr: &Attr| {
        attr.is(AttrKind::Text)
            && tables.str(attr.text().0).starts_with(b"no-builtin")
            && !caller.0.contains(attr)
            && caller.text(tables, "no-builtins").is_none()
    };
    let differs = MUST_MATCH.iter().any(|&kind| caller.has(kind) != callee.has(kind))
        || TEXT_MUST_MATCH.into_iter().map(texts).any(|(ours, theirs)| ours != theirs)
        || DENORMAL_MODES.into_iter().any(denormals_differ)
        || callee.0.iter().any(bars_a_builtin)
        || (callee.has(AttrKind::NullPointerIsValid) && !caller.has(AttrKind::NullPointerIsValid));
    differs.then_some(Reason::Attributes)
}

/// The attributes of a caller that now holds the callee's code.
pub(super) fn merged(tables: &mut Tables, caller: AttrListId, callee: AttrListId) -> AttrListId {
    let [ours, theirs] = [caller, callee].map(|list| tables.attrs_at(list, AttrPosition::Function));
    if std::ptr::eq(ours.0, theirs.0) {
        return caller;
    }
    let find = |set: AttrSet<'_>, key: &str| {
        set.0.iter().copied().find(|attr| attr.is(AttrKind::Text) && tables.str(attr.text().0) == key.as_bytes())
    };
    let is_true = |attr: &Attr| tables.str(attr.text().1) == b"true";
    let number = |attr: Attr| std::str::from_utf8(tables.str(attr.text().1)).ok()?.parse::<u64>().ok();
    let (mut added, mut removed) = (Vec::new(), Vec::new());

    let licences = TEXT_LICENCES.into_iter().filter(|key| find(theirs, key).filter(is_true).is_none());
    removed.extend(licences.filter_map(|key| find(ours, key).filter(is_true)));
    removed.extend(ours.get(AttrKind::MustProgress).filter(|_| !theirs.has(AttrKind::MustProgress)));
    added.extend(DEMANDS.into_iter().filter_map(|kind| theirs.get(kind)));
    added.extend(TEXT_DEMANDS.into_iter().filter_map(|key| find(theirs, key).filter(is_true)));
    added.extend(find(theirs, "probe-stack").filter(|_| find(ours, "probe-stack").is_none()));

    // A caller without a protector may be unable to have one.
    let protector = |set: AttrSet<'_>| STACK_PROTECTORS.iter().rposition(|&kind| set.has(kind));
    if let Some((held, wanted)) = protector(ours).zip(protector(theirs)).filter(|(held, wanted)| held < wanted) {
        removed.push(Attr::flag(STACK_PROTECTORS[held]));
        added.push(Attr::flag(STACK_PROTECTORS[wanted]));
    }
    let held_probe = find(ours, "stack-probe-size").and_then(number);
    added.extend(find(theirs, "stack-probe-size").filter(|&size| held_probe.is_none() || number(size) < held_probe));
    match [ours, theirs].map(|set| find(set, "min-legal-vector-width")) {
        [Some(held), None] => removed.push(held),
        [Some(held), Some(wanted)] if number(held) < number(wanted) => added.push(wanted),
        _ => {}
    }

    if added.is_empty() && removed.is_empty() {
        return caller;
    }
    tables.edit_attrs(caller, AttrPosition::Function, |attrs| {
        attrs.retain(|attr| !removed.contains(attr));
        attrs.extend(added);
    })
}
