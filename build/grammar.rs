//! Builds the checked-in parser of the directive grammar.

const SOURCE: &str = "grammars/directive/src";

pub fn build() {
    println!("cargo::rerun-if-changed={SOURCE}");
    cc::Build::new().include(SOURCE).file(format!("{SOURCE}/parser.c")).std("c11").compile("tree-sitter-directive");
}
