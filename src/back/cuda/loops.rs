//! Counted loops: plain `for` statements, or a thread's share of the trips.

use super::expr::Precedence;
use super::function::Function;
use crate::ir::*;
use crate::source::Span;
use crate::target::GRID_AXES;

impl Function<'_> {
    pub fn counted(&mut self, counted: &Loop, span: Span) {
        self.scoped(|this| match &counted.schedule {
            Some(schedule) => this.shared_loop(counted, schedule, span),
            None if counted.shares_terms() => this.sum_in_order(counted),
            None => this.sequential_loop(counted),
        });
    }

    fn sequential_loop(&mut self, counted: &Loop) {
        let Variable { name: stem, ty: index_type, .. } = &self.unit()[counted.index];
        let (first, mut setup) = (self.value(&counted.first), Vec::new());
        let [limit, step] = [(&counted.limit, "last"), (&counted.step, "step")].map(|(bound, suffix)| {
            let value = self.loose(bound).at(Precedence::Sum);
            if counted.reevaluates_bounds || bound.as_int().is_some() {
                return value;
            }
            let name = self.names.fresh(&format!("{stem}_{suffix}"));
            setup.push(format!("{name} = {value}"));
            name
        });
        if counted.declares_index {
            self.introduce(counted.index);
        }

        // The index counts the trips itself if it can. Otherwise it follows a counter of the bounds' type.
        let index = self.lvalue(&self.unit().place(counted.index));
        let is_direct = *index_type == counted.limit.ty && (counted.declares_index || setup.is_empty());
        let counter = if is_direct { index.clone() } else { self.names.fresh(&format!("{stem}_next")) };
        let declares_counter = counted.declares_index || !is_direct;
        let ty = if declares_counter { self.file.type_name(&counted.limit.ty) + " " } else { String::new() };
        setup.insert(0, format!("{ty}{counter} = {first}"));

        let continues = |ascending: bool| format!("{counter} {} {limit}", counted.comparison(ascending).symbol());
        let mut test = match counted.ascending {
            Some(ascending) => continues(ascending),
            None => format!("{step} > 0 ? {} : {}", continues(true), continues(false)),
        };
        if !is_direct && !counted.declares_index {
            test = format!("{index} = {counter}, {test}");
        }
        let next = match counted.step.as_int() {
            Some(1) => format!("++{counter}"),
            Some(-1) => format!("--{counter}"),
            _ => format!("{counter} += {step}"),
        };

        let unroll = counted.unroll.map_or(String::new(), |times| format!("ACCX_UNROLL_BY({times}) "));
        self.code.open(format!("{unroll}for ({}; {test}; {next})", setup.join(", ")));
        if !is_direct && counted.declares_index {
            self.code.line(format!("{} = {counter};", self.file.declaration(index_type, &index)));
        }
        let done = self.loop_body(counted.label, false, &counted.body, &[]);
        self.code.close();
        self.landing(done);
    }

    fn sum_in_order(&mut self, counted: &Loop) {
        let ((total, term), mut body) = (counted.as_sum().expect("only a sum shares its terms"), counted.body.clone());
        body.last_mut().expect("a sum has a body").kind = StmtKind::Return(Some(term));
        let (total, range) = (self.lvalue(&self.unit().place(total)), self.range(counted));
        let index = self.declare_index(counted);
        self.code.open(format!("{total} = accx::sum_in_order({total}, {range}, [&]({index})"));
        self.block(&body);
        self.code.close_with(");");
    }

    fn shared_loop(&mut self, counted: &Loop, schedule: &Schedule, span: Span) {
        let members = counted.collapsed();
        let mut ranges: Vec<String> = members.iter().map(|member| self.range(member)).collect();
        if let [range] = &ranges[..] {
            let index = self.declare_index(counted);
            return self.share(schedule, range.clone(), &index, counted, &[]);
        }

        self.code.open("");
        for (member, range) in members.iter().zip(&mut ranges) {
            let name = self.names.fresh(&format!("{}_range", self.unit()[member.index].name));
            self.code.line(format!("const auto {name} = {range};"));
            *range = name;
        }
        self.mark(span);

        // Each index is recovered from the number of the trip through the whole nest.
        let (trip, mut indices) = (self.names.fresh("trip"), Vec::new());
        for (position, (member, range)) in members.iter().zip(&ranges).enumerate() {
            let divisions: String =
                ranges[position + 1..].iter().rev().map(|inner| format!(" / {inner}.trips")).collect();
            let wrap = if position > 0 { format!(" % {range}.trips") } else { String::new() };
            indices.push(format!("{} = {range}[{trip}{divisions}{wrap}];", self.declare_index(member)));
        }
        let (range, variable) =
            (format!("accx::collapsed({})", ranges.join(", ")), format!("unsigned long long {trip}"));
        self.share(schedule, range, &variable, counted.innermost_collapsed(), &indices);
        self.code.close();
    }

    /// Prints a thread's share of `range`. `variable` declares each value of it, and `preamble` precedes the body.
    fn share(&mut self, schedule: &Schedule, mut range: String, variable: &str, innermost: &Loop, preamble: &[String]) {
        let (count, mut has_chunks) = (schedule.per_thread, false);
        let (one, several) = match &schedule.over {
            Threads::Axis(axis) if self.covers => {
                let axis = GRID_AXES[*axis];
                (format!("along<accx::{axis}, Fit>"), format!("each<accx::{axis}, {count}, Fit>"))
            }
            Threads::Axis(axis) => {
                let axis = GRID_AXES[*axis];
                (format!("across<accx::{axis}>"), format!("each<accx::{axis}, {count}>"))
            }
            Threads::Levels { levels, gang_axis, chunk } => {
                let gangs = format!("accx::gangs<{gang_axis}>");
                let mut names =
                    Vec::from_iter(levels.iter().map(|&it| [&gangs, "accx::workers", "accx::lanes"][it as usize]));
                if let Some(size) = chunk {
                    let (size, number, outer) = (self.value(size), self.names.fresh("chunk"), names.remove(0));
                    self.code.open(format!(
                        "for (long long {number} : accx::across<{outer}>(accx::chunks({range}, {size})))"
                    ));
                    (range, has_chunks) = (format!("accx::chunk({range}, {size}, {number})"), true);
                }
                (format!("across<{}>", names.join(", ")), format!("each_across<{count}, {}>", names.join(", ")))
            }
        };

        let is_lambda = count > 1;
        self.code.open(match is_lambda {
            true => format!("accx::{several}({range}, [&]({variable})"),
            false => format!("for ({variable} : accx::{one}({range}))"),
        });
        preamble.iter().for_each(|line| self.code.line(line));
        let (loads, rest) = innermost.body.split_at(schedule.early_loads);
        if !loads.is_empty() {
            loads.iter().for_each(|load| self.stmt(load, false));
            let copied = [innermost.index].into_iter().chain(loads.iter().filter_map(Stmt::introduced));
            let copied: Vec<&str> = copied.map(|local| self.binding(local).name.as_str()).collect();
            self.code.open(format!("return [&, {}]", copied.join(", ")));
        }
        self.loop_body(innermost.label, is_lambda, rest, &[]);
        if !loads.is_empty() {
            self.code.close_with(";");
        }
        self.code.close_with(if is_lambda { ");" } else { "" });
        if has_chunks {
            self.code.close();
        }
    }

    fn declare_index(&mut self, counted: &Loop) -> String {
        let name = self.introduce(counted.index).name.clone();
        self.file.declaration(&self.unit()[counted.index].ty, &name)
    }

    fn range(&self, counted: &Loop) -> String {
        let function = match (counted.ascending, counted.excludes_limit) {
            (Some(true), false) => "up_to",
            (Some(true), true) => "below",
            (Some(false), false) => "down_to",
            (Some(false), true) => "above",
            (None, _) => "towards",
        };
        let arguments = match counted.step.as_int() {
            Some(1 | -1) if counted.ascending.is_some() => vec![self.value(&counted.first), self.value(&counted.limit)],
            _ => counted.bounds().map(|bound| self.exact(bound)).to_vec(),
        };
        format!("accx::{function}({})", arguments.join(", "))
    }
}
