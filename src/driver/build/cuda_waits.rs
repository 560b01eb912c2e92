//! Finds whether a program may wait for kernels, or time them, through CUDA itself. Such a wait would miss the launches
//! that the runtime holds in a batch.

use std::fs::File;
use std::path::Path;

use object::{Object, ObjectSymbol, ReadCache};

use super::link_inputs::Inputs;
use crate::driver::host::Flags;

const WAITS: [&str; 8] = [
    "cudaDeviceSynchronize",
    "cudaThreadSynchronize",
    "cudaStreamSynchronize",
    "cudaStreamQuery",
    "cudaEventRecord",
    "cuCtxSynchronize",
    "cuStreamSynchronize",
    "cuEventRecord",
];

pub fn are_possible(flags: &Flags, inputs: &Inputs) -> bool {
    // The link does not see the program that loads a library, or the libraries that a program opens.
    flags.has("-shared")
        || flags.has_cuda_fortran()
        || WAITS.iter().chain(&["dlopen"]).any(|name| inputs.mentioning(name).is_some())
        || inputs.shared_libraries().any(may_wait)
}

/// nvcc puts a copy of the CUDA runtime in each library that it links, so one that has kernels need import nothing.
fn may_wait(library: &Path) -> bool {
    let Ok(contents) = File::open(library).map(ReadCache::new) else { return true };
    let Ok(library) = object::File::parse(&contents) else { return true };
    let mut imports = library.dynamic_symbols().filter(ObjectSymbol::is_undefined).filter_map(|it| it.name().ok());
    library.section_by_name(".nvFatBinSegment").is_some()
        || imports.any(|name| WAITS.iter().any(|wait| name.starts_with(wait)))
}
