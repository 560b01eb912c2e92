//! Checks that levels of parallelism nest as gang, worker, vector, through loops and calls (§2.9, §2.15.1).

use super::Planner;
use crate::diag::codes;
use crate::ir::*;
use crate::source::Span;

#[derive(Clone, Copy)]
pub enum Outside {
    Construct(ComputeKind),
    Routine(RoutineId),
}

/// The innermost level in use around a statement.
#[derive(Clone)]
struct Used {
    levels: Vec<Level>,
    gang_dimension: u8,
    span: Span,
    /// Completes "inside ...".
    by: String,
}

impl Planner<'_> {
    pub(super) fn check_nesting(&mut self, body: &mut Block, outside: Outside) {
        let used = match outside {
            Outside::Construct(_) => None,
            Outside::Routine(id) => {
                let Routine { name, span, level, .. } = &self.unit[id];
                let (taken, word) = match level {
                    Some(Level::Gang) => (None, "gang"),
                    Some(Level::Worker) => (Some(Level::Gang), "worker"),
                    Some(Level::Vector) => (Some(Level::Worker), "vector"),
                    None => (Some(Level::Vector), "seq"),
                };
                let by = format!("the `{word}` routine `{name}`");
                taken.map(|taken| Used { levels: vec![taken], gang_dimension: 1, span: *span, by })
            }
        };
        if let Outside::Construct(ComputeKind::Kernels) = outside {
            self.free_grids(body);
        }
        self.check_block(body, used.as_ref());
    }

    /// Old codes spell a launch of several dimensions as `gang` on several loops of a nest, or `vector` under
    /// `gang vector`. Such a nest is scheduled as if it named no levels.
    fn free_grids(&mut self, block: &mut Block) {
        walk_mut(block, &mut |stmt| {
            let Some(outer) = stmt.as_loop().filter(|outer| is_grid(outer)) else { return };
            let span = outer.request.as_ref().map_or(stmt.span, |request| request.span);
            self.report(&codes::NONSTANDARD, span, "this nest repeats a level, so accx chooses its levels".to_owned());
            walk_mut(std::slice::from_mut(stmt), &mut |inner| {
                if let Some(request) = inner.as_loop_mut().and_then(|counted| counted.request.as_mut()) {
                    request.levels.clear();
                    request.sizes.clear();
                    request.gang_chunk = None;
                }
            });
        });
    }

    fn check_block(&mut self, block: &mut Block, used: Option<&Used>) {
        for stmt in block {
            let mut inner = None;
            match &mut stmt.kind {
                StmtKind::Call(call) => {
                    let Routine { name, level, .. } = &self.unit[call.routine];
                    if let (Some(level), Some(used)) = (*level, used)
                        && !used.leaves(level, 1)
                    {
                        let message =
                            format!("the `{}` routine `{name}` cannot be called inside {}", level.name(), used.by);
                        let error =
                            codes::LEVEL_NESTING.at(stmt.span, message).label(used.span, "the level is used here");
                        self.diagnostics.push(error.help("give the routine an inner level, or free this one"));
                    }
                }
                StmtKind::Loop(counted) => {
                    inner = counted.request.as_mut().and_then(|request| self.check_loop(request, used));
                }
                _ => {}
            }
            for block in stmt.blocks_mut() {
                self.check_block(block, inner.as_ref().or(used));
            }
        }
    }

    fn check_loop(&mut self, request: &mut LoopRequest, used: Option<&Used>) -> Option<Used> {
        let (&outermost, &innermost) = (request.levels.first()?, request.levels.last()?);
        let gang_dimension = request.gang_dimension.unwrap_or(1);
        if let Some(used) = used.filter(|used| !used.leaves(outermost, gang_dimension)) {
            let message = format!("a `{}` loop cannot stand inside {}", outermost.name(), used.by);
            let mut error = codes::LEVEL_NESTING.at(request.span, message).label(used.span, "the level is used here");
            if outermost == Level::Worker && used.levels.last() == Some(&Level::Worker) {
                error = error.help("merge the loops with `collapse`, or make the inner one a `vector` loop");
            }
            self.diagnostics.push(error);
        }
        let by = format!("a `{}` loop", innermost.name());
        Some(Used { levels: request.levels.clone(), gang_dimension, span: request.span, by })
    }
}

impl Used {
    fn leaves(&self, level: Level, gang_dimension: u8) -> bool {
        self.levels.last() < Some(&level) || self.levels == [Level::Gang] && gang_dimension < self.gang_dimension
    }
}

fn is_grid(outer: &Loop) -> bool {
    let levels = |counted: &Loop| match counted.request.as_deref() {
        Some(LoopRequest { levels, gang_dimension: None, .. }) => levels.clone(),
        _ => Vec::new(),
    };
    let taken = levels(outer);
    let repeats = |inner: &Stmt| {
        inner
            .as_loop()
            .is_some_and(|inner| levels(inner).iter().any(|level| *level != Level::Worker && taken.contains(level)))
    };
    taken.contains(&Level::Gang) && any_stmt(&outer.body, &repeats)
}
