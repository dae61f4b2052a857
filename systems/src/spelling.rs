//! Guessing which of a few fixed names a user meant.

/// The one of `known` that `name` is a slip for or the start of, if there is any.
///
/// ```
/// use ecsir_systems::spelling::nearest;
///
/// let passes = ["dce", "mem2reg", "rewrite-statepoints-for-gc"];
/// assert_eq!(nearest("dec", passes), Some("dce"));
/// assert_eq!(nearest("Rewrite-Statepoints", passes), Some("rewrite-statepoints-for-gc"));
/// assert_eq!(nearest("gvn", passes), None);
/// ```
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let rank = |candidate: &'a str| {
        let lowered = candidate.to_lowercase();
        // Likeness forgives a missing end, but a swap in a short name is found only by counting edits.
        let edits = strsim::osa_distance(&name, &lowered);
        (edits <= name.len() / 3 || strsim::jaro_winkler(&name, &lowered) > 0.8).then_some((edits, candidate))
    };
    known.into_iter().filter_map(rank).min().map(|(_, candidate)| candidate)
}
