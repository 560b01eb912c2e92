//! Runs a loop of integer IR in order, and notes which iteration touches which address.

use std::collections::BTreeMap;

use crate::ir::*;

pub struct Touch {
    pub iteration: i64,
    pub address: i64,
    pub writes: bool,
    pub is_atomic: bool,
}

/// Lower bound, extent and stride.
pub type Shape = Vec<[i64; 3]>;

/// Each variable has this many cells to itself.
const CELLS: i64 = 1 << 20;

pub fn address_of(variable: VarId) -> i64 {
    i64::from(variable.0) * CELLS + CELLS / 2
}

pub fn variable_at(address: i64) -> VarId {
    VarId((address / CELLS) as u32)
}

pub struct Machine<'a> {
    pub unit: &'a Unit,
    pub memory: BTreeMap<i64, i64>,
    /// Where views and reference parameters point.
    pub bindings: BTreeMap<VarId, (i64, Shape)>,
    pub touches: Vec<Touch>,
    pub iteration: i64,
}

/// A subscript left its dimension, so that the program means nothing.
pub struct Undefined;

type Run<T> = Result<T, Undefined>;

impl Machine<'_> {
    pub fn run(&mut self, counted: &Loop, is_outermost: bool) -> Run<()> {
        let (mut index, limit, step) =
            (self.value(&counted.first)?, self.value(&counted.limit)?, self.value(&counted.step)?);
        if step == 0 || counted.ascending.is_some_and(|up| up != (step > 0)) || (limit - index).abs() > 40 {
            return Err(Undefined);
        }
        while (limit - index) * step.signum() >= i64::from(counted.excludes_limit) {
            self.iteration += i64::from(is_outermost);
            self.memory.insert(address_of(counted.index), index);
            if self.block(&counted.body)? == Some(StmtKind::Break(counted.label)) {
                break;
            }
            index += step;
        }
        self.memory.insert(address_of(counted.index), index);
        Ok(())
    }

    /// Gives the jump that ends the block, which concerns the innermost loop.
    fn block(&mut self, block: &[Stmt]) -> Run<Option<StmtKind>> {
        for stmt in block {
            match &stmt.kind {
                StmtKind::Declare(..) => {}
                StmtKind::Assign(target, value) => {
                    let (value, address) = (self.value(value)?, self.address(target)?);
                    self.touch(address, true, false);
                    self.memory.insert(address, value);
                }
                StmtKind::Atomic(atomic) => {
                    let address = self.address(&atomic.target)?;
                    self.touch(address, true, true);
                }
                StmtKind::Bind(view, base, axes) => self.bind(*view, base, axes)?,
                StmtKind::If(condition, then, otherwise) => {
                    let taken = if self.value(condition)? != 0 { then } else { otherwise };
                    if let Some(jump) = self.block(taken)? {
                        return Ok(Some(jump));
                    }
                }
                StmtKind::Loop(inner) => self.run(inner, false)?,
                StmtKind::Call(call) => self.call(call)?,
                StmtKind::Break(_) | StmtKind::Continue(_) => return Ok(Some(stmt.kind.clone())),
                other => panic!("{other:?}"),
            }
        }
        Ok(None)
    }

    fn call(&mut self, call: &Call) -> Run<()> {
        let routine = &self.unit[call.routine];
        for (&parameter, argument) in routine.parameters.iter().zip(&call.arguments) {
            match argument {
                Argument::Value(value) => {
                    let value = self.value(value)?;
                    self.memory.insert(address_of(parameter), value);
                }
                Argument::Reference(place) => {
                    let address = self.address(place)?;
                    self.bindings.insert(parameter, (address, Vec::new()));
                }
                Argument::View(base, axes) => self.bind(parameter, base, axes)?,
            }
        }
        self.block(routine.body.as_ref().unwrap()).map(drop)
    }

    fn bind(&mut self, view: VarId, base: &Expr, axes: &[Axis]) -> Run<()> {
        let mut axis =
            |axis: &Axis| Ok([self.value(&axis.lower)?, self.value(&axis.extent)?, self.value(&axis.stride)?]);
        let shape = axes.iter().map(&mut axis).collect::<Run<_>>()?;
        let base = self.value(base)?;
        self.bindings.insert(view, (base, shape));
        Ok(())
    }

    fn touch(&mut self, address: i64, writes: bool, is_atomic: bool) {
        self.touches.push(Touch { iteration: self.iteration, address, writes, is_atomic });
    }

    fn load(&mut self, address: i64) -> i64 {
        self.touch(address, false, false);
        self.memory.get(&address).copied().unwrap_or(address % 3)
    }

    fn storage(&self, variable: VarId) -> (i64, Shape) {
        self.bindings.get(&variable).cloned().unwrap_or_else(|| {
            let place = self.unit.place(variable);
            let axis =
                |at| [Measure::Lower, Measure::Extent, Measure::Stride].map(|of| place.shape(of, at).as_int().unwrap());
            (address_of(variable), (0..place.ty.rank()).map(axis).collect())
        })
    }

    fn address(&mut self, place: &Place) -> Run<i64> {
        let (mut address, shape) = self.storage(place.variable);
        for projection in &place.path {
            match projection {
                Projection::Deref(offset) => address = self.load(address) + self.value(offset)?,
                Projection::Field(position) => address += *position as i64 * 4096,
                Projection::Index(subscripts) => {
                    for (subscript, [lower, extent, stride]) in subscripts.iter().zip(&shape) {
                        let count = self.value(subscript)? - lower;
                        address += stride * (0..*extent).contains(&count).then_some(count).ok_or(Undefined)?;
                    }
                }
            }
        }
        Ok(address)
    }

    fn value(&mut self, expr: &Expr) -> Run<i64> {
        Ok(match &expr.kind {
            ExprKind::Int(value) => *value,
            ExprKind::Load(place) => self.address(place).map(|address| self.load(address))?,
            ExprKind::Address(place) => self.address(place)?,
            ExprKind::Shape(place, measure, dimension) => self.storage(place.variable).1[*dimension][*measure as usize],
            ExprKind::Intrinsic(Intrinsic::Min, both) => self.value(&both[0])?.min(self.value(&both[1])?),
            ExprKind::Intrinsic(Intrinsic::Max, both) => self.value(&both[0])?.max(self.value(&both[1])?),
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.value(left)?, self.value(right)?);
                let result = match op {
                    BinaryOp::Add => left + right,
                    BinaryOp::Subtract => left - right,
                    BinaryOp::Multiply => left * right,
                    BinaryOp::Divide => left / right,
                    BinaryOp::Remainder => left % right,
                    BinaryOp::Less => i64::from(left < right),
                    other => panic!("{other:?}"),
                };
                Some(result).filter(|result| !expr.ty.is_integer() || result.abs() < 2000).ok_or(Undefined)?
            }
            other => panic!("{other:?}"),
        })
    }
}
