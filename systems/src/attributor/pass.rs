//! The attributor as the registry knows it.

use super::{Options, deduce};
use crate::pipeline::{self, ParseError, Pass};

macro_rules! switches {
    ($($attribute:literal)*) => {
        /// A switch for each of [`Options::attributes`], in that order.
        pub const SWITCHES: &[(&str, &str)] =
            &[$((concat!("deduce-", $attribute), concat!("whether to deduce `", $attribute, "` (default: true)")),)*];
    };
}

switches! {
    "noreturn" "nounwind" "norecurse" "memory" "willreturn" "nosync" "captures" "readnone" "readonly" "writeonly"
    "nofree" "returned" "noalias" "nonnull" "align" "noundef" "dereferenceable"
}

pub fn pass(given: &pipeline::Options<'_>) -> Result<Pass, ParseError> {
    let mut options = Options::default();
    for kind in Options::attributes() {
        if !given.switch(&format!("deduce-{kind}"), true)? {
            options = options.without(kind);
        }
    }
    Ok(Pass::module(move |module, context| {
        deduce(module, options, &mut context.journal);
        Ok(())
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_attribute_has_a_switch() {
        let names: Vec<String> = Options::attributes().map(|kind| format!("deduce-{kind}")).collect();
        assert_eq!(names, SWITCHES.iter().map(|(name, _)| *name).collect::<Vec<_>>());
    }
}
