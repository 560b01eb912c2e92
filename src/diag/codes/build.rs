//! Problems with files and tools.

codes! {
    /// The compiler's preprocessor rejected the file.
    PREPROCESSOR: Error "preprocessor", "pass the -I and -D options that the compiler gets";
    /// An input could not be read.
    UNREADABLE: Error "unreadable", "check the path and its permissions";
    /// An output or the cache could not be written. Nothing half-written is left in its place.
    UNWRITABLE: Error "unwritable", "check permissions and free space; ACCX_CACHE_DIR moves the cache";
    /// A compiler or another tool that the build needs was not found.
    MISSING_TOOL: Error "missing-tool", "`accx doctor` shows what was found and how to get the rest";
    /// The C or C++ compiler is older than any that accx is tested with.
    OLD_COMPILER: Warning "old-compiler", "set CC or CXX to a newer one, or try this one with `--allow old-compiler`";
    /// The `race` and `stale` sanitizers work only on the `cpu` target, so a build for a GPU leaves them out.
    IGNORED_SANITIZER: Warning "ignored-sanitizer", "build with `--target cpu`, which needs no GPU";
    /// The Fortran compiler or the CUDA toolkit is older than accx supports, or too old for something in the program.
    OLD_TOOL: Error "old-tool", "docs/building.md lists the supported versions";
    /// The program calls one of NVIDIA's libraries, which is not linked, not installed, or cannot run on the target.
    MISSING_LIBRARY: Error "missing-library", "docs/nvidia-fortran.md says what each module needs";
    /// A compiler or a linker failed on a file that accx generated.
    TOOL_FAILED: Error "tool-failed", "`accx --verbose --keep DIR` shows the commands and keeps the generated files";
    /// Objects compiled for one target are being linked for the other.
    MIXED_TARGETS: Error "mixed-targets", "rebuild everything with one --target or ACCX_TARGET";
    /// An object has no code for a GPU architecture that the link is for.
    MIXED_ARCHITECTURES: Error "mixed-architectures", "compile and link everything with one --gpu-arch or ACCX_GPU_ARCH";
    /// The files' modules use one another in a circle, so they cannot be translated in any order.
    MODULE_CYCLE: Error "module-cycle", "move what both modules need into a third";
    /// A compiler option asks for something that accx does not do.
    UNSUPPORTED_OPTION: Error "unsupported-option", "docs/nvidia-options.md and docs/migrating.md list the options that accx knows";
}
