//! Several files given in any order: their compilers, the order their modules need, and work on them in parallel.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::cli::HostOptions;
use super::host::{Compiler, Flags, SourceKind};
use super::job::{Job, Loaded, Translated};
use super::process::{self, joined};
use super::report::Record;
use super::{Failure, Result, Session};
use crate::diag::codes;
use crate::front::Language;
use crate::front::fortran::Outline;

/// Files in stages, each of which uses only the modules of the stages before it.
pub type Stages = Vec<Vec<Loaded>>;

pub fn jobs(paths: &[PathBuf], host: &HostOptions, flags: &[OsString]) -> Result<Vec<Job>> {
    let kinds = paths.iter().map(|path| kind_of(path)).collect::<Result<Vec<_>>>()?;
    let includes = host.include.iter().map(|directory| joined("-I", directory));
    let defines = host.define.iter().map(|definition| joined("-D", definition));
    let words: Vec<_> = includes.chain(defines).chain(flags.iter().cloned()).collect();
    let named = host.compiler.as_deref().map(Compiler::from_line).transpose()?;

    let mut tools = Vec::new();
    for language in [Language::Fortran, Language::C] {
        if kinds.iter().any(|kind| kind.language == language) {
            let is_fortran = language == Language::Fortran;
            let is_only_language = kinds.iter().all(|kind| kind.language == language);
            let suitable = named.clone().filter(|compiler| is_only_language || compiler.is_fortran == is_fortran);
            let compiler = suitable.map_or_else(|| Compiler::assumed_for(language), Ok)?;
            tools.push((language, compiler, Flags::parse(&words, is_fortran)?));
        }
    }
    let job = |(path, kind): (&PathBuf, SourceKind)| {
        let (_, compiler, flags) = tools.iter().find(|(language, ..)| *language == kind.language)?;
        Some(Job::new(path, kind, compiler, flags))
    };
    Ok(paths.iter().zip(kinds).filter_map(job).collect())
}

fn kind_of(path: &Path) -> Result<SourceKind> {
    SourceKind::from_name(path).ok_or_else(|| {
        Failure::Usage(format!("{} is not named like a Fortran or C source (.f90, .F90, .f, .c)", path.display()))
    })
}

/// Reads and orders the files. One that cannot be read is reported and left out.
pub fn load(session: &Session, jobs: Vec<Job>) -> Result<Stages> {
    let needs_order = jobs.iter().filter(|job| job.kind.language == Language::Fortran).count() > 1;
    let results = in_parallel(jobs, |job| {
        let file = job.load(session)?;
        let outline = if needs_order { file.outline(session)? } else { Outline::default() };
        Ok((file, outline))
    });
    let (files, outlines): (Vec<_>, Vec<_>) =
        results.into_iter().filter_map(|file| session.reporter.take(file)).unzip();
    let depths = depths(&outlines).map_err(|(index, module)| {
        let path = &files[index].job.path;
        let message = format!("{} uses module `{module}`, which is part of a circle of files", path.display());
        Record::new(&codes::MODULE_CYCLE, message).at(path, 1, 1)
    })?;
    let mut stages = Stages::new();
    stages.resize_with(depths.iter().max().map_or(0, |deepest| deepest + 1), Vec::new);
    for (file, depth) in files.into_iter().zip(depths) {
        stages[depth].push(file);
    }
    Ok(stages)
}

/// Translates every file and hands each result to `finish`, in an order that is the same on every run.
pub fn translate(
    session: &Session,
    mut jobs: Vec<Job>,
    mut finish: impl FnMut(&Loaded, Translated) -> Result<()>,
) -> Result<()> {
    for job in &mut jobs {
        job.compiles = false;
    }
    let progress = session.reporter.progress(jobs.len());
    for stage in load(session, jobs)? {
        let results = in_parallel(stage.iter().collect(), |file| {
            progress.set_message(file.job.path.display().to_string());
            let result = file.translate(session);
            progress.inc(1);
            result
        });
        for (file, result) in stage.iter().zip(results) {
            session.reporter.take(result.and_then(|translated| finish(file, translated)));
        }
    }
    progress.finish_and_clear();
    session.reporter.status()
}

/// Each file's stage, or a file that no order can serve and the module it waits for.
fn depths(outlines: &[Outline]) -> std::result::Result<Vec<usize>, (usize, &str)> {
    let defined = outlines.iter().enumerate().flat_map(|(at, file)| file.defines.iter().map(move |name| (name, at)));
    let definers: HashMap<_, _> = defined.collect();
    let mut depths: Vec<Option<usize>> = vec![None; outlines.len()];
    for depth in 0.. {
        let waits_for = |at: usize| {
            let is_pending = |name: &&String| definers.get(name).is_some_and(|&definer| depths[definer].is_none());
            outlines[at].uses.iter().filter(|name| !outlines[at].defines.contains(name)).find(is_pending)
        };
        let pending: Vec<_> = (0..outlines.len()).filter(|&at| depths[at].is_none()).collect();
        let ready: Vec<_> = pending.iter().copied().filter(|&at| waits_for(at).is_none()).collect();
        match pending.first() {
            None => break,
            Some(&at) if ready.is_empty() => return Err((at, waits_for(at).map_or("", String::as_str))),
            Some(_) => ready.into_iter().for_each(|at| depths[at] = Some(depth)),
        }
    }
    Ok(depths.into_iter().flatten().collect())
}

/// `work` on each item, one thread a processor, with the results in the items' order.
fn in_parallel<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let mut results: Vec<Option<R>> = items.iter().map(|_| None).collect();
    let helpers = process::processor_count().min(items.len()).saturating_sub(1);
    let queue = Mutex::new(items.into_iter().zip(&mut results));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(|(item, result)| *result = Some(work(item)));
    thread::scope(|scope| {
        for _ in 0..helpers {
            scope.spawn(drain);
        }
        drain();
    });
    drop(queue);
    results.into_iter().flatten().collect()
}
