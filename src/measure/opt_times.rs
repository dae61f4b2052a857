//! The report that LLVM's `opt -time-passes` prints.

/// The wall-clock seconds of a report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct OptTimes {
    pub read: f64,
    /// The `verify` pass. The check that `opt` makes of its own accord is not reported.
    pub verify: f64,
    pub write: f64,
    /// Every other pass, with the analyses that it asked for.
    pub passes: f64,
}

impl OptTimes {
    /// `None` if `report` holds no times.
    pub fn parse(report: &str) -> Option<Self> {
        let (mut found, mut in_analyses) = (None, false);
        for line in report.lines() {
            // A pass's clock runs on during its analyses, so their own table would count them twice.
            match line.trim() {
                "Analysis execution timing report" => in_analyses = true,
                _ if line.ends_with("%)  Total") => in_analyses = false,
                _ if in_analyses => {}
                _ => {
                    let Some((name, seconds)) = row(line) else { continue };
                    let times: &mut Self = found.get_or_insert_default();
                    match name {
                        "Parse IR" => times.read += seconds,
                        "VerifierPass" => times.verify += seconds,
                        "PrintModulePass" | "BitcodeWriterPass" => times.write += seconds,
                        _ => times.passes += seconds,
                    }
                }
            }
        }
        found
    }
}

/// A row is columns such as `0.0123 ( 45.6%)`, of which the last is the wall clock's, and then a name.
fn row(line: &str) -> Option<(&str, f64)> {
    let (columns, name) = line.rsplit_once("%)")?;
    Some((name.trim(), columns.rsplit_once('(')?.0.split_whitespace().last()?.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_column_counts_and_analyses_count_once() {
        let report = "
                        Analysis execution timing report
   9.0000 ( 50.0%)   9.0000 ( 49.1%)   0.5000 ( 50.0%)  SomeAnalysis<Function, Module>
   9.0000 (100.0%)   9.0000 (100.0%)   0.5000 (100.0%)  Total
                          Pass execution timing report
   9.0000 ( 50.0%)        -----        0.2500 (  5.0%)  VerifierPass
   1.0000 ( 50.0%)  SomePass
   2.0000 ( 50.0%)  BitcodeWriterPass
   3.2500 (100.0%)  Total
   4.0000 (100.0%)  Parse IR";
        assert_eq!(OptTimes::parse(report), Some(OptTimes { read: 4.0, verify: 0.25, write: 2.0, passes: 1.0 }));
        assert_eq!(OptTimes::parse("warning: 100%) of nothing"), None);
    }
}
