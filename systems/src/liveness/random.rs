//! Random functions for the tests of liveness and of the safepoint passes.

use std::fmt::Write;

use fastrand::Rng;

const POINTER: &str = "ptr addrspace(1)";
const PHIS: usize = 2;
const RESULTS: usize = 4;

/// A module whose function `@f` passes managed pointers round a random graph, which is often irreducible.
pub fn random_function(rng: &mut Rng) -> String {
    let count = rng.usize(2..10);
    let mut targets: Vec<Vec<usize>> = vec![Vec::new(); count];
    for block in 1..count {
        targets[rng.usize(..block)].push(block);
    }
    for _ in 0..rng.usize(..2 * count) {
        targets[rng.usize(..count)].push(rng.usize(1..count));
    }
    let sources = |block: usize| -> Vec<usize> {
        (0..count)
            .flat_map(|source| targets[source].iter().filter(move |&&to| to == block).map(move |_| source))
            .collect()
    };
    let mut dominators = vec![u32::MAX; count];
    dominators[0] = 1;
    for block in (0..count).flat_map(|_| 1..count) {
        dominators[block] = sources(block).iter().fold(u32::MAX, |set, &source| set & dominators[source]) | 1 << block;
    }
    // A value that is defined once `block` has made `made` of its own.
    let pick = |rng: &mut Rng, block: usize, made: usize| {
        let home = rng.usize(..count);
        let available = if home == block { made } else { (dominators[block] >> home & 1) as usize * (PHIS + RESULTS) };
        match rng.usize(..available + 2) {
            0 if rng.u8(..4) == 0 => "null".to_owned(),
            0 | 1 => format!("%arg{}", rng.usize(..2)),
            index => format!("%v{home}.{}", index - 2),
        }
    };

    let mut text = format!(
        "declare {POINTER} @make({POINTER})\ndeclare void @use({POINTER}) \"gc-leaf-function\"\n\
         define void @f({POINTER} %arg0, {POINTER} %arg1, i1 %c, i64 %n) gc \"statepoint-example\" {{\n"
    );
    for (block, targets) in targets.iter().enumerate() {
        writeln!(text, "b{block}:").unwrap();
        for made in 0..PHIS + RESULTS {
            let (left, right) = (pick(rng, block, made), pick(rng, block, made));
            let definition = match rng.usize(..6) {
                _ if block > 0 && made < PHIS => {
                    let inputs: Vec<String> = (0..count).map(|source| pick(rng, source, PHIS + RESULTS)).collect();
                    let pairs: Vec<_> =
                        sources(block).iter().map(|&from| format!("[{}, %b{from}]", inputs[from])).collect();
                    format!("phi {POINTER} {}", pairs.join(", "))
                }
                0 => format!("getelementptr i8, {POINTER} {left}, i64 8"),
                1 => format!("getelementptr i8, {POINTER} {left}, i64 %n"),
                2 => format!("select i1 %c, {POINTER} {left}, {POINTER} {right}"),
                3 => format!("load {POINTER}, {POINTER} {left}"),
                _ => format!("call {POINTER} @make({POINTER} {left})"),
            };
            writeln!(text, "  %v{block}.{made} = {definition}").unwrap();
        }
        writeln!(text, "  call void @use({POINTER} {})", pick(rng, block, PHIS + RESULTS)).unwrap();
        let cases: String =
            targets.iter().enumerate().skip(1).map(|(case, to)| format!(" i64 {case}, label %b{to}")).collect();
        match targets.first() {
            Some(default) => writeln!(text, "  switch i64 %n, label %b{default} [{cases} ]").unwrap(),
            None => text.push_str("  ret void\n"),
        }
    }
    text + "}\n"
}
