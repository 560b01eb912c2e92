//! Takes the host's copy of a large work array off the stack, if `create` leaves that copy untouched.
//!
//! Several Linux distributions make GCC probe each page of a stack frame on every call, which for such an array takes
//! longer than the kernels that use it. Untouched memory from the heap costs nothing, and needs no `ulimit -s`.

use crate::ir::*;
use crate::passes::Context;
use crate::target::MIN_HEAP_WORK_ARRAY_BYTES;

pub fn run(cx: &mut Context) {
    for number in 0..cx.unit.work_arrays.len() {
        let variable = cx.unit.work_arrays[number].variable;
        let clauses = cx.unit.constructs.iter().flat_map(|construct| &construct.data);
        let actions = Vec::from_iter(clauses.filter(|it| it.operand.variable == variable).map(|it| it.action));
        let is_created = |action: &DataAction| matches!(action, DataAction::Create { .. });
        let moves_nothing = |action| is_created(action) || matches!(action, DataAction::Present | DataAction::Delete);

        let is_untouched = !cx.options.multicore && actions.iter().any(is_created) && actions.iter().all(moves_nothing);
        let ty = &cx.unit[variable].ty;
        let may_be_large = !matches!(ty, Type::Array(..)) || cx.unit.size_of(ty) >= MIN_HEAP_WORK_ARRAY_BYTES;
        if is_untouched && may_be_large {
            cx.unit.work_arrays[number].is_on_heap = true;
            let message =
                format!("the host's unused copy of `{}` is not on the stack (work-arrays)", cx.name(variable));
            cx.optimised(cx.unit[variable].span, message);
        }
    }
}
