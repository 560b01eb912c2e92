//! The whole path from C text to generated code.

#![no_main]

libfuzzer_sys::fuzz_target!(|text: &[u8]| accx_fuzz::translates(accx::front::Language::C, text));
