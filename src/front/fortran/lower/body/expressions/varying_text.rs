//! Character values whose length is not a constant, such as `trim(name)` and the host's `character(*)` dummies.
//!
//! Such a value is a lazy array of characters, and operations on it are loops. They are tried only where the code for
//! constant lengths does not apply.

use crate::front::fortran::ast::{Argument, ExprKind};
use crate::front::fortran::lower::prelude::*;
use crate::front::fortran::sema::characters::{blank, character_at};
use crate::front::fortran::visit::actual;

fn length(text: &Array) -> Expr {
    wide(clamped(text.extents[0].clone()))
}

fn less(left: Expr, right: Expr) -> Expr {
    arithmetic(BinaryOp::Less, left, right)
}

/// `count` characters, from the one at `offset`.
fn part(text: Array, offset: Expr, count: Expr) -> Array {
    let is_variable = text.is_variable;
    let part = Array::computed(CHARACTER, vec![count], move |this, at| {
        this.element(&text, &[add(offset.clone(), at[0].clone())])
    });
    Array { is_variable, ..part }
}

/// A value cut or padded to a length.
fn resized(text: Array, count: Expr) -> Array {
    Array::computed(CHARACTER, vec![count], move |this, at| {
        this.either(less(at[0].clone(), length(&text)), |this| this.element(&text, at), |_| Ok(blank()))
    })
}

fn joined(left: Array, right: Array) -> Array {
    Array::computed(CHARACTER, vec![add(length(&left), length(&right))], move |this, at| {
        let in_right = [subtract(wide(at[0].clone()), length(&left))];
        this.either(
            less(at[0].clone(), length(&left)),
            |this| this.element(&left, at),
            |this| this.element(&right, &in_right),
        )
    })
}

impl BodyLowerer<'_, '_> {
    /// The characters of any scalar character expression.
    pub fn varying_text(&mut self, expr: &ast::Expr) -> Fallible<Array> {
        self.within(self.scope, expr.at, |this| match &expr.kind {
            ExprKind::Parenthesised(inner) => Ok(Array { is_variable: false, ..this.varying_text(inner)? }),
            ExprKind::Binary(Operator::Concatenate, left, right) => {
                Ok(joined(this.varying_text(left)?, this.varying_text(right)?))
            }
            ExprKind::Apply(base, arguments) => match (this.intrinsic_named(base), &arguments[..]) {
                (Some(name @ ("trim" | "adjustl" | "adjustr" | "repeat")), _) => this.text_function(name, arguments),
                (_, [Argument { value: Subscript::Range(first, last, None), .. }]) => {
                    this.varying_substring(base, first.as_deref(), last.as_deref())
                }
                _ => this.fixed_text(expr),
            },
            _ => this.or_else(|this| this.fixed_text(expr), |this| this.text_variable(expr)),
        })
    }

    fn fixed_text(&mut self, expr: &ast::Expr) -> Fallible<Array> {
        let value = self.scalar(expr)?;
        let count = self.text_length(&value.ty).ok_or_else(|| self.invalid("a character value is needed here"))?;
        let (is_variable, place) = (self.place_of(&value).is_ok(), self.in_memory("text", value));
        let text = Array::computed(CHARACTER, vec![int(count as i64)], move |_, at| {
            Ok(character_at(&place, count, add(at[0].clone(), int(1))))
        });
        Ok(Array { is_variable, ..text })
    }

    fn varying_substring(
        &mut self,
        base: &ast::Expr,
        first: Option<&ast::Expr>,
        last: Option<&ast::Expr>,
    ) -> Fallible<Array> {
        let text = self.varying_text(base)?;
        let first = first.map_or(Ok(int(1)), |first| self.subscript_value(first))?;
        let last = last.map_or(Ok(length(&text)), |last| self.subscript_value(last))?;
        let count = self.hold("length", extent_of(first.clone(), last));
        Ok(part(text, self.hold("offset", add(first, int(-1))), count))
    }

    /// A dummy of an inlined procedure, an automatic local, or a variable of the host, which can only be read.
    fn text_variable(&mut self, variable: &ast::Expr) -> Fallible<Array> {
        let refusal = |this: &Self| this.invalid(format!("`{variable}` is not a character variable"));
        let root = variable.root().ok_or_else(|| refusal(self))?;
        let id = self.resolve(root)?;
        if let Some(text) = self.locals.texts.get(&id) {
            return Ok(text.clone());
        }
        if self.is_local_scope(self.names[id].scope) || self.locals.values.contains_key(&id) {
            return self.automatic_text(id).ok_or_else(|| refusal(self))?;
        }

        let text = match &variable.kind {
            ExprKind::Component(object, name) => {
                let object = self.scalar(object)?;
                let (path, owner) =
                    (self.component_path(&object.ty, name).ok_or_else(|| refusal(self))?, self.place_of(&object)?);
                let place = path.into_iter().fold(owner, |place, step| place.field(step.position, step.ty));
                let is_text = place.ty == Type::Descriptor(Box::new(Type::Opaque), 0);
                self.host_object(&place).filter(|_| is_text)
            }
            ExprKind::Name(name) if self.is_scalar_text(id) && !self.names[id].is_constant() => {
                Some(self.host_variable(id, name)?)
            }
            _ => None,
        };
        let text = text.ok_or_else(|| refusal(self))?;
        let count = self.operands.inquire(text, Inquiry::Length, self.exported_by)?;
        let storage = self.text_storage(text);
        let first = self.reinterpreted(self.unit.place(storage), CHARACTER).variable;
        Ok(Array::computed(CHARACTER, vec![count], move |this, at| {
            Ok(this.unit.place(first).deref(at[0].clone()).load())
        }))
    }

    fn is_scalar_text(&mut self, id: SymbolId) -> bool {
        let Symbol { ty: Some(spec), dimensions: None, scope, at, .. } = self.names[id] else { return false };
        // Whatever its length, it must be of the default kind.
        let one = ast::Expr { kind: ExprKind::Integer("1".into(), None), at };
        self.within(scope, at, |this| this.specified_type(spec, Some(&one))) == Ok(CHARACTER)
    }

    /// Declares a local whose length is evaluated on entry to its scope. Returns `None` for any other symbol.
    fn automatic_text(&mut self, id: SymbolId) -> Option<Fallible<Array>> {
        let symbol = self.names[id].clone();
        let is_result = self.names[symbol.scope].result == Some(id);
        if !self.is_scalar_text(id) || !self.names.is_automatic(id) || symbol.is(Attribute::Pointer) || is_result {
            return None;
        }
        if symbol.is(Attribute::Allocatable) {
            let is_deferred = matches!(symbol.ty?.parameters.first()?.value, Subscript::Range(None, None, None));
            return (is_deferred && symbol.length.is_none()).then(|| self.declare_deferred_text(id, &symbol));
        }
        let count = symbol.length.or(symbol.ty?.star.as_ref()).or(actual(&symbol.ty?.parameters, 0, "len"))?;
        let text = self.on_entry(&symbol, |this| {
            let count = this.subscript_value(count)?;
            Ok(this.temporary(&symbol.name, CHARACTER, &[count]))
        });
        Some(text.inspect(|text| _ = self.locals.texts.insert(id, text.clone())))
    }

    /// Declares a `character(:), allocatable` local. Its characters are on the heap, like an allocatable component.
    fn declare_deferred_text(&mut self, id: SymbolId, symbol: &Symbol) -> Fallible<Array> {
        let ty = Type::Descriptor(Box::new(CHARACTER), 1);
        let descriptor = self.on_entry(symbol, |this| Ok(this.local(&symbol.name, ty.clone(), Some(zero(&ty)))))?;
        self.locals.on_heap.insert(descriptor.variable);
        let text = Array::of(descriptor, Some(true));
        self.locals.texts.insert(id, text.clone());
        Ok(text)
    }

    /// The descriptor, if an expression names a local of deferred length.
    pub fn deferred_text(&mut self, variable: &ast::Expr) -> Option<Place> {
        let id = self.resolve(variable.as_name()?).ok()?;
        if !self.names[id].is(Attribute::Allocatable) || !self.is_local_scope(self.names[id].scope) {
            return None;
        }
        self.text_variable(variable).ok()?.whole().filter(|place| matches!(place.ty, Type::Descriptor(..))).cloned()
    }

    fn text_argument(&mut self, arguments: &[Argument], position: usize, keyword: &str) -> Fallible<Array> {
        let missing = || self.invalid(format!("the argument `{keyword}` is missing"));
        let argument = actual(arguments, position, keyword).ok_or_else(missing)?;
        self.varying_text(argument)
    }

    /// `trim`, `adjustl`, `adjustr` and `repeat`.
    fn text_function(&mut self, name: &str, arguments: &[Argument]) -> Fallible<Array> {
        let text = Array { is_variable: false, ..self.text_argument(arguments, 0, "string")? };
        let count = length(&text);
        Ok(match name {
            "trim" => part(text.clone(), int(0), self.find_non_blank(&text, true)?),
            "adjustl" => {
                let offset = clamped(add(self.find_non_blank(&text, false)?, int(-1)));
                resized(part(text, offset.clone(), subtract(count.clone(), offset)), count)
            }
            "adjustr" => {
                let kept = self.find_non_blank(&text, true)?;
                let blanks = Array::computed(CHARACTER, vec![subtract(count, kept.clone())], |_, _| Ok(blank()));
                joined(blanks, part(text, int(0), kept))
            }
            _ => {
                let copies = actual(arguments, 1, "ncopies").ok_or_else(|| self.wrong_arguments(name))?;
                let copies = self.subscript_value(copies).map(|copies| self.hold("copies", copies))?;
                Array::computed(CHARACTER, vec![multiply(count.clone(), copies)], move |this, at| {
                    this.element(&text, &[arithmetic(BinaryOp::Remainder, at[0].clone(), count.clone())])
                })
            }
        })
    }

    /// The first or last position, from 1, among `count` that passes a test, or else 0.
    fn find(
        &mut self,
        count: Expr,
        back: Expr,
        test: impl FnOnce(&mut Self, &Expr) -> Fallible<Expr>,
    ) -> Fallible<Expr> {
        let found = self.local("found", Type::I64, Some(zero(&Type::I64))).load();
        self.nest(&[count], Order::Sequential, |this, at| {
            let is_wanted = or(back, binary(BinaryOp::Equal, found.clone(), zero(&Type::I64)));
            let passes = test(this, &at[0])?;
            this.when(and(is_wanted, passes), |this| this.write_to(&found, wide(add(at[0].clone(), int(1)))))
        })?;
        Ok(found)
    }

    fn find_non_blank(&mut self, text: &Array, back: bool) -> Fallible<Expr> {
        self.find(length(text), Expr::truth(back), |this, at| {
            Ok(binary(BinaryOp::NotEqual, this.element(text, std::slice::from_ref(at))?, blank()))
        })
    }

    /// The position, from 1, of the first difference between two values of one length, or else 0.
    fn find_difference(&mut self, left: &Array, right: &Array) -> Fallible<Expr> {
        self.find(length(left), Expr::truth(false), |this, at| {
            let at = std::slice::from_ref(at);
            Ok(binary(BinaryOp::NotEqual, this.element(left, at)?, this.element(right, at)?))
        })
    }

    /// An operation on such values whose result has a constant size: a comparison, a search, a length or a substring.
    pub fn varying_text_operation(&mut self, expr: &ast::Expr) -> Fallible<Expr> {
        let integer = self.integer();
        match &expr.kind {
            ExprKind::Binary(op, left, right) if op.is_comparison() => {
                let (left, right) = (self.varying_text(left)?, self.varying_text(right)?);
                self.compare_varying(op, left, right)
            }
            ExprKind::Apply(base, arguments) => match (self.intrinsic_named(base), &arguments[..]) {
                (Some("len"), [_]) => Ok(length(&self.text_argument(arguments, 0, "string")?).convert(&integer)),
                (Some("allocated"), [_]) => {
                    let descriptor = actual(arguments, 0, "scalar").and_then(|variable| self.deferred_text(variable));
                    let descriptor = descriptor.ok_or_else(|| self.wrong_arguments("allocated"))?;
                    Ok(self.exists(&Value::Array(Array::of(descriptor, Some(true)))))
                }
                (Some("len_trim"), [_]) => {
                    let text = self.text_argument(arguments, 0, "string")?;
                    Ok(self.find_non_blank(&text, true)?.convert(&integer))
                }
                (Some(name @ ("index" | "scan" | "verify")), _) if actual(arguments, 3, "kind").is_none() => {
                    Ok(self.search_varying(name, arguments)?.convert(&integer))
                }
                (None, [Argument { value: Subscript::Range(..), .. }]) => {
                    let text = self.varying_text(expr)?;
                    self.substring_length(text.extents[0].as_int())?;
                    let characters = self.elements(&text)?;
                    Ok(self.text(characters))
                }
                _ => Err(self.wrong_arguments(&base.to_string())),
            },
            _ => Err(self.invalid("this is no operation on characters")),
        }
    }

    fn compare_varying(&mut self, op: &Operator, left: Array, right: Array) -> Fallible<Expr> {
        let count = self.hold("length", call(Intrinsic::Max, vec![length(&left), length(&right)]));
        let (left, right) = (resized(left, count.clone()), resized(right, count));
        let position = self.find_difference(&left, &right)?;

        let (differs, at) = (less(int(0), position.clone()), [add(position, int(-1))]);
        let left = self.either(differs.clone(), |this| this.element(&left, &at), |_| Ok(blank()))?;
        let right = self.either(differs, |this| this.element(&right, &at), |_| Ok(blank()))?;
        self.binary_operator(op, left, right)
    }

    /// `index`, `scan` and `verify`.
    fn search_varying(&mut self, name: &str, arguments: &[Argument]) -> Fallible<Expr> {
        let text = self.text_argument(arguments, 0, "string")?;
        let pattern = self.text_argument(arguments, 1, if name == "index" { "substring" } else { "set" })?;
        let back = actual(arguments, 2, "back").map_or(Ok(Expr::truth(false)), |back| self.condition(Some(back)))?;
        let is_zero = |position: Expr| binary(BinaryOp::Equal, position, zero(&Type::I64));
        if name == "index" {
            return self.find(extent_of(length(&pattern), length(&text)), back, |this, at| {
                this.find_difference(&pattern, &part(text.clone(), at.clone(), length(&pattern))).map(is_zero)
            });
        }
        self.find(length(&text), back, |this, at| {
            let character = this.element(&text, std::slice::from_ref(at))?;
            let member = this.find(length(&pattern), Expr::truth(true), |this, at| {
                Ok(binary(BinaryOp::Equal, this.element(&pattern, std::slice::from_ref(at))?, character))
            })?;
            Ok(if name == "scan" { not(is_zero(member)) } else { is_zero(member) })
        })
    }

    /// An assignment in which the length of either side is not constant.
    pub fn assign_varying_text(&mut self, target: &ast::Expr, value: &ast::Expr) -> Fallible<()> {
        let (variable, characters) = (self.varying_text(target)?, self.varying_text(value)?);
        if let Some(descriptor) = self.deferred_text(target) {
            let count = self.hold("length", length(&characters));
            return self.assign_component(
                &descriptor,
                Value::Array(Array { extents: vec![count], memory: None, ..characters }),
            );
        }
        if !variable.is_variable {
            return Err(self.invalid(format!("`{target}` cannot be assigned")));
        }
        // The value may read the variable, also under another name.
        let characters = self.copied_text(resized(characters, variable.extents[0].clone()))?;
        self.nest(&variable.extents, Order::Sequential, |this, at| {
            this.element(&characters, at).and_then(|character| this.store(&variable, at, character))
        })
    }

    fn copied_text(&mut self, text: Array) -> Fallible<Array> {
        let copy = self.temporary("text", CHARACTER, &text.extents);
        self.nest(&text.extents, Order::Sequential, |this, at| {
            this.element(&text, at).and_then(|character| this.store(&copy, at, character))
        })?;
        Ok(copy)
    }

    /// The address of a copy that ends in a zero byte, for `%s` to print.
    pub fn printable_text(&mut self, expr: &ast::Expr) -> Fallible<Expr> {
        let end = Array::computed(CHARACTER, vec![int(1)], |_, _| Ok(zero(&CHARACTER)));
        let text = self.varying_text(expr)?;
        let copy = self.copied_text(joined(text, end))?;
        self.base_address(&copy)
    }

    /// Whether an argument is present, if it names an optional `character(*)` dummy.
    pub fn text_presence(&mut self, argument: &ast::Expr, is_varying: bool) -> Fallible<Option<Expr>> {
        let Some(name) = argument.as_name() else { return Ok(None) };
        let id = self.resolve(name)?;
        if is_varying && self.names[id].is(Attribute::Optional) && !self.is_local_scope(self.names[id].scope) {
            let test = format!("present({name})");
            let answer = self.host_evaluated(HostInput::Logical(test.clone()), test, argument.at);
            return Ok(Some(answer.convert(&Type::BOOL)));
        }
        Ok(self.locals.text_presence.get(&id).cloned())
    }

    /// An absent `character(*)` dummy has no characters.
    pub fn pass_absent_text(&mut self, dummy: &Dummy) -> Fallible<ir::Argument> {
        let nothing = self.temporary(&dummy.name, CHARACTER, &[int(1)]);
        self.pass_varying_text(dummy, part(nothing, int(0), int(0)), None)
    }

    pub fn pass_varying_text(&mut self, dummy: &Dummy, text: Array, presence: Option<Expr>) -> Fallible<ir::Argument> {
        let count =
            self.text_length(&dummy.element).filter(|_| dummy.rank == 0 && !(dummy.is_written && text.is_variable));
        match (dummy.symbol, dummy.passing, count) {
            (Some(symbol), Passing::Text, _) => {
                self.locals.texts.insert(symbol, text);
                Ok(ir::Argument::Value(zero(&Type::Opaque)))
            }
            (Some(_), _, Some(count)) => {
                let characters = self.elements(&resized(text, int(count as i64)))?;
                let value = self.text(characters);
                self.pass(dummy, Some(Actual { presence, ..Actual::positional(value.into()) }), &mut Block::new())
            }
            _ => {
                let what = format!("passing a character value whose length is not constant to `{}`", dummy.name);
                Err(self.unsupported(what, "declare the dummy as a `character(*)` scalar, in a module procedure"))
            }
        }
    }
}
