//! Lowers expressions to values. IR expressions are pure, so side effects become statements, which are emitted before
//! the statement that uses the value.

use super::objects::{Designated, Object};
use super::operators::not;
use crate::diag::Fallible;
use crate::front::c::context::{Context, Lowerer};
use crate::front::c::parse::ast::{self, ExprKind, Gap, Operand, Prefix, TypeName};
use crate::front::c::parse::lexer;
use crate::front::c::parse::specifiers::group;
use crate::front::c::sema::constants::is_literal;
use crate::front::c::sema::types::{CType, common};
use crate::ir::{BinaryOp, Block, Expr, Place, Projection, Stmt, StmtKind, Type};
use crate::source::TextRange;

/// A lowered expression, with its C type.
#[derive(Clone, Debug)]
pub struct Value {
    pub ir: Expr,
    pub ty: CType,
}

impl Value {
    pub fn scalar(ir: Expr) -> Value {
        Value { ty: CType::Scalar(ir.ty.clone()), ir }
    }

    /// A truth value as an `int`, which is the type of C's comparisons.
    pub fn condition(truth: Expr) -> Value {
        Value::scalar(truth.convert(&Type::I32))
    }

    pub fn void() -> Value {
        Value { ir: Expr::zero(&Type::Opaque), ty: CType::Void }
    }
}

impl Lowerer<'_> {
    pub fn value(&mut self, expression: &ast::Expr) -> Fallible<Value> {
        let designated = self.designate(expression)?;
        self.note_precision(&designated, expression.at);
        self.read(designated, expression.at)
    }

    pub fn value_as(&mut self, expression: &ast::Expr, ty: &CType) -> Fallible<Expr> {
        let value = self.value(expression)?;
        Ok(self.convert(value, ty, expression.at)?.ir)
    }

    pub fn integer(&mut self, expression: &ast::Expr) -> Fallible<Expr> {
        let value = self.value(expression)?;
        self.promoted_integer(value, expression.at)
    }

    pub fn condition(&mut self, expression: &ast::Expr) -> Fallible<Expr> {
        let value = self.value(expression)?;
        self.truth(value, expression.at)
    }

    /// Lowers an expression whose value is not used.
    pub fn effects(&mut self, expression: &ast::Expr) -> Fallible<()> {
        match &expression.kind {
            ExprKind::Assign(op, target, value) => self.assignment(*op, target, value, false).map(drop),
            ExprKind::Increment { op, operand, .. } => self.increment(*op, operand, None).map(drop),
            ExprKind::Comma(first, second) => self.effects(first).and_then(|()| self.effects(second)),
            ExprKind::Call(function, arguments) => self.call(function, arguments, false, expression.at).map(drop),
            ExprKind::Conditional(condition, Some(then), otherwise) => {
                let condition = self.condition(condition)?;
                let (then, otherwise) =
                    (self.collect(|this| this.effects(then)), self.collect(|this| this.effects(otherwise)));
                self.emit(StmtKind::If(condition, then.1, otherwise.1));
                then.0.and(otherwise.0)
            }
            ExprKind::Statements(statements) => {
                let block = self.block(statements);
                self.emit(StmtKind::Block(block));
                Ok(())
            }
            _ => self.designate(expression).map(drop),
        }
    }

    /// Lowers an expression that is not an lvalue. Its value is saved if another operand's side effects could change
    /// it.
    pub fn computed(&mut self, expression: &ast::Expr) -> Fallible<Value> {
        let before = self.code.block.len();
        let mut value = self.compute(expression)?;
        let reads_last = match expression.kind {
            ExprKind::Increment { is_postfix, .. } => !is_postfix,
            ExprKind::Binary(op, ..) => matches!(op, BinaryOp::And | BinaryOp::Or),
            ref kind => matches!(kind, ExprKind::Assign(..) | ExprKind::Comma(..) | ExprKind::Conditional(..)),
        };
        if self.code.saves_values && reads_last && self.code.block.len() > before && value.ty != CType::Void {
            value.ir = self.temporary("value", value.ir).load();
        }
        Ok(value)
    }

    fn compute(&mut self, expression: &ast::Expr) -> Fallible<Value> {
        let at = expression.at;
        match &expression.kind {
            ExprKind::Number => self.number(at),
            ExprKind::Character => self.character(at),
            ExprKind::Prefix(Prefix::Address, operand) => self.address_of(operand),
            ExprKind::Prefix(op, operand) => {
                let value = self.value(operand)?;
                let result = self.unary(*op, value, at)?;
                Ok(if matches!(op, Prefix::Not) { result } else { self.inherit_precision(result, operand.at, at) })
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => self.logical(*op, left, right),
            ExprKind::Binary(op, left, right) => {
                let operands = [(self.value(left)?, left.at), (self.value(right)?, right.at)];
                self.binary_at(*op, operands, at)
            }
            ExprKind::Assign(op, target, value) => {
                self.assignment(*op, target, value, true).map(|stored| self.inherit_precision(stored, target.at, at))
            }
            ExprKind::Increment { op, operand, is_postfix } => self
                .increment(*op, operand, Some(*is_postfix))
                .map(|value| self.inherit_precision(value, operand.at, at)),
            ExprKind::Comma(first, second) => {
                self.effects(first)?;
                self.value(second).map(|value| self.inherit_precision(value, second.at, at))
            }
            ExprKind::Conditional(condition, then, otherwise) => {
                self.conditional(condition, then.as_deref(), otherwise, at)
            }
            ExprKind::Cast(name, operand) => match self.type_name(name).ty {
                CType::Void => self.effects(operand).map(|()| Value::void()),
                ty => {
                    let value = self.value(operand)?;
                    self.convert(value, &ty, at)
                }
            },
            ExprKind::SizeOf(operand) => self.size_of(operand, at),
            ExprKind::AlignOf(operand) => Ok(size(self.alignment_of(operand, at)?)),
            ExprKind::OffsetOf => self.deeper(at, |this| this.offset_of(at)).map(size),
            ExprKind::Call(function, arguments) => self.call(function, arguments, true, at),
            ExprKind::Statements(statements) => self.statement_expression(statements),
            ExprKind::Gap(gap) => Err(self.gap(*gap, at)),
            _ => Err(self.gap(Gap::Syntax, at)),
        }
    }

    fn assignable(&mut self, target: &ast::Expr) -> Fallible<(Object, Place)> {
        let designated = self.designate(target)?;
        self.note_precision(&designated, target.at);
        let Designated::Object(object) = designated else {
            return Err(self.invalid(target.at, "this cannot be assigned"));
        };
        let Some(place) = object.place().cloned() else {
            let what = "assigning an array, or the host's pointer to variable-length rows,";
            return Err(self
                .unsupported(target.at, what)
                .help("copy the pointer to a variable declared inside the region"));
        };
        Ok((object, place))
    }

    fn assignment(
        &mut self,
        op: Option<BinaryOp>,
        target: &ast::Expr,
        value: &ast::Expr,
        is_used: bool,
    ) -> Fallible<Value> {
        let (object, place) = self.assignable(target)?;
        let is_repeated = self.code.is_atomic && op.is_none() && object.place().is_some_and(|it| !it.path.is_empty());
        let outer = std::mem::replace(&mut self.code.atomic_target, is_repeated.then(|| (target.at, object.clone())));
        let new = self.value(value);
        self.code.atomic_target = outer;

        let mut new = new?;
        if let Some(op) = op {
            let old = self.read(Designated::Object(object.clone()), target.at)?;
            new = self.binary_at(op, [(old, target.at), (new, value.at)], target.at.to(value.at))?;
            // The assignment has the same range as that operation, but the type of its target.
            self.precisions.remove(&target.at.to(value.at));
        }
        self.store(object, place, new, is_used, value.at)
    }

    /// Lowers `++` or `--`. `result` is `None` if the value is not used, and otherwise says whether the operator is
    /// postfix.
    fn increment(&mut self, op: BinaryOp, operand: &ast::Expr, result: Option<bool>) -> Fallible<Value> {
        let (object, place) = self.assignable(operand)?;
        let old = self.read(Designated::Object(object.clone()), operand.at)?;
        let saved = (result == Some(true))
            .then(|| Value { ir: self.temporary("old", old.ir.clone()).load(), ty: old.ty.clone() });
        let new = self.binary(op, old, Value::scalar(Expr::int(1, Type::I32)), operand.at)?;
        let stored = self.store(object, place, new, result == Some(false), operand.at)?;
        Ok(saved.unwrap_or(stored))
    }

    fn store(&mut self, object: Object, place: Place, value: Value, is_used: bool, at: TextRange) -> Fallible<Value> {
        let mut value = self.convert(value, &object.ty, at)?;
        let moves = is_used && object.bits.is_none() && may_move(&place);
        if moves {
            value.ir = self.temporary("value", value.ir).load();
        }
        let saved = moves.then(|| value.clone());
        self.emit(StmtKind::Assign(place, value.ir));
        saved.map_or_else(|| self.read(Designated::Object(object), at), Ok)
    }

    /// Lowers `&&` or `||`. If the right operand has side effects, they go under an `if`.
    fn logical(&mut self, op: BinaryOp, left: &ast::Expr, right: &ast::Expr) -> Fallible<Value> {
        let left = self.condition(left)?;
        match left.as_int() {
            Some(known) if (known != 0) == (op == BinaryOp::Or) => return Ok(Value::condition(left)),
            Some(_) => return self.condition(right).map(Value::condition),
            None => {}
        }

        let (right, mut effects) = self.collect(|this| this.condition(right));
        if effects.is_empty() {
            return Ok(Value::condition(Expr::binary(op, left, right?)));
        }
        let result = self.temporary("holds", left);
        effects.push(StmtKind::Assign(result.clone(), right?).at(self.code.span));
        let so_far = result.load();
        let is_undecided = if op == BinaryOp::And { so_far.clone() } else { not(so_far.clone()) };
        self.emit(StmtKind::If(is_undecided, effects, Block::new()));
        Ok(Value::condition(so_far))
    }

    /// Lowers `?:`. `then` is `None` in GNU's `a ?: b`.
    fn conditional(
        &mut self,
        condition: &ast::Expr,
        then: Option<&ast::Expr>,
        otherwise: &ast::Expr,
        at: TextRange,
    ) -> Fallible<Value> {
        let places = [then.unwrap_or(condition).at, otherwise.at];
        let mut tested = self.value(condition)?;
        if then.is_none() && !is_literal(&tested.ir) {
            tested.ir = self.temporary("value", tested.ir).load();
        }
        let condition = self.truth(tested.clone(), condition.at)?;

        // A branch that is never taken is only typed, not lowered: math.h's macros put `long double` calls there.
        let branch = |this: &mut Self, expression: &ast::Expr, dead_when: i64| match condition.as_int() {
            Some(known) if known == dead_when => (this.unevaluated(|this| this.value(expression)).0, Block::new()),
            _ => this.collect(|this| this.value(expression)),
        };
        let (then, mut then_effects) = then.map_or((Ok(tested), Block::new()), |then| branch(self, then, 0));
        let (otherwise, mut otherwise_effects) = branch(self, otherwise, 1);
        let precision = match (&then, &otherwise) {
            (Ok(then), Ok(otherwise)) => self.common_precision([(then, places[0]), (otherwise, places[1])]),
            _ => None,
        };
        let [then, otherwise] = [then, otherwise].map(|arm| arm.map(|value| self.with_precision(value, precision, at)));

        if let Some(known) = condition.as_int() {
            let (live, dead) = if known == 0 { (otherwise?, then) } else { (then?, otherwise) };
            self.code.block.extend(then_effects.into_iter().chain(otherwise_effects));
            let ty = dead.map_or(live.ty.clone(), |dead| joined_type(&live, &dead));
            return self.convert(live, &ty, at);
        }

        let (then, otherwise) = (then?, otherwise?);
        let ty = joined_type(&then, &otherwise);
        let (then, otherwise) = (self.convert(then, &ty, at)?.ir, self.convert(otherwise, &ty, at)?.ir);
        if ty == CType::Void {
            self.emit(StmtKind::If(condition, then_effects, otherwise_effects));
            return Ok(Value::void());
        }
        if then_effects.is_empty() && otherwise_effects.is_empty() {
            return Ok(Value { ir: Expr::select(condition, then, otherwise), ty });
        }

        // A branch has side effects, so this becomes an `if` that sets a temporary.
        let outlived = |stmt: &Stmt| stmt.introduced().is_some_and(|local| self.unit[local].name == "literal");
        if ty.is_pointer() && then_effects.iter().chain(&otherwise_effects).any(outlived) {
            let problem = self.unsupported(at, "the address of a compound literal in a branch of `?:`");
            return Err(problem.help("declare a variable for it"));
        }
        let result = self.unset_temporary("chosen", ty.ir());
        then_effects.push(StmtKind::Assign(result.clone(), then).at(self.code.span));
        otherwise_effects.push(StmtKind::Assign(result.clone(), otherwise).at(self.code.span));
        self.emit(StmtKind::If(condition, then_effects, otherwise_effects));
        Ok(Value { ir: result.load(), ty })
    }

    /// Lowers GNU's `({ ... })`, whose value is that of its last statement.
    fn statement_expression(&mut self, statements: &[ast::Stmt]) -> Fallible<Value> {
        let (leading, last) = match statements {
            [leading @ .., last @ ast::Stmt { kind: ast::StmtKind::Expression(Some(value)), .. }, _end]
                if self.directives.within(last.lead).is_empty() =>
            {
                (leading, Some(value))
            }
            _ => (statements, None),
        };
        let (value, mut block) = self.collect(|this| {
            this.scoped(|this| {
                leading.iter().for_each(|statement| this.statement(statement));
                last.map_or(Ok(Value::void()), |last| this.value(last))
            })
        });

        let mut value = value?;
        if value.ty != CType::Void && (self.context == Context::Device || !block.is_empty()) {
            let result = self.unset_temporary("value", value.ir.ty.clone());
            block.push(StmtKind::Assign(result.clone(), value.ir).at(self.code.span));
            value.ir = result.load();
        }
        self.emit(StmtKind::Block(block));
        Ok(value)
    }

    fn size_of(&mut self, operand: &Operand, at: TextRange) -> Fallible<Value> {
        let ty = self.operand_type(operand)?;
        let element = if ty == CType::Void { 1 } else { self.layout(ty.shape().0, at)?.size };
        let bytes =
            Expr::binary(BinaryOp::Multiply, self.element_count(&ty, at)?, Expr::int(element as i64, Type::I64));
        Ok(Value { ir: bytes.convert(&Type::Unsigned(8)), ty: CType::SIZE })
    }

    /// `__builtin_offsetof(type, a.b[2])`.
    fn offset_of(&mut self, at: TextRange) -> Fallible<u64> {
        let tokens = lexer::code(self.text, at);
        let arguments = lexer::split(group(&tokens, 1).0, ",");
        let argument = |position: usize| lexer::text_range(arguments.get(position)?);
        let (name, path) = argument(0).zip(argument(1)).ok_or_else(|| self.gap(Gap::Syntax, at))?;
        let name = self.parse_operand(name)?;
        let (ty, path) = (self.operand_type(&name)?, self.parse_expression(path)?);
        Ok(self.member_offset(ty, &path)?.0)
    }

    fn member_offset(&mut self, whole: CType, path: &ast::Expr) -> Fallible<(u64, CType)> {
        let ((mut offset, outer), name) = match &path.kind {
            ExprKind::Name(name) => ((0, whole), name),
            ExprKind::Member { base, name, .. } => (self.member_offset(whole, base)?, name),
            ExprKind::Index(base, index) => {
                let (offset, array) = self.member_offset(whole, base)?;
                let element = array.decayed().target().cloned().unwrap_or(CType::Void);
                let bytes = self.layout(&element, path.at)?.size.wrapping_mul(self.integer_constant(index)? as u64);
                return Ok((offset.wrapping_add(bytes), element));
            }
            _ => return Err(self.gap(Gap::Syntax, path.at)),
        };
        let CType::Record(record) = outer else { return Err(self.invalid(path.at, "this is not a struct or union")) };
        let mut ty = outer;
        for member in self.member_path(record, name, path.at)? {
            if let CType::Record(record) = ty {
                offset = offset
                    .wrapping_add(self.unit.record_layout(record).map_or(0, |(_, offsets)| offsets[member.position]));
            }
            ty = member.ty;
        }
        Ok((offset, ty))
    }

    /// The expression that `_Generic` selects. Types such as `long` and `long long` are one type here, so a tie between
    /// them is refused.
    pub fn generic_choice<'a>(
        &mut self,
        selector: &ast::Expr,
        choices: &'a [(Option<TypeName>, ast::Expr)],
        at: TextRange,
    ) -> Fallible<&'a ast::Expr> {
        let ty = self.type_of(selector)?.decayed();
        let mut is_match = |name: &TypeName| self.type_name(name).ty == ty;
        let matching: Vec<_> = choices.iter().filter(|(name, _)| name.as_ref().is_some_and(&mut is_match)).collect();
        match (&matching[..], choices.iter().find(|(name, _)| name.is_none())) {
            (&[(_, chosen)], _) | ([], Some((_, chosen))) => Ok(chosen),
            ([], None) => Err(self.invalid(at, "`_Generic` has no choice for this type")),
            _ => Err(self.unsupported(at, "a `_Generic` that tells apart types of the same size and sign")),
        }
    }
}

/// Whether a store may change which object the place is, as in `a[a[0]] = 1` and `p->next->next = q`.
fn may_move(place: &Place) -> bool {
    let may_be_it = |other: &Place| other.variable == place.variable || !other.path.is_empty() && other.ty == place.ty;
    let pointers = place.path.iter().filter(|projection| matches!(projection, Projection::Deref(_))).count();
    matches!(place.ty, Type::Pointer(_)) && pointers > 1
        || place.subscripts().iter().any(|subscript| subscript.any(&|node| node.place().is_some_and(may_be_it)))
}

fn size(bytes: u64) -> Value {
    Value { ir: Expr::int(bytes as i64, Type::Unsigned(8)), ty: CType::SIZE }
}

/// The type of `?:`.
fn joined_type(one: &Value, other: &Value) -> CType {
    let is_null = |value: &Value| value.ir.as_int() == Some(0);
    match (&one.ty, &other.ty) {
        (CType::Void, _) | (_, CType::Void) => CType::Void,
        (CType::Scalar(one), CType::Scalar(other)) => CType::Scalar(common(one, other)),
        (CType::Pointer(_), CType::Pointer(target)) if is_null(one) || **target == CType::Void && !is_null(other) => {
            other.ty.clone()
        }
        (CType::Scalar(_), _) => other.ty.clone(),
        _ => one.ty.clone(),
    }
}
