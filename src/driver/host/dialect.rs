//! What a compiler's flags make the source mean.

use super::{Compiler, Flags, Preprocessing, Role, SourceKind};
use crate::front::{Dialect, Language, Legacy};

impl Flags {
    /// `kind` as these flags override it.
    pub fn adjust(&self, kind: SourceKind) -> SourceKind {
        let is_fortran = kind.language == Language::Fortran;
        let preprocessing = match self.last_of(&["-cpp", "-nocpp"]).filter(|_| is_fortran) {
            _ if self.has("-fpreprocessed") => Preprocessing::Done,
            Some("-cpp") => Preprocessing::Needed,
            Some(_) => Preprocessing::NotWanted,
            None => kind.preprocessing,
        };
        let fixed_form = is_fortran && self.switch("-ffixed-form", "-ffree-form").unwrap_or(kind.fixed_form);
        SourceKind { preprocessing, fixed_form, ..kind }
    }

    pub fn dialect(&self, kind: SourceKind, compiler: &Compiler, openmp_target: bool) -> Dialect {
        let line_length = self.with_role(Role::SourceForm).rfind(|option| option.name.starts_with("-ffixed-line"));
        let macros = self.with_role(Role::Preprocessor).filter(|option| matches!(option.name.as_str(), "-D" | "-U"));
        Dialect {
            language: kind.language,
            family: compiler.family,
            openmp_target,
            openmp: self.has_openmp(),
            fixed_form: kind.fixed_form,
            fixed_line_length: line_length.map(|option| option.value.to_string_lossy().parse().unwrap_or(0)),
            default_real_8: self.has("-fdefault-real-8"),
            default_double_8: self.has("-fdefault-double-8"),
            default_integer_8: self.has("-fdefault-integer-8"),
            real_4_is_8: self.has("-freal-4-real-8"),
            legacy: Legacy {
                zeroes_locals: self.last_of(&["-finit-local-zero", "-finit-real=zero", "-finit-integer=0"]).is_some(),
                has_escapes: self.switch("-fbackslash", "-fno-backslash").unwrap_or(false),
                ignores_sign_of_zero: self.switch("-fno-sign-zero", "-fsign-zero").unwrap_or(false),
            },
            unsigned_char: self.switch("-funsigned-char", "-fsigned-char").unwrap_or(std::ffi::c_char::MIN == 0),
            single_precision_constants: self.has("-fsingle-precision-constant"),
            other_long_double: !cfg!(target_arch = "x86_64")
                || self.last_of(&["-mlong-double-80", "-mlong-double-128"]) == Some("-mlong-double-128"),
            macro_options: macros.map(|option| format!("{}{}", option.name, option.value.display())).collect(),
        }
    }

    pub fn has_openmp(&self) -> bool {
        let last = self.names().rfind(|name| matches!(name.split('=').next(), Some("-fopenmp" | "-fno-openmp")));
        last.is_some_and(|name| name != "-fno-openmp")
    }

    pub fn optimisation(&self) -> Option<&str> {
        self.names().rfind(|name| name.starts_with("-O"))
    }

    pub fn relaxes_math(&self) -> bool {
        let implied = self.optimisation() == Some("-Ofast") || self.gpu_options().iter().any(|item| item == "fastmath");
        self.switch("-ffast-math", "-fno-fast-math").unwrap_or(implied)
    }

    pub fn wraps_integers(&self) -> bool {
        self.switch("-fwrapv", "-fno-wrapv").unwrap_or(self.has("-fno-strict-overflow"))
    }

    pub fn forbids_contraction(&self) -> bool {
        self.names().rfind(|name| name.starts_with("-ffp-contract=")) == Some("-ffp-contract=off")
            || self.gpu_options().iter().any(|item| item == "nofma")
    }

    /// An option that changes the meaning of data in a way that kernels would not follow, and why it is refused.
    pub fn unsupported_option(&self) -> Option<(String, &'static str)> {
        const OTHER_LAYOUTS: &[&str] = &[
            "-fdefault-real-1",
            "-freal-4-real-1",
            "-freal-8-real-",
            "-finteger-4-integer-8",
            "-fpack-derived",
            "-fpack-struct",
            "-fshort-enums",
            "-m32",
            "-mlong-double-64",
        ];
        if let Some(item) = self.gpu_options().into_iter().find(|item| item == "managed" || item == "unified") {
            return Some((format!("-gpu={item}"), "accx keeps host and device memory apart, and moves data by clause"));
        }
        if self.has("-fd-lines-as-code") {
            return Some(("-fd-lines-as-code".into(), "accx reads a line that starts with `D` as a comment"));
        }
        let name = self.names().find(|name| OTHER_LAYOUTS.iter().any(|prefix| name.starts_with(prefix)))?;
        Some((name.to_owned(), "kernels would not lay out data as the host does"))
    }

    fn switch(&self, on: &str, off: &str) -> Option<bool> {
        self.last_of(&[on, off]).map(|name| name == on)
    }
}
