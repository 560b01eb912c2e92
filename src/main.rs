//! The `accx` command.

fn main() -> std::process::ExitCode {
    accx::driver::main(std::env::args_os())
}
