//! Walks over statements and expressions. Each accessor gives a node's direct children only.

use smallvec::{SmallVec, smallvec};

use super::*;

/// Walks ask for the children of every node, so the usual few are not allocated.
pub type Children<T> = SmallVec<[T; 4]>;

/// Writes the accessors once, for shared and for mutable references.
macro_rules! accessors {
    ($blocks:ident, $exprs:ident, $places:ident, $operands:ident, $each:ident, $place:ident, $subscripts:ident $(, $mut:tt)?) => {
        impl Stmt {
            pub fn $blocks(&$($mut)? self) -> Children<&$($mut)? Block> {
                match &$($mut)? self.kind {
                    StmtKind::If(_, then, otherwise) => smallvec![then, otherwise],
                    StmtKind::Loop(counted) => smallvec![&$($mut)? counted.body],
                    StmtKind::While(repeat) => smallvec![&$($mut)? repeat.body, &$($mut)? repeat.latch],
                    StmtKind::Switch(switch) => (&$($mut)? switch.cases).into_iter().map(|case| &$($mut)? case.body).collect(),
                    StmtKind::Block(block) => smallvec![block],
                    _ => Children::new(),
                }
            }

            /// The expressions that the statement itself evaluates, including the subscripts of its places.
            pub fn $exprs(&$($mut)? self) -> Children<&$($mut)? Expr> {
                let mut all = Children::new();
                match &$($mut)? self.kind {
                    StmtKind::Declare(_, value) | StmtKind::Return(value) => all.extend(value),
                    StmtKind::Allocate(_, bounds) => {
                        for (lower, extent) in bounds {
                            all.extend([lower, extent]);
                        }
                    }
                    StmtKind::Bind(_, base, axes) => {
                        all.push(base);
                        for axis in axes {
                            all.extend([&$($mut)? axis.lower, &$($mut)? axis.extent, &$($mut)? axis.stride]);
                        }
                    }
                    StmtKind::Assign(target, value) => all.extend(target.$subscripts().into_iter().chain([value])),
                    StmtKind::Call(call) => {
                        for argument in &$($mut)? call.arguments {
                            match argument {
                                Argument::Value(value) => all.push(value),
                                Argument::Reference(place) => all.extend(place.$subscripts()),
                                Argument::View(base, axes) => {
                                    all.push(base);
                                    for axis in axes {
                                        all.extend([&$($mut)? axis.lower, &$($mut)? axis.extent, &$($mut)? axis.stride]);
                                    }
                                }
                            }
                        }
                        all.extend((&$($mut)? call.result).into_iter().flat_map(Place::$subscripts));
                    }
                    StmtKind::Atomic(atomic) => {
                        all.extend(atomic.target.$subscripts());
                        all.extend(&$($mut)? atomic.update);
                        all.extend((&$($mut)? atomic.capture).into_iter().flat_map(Place::$subscripts));
                    }
                    StmtKind::If(condition, ..) => all.push(condition),
                    StmtKind::Prefetch(load) => all.push(load),
                    StmtKind::Loop(counted) => {
                        all.extend([&$($mut)? counted.first, &$($mut)? counted.limit, &$($mut)? counted.step]);
                        if let Some(request) = &$($mut)? counted.request {
                            all.extend(&$($mut)? request.gang_chunk);
                        }
                        if let Some(schedule) = &$($mut)? counted.schedule
                            && let Threads::Levels { chunk, .. } = &$($mut)? schedule.over
                        {
                            all.extend(chunk);
                        }
                    }
                    StmtKind::While(repeat) => all.push(&$($mut)? repeat.condition),
                    StmtKind::Switch(switch) => all.push(&$($mut)? switch.value),
                    StmtKind::Print(_, _, values) | StmtKind::Stop(_, values) => all.extend(values),
                    StmtKind::Collective(_, Collective::Reduce { target, .. }) => all.extend(target.$subscripts()),
                    _ => {}
                }
                all
            }

            /// The places that the statement itself assigns or passes by reference.
            pub fn $places(&$($mut)? self) -> Children<&$($mut)? Place> {
                match &$($mut)? self.kind {
                    StmtKind::Assign(target, _) | StmtKind::Collective(_, Collective::Reduce { target, .. }) => smallvec![target],
                    StmtKind::Atomic(atomic) => {
                        std::iter::once(&$($mut)? atomic.target).chain(&$($mut)? atomic.capture).collect()
                    }
                    StmtKind::Call(call) => (&$($mut)? call.arguments)
                        .into_iter()
                        .filter_map(|argument| if let Argument::Reference(place) = argument { Some(place) } else { None })
                        .chain(&$($mut)? call.result)
                        .collect(),
                    _ => Children::new(),
                }
            }
        }

        impl Expr {
            /// Its operands, including the subscripts of its place.
            pub fn $operands(&$($mut)? self) -> Children<&$($mut)? Expr> {
                let mut all = Children::new();
                self.$each(|operand| all.push(operand));
                all
            }

            /// Visits the operands without allocating, which matters to walks over whole bodies.
            fn $each<'a>(&'a $($mut)? self, mut visit: impl FnMut(&'a $($mut)? Expr)) {
                use ExprKind::*;
                match &$($mut)? self.kind {
                    Load(place) | Address(place) | Shape(place, ..) | Exists(place) => place.$each(visit),
                    Unary(_, operand) | Convert(operand) => visit(operand),
                    Binary(_, left, right) => [left, right].into_iter().for_each(|operand| visit(operand)),
                    Select(test, then, otherwise) => [test, then, otherwise].into_iter().for_each(|part| visit(part)),
                    Aggregate(operands) | Intrinsic(_, operands) => operands.into_iter().for_each(visit),
                    _ => {}
                }
            }

            /// The place that this node loads, addresses or measures.
            pub fn $place(&$($mut)? self) -> Option<&$($mut)? Place> {
                match &$($mut)? self.kind {
                    ExprKind::Load(place) | ExprKind::Address(place) => Some(place),
                    ExprKind::Shape(place, ..) | ExprKind::Exists(place) => Some(place),
                    _ => None,
                }
            }
        }

        impl Place {
            pub fn $subscripts(&$($mut)? self) -> Children<&$($mut)? Expr> {
                let mut all = Children::new();
                self.$each(|subscript| all.push(subscript));
                all
            }

            fn $each<'a>(&'a $($mut)? self, mut visit: impl FnMut(&'a $($mut)? Expr)) {
                for projection in &$($mut)? self.path {
                    match projection {
                        Projection::Index(subscripts) => subscripts.into_iter().for_each(&mut visit),
                        Projection::Deref(offset) => visit(offset),
                        Projection::Field(_) => {}
                    }
                }
            }
        }
    };
}

accessors!(blocks, exprs, places, operands, each_operand, place, subscripts);
accessors!(blocks_mut, exprs_mut, places_mut, operands_mut, each_operand_mut, place_mut, subscripts_mut, mut);

/// Visits every statement, outer ones first.
pub fn walk<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks().into_iter().for_each(|inner| walk(inner, visit));
    }
}

pub fn walk_mut(block: &mut [Stmt], visit: &mut impl FnMut(&mut Stmt)) {
    for stmt in block {
        visit(stmt);
        stmt.blocks_mut().into_iter().for_each(|inner| walk_mut(inner, visit));
    }
}

/// Visits a block, and then each block inside it.
pub fn walk_blocks_mut(block: &mut Block, visit: &mut impl FnMut(&mut Block)) {
    visit(block);
    for inner in block.iter_mut().flat_map(Stmt::blocks_mut) {
        walk_blocks_mut(inner, visit);
    }
}

/// Every variable that a block names or introduces, leaving aside the routines that it calls.
pub fn variables_in(block: &[Stmt]) -> Variables {
    let mut all = Variables::new();
    walk_exprs(block, &mut |expr| all.extend(expr.place().map(|place| place.variable)));
    walk(block, &mut |stmt| match &stmt.kind {
        StmtKind::Declare(own, _) | StmtKind::Allocate(own, _) | StmtKind::Bind(own, ..) => _ = all.insert(*own),
        StmtKind::Loop(counted) => _ = all.insert(counted.index),
        _ => all.extend(stmt.places().into_iter().map(|place| place.variable)),
    });
    all
}

/// The views that a block's `Allocate` statements introduce.
pub fn allocated_views(block: &[Stmt]) -> Variables {
    let mut all = Variables::new();
    walk(block, &mut |stmt| all.extend(stmt.introduced().filter(|_| matches!(stmt.kind, StmtKind::Allocate(..)))));
    all
}

pub fn count_stmts(block: &[Stmt]) -> usize {
    let mut count = 0;
    walk(block, &mut |_| count += 1);
    count
}

pub fn any_stmt(block: &[Stmt], test: &impl Fn(&Stmt) -> bool) -> bool {
    block.iter().any(|stmt| test(stmt) || stmt.blocks().into_iter().any(|inner| any_stmt(inner, test)))
}

/// Whether any expression node in a block passes a test.
pub fn any_expr(block: &[Stmt], test: &impl Fn(&Expr) -> bool) -> bool {
    any_stmt(block, &|stmt| stmt.exprs().iter().any(|expr| expr.any(test)))
}

/// Whether any place that a block reads or writes passes a test.
pub fn any_place(block: &[Stmt], test: &impl Fn(&Place) -> bool) -> bool {
    any_stmt(block, &|stmt| stmt.places().into_iter().any(test))
        || any_expr(block, &|node| node.place().is_some_and(test))
}

pub fn has_jumps(block: &[Stmt]) -> bool {
    any_stmt(block, &|stmt| matches!(stmt.kind, StmtKind::Break(_) | StmtKind::Continue(_) | StmtKind::Goto(_)))
}

/// Visits every expression node, outer ones first.
pub fn walk_exprs<'a>(block: &'a [Stmt], visit: &mut impl FnMut(&'a Expr)) {
    walk(block, &mut |stmt| stmt.exprs().into_iter().for_each(|expr| expr.walk(visit)));
}

/// Visits every expression node, inner ones first, so that a replacement is not visited again.
pub fn rewrite_exprs(block: &mut [Stmt], visit: &mut impl FnMut(&mut Expr)) {
    walk_mut(block, &mut |stmt| stmt.exprs_mut().into_iter().for_each(|expr| expr.rewrite(visit)));
}

/// Visits every place, whether it is read or written.
pub fn rewrite_places(block: &mut [Stmt], visit: &mut impl FnMut(&mut Place)) {
    rewrite_exprs(block, &mut |expr| expr.place_mut().into_iter().for_each(&mut *visit));
    walk_mut(block, &mut |stmt| stmt.places_mut().into_iter().for_each(&mut *visit));
}

impl Expr {
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        visit(self);
        self.each_operand(|operand| operand.walk(visit));
    }

    pub fn rewrite(&mut self, visit: &mut impl FnMut(&mut Expr)) {
        self.each_operand_mut(|operand| operand.rewrite(visit));
        visit(self);
    }

    pub fn any(&self, test: &impl Fn(&Expr) -> bool) -> bool {
        let mut is_found = test(self);
        self.each_operand(|operand| is_found = is_found || operand.any(test));
        is_found
    }

    /// Whether evaluating it could divide by zero.
    pub fn may_trap(&self) -> bool {
        self.any(&|node| match &node.kind {
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor) => {
                divisor.as_int().is_none_or(|it| it == 0)
            }
            ExprKind::Intrinsic(function, _) => {
                node.ty.is_integer() && matches!(function, Intrinsic::Modulo | Intrinsic::Powi)
            }
            _ => false,
        })
    }

    pub fn mentions(&self, variable: VarId) -> bool {
        self.any(&|expr| expr.place().is_some_and(|place| place.variable == variable))
    }
}
