//! The bitcode reader.
#![no_main]

libfuzzer_sys::fuzz_target!(init: ecsir_fuzz::use_one_thread(), |file: &[u8]| {
    ecsir_fuzz::readers::bitcode(file);
});

libfuzzer_sys::fuzz_mutator!(|file: &mut [u8], len: usize, max_len: usize, seed: u32| {
    // One mutant in eight may change the length too.
    if seed >> 29 == 0 {
        return libfuzzer_sys::fuzzer_mutate(file, len, max_len);
    }
    ecsir_fuzz::mutate_in_place(&mut file[..len.min(max_len)], seed);
    len.min(max_len)
});
