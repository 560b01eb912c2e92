//! Asks the linker which objects a link takes.
//!
//! A trial link with `--trace` names them, however they are found: through `-l:`, LIBRARY_PATH, `-Wl,` or a linker
//! script, and in thin archives too.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use memchr::memmem;
use object::ReadCache;
use object::read::archive::ArchiveFile;

use crate::driver::host::Compiler;
use crate::driver::{files, process};

/// An object file, or a member of an archive.
pub struct Input {
    pub name: String,
    pub contents: Vec<u8>,
}

pub struct Inputs<'a> {
    compiler: &'a Compiler,
    arguments: Vec<OsString>,
    /// The trial link runs only if something asks.
    trace: OnceCell<Vec<u8>>,
    objects: OnceCell<Vec<Input>>,
}

impl Input {
    pub fn mentions(&self, text: &str) -> bool {
        memmem::find(&self.contents, text.as_bytes()).is_some()
    }
}

impl<'a> Inputs<'a> {
    /// `arguments` are those of the link, less its output.
    pub fn new(compiler: &'a Compiler, arguments: Vec<OsString>) -> Inputs<'a> {
        Inputs { compiler, arguments, trace: OnceCell::new(), objects: OnceCell::new() }
    }

    /// The inputs of the same link, if it needed `symbols` as well.
    pub fn needing(&self, symbols: &[String]) -> Inputs<'a> {
        let undefined = symbols.iter().map(|symbol| format!("-Wl,-u,{symbol}").into());
        Inputs::new(self.compiler, undefined.chain(self.arguments.iter().cloned()).collect())
    }

    pub fn objects(&self) -> &[Input] {
        self.objects.get_or_init(|| read_objects(self.trace()))
    }

    pub fn mentioning(&self, text: &str) -> Option<&Input> {
        self.objects().iter().find(|object| object.mentions(text))
    }

    /// Looks in the shared libraries too.
    pub fn any_mentions(&self, text: &str) -> bool {
        let has_text = |path| fs::read(path).is_ok_and(|contents| memmem::find(&contents, text.as_bytes()).is_some());
        self.mentioning(text).is_some() || self.shared_libraries().any(has_text)
    }

    pub fn shared_libraries(&self) -> impl Iterator<Item = &Path> {
        lines(self.trace()).map(path_of).filter(|path| header(path).starts_with(b"\x7fELF") && !is_object(path))
    }

    fn trace(&self) -> &[u8] {
        self.trace.get_or_init(|| self.run_trial())
    }

    /// The trial's own errors do not matter: the linker has named its inputs by then, and the real link reports them.
    fn run_trial(&self) -> Vec<u8> {
        let Ok(scratch) = files::scratch_directory() else { return Vec::new() };
        let mut command = self.compiler.command();
        // GNU ld names the members of archives only if it is asked twice.
        command.args(&self.arguments).arg("-Wl,--trace,--trace,--strip-debug,--unresolved-symbols=ignore-all");
        command.arg("-o").arg(scratch.path().join("trial"));
        process::capture(&mut command).map(|output| output.stdout).unwrap_or_default()
    }
}

/// mold starts each with a word.
fn lines(trace: &[u8]) -> impl Iterator<Item = &[u8]> {
    trace.split(|&byte| byte == b'\n').map(|line| line.strip_prefix(b"trace: ").unwrap_or(line))
}

fn read_objects(trace: &[u8]) -> Vec<Input> {
    let mut paths: Vec<PathBuf> = Vec::new();
    let mut members: BTreeMap<&Path, Vec<&[u8]>> = BTreeMap::new();
    for line in lines(trace) {
        match split_member(line) {
            None => paths.push(path_of(line).to_owned()),
            // Linkers differ in where the path of a thin archive's member starts from.
            Some((archive, member)) if header(archive).starts_with(b"!<thin>") => {
                let places = [files::directory_of(archive).join(path_of(member)), path_of(member).to_owned()];
                paths.extend(places.into_iter().find(|path| path.is_file()));
            }
            Some((archive, member)) => members.entry(archive).or_default().push(member),
        }
    }

    let mut seen = BTreeSet::new();
    paths.retain(|path| is_object(path) && seen.insert(path.canonicalize().ok()));
    let read = |path: &PathBuf| Some(Input { name: path.display().to_string(), contents: fs::read(path).ok()? });
    let archived = members.iter().flat_map(|(archive, names)| read_members(archive, names).unwrap_or_default());
    paths.iter().filter_map(read).chain(archived).collect()
}

/// GNU ld writes `(archive)member`, and the other linkers `archive(member)`. Either name may hold parentheses.
fn split_member(line: &[u8]) -> Option<(&Path, &[u8])> {
    let (text, separator) = match line {
        _ if path_of(line).is_file() => return None,
        [b'(', text @ ..] => (text, b')'),
        [text @ .., b')'] => (text, b'('),
        _ => return None,
    };
    let mut splits = memchr::memchr_iter(separator, text).map(|at| (path_of(&text[..at]), &text[at + 1..]));
    splits.find(|(archive, _)| archive.is_file())
}

fn read_members(archive: &Path, names: &[&[u8]]) -> Option<Vec<Input>> {
    let file = ReadCache::new(fs::File::open(archive).ok()?);
    let mut taken = Vec::new();
    for member in ArchiveFile::parse(&file).ok()?.members().flatten().filter(|member| names.contains(&member.name())) {
        let name = format!("{}({})", archive.display(), path_of(member.name()).display());
        taken.push(Input { name, contents: member.data(&file).ok()?.to_vec() });
    }
    Some(taken)
}

/// A relocatable ELF file or LLVM bitcode, and not an archive, a shared library or a linker script.
fn is_object(path: &Path) -> bool {
    let header = header(path);
    header.starts_with(b"\x7fELF") && header.get(16) == Some(&1) || header.starts_with(b"BC\xc0\xde")
}

fn header(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    if path.is_file() {
        let _ = fs::File::open(path).and_then(|file| file.take(18).read_to_end(&mut start));
    }
    start
}

fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}
