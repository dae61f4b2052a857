//! The snapshot reader. Each mutant gets right checksums, so that it reaches the validators behind them.
#![no_main]

libfuzzer_sys::fuzz_target!(init: ecsir_fuzz::use_one_thread(), |file: &[u8]| {
    ecsir_fuzz::readers::snapshot(file);
});

libfuzzer_sys::fuzz_mutator!(|file: &mut [u8], len: usize, max_len: usize, seed: u32| {
    let file = &mut file[..len.min(max_len)];
    ecsir_fuzz::mutate_in_place(file, seed);
    ecsir_snapshots::reseal(file);
    file.len()
});
