//! The table of compiler options that change what a program means, how its data is laid out, or how it is called.
//!
//! It covers GCC, gfortran, clang and flang; `options::from_nvidia` respells NVIDIA's. An option that is not here only
//! optimises, checks, or allows something that the language leaves open, so device code is right without it.

use super::Flags;
use crate::front::Language;

use Treatment::{Followed, Refused};

#[derive(Clone, Copy)]
enum Treatment {
    /// `dialect.rs` reads it.
    Followed,
    /// Why it cannot be used on a file with device code.
    Refused(&'static str),
}

/// Options that set one thing, so that the last of them counts. A final `*` stands for any ending.
struct Group {
    /// The only language that they apply to.
    language: Option<Language>,
    options: &'static [&'static str],
    /// Those that restore what kernels do anyway. They take precedence where both lists match.
    defaults: &'static [&'static str],
    treatment: Treatment,
}

const BOTH: Option<Language> = None;
const C: Option<Language> = Some(Language::C);
const FORTRAN: Option<Language> = Some(Language::Fortran);

const LAYOUT: Treatment = Refused("kernels would not lay out data as the host does");
const KINDS: Treatment = Refused("kernels would not have the host's kinds");
const PRECISION: Treatment = Refused("kernels would not compute in the host's precision");
const CALLS: Treatment = Refused("the runtime and the kernels are built for the usual calling convention");
const TYPES: Treatment = Refused("device code does not have the types and constants that it adds");

const fn group(
    language: Option<Language>,
    options: &'static [&'static str],
    defaults: &'static [&'static str],
    treatment: Treatment,
) -> Group {
    Group { language, options, defaults, treatment }
}

const GROUPS: &[Group] = &[
    // Arithmetic
    group(BOTH, &["-ffast-math", "-ffp-model=*", "-ffp-contract=*"], &["-fno-fast-math"], Followed),
    group(BOTH, &["-fwrapv", "-fno-strict-overflow"], &["-fno-wrapv", "-fstrict-overflow"], Followed),
    group(C, &["-fno-strict-aliasing"], &["-fstrict-aliasing"], Followed),
    group(BOTH, &["-mfpmath=*"], &["-mfpmath=sse", "-mfpmath=neon"], PRECISION),
    group(BOTH, &["-mno-sse2"], &["-msse2"], PRECISION),
    group(C, &["-ffp-eval-method=*"], &["-ffp-eval-method=source"], PRECISION),
    group(C, &["-mpc32", "-mpc64"], &["-mpc80"], PRECISION),
    group(C, &["-fsingle-precision-constant"], &["-fno-single-precision-constant"], Followed),
    // Calls
    group(BOTH, &["-m16", "-m32", "-mx32", "-mabi=ilp32"], &["-m64", "-mabi=lp64"], LAYOUT),
    group(BOTH, &["-mabi=ms"], &["-mabi=sysv"], CALLS),
    group(BOTH, &["-fleading-underscore"], &["-fno-leading-underscore"], CALLS),
    group(BOTH, &["-fopenmp", "-fopenmp=*"], &["-fno-openmp"], Followed),
    group(FORTRAN, &["-fno-underscoring"], &["-funderscoring"], Followed),
    // The runtime has the names that these two ask for.
    group(FORTRAN, &["-fsecond-underscore", "-ff2c"], &["-fno-second-underscore", "-fno-f2c"], Followed),
    // C's types and their layout
    group(C, &["-funsigned-char", "-fno-signed-char"], &["-fsigned-char", "-fno-unsigned-char"], Followed),
    group(C, &["-funsigned-bitfields", "-fno-signed-bitfields"], &["-fsigned-bitfields"], Followed),
    group(C, &["-mms-bitfields"], &["-mno-ms-bitfields"], Followed),
    group(C, &["-fshort-enums"], &["-fno-short-enums"], Followed),
    // `wchar_t` is a typedef of a macro, and device code has no wide literals.
    group(C, &["-fshort-wchar"], &["-fno-short-wchar"], Followed),
    group(C, &["-fms-extensions", "-fms-anonymous-structs", "-fplan9-extensions"], &["-fno-ms-extensions"], Followed),
    group(C, &["-mlong-double-128"], &["-mlong-double-80"], Followed),
    group(BOTH, &["-mlong-double-64"], &["-mlong-double-80", "-mlong-double-128"], LAYOUT),
    group(BOTH, &["-fpack-struct*"], &["-fno-pack-struct"], LAYOUT),
    group(C, &["-fapple-pragma-pack"], &["-fno-apple-pragma-pack"], LAYOUT),
    group(C, &["-fxl-pragma-pack"], &["-fno-xl-pragma-pack"], LAYOUT),
    group(C, &["-fms-compatibility"], &["-fno-ms-compatibility"], LAYOUT),
    group(C, &["-frandomize-layout-seed*", "-fno-bitfield-type-align"], &[], LAYOUT),
    group(C, &["-fsso-struct=big-endian"], &["-fsso-struct=little-endian", "-fsso-struct=native"], LAYOUT),
    group(C, &["-fpascal-strings", "-ffixed-point"], &[], TYPES),
    group(
        C,
        &["-fexec-charset=*"],
        &["-fexec-charset=utf-8", "-fexec-charset=utf8"],
        Refused("the characters and strings of device code are UTF-8"),
    ),
    // Fortran's kinds and layout
    group(FORTRAN, &["-fdefault-real-8"], &["-fno-default-real-8"], Followed),
    group(FORTRAN, &["-fdefault-double-8"], &["-fno-default-double-8"], Followed),
    group(FORTRAN, &["-fdefault-integer-8"], &["-fno-default-integer-8"], Followed),
    group(FORTRAN, &["-freal-4-real-8"], &[], Followed),
    group(FORTRAN, &["-fdefault-real-10"], &["-fno-default-real-10"], KINDS),
    group(FORTRAN, &["-fdefault-real-16"], &["-fno-default-real-16"], KINDS),
    group(FORTRAN, &["-freal-4-real-10", "-freal-4-real-16"], &["-freal-4-real-8"], KINDS),
    group(FORTRAN, &["-freal-8-real-*", "-finteger-4-integer-8", "-flarge-sizes"], &[], KINDS),
    group(FORTRAN, &["-fshort-enums"], &["-fno-short-enums"], KINDS),
    group(FORTRAN, &["-funsigned"], &["-fno-unsigned"], TYPES),
    group(FORTRAN, &["-fpack-derived"], &["-fno-pack-derived"], LAYOUT),
    group(FORTRAN, &["-fcoarray=*"], &[], Followed),
    // What variables start with
    group(BOTH, &["-ftrivial-auto-var-init=*"], &[], Followed),
    group(FORTRAN, &["-finit-*"], &["-fno-init-*"], Followed),
    group(FORTRAN, &["-fno-automatic", "-fmax-stack-var-size=*"], &["-fautomatic"], Followed),
    // How Fortran text is read
    group(FORTRAN, &["-std=*", "-fall-intrinsics"], &[], Followed),
    group(
        FORTRAN,
        &["-falternative-parameter-statement"],
        &[],
        Refused("accx gives a constant the type of its name, and not that of its value"),
    ),
    group(FORTRAN, &["-ffixed-form", "-ffixed-line-length*"], &["-ffree-form"], Followed),
    group(FORTRAN, &["-fd-lines-as-code"], &["-fd-lines-as-comments"], Followed),
    group(FORTRAN, &["-fno-pad-source"], &["-fpad-source"], Followed),
    group(FORTRAN, &["-fbackslash"], &["-fno-backslash"], Followed),
    group(FORTRAN, &["-fmodule-private"], &["-fno-module-private"], Followed),
    group(FORTRAN, &["-fno-sign-zero"], &["-fsign-zero"], Followed),
];

impl Flags {
    /// An option in force that device code would not follow, and why.
    pub fn unsupported_option(&self, language: Language) -> Option<(&str, &'static str)> {
        for group in GROUPS.iter().filter(|group| group.language.is_none_or(|only| only == language)) {
            if let Refused(reason) = group.treatment
                && let Some(name) = self.names().rfind(|name| group.has(name))
                && !matches_any(group.defaults, name)
            {
                return Some((name, reason));
            }
        }
        None
    }
}

pub fn changes_meaning(option: &str) -> bool {
    GROUPS.iter().any(|group| group.has(option))
}

impl Group {
    fn has(&self, option: &str) -> bool {
        matches_any(self.options, option) || matches_any(self.defaults, option)
    }
}

pub fn matches_any(patterns: &[&str], word: &str) -> bool {
    patterns.iter().any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word.eq_ignore_ascii_case(pattern),
    })
}
