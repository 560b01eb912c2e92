//! Writes data clauses and directives that cover the elements which the regions touched.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::interpret::{Access, Trace, Use, View};
use super::tree::{Construct, Id, Kind, Name, Region, names_in, walk};
use super::{Builder, Theme};
use crate::writer::Lines;

/// What one region needs.
#[derive(Default)]
pub struct Data {
    pub clauses: Vec<String>,
    /// The clauses of `data` constructs around it, innermost first.
    pub enclosing: Vec<String>,
    pub before: Lines,
    pub after: Lines,
}

/// How a variable gets to the device.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Plan {
    /// Each region maps sections of the names that it uses.
    Sections,
    Implicit,
    /// It is mapped once, for all the regions.
    Resident,
}

/// A range of a name's last dimension.
#[derive(Clone)]
struct Section {
    name: Id,
    range: Range<i64>,
}

impl Builder<'_> {
    pub fn data(&mut self, regions: &[Region], traces: &[Trace]) -> Vec<Data> {
        let mut data = Vec::from_iter(regions.iter().map(|_| Data::default()));
        let used = Vec::from_iter(regions.iter().map(|region| names_in(&region.body)));
        for storage in 0..self.frame.storages.len() {
            let names = self.frame.storages[storage].names.clone();
            let mut sections = Vec::new();
            for (used, trace) in used.iter().zip(traces) {
                let names = names.iter().filter(|name| used.contains(name));
                sections.push(Vec::from_iter(names.map(|&name| self.touched(name, trace))));
            }
            self.map(storage, regions, traces, sections, &mut data);
        }
        data
    }

    /// `sections` holds, for each region, a section of each of the variable's names that it uses.
    fn map(
        &mut self,
        storage: usize,
        regions: &[Region],
        traces: &[Trace],
        mut sections: Vec<Vec<Section>>,
        data: &mut [Data],
    ) {
        let key = self.frame.storages[storage].key;
        for (region, sections) in regions.iter().zip(&mut sections) {
            self.writer.rng.restart(&[key, region.key, 0]);
            for section in sections {
                self.widen(section);
            }
        }

        self.writer.rng.restart(&[key, 0]);
        let plan = self.plan(regions, &sections);
        let cells = BTreeSet::from_iter(sections.iter().flatten().flat_map(|section| self.cells(section)));
        let mut is_partial = false;
        if plan == Plan::Resident {
            is_partial = self.make_resident(storage, &cells);
        } else if self.writer.rarely(if self.theme == Theme::DataClauses { 6 } else { 30 }) {
            self.map_unused_part(storage, &cells, plan);
        }

        for (((region, trace), sections), data) in regions.iter().zip(traces).zip(&sections).zip(data) {
            self.writer.rng.restart(&[key, region.key, 1]);
            let cells = &self.frame.storages[storage].cells;
            let is_written = trace.accesses.iter().any(|access| access.writes() && cells.contains(&access.cell));
            for section in sections {
                let (text, is_scalar) = (self.spell(section), self.names[section.name].extents.is_empty());
                match plan {
                    Plan::Resident if region.construct == Construct::Host => {
                        data.before.extend(self.writer.directive(&format!("update self({text})")));
                        data.after.extend(self.writer.directive(&format!("update device({text})")));
                    }
                    _ if region.construct == Construct::Host => {}
                    // With no clause, a scalar is firstprivate in every construct but `kernels`.
                    Plan::Implicit if is_scalar && is_written && region.construct != Construct::Kernels => {
                        data.clauses.push(format!("copy({text})"));
                    }
                    Plan::Implicit => {}
                    Plan::Resident if !is_scalar && !is_partial && self.writer.rng.bool() => {}
                    Plan::Resident if !self.writer.rarely(3) => data.clauses.push(format!("present({text})")),
                    Plan::Resident | Plan::Sections => self.map_section(section, trace, data),
                }
            }
        }
    }

    fn plan(&mut self, regions: &[Region], sections: &[Vec<Section>]) -> Plan {
        let plan = self.writer.pick(&[Plan::Sections, Plan::Sections, Plan::Implicit, Plan::Resident]);
        let plan = if self.is_plain() && !self.writer.rarely(5) { Plan::Implicit } else { plan };
        if plan == Plan::Implicit {
            let Some(excuse) = regions.iter().zip(sections).find_map(|(region, sections)| self.doubt(region, sections))
            else {
                return plan;
            };
            // Each stop costs a new run of the program.
            if self.writer.rarely(10) {
                self.excuse = Some(excuse);
                return plan;
            }
        }

        let overlap = |sections: &Vec<Section>| {
            let cells = Vec::from_iter(sections.iter().flat_map(|section| self.cells(section)));
            BTreeSet::from_iter(&cells).len() < cells.len()
        };
        if plan == Plan::Resident || sections.iter().any(overlap) { Plan::Resident } else { Plan::Sections }
    }

    /// Why accx may be unable to copy these names of one variable implicitly.
    fn doubt(&self, region: &Region, sections: &[Section]) -> Option<&'static str> {
        if region.construct == Construct::Host {
            return None;
        }
        let mut takes_addresses = false;
        walk(&region.body, &mut |kind| takes_addresses |= matches!(kind, Kind::Call(_) | Kind::Alias { .. }));

        let names = sections.iter().map(|section| &self.names[section.name]);
        let (scalars, arrays): (Vec<&Name>, Vec<&Name>) = names.partition(|name| name.extents.is_empty());
        let is_behind_pointer = |name: &&Name| name.is_unsized || name.text.contains("->");
        let is_flexible = |name: &Name| name.is_unsized && name.text.contains("->");
        if arrays.iter().any(|array| is_flexible(array) || array.is_unsized && !self.is_plain())
            || takes_addresses && scalars.iter().chain(&arrays).any(is_behind_pointer)
        {
            Some("the extent of what a name reaches is unknown")
        } else if !scalars.is_empty() && !arrays.is_empty() {
            Some("an array is partly present")
        } else {
            None
        }
    }

    /// Maps the variable where it is declared. True if only a part of it is mapped.
    fn make_resident(&mut self, storage: usize, cells: &BTreeSet<usize>) -> bool {
        let (root, is_in_caller) = (self.frame.storages[storage].root, self.frame.storages[storage].is_in_caller);
        let whole = self.whole(root);
        let section = if self.writer.rarely(3) { self.hull(root, cells.iter().copied()) } else { whole.clone() };
        let (text, style) = (self.spell(&section), self.writer.rng.u8(..4));
        let directives = |texts: &[String]| Vec::from_iter(texts.iter().flat_map(|text| self.writer.directive(text)));
        let (entry, exit) = match style {
            0 => (Vec::new(), Vec::new()),
            1 => (vec![format!("enter data copyin({text})")], vec![format!("exit data copyout({text})")]),
            2 => (
                vec![format!("enter data create({text})"), format!("update device({text})")],
                vec![format!("update self({text})"), format!("exit data delete({text})")],
            ),
            _ => (vec![format!("enter data copyin({text})"); 2], vec![format!("exit data copyout({text}) finalize")]),
        };
        let (entry, exit) = (directives(&entry), directives(&exit));

        let owner = self.text.owner(is_in_caller);
        owner.data.extend((style == 0).then(|| format!("copy({text})")));
        owner.entry.extend(entry);
        owner.exit.extend(exit);
        section.range != whole.range
    }

    /// Maps an end of the variable that no region touches, if there is one.
    fn map_unused_part(&mut self, storage: usize, used: &BTreeSet<usize>, plan: Plan) {
        let (name, is_in_caller) = (self.frame.storages[storage].root, self.frame.storages[storage].is_in_caller);
        let (whole, hull) = (self.whole(name).range, self.hull(name, used.iter().copied()).range);
        let Some(range) = [hull.end..whole.end, whole.start..hull.start].into_iter().find(|range| !range.is_empty())
        else {
            return;
        };
        let text = self.spell(&Section { name, range });
        let owner = self.text.owner(is_in_caller);
        owner.entry.extend(self.writer.directive(&format!("enter data copyin({text})")));
        owner.exit.extend(self.writer.directive(&format!("exit data delete({text})")));
        if plan == Plan::Implicit {
            self.excuse = Some("an array is partly present");
        }
    }

    /// Maps a section for one region, whole or in two pieces, on the construct or around it.
    fn map_section(&mut self, section: &Section, trace: &Trace, data: &mut Data) {
        let Section { name, range } = section.clone();
        let mut pieces = vec![section.clone()];
        if range.end - range.start > 1 && self.writer.rarely(if self.theme == Theme::DataClauses { 3 } else { 16 }) {
            let middle = self.writer.rng.i64(range.start + 1..range.end);
            pieces = vec![Section { name, range: range.start..middle }, Section { name, range: middle..range.end }];
            self.writer.rng.shuffle(&mut pieces);
        }

        let placement = if self.sometimes(8, Theme::DataClauses) { self.writer.rng.u8(1..3) } else { 0 };
        let mut clauses = Vec::new();
        let (mut entries, mut exits) = (Vec::new(), Vec::new());
        for piece in &pieces {
            let (text, (is_read, is_written)) = (self.spell(piece), self.transfers(piece, trace));
            let (clause, entry, exit) = match (is_read, is_written) {
                _ if self.writer.rarely(4) => ("copy", "copyin", "copyout"),
                (_, false) => ("copyin", "copyin", "delete"),
                (false, true) => ("copyout", "create", "copyout"),
                (true, true) => ("copy", "copyin", "copyout"),
            };
            clauses.push(format!("{clause}({text})"));
            entries.push(format!("{entry}({text})"));
            exits.push(format!("{exit}({text})"));
        }

        match placement {
            0 => data.clauses.extend(clauses),
            1 => data.enclosing.push(clauses.join(" ")),
            _ => {
                data.before.extend(self.writer.directive(&format!("enter data {}", entries.join(" "))));
                data.after.extend(self.writer.directive(&format!("exit data {}", exits.join(" "))));
                data.clauses.extend(pieces.iter().map(|piece| format!("present({})", self.spell(piece))));
            }
        }
    }

    /// Whether a section must be copied to the device, and whether back.
    fn transfers(&self, section: &Section, trace: &Trace) -> (bool, bool) {
        let mut first_uses = BTreeMap::from_iter(self.cells(section).into_iter().map(|cell| (cell, None)));
        let mut is_written = false;
        for access in
            trace.accesses.iter().filter(|access| access.origin == section.name && access.usage != Use::Address)
        {
            if let Some(first) = first_uses.get_mut(&access.cell) {
                first.get_or_insert(access.usage);
                is_written |= access.writes();
            }
        }
        // A reduction reads its variable even where the serial code would not.
        let is_scalar = self.names[section.name].extents.is_empty();
        (is_scalar || first_uses.values().any(|first| *first != Some(Use::Write)), is_written)
    }

    fn view(&self, name: Id) -> &View {
        self.frame.views[name].as_ref().expect("a name of the frame")
    }

    fn whole(&self, name: Id) -> Section {
        Section { name, range: self.view(name).dimensions.last().map_or(0..1, |(range, _)| range.clone()) }
    }

    fn touched(&self, name: Id, trace: &Trace) -> Section {
        self.hull(name, trace.accesses.iter().filter(|access| access.origin == name).map(|access: &Access| access.cell))
    }

    /// The smallest section that holds some cells, or the first element if there are none.
    fn hull(&self, name: Id, cells: impl Iterator<Item = usize>) -> Section {
        let view = self.view(name);
        let stride = view.dimensions.last().map_or(1, |&(_, stride)| stride);
        let subscripts = cells.map(|cell| (cell as i64 - view.base).div_euclid(stride)).map(|at| at..at + 1);
        Section { name, range: subscripts.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or(0..1) }
    }

    fn widen(&mut self, section: &mut Section) {
        let whole = self.whole(section.name).range;
        match self.writer.rng.u8(..4) {
            0 => {}
            1 => section.range = section.range.start.min(0)..(section.range.end + 2).min(whole.end),
            _ if self.names[section.name].is_unsized => {}
            _ => section.range = whole,
        }
    }

    fn cells(&self, section: &Section) -> Vec<usize> {
        let view = self.view(section.name);
        let stride = view.dimensions.last().map_or(1, |&(_, stride)| stride);
        let column = if view.dimensions.len() == 2 { stride } else { 1 };
        section
            .range
            .clone()
            .flat_map(|at| (0..column).map(move |row| (view.base + at * stride + row) as usize))
            .collect()
    }

    fn spell(&self, Section { name: id, range }: &Section) -> String {
        let name = &self.names[*id];
        let (text, first, count) = (&name.text, range.start + name.lower, range.end - range.start);
        match name.extents[..] {
            [] if name.is_indirect => format!("{text}[0:1]"),
            [] => text.clone(),
            _ if !name.is_unsized && *range == self.whole(*id).range => text.clone(),
            [_] if self.writer.is_c() => format!("{text}[{first}:{count}]"),
            [column, _] if self.writer.is_c() => format!("{text}[{first}:{count}][0:{column}]"),
            [_] => format!("{text}({first}:{})", first + count - 1),
            _ => format!("{text}(:, {first}:{})", first + count - 1),
        }
    }
}
