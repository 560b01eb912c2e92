//! Compiles the grammars and the C runtime, and embeds in the binary every runtime file that a user's build needs.

#[path = "build/grammar.rs"]
mod grammar;
#[path = "build/unique.rs"]
mod unique;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const RUNTIME: &str = "runtime-c";

/// Each archive, with the folders of `runtime-c/src` that only it holds. Both targets' archives also hold the files
/// that lie directly in `LAYERS`.
const LIBRARIES: [(&str, &[&str]); 3] = [
    ("cuda", &["backend/cuda"]),
    ("cpu", &["backend/cpu", "api/sanitize", "api/cuda_runtime"]),
    ("openmp", &["api/openmp"]),
];
const LAYERS: [&str; 4] = ["core", "device", "data", "api"];
/// Objects that a link names, since nothing refers to them.
const LINK_OBJECTS: [&str; 2] = ["wants_tool.o", "large_stacks.o"];

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    println!("cargo::rerun-if-changed={RUNTIME}");
    grammar::build();
    build_runtime(&out)?;
    write_embedded_files(&out)
}

/// Compiles the archives that users' programs link. None of them is linked into accx itself.
fn build_runtime(out: &Path) -> io::Result<()> {
    let (source, include) = (Path::new(RUNTIME).join("src"), Path::new(RUNTIME).join("include"));
    let mut compiler = cc::Build::new();
    compiler.include(&source).include(&include).define("_GNU_SOURCE", None);
    compiler.std("c11").opt_level(2).debug(false).pic(true).cargo_metadata(false);

    // Editing a device header or a Fortran module reruns this script, but need not recompile the C.
    let mut inputs = [files_under(&source)?, files_under(&include)?].concat();
    inputs.retain(|path| !has_extension(path, "cuh"));
    let stamp = format!("{} {:?}", digest(&inputs)?, compiler.get_compiler().to_command());
    let stamp_file = out.join("runtime.stamp");
    if fs::read_to_string(&stamp_file).is_ok_and(|old| old == stamp) {
        return Ok(());
    }

    fs::write(&stamp_file, "")?;
    compiler.define("ACCX_SOURCES", format!("\"{}\"", digest(&inputs)?).as_str());
    let shared = compiler.clone().files(c_files(&source, &LAYERS)?).compile_intermediates();
    let mut shared_symbols = unique::Symbols::default();
    shared_symbols.add(&shared)?;

    let mut exported = shared_symbols.clone();
    for (library, folders) in LIBRARIES {
        let (mut objects, mut symbols) =
            if library == "openmp" { Default::default() } else { (shared.clone(), shared_symbols.clone()) };
        let own = compiler.clone().files(c_files(&source, folders)?).compile_intermediates();
        symbols.add(&own)?;
        exported.add(&own)?;
        objects.extend(own);

        let table = out.join(format!("{library}_functions.c"));
        fs::write(&table, symbols.address_table())?;
        compiler.clone().file(table).objects(objects).compile(&format!("accx-{library}"));
    }
    for name in LINK_OBJECTS {
        let file = source.join("api/link").join(name).with_extension("c");
        fs::copy(&compiler.clone().file(file).compile_intermediates()[0], out.join(name))?;
    }
    fs::write(out.join("exports"), exported.dynamic_list())?;
    fs::write(stamp_file, stamp)
}

/// Writes `runtime_files.rs`, a slice of (installed path, contents), and sets `ACCX_RUNTIME_HASH` to a digest of it.
fn write_embedded_files(out: &Path) -> io::Result<()> {
    let root = fs::canonicalize(RUNTIME)?;
    let mut files = Vec::from_iter(
        ["exports"].iter().chain(&LINK_OBJECTS).map(|name| (Path::new("lib").join(name), out.join(name))),
    );
    for (library, _) in LIBRARIES {
        let name = format!("libaccx-{library}.a");
        files.push((Path::new("lib").join(&name), out.join(name)));
    }
    for file in files_under(&root)? {
        let installed = file.strip_prefix(&root).expect("found under the root").to_owned();
        if ["include", "fortran", "cmake"].iter().any(|folder| installed.starts_with(folder)) {
            files.push((installed, file));
        }
    }

    let rows: String =
        files.iter().map(|(name, file)| format!("    ({name:?}, include_bytes!({file:?})),\n")).collect();
    let sources: Vec<_> = files.into_iter().map(|(_, file)| file).collect();
    println!("cargo::rustc-env=ACCX_RUNTIME_HASH={}", digest(&sources)?);
    fs::write(out.join("runtime_files.rs"), format!("&[\n{rows}]\n"))
}

fn digest(files: &[PathBuf]) -> io::Result<String> {
    let mut hasher = DefaultHasher::new();
    for file in files {
        (file.file_name(), fs::read(file)?).hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|end| end == extension)
}

/// The C files in these folders of `source`, but not in their subfolders.
fn c_files(source: &Path, folders: &[&str]) -> io::Result<Vec<PathBuf>> {
    let listings = folders.iter().map(|folder| entries(&source.join(folder))).collect::<io::Result<Vec<_>>>()?;
    Ok(listings.into_iter().flatten().filter(|path| has_extension(path, "c")).collect())
}

fn files_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for path in entries(folder)? {
        if path.is_dir() {
            files.extend(files_under(&path)?);
        } else {
            files.push(path);
        }
    }
    Ok(files)
}

/// Sorted, so that every build gives the same archives and table.
fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
