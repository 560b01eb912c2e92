//! The directive parser, on what follows each sentinel.

#![no_main]

use std::path::Path;

use accx::diag::Diagnostics;
use accx::directive::{Api, Line, Syntax, parse};
use accx::source::{Sources, Span};

const SENTINELS: [(&str, Syntax, Api); 4] = [
    ("!$acc", Syntax::Fortran, Api::OpenAcc),
    ("!$omp", Syntax::Fortran, Api::OpenMp),
    ("#pragma acc", Syntax::C, Api::OpenAcc),
    ("#pragma omp", Syntax::C, Api::OpenMp),
];

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    for line in text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii_start) {
        for (sentinel, syntax, api) in SENTINELS {
            let Some(text) = line.strip_prefix(sentinel.as_bytes()) else { continue };
            let (mut sources, mut diagnostics) = (Sources::default(), Diagnostics::default());
            let file = sources.add(Path::new("input"), line);
            let locate = |range| Span::new(file, range);
            parse(Line { api, syntax, text, span: locate(0..text.len()), locate: &locate }, &mut diagnostics);
            accx_fuzz::check(&diagnostics.into_sorted(), &sources);
        }
    }
});
