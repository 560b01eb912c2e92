//! Fortran modules between files: where their summaries are kept, and the ones that this run has made.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::{Result, files};
use crate::front::fortran::Summary;

#[derive(Debug, Default)]
pub struct Modules {
    translated: Mutex<BTreeMap<String, Lookup>>,
}

#[derive(Clone, Debug)]
pub enum Lookup {
    Found(PathBuf, Vec<u8>),
    HasErrors,
    Missing,
}

impl Modules {
    /// Makes summaries visible to the rest of this run, as if they were in `directory`.
    pub fn add(&self, summaries: &[Summary], directory: &Path) {
        for Summary { module, contents } in summaries {
            self.lock().insert(module.clone(), Lookup::Found(summary_path(directory, module), contents.clone()));
        }
    }

    pub fn add_failed(&self, modules: Vec<String>) {
        self.lock().extend(modules.into_iter().map(|module| (module, Lookup::HasErrors)));
    }

    pub fn find(&self, module: &str, directories: &[PathBuf]) -> Lookup {
        if let Some(known) = self.lock().get(module) {
            return known.clone();
        }
        let read = |path: PathBuf| std::fs::read(&path).ok().map(|contents| Lookup::Found(path, contents));
        directories.iter().find_map(|directory| read(summary_path(directory, module))).unwrap_or(Lookup::Missing)
    }

    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, Lookup>> {
        self.translated.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub fn write_summaries(summaries: &[Summary], directory: &Path) -> Result<()> {
    summaries
        .iter()
        .try_for_each(|summary| files::write_if_changed(&summary_path(directory, &summary.module), &summary.contents))
}

/// Runs the compiler on the file that `summaries` come from, and writes each beside its `.mod` file, tied to it.
pub fn compile_with_summaries(
    summaries: &[Summary],
    directory: &Path,
    compile: impl FnOnce() -> Result<()>,
) -> Result<()> {
    // If we are stopped after the compiler, make takes the object for done. So by then no old summary may be left,
    // and what stands in its place fits no `.mod` file.
    for summary in summaries {
        let path = summary_path(directory, &summary.module);
        if std::fs::read(&path).is_ok_and(|old| !summary.matches(&old)) {
            files::write(&path, summary.tied_to(b"").contents)?;
        }
    }
    compile()?;
    let tie = |summary: &Summary| match std::fs::read(module_path(directory, &summary.module)) {
        Ok(module_file) => summary.tied_to(&module_file),
        Err(_) => summary.clone(),
    };
    write_summaries(&summaries.iter().map(tie).collect::<Vec<_>>(), directory)
}

pub fn summary_path(directory: &Path, module: &str) -> PathBuf {
    directory.join(format!("{module}.accx"))
}

pub fn module_path(directory: &Path, module: &str) -> PathBuf {
    directory.join(format!("{module}.mod"))
}
