//! The pointer members that a region reaches by a fixed path, such as `grid->cells`.

use super::Lowerer;
use super::host_variables::NO_EXTENT;
use super::records::RecordState;
use crate::front::c::host::{Dimension, HostInput};
use crate::ir::{self, Operand, Part, Place, Projection, Stmt, Type};
use crate::source::Span;

/// A pointer member as host code reaches it.
struct Path {
    text: String,
    /// The pointers that are followed on the way.
    followed: Vec<String>,
}

impl Lowerer<'_> {
    /// Outer members come before those that are reached through them.
    pub(super) fn pointer_members(&mut self, body: &[Stmt]) -> Vec<Operand> {
        let mut places: Vec<(&Place, Span)> = Vec::new();
        ir::walk(body, &mut |stmt| {
            places.extend(stmt.places().into_iter().map(|place| (place, stmt.span)));
            for expr in stmt.exprs() {
                expr.walk(&mut |part| places.extend(part.place().map(|place| (place, stmt.span))));
            }
        });
        let mut members = Vec::<Operand>::new();
        for (place, span) in places {
            for Path { text, followed } in self.member_paths(place) {
                if members.iter().any(|known| known.text == text) {
                    continue;
                }
                // Only the device may be able to follow a pointer, or the region may test it first.
                let readable: Vec<_> =
                    followed.iter().map(|pointer| format!("accx_is_host_address({pointer})")).collect();
                let guarded = |value: String| {
                    if readable.is_empty() { value } else { format!("{} ? {value} : 0", readable.join(" && ")) }
                };
                let dimensions = vec![Dimension {
                    lower: "0".into(),
                    extent: NO_EXTENT.into(),
                    stride: "1".into(),
                    is_indirect: false,
                }];
                let data = self.host.add_input(HostInput::Section {
                    origin: guarded(format!("(const void *){text}")),
                    element_bytes: "1".into(),
                    dimensions,
                });
                let pointer = Some(self.pointer_slot(guarded(format!("(const void *)&{text}"))));
                members.push(Operand { text, span, data, variable: place.variable, part: Part::Member, pointer });
            }
        }
        members
    }

    fn member_paths(&self, place: &Place) -> Vec<Path> {
        let variable = &self.unit[place.variable];
        let (mut text, mut ty, mut access) = (variable.name.clone(), &variable.ty, ".");
        let (mut followed, mut paths) = (Vec::new(), Vec::new());
        for projection in place.path.iter().take_while(|_| variable.host().is_some()) {
            match (projection, ty, ty.element()) {
                (&Projection::Field(position), &Type::Record(record), _) => {
                    let RecordState::Complete(members) = &self.records[record.0 as usize] else { break };
                    if let Some(name) = members
                        .iter()
                        .find(|member| member.position == position)
                        .and_then(|member| member.name.as_ref())
                    {
                        text = format!("{text}{access}{name}");
                        access = ".";
                    }
                    // Which member of a union holds a value is the region's business.
                    if self.unit[record].is_union {
                        break;
                    }
                    ty = &self.unit[record].fields[position].ty;
                    if let Type::Pointer(_) = ty {
                        paths.push(Path { text: text.clone(), followed: followed.clone() });
                    }
                }
                (Projection::Deref(offset), _, Some(element)) => {
                    followed.push(text.clone());
                    match (offset.as_int(), element) {
                        (Some(0), Type::Record(_)) => access = "->",
                        (Some(0), _) => text += "[0]",
                        _ => break,
                    }
                    ty = element;
                }
                (Projection::Index(subscripts), Type::Array(element, _), _) => {
                    let constants = subscripts.iter().rev().map(|subscript| Some(format!("[{}]", subscript.as_int()?)));
                    let Some(constants) = constants.collect::<Option<String>>() else { break };
                    followed.push(text.clone());
                    text += &constants;
                    ty = element;
                }
                _ => break,
            }
        }
        paths
    }
}
