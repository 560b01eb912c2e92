//! Edits for what the host compiler lacks: CUDA Fortran, the locality clauses of `do concurrent`, and sound descriptors
//! for the arguments of the runtime's routines.

use super::Rewriter;
use super::splice::Precedence;
use crate::front::fortran::host::{Locality, Transfer};
use crate::source::TextRange;

pub fn rewrite(rewriter: &mut Rewriter) {
    let host = rewriter.host;
    host.hidden.iter().for_each(|&at| rewriter.splicer.blank(at));
    for (action, before, after) in &host.additions {
        let around = rewriter.around(action);
        around.0.extend_from_slice(before);
        around.1.extend_from_slice(after);
    }
    host.localities.iter().enumerate().for_each(|(number, locality)| keep_locals(rewriter, locality, number));
    host.transfers.iter().for_each(|transfer| call_runtime(rewriter, transfer));
    for (procedure, array, description) in &host.described_arguments {
        rewriter.declarations.entry(*procedure).or_default();
        rewriter.splicer.replace(TextRange::new(array.start, array.start), format!("{}(", description.function));
        rewriter.splicer.replace(TextRange::new(array.end, array.end), description.ending());
    }
}

/// Declares typed indices in a block. Saves each local variable's value in an associate name, which needs no declaration.
fn keep_locals(rewriter: &mut Rewriter, locality: &Locality, number: usize) {
    let Locality { statement, header, local, local_init, indices } = locality;
    let saved = |(position, name)| (name, format!("accx_saved_{number}_{position}"));
    let saved: Vec<(&String, String)> = local_init.iter().chain(local).enumerate().map(saved).collect();
    let restore: Vec<_> = saved.iter().map(|(name, copy)| format!("{name} = {copy}")).collect();

    let (mut before, mut after) = (Vec::new(), restore.clone());
    if !saved.is_empty() {
        let associations: Vec<_> = saved.iter().map(|(name, copy)| format!("{copy} => ({name})")).collect();
        before.push(format!("associate ({})", associations.join(", ")));
        after.push("end associate".into());
    }
    if let Some(declaration) = indices {
        before.extend(["block".into(), declaration.clone()]);
        after.insert(0, "end block".into());
    }

    let splicer = &mut rewriter.splicer;
    splicer.before(statement.start, Precedence::Opening, before);
    splicer.after(header.end, header.end, Precedence::Action, restore[..local_init.len()].to_vec());
    splicer.after(statement.end, statement.start, Precedence::Action, after);
}

/// `a = b` becomes `call accx_transfer(a, b)`.
fn call_runtime(rewriter: &mut Rewriter, transfer: &Transfer) {
    let Transfer { procedure, target, source, .. } = *transfer;
    rewriter.declarations.entry(procedure).or_default();
    let between = &rewriter.host.text[target.end..source.start];
    let equals = target.end + between.iter().position(|&byte| byte == b'=').expect("an assignment has its sign");
    rewriter.splicer.replace(TextRange::new(target.start, target.start), "call accx_transfer(".into());

    let [target_subscripts, mut ending] =
        transfer.descriptions.each_ref().map(|side| side.as_ref().map_or(String::new(), |it| it.1.subscripts.clone()));
    rewriter.splicer.replace(TextRange::new(equals, equals + 1), target_subscripts + ",");
    for (keyword, side) in ["to_described", "from_described"].iter().zip(&transfer.descriptions) {
        ending.extend(side.iter().map(|(array, description)| format!(", {keyword}={}", description.call(array))));
    }
    rewriter.splicer.replace(TextRange::new(source.end, source.end), ending + ")");
}
