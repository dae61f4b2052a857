//! The text reader.
#![no_main]

libfuzzer_sys::fuzz_target!(init: ecsir_fuzz::use_one_thread(), |file: &[u8]| {
    ecsir_fuzz::readers::text(file);
});
