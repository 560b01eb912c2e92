//! The reference page for NVIDIA's options, generated from their tables.

use super::table::{ACC_ITEMS, Compilers, DEVICES, GPU_ITEMS, Handling, OPTIONS, Row};
use super::{LENIENT_C, LENIENT_GFORTRAN};

const INTRODUCTION: &str = "\
# The options of nvfortran and nvc

accx follows each option, ignores it because it only tunes or reports, or refuses it by name. An option that is not here
goes to the host compiler, except that an unknown `-M` or `-K` option is refused. A `*` stands for any ending or value.
[migrating.md](migrating.md) shows how to move a build.

This page is generated from `src/driver/host/nvidia/table.rs`.
";

/// The text of `docs/nvidia-options.md`.
pub fn options_page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for (title, table) in [
        ("Options", OPTIONS),
        ("Devices in `-acc=`, `-ta=`, `-stdpar=` and `-target=`", DEVICES),
        ("Other items of `-acc=`", ACC_ITEMS),
        ("Items of `-gpu=` and `-ta=`", GPU_ITEMS),
    ] {
        page += &format!("\n## {title}\n\n| Given | What accx does |\n|---|---|\n");
        for Row(patterns, handling) in table {
            let names: Vec<_> = patterns.split(' ').map(|name| format!("`{name}`")).collect();
            page += &format!("| {} | {} |\n", names.join(", "), describe(handling));
        }
    }

    page += "\n## What `-acc` adds\n\nThese come before your own flags, which can override them. gfortran 9 has no `-fallow-` options, so it is not given them.\n\n";
    page + &format!(
        "| Compiler | Flags |\n|---|---|\n| gfortran | `{LENIENT_GFORTRAN}` |\n| gcc, clang | `{LENIENT_C}` |\n"
    )
}

fn describe(handling: &Handling) -> String {
    match handling {
        Handling::Becomes(Compilers::All, options) => format!("`{options}`"),
        Handling::Becomes(Compilers::Fortran, options) => format!("`{options}` in Fortran"),
        Handling::Becomes(Compilers::Gfortran, options) => format!("`{options}` with gfortran"),
        Handling::Becomes(Compilers::C, options) => format!("`{options}` in C"),
        Handling::Cancels(options) => format!("Cancels `{options}`"),
        Handling::Followed(effect) => (*effect).to_owned(),
        Handling::Ignored => "Ignored".to_owned(),
        Handling::Refused(reason) => format!("Refused: {reason}"),
    }
}
