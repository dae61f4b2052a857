//! Snapshots that claim huge counts, with checksums to match.

use crate::Sandbox;

#[test]
fn no_number_in_a_snapshot_is_taken_on_trust() {
    let sandbox = Sandbox::new();
    sandbox.succeed("snapshot in.ll -o whole.ecsir");
    let (whole, mut names) = (sandbox.read("whole.ecsir"), Vec::new());
    for (at, huge) in (16..whole.len()).step_by(4).flat_map(|at| [(at, 1_u32 << 27), (at, 0x0fff_fffe), (at, u32::MAX)])
    {
        let mut forged = whole.clone();
        forged[at..at + 4].copy_from_slice(&huge.to_le_bytes());
        ecsir::snapshots::reseal(&mut forged);
        let name = format!("{at}-{huge:x}.ecsir");
        sandbox.write(&name, forged);
        names.push(name);
    }
    let (_, said) = sandbox.capped(&format!("verify {}", names.join(" ")));
    // Some words are numbers that may be anything, such as a constant's bits. Passes must cope with those.
    let accepted: Vec<_> = names.iter().filter(|name| !said.lines().any(|line| line.starts_with(*name))).collect();
    assert!(accepted.len() < names.len() / 3, "{} of {} are accepted", accepted.len(), names.len());
    for name in accepted {
        sandbox.capped(&format!("show changes {name} -passes=mem2reg,inline,attributor"));
    }
}
