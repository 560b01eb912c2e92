//! The `accx` command.

/// The translator makes and frees many small nodes, on which glibc's allocator spends a third of the time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    accx::driver::main(std::env::args_os())
}
