//! Register promotion: the elements that a thread's sequential loop updates again and again stay in scalars meanwhile.
//!
//! ```text
//! f(:, i) = 0                            f_1 = 0;  f_2 = 0
//! do j = 1, m                            do j = 1, m
//!   if (near) f(:, i) = f(:, i) + d        if (near) f_1 = f_1 + d(1);  f_2 = f_2 + d(2)
//!                                        f(1, i) = f_1;  f(2, i) = f_2
//! ```
//!
//! The CUDA compiler does this only for one element of an array, and only if every trip stores it.

use super::nest::{is_long_sequential, is_sequential, is_short};
use super::unroll::unroll_fully;
use crate::analysis::alias::{Accesses, Aliases, Evidence, paths_may_overlap};
use crate::analysis::elements::{is_alike, is_same, is_whole_value};
use crate::analysis::liveness;
use crate::analysis::symbolic::Polynomial;
use crate::ir::*;
use crate::options::Optimisation;
use crate::passes::Context;
use crate::passes::canonicalise::dead_code;
use crate::passes::gpu::versions::assume;
use crate::source::Span;
use crate::target::promote::MAX_ELEMENTS;

pub fn run(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let principal = kernel.principal();
    let has_work = |counted: &&Loop| is_long_sequential(counted) && !updated_arrays(cx.unit, counted).is_empty();
    if !loops_in(&principal.body).iter().any(has_work) {
        return;
    }
    promote_in(cx, kernel, false);
}

/// Gives a scalar to the sum in `y(i) = y(i) + a(k) * x(k)`, before loops have their threads. Several lanes can then
/// compute its terms.
pub fn sums(cx: &mut Context, _: &Compute, kernel: &mut Kernel) {
    let loops = loops_in(&kernel.principal().body);
    let has_work = |it: &Loop| !it.is_parallel() && !is_short(it) && !updated_arrays(cx.unit, it).is_empty();
    let is_wanted = matches!(loops[..], [outer, inner] if outer.is_parallel() && has_work(inner))
        && cx.options.runs(Optimisation::Promote);
    if is_wanted && loops[0].body.iter().any(|stmt| stmt.as_loop().is_some()) {
        promote_in(cx, kernel, true);
    }
}

fn promote_in(cx: &mut Context, kernel: &mut Kernel, takes_sums: bool) {
    let (mut body, scope) = (kernel.principal().body.clone(), kernel.principal().outer_scope());
    let aliases = Aliases::of(cx.unit, &body);
    let mut promoter = Promoter { aliases, cx, takes_sums, disjoint: Vec::new(), has_promoted: false };
    promoter.block(&mut body, scope);
    if promoter.has_promoted {
        flatten_blocks(&mut body);
        dead_code::remove(&mut body);
        assume(kernel, body, Vec::new(), unique(promoter.disjoint.into_iter()));
    }
}

/// The host arrays of which a loop stores an element that does not follow its index.
fn updated_arrays(unit: &Unit, counted: &Loop) -> Variables {
    let mut arrays = Variables::new();
    walk(&counted.body, &mut |stmt| {
        if let StmtKind::Assign(target, _) = &stmt.kind
            && !target.subscripts().is_empty()
            && !target.subscripts().iter().any(|subscript| subscript.mentions(counted.index))
            && unit[target.variable].is_host()
        {
            arrays.insert(target.variable);
        }
    });
    arrays
}

struct Promoter<'a, 'c> {
    cx: &'a mut Context<'c>,
    aliases: Aliases,
    /// Promote only sums: a single element that every trip stores. Otherwise those are left to the CUDA compiler.
    takes_sums: bool,
    /// The arrays that must not overlap at launch.
    disjoint: Vec<(VarId, VarId)>,
    has_promoted: bool,
}

/// When the code is known to store an element, which may not exist otherwise.
enum Certainty {
    Always,
    If(Expr),
    /// Only the statements that update it can tell.
    Unknown,
}

impl Promoter<'_, '_> {
    fn block(&mut self, block: &mut Block, scope: ExecutionScope) {
        let mut position = 0;
        while position < block.len() {
            let is_own = |it: &&Loop| is_long_sequential(it) && !(self.takes_sums && it.is_parallel());
            let counted = block[position].as_loop().filter(|it| scope == ExecutionScope::Thread && is_own(it));
            for array in counted.map(|counted| updated_arrays(self.cx.unit, counted)).unwrap_or_default() {
                // Statements just before the loop may set the elements.
                let earlier = block[..position].iter().rev().take_while(|it| it.as_loop().is_none_or(is_short)).count();
                let names_array = |&at: &usize| variables_in(&block[at..=at]).contains(&array);
                let starts = (position - earlier..position).find(names_array).into_iter().chain([position]);
                let promoted =
                    starts.into_iter().find_map(|start| Some((start, self.promote(&block[start..=position], array)?)));
                if let Some((start, (until_loop, stores))) = promoted {
                    let last = start + until_loop.len() - 1;
                    block.splice(start..=position, until_loop.into_iter().chain(stores));
                    position = last;
                }
            }

            let inside = scope.inside(&block[position]);
            match block[position].as_loop_mut() {
                Some(counted) => self.block(counted.collapsed_body(), inside),
                None => block[position].blocks_mut().into_iter().for_each(|inner| self.block(inner, inside)),
            }
            position += 1;
        }
    }

    /// Rewrites statements that end with the loop. Gives them, and the stores that must follow.
    fn promote(&mut self, original: &[Stmt], array: VarId) -> Option<(Block, Block)> {
        let effects = self.cx.effects(original);
        let has_label = original.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_)));
        let is_plain = !effects.is_impure && effects.called.is_empty() && effects.atomic.is_empty();
        if !is_plain || has_label || !is_sequential(original) || liveness::jumps_out(original, None) {
            return None;
        }
        let mut code = original.to_vec();
        let picks_element = |counted: &Loop, place: &Place| {
            place.variable == array && place.subscripts().iter().any(|subscript| subscript.mentions(counted.index))
        };
        unroll_fully(self.cx, &mut code, &picks_element);
        flatten_blocks(&mut code);

        let effects = self.cx.effects(&code);
        let mut accesses = Accesses::of(self.cx.analysis(), &code);
        let is_fixed = |expr: &Expr| {
            self.cx.is_invariant(expr, &effects)
                && !self.aliases.may_change(self.cx.unit, &accesses, expr, Evidence::Possible)
        };
        if effects.escaped.contains(&array) || effects.rebound.contains(&array) {
            return None;
        }

        let elements = stored_elements(self.cx.unit, &code, array, &is_fixed)?;
        let certainties = elements.iter().map(|element| certainty(&code, element, &is_fixed));
        let certainties: Vec<Certainty> = certainties.collect::<Option<_>>()?;
        let (last, before) = code.split_last()?;
        if matches!(&elements[..], [only] if always_stores(last.as_loop()?, only)) != self.takes_sums {
            return None;
        }
        let is_before = |certainty: &Certainty| matches!(certainty, Certainty::Always);
        if !before.is_empty() && !certainties.iter().all(is_before) {
            return None;
        }

        // Only this array's stores move.
        let stores = accesses.stores.extract_if(|store| store.object.variable() == Some(array)).collect();
        accesses.loads.extend(std::mem::replace(&mut accesses.stores, stores));
        self.disjoint.extend(self.aliases.needed_apart(self.cx.unit, &accesses)?);

        let (span, mut after) = (last.span, Block::new());
        let message =
            format!("the elements of `{}` that this loop updates stay in registers (promote)", self.cx.name(array));
        self.cx.optimised(span, message);
        self.has_promoted = true;
        for (element, certainty) in elements.into_iter().zip(certainties).rev() {
            after.insert(0, keep_in_scalar(self.cx.unit, &mut code, element, certainty, span));
        }
        Some((code, after))
    }
}

/// The elements that the code stores, if they never move and no other access to the array may touch them.
fn stored_elements(unit: &Unit, code: &Block, array: VarId, is_fixed: &dyn Fn(&Expr) -> bool) -> Option<Vec<Place>> {
    let mut elements = Vec::<Place>::new();
    walk(code, &mut |stmt| {
        for target in stmt.places().into_iter().filter(|target| target.variable == array) {
            if !elements.iter().any(|known| is_same(known, target)) {
                elements.push(target.clone());
            }
        }
    });

    let is_apart = |element: &Place, other: &Place| {
        let differ = |(a, b)| Polynomial::difference(a, b).as_constant().is_some_and(|it| it != 0);
        let has_other_subscript = || element.subscripts().into_iter().zip(other.subscripts()).any(differ);
        !paths_may_overlap(unit, element, other) || is_alike(element, other) && has_other_subscript()
    };
    let is_clear = |other: &Place| {
        other.path.is_empty() && other.ty.is_array()
            || elements.iter().all(|element| is_same(element, other) || is_apart(element, other))
    };
    let is_plain = |element: &Place| {
        element.ty.is_scalar() && element.subscripts().into_iter().all(is_fixed) && is_whole_value(unit, element)
    };
    let is_promotable = elements.len() <= MAX_ELEMENTS
        && elements.iter().all(is_plain)
        && !any_place(code, &|place| place.variable == array && !is_clear(place));
    is_promotable.then_some(elements)
}

fn certainty(code: &Block, element: &Place, is_fixed: &dyn Fn(&Expr) -> bool) -> Option<Certainty> {
    let counted = code.last()?.as_loop()?;
    // The element is loaded before all of the code, which is sure to reach a store at its top level.
    if code.iter().any(|stmt| updates(stmt, element)) {
        return Some(Certainty::Always);
    }
    if always_stores(counted, element) && counted.bounds().into_iter().all(is_fixed) {
        return Some(Certainty::If(counted.trips().by_constant(BinaryOp::Greater, 0)));
    }
    if let Some((skipped, rest)) = skipped_trip(counted)
        && !has_jumps(rest)
        && !skipped.may_trap()
        && !skipped.any(&|node| node.place().is_some_and(|place| !place.path.is_empty()))
        && rest.iter().any(|stmt| updates(stmt, element))
        && counted.bounds().into_iter().chain([skipped]).all(is_fixed)
    {
        let [first, skipped] = [&counted.first, skipped].map(|it| it.clone().convert(&Type::I64));
        let skips_first = Expr::binary(BinaryOp::Equal, first, skipped).convert(&Type::I64);
        return Some(Certainty::If(Expr::binary(BinaryOp::Greater, counted.trips(), skips_first)));
    }
    let reads_elsewhere = |stmt: &Stmt| !updates(stmt, element) && reads(stmt, element);
    (!any_stmt(code, &reads_elsewhere)).then_some(Certainty::Unknown)
}

/// If a loop skips the one trip at which its index has some value: that value, and what the other trips run.
fn skipped_trip(counted: &Loop) -> Option<(&Expr, &[Stmt])> {
    let position = counted.body.iter().position(|stmt| !matches!(stmt.kind, StmtKind::Declare(_, None)))?;
    let (StmtKind::If(test, then, otherwise), rest) = (&counted.body[position].kind, &counted.body[position + 1..])
    else {
        return None;
    };
    let ExprKind::Binary(op, left, right) = &test.kind else { return None };
    let (_, value) =
        [(left, right), (right, left)].into_iter().find(|(it, _)| it.as_variable() == Some(counted.index))?;
    match (op, &then[..], &otherwise[..], rest) {
        (BinaryOp::Equal, [only], [], _) if only.kind == StmtKind::Continue(counted.label) => Some((value, rest)),
        (BinaryOp::NotEqual, _, [], []) => Some((value, then)),
        _ => None,
    }
}

/// Replaces an element by a new scalar, which is declared at the start of the code. Gives the store that must follow.
fn keep_in_scalar(unit: &mut Unit, code: &mut Block, element: Place, certainty: Certainty, span: Span) -> Stmt {
    let name = unit[element.variable].name.clone();
    let scalar = unit.add_local(format!("{name}_value"), element.ty.clone(), span);
    let first_use = code.iter().find(|stmt| any_place(std::slice::from_ref(stmt), &|it| is_same(it, &element)));
    let is_set_first = first_use.is_some_and(|stmt| updates(stmt, &element) && !reads(stmt, &element));
    rewrite_places(code, &mut |place| {
        if is_same(place, &element) {
            *place = unit.place(scalar);
        }
    });

    let (load, zero) = (element.clone().load(), Expr::zero(&element.ty));
    let store = StmtKind::Assign(element, unit.load(scalar)).at(span);
    let (initial, condition) = match certainty {
        Certainty::Always => ((!is_set_first).then_some(load), None),
        Certainty::If(runs) => (Some(Expr::select(runs.clone(), load, zero)), Some(runs)),
        Certainty::Unknown => {
            let is_held = unit.add_local(format!("holds_{name}"), Type::BOOL, span);
            let fetch = [(scalar, load), (is_held, Expr::truth(true))];
            let fetch = fetch.map(|(local, value)| StmtKind::Assign(unit.place(local), value).at(span));
            let fetch = Stmt::when(Expr::unary(UnaryOp::Not, unit.load(is_held)), fetch.into(), span);
            expand_stmts(code, &mut |stmt| {
                if stmt.defined() == Some(scalar) { vec![fetch.clone(), stmt] } else { vec![stmt] }
            });
            code.insert(0, StmtKind::Declare(is_held, Some(Expr::truth(false))).at(span));
            (Some(zero), Some(unit.load(is_held)))
        }
    };
    code.insert(0, StmtKind::Declare(scalar, initial).at(span));
    match condition {
        Some(condition) => Stmt::when(condition, vec![store], span),
        None => store,
    }
}

fn updates(stmt: &Stmt, element: &Place) -> bool {
    matches!(&stmt.kind, StmtKind::Assign(target, _) if is_same(target, element))
}

fn reads(stmt: &Stmt, element: &Place) -> bool {
    stmt.exprs().iter().any(|expr| expr.any(&|node| node.place().is_some_and(|place| is_same(place, element))))
}

fn always_stores(counted: &Loop, element: &Place) -> bool {
    !has_jumps(&counted.body) && counted.body.iter().any(|stmt| updates(stmt, element))
}
