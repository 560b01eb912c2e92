set positional-arguments

# scripts/install-tools puts nvcc here if the machine has none.
export PATH := env("PATH") + ":" + justfile_directory() + "/.tools/nvidia/cu13/bin"

# List the recipes
default:
    @just --list --unsorted

# Install missing tools, then run all that CI runs
test *args:
    scripts/test "$@"

# Check formatting and warnings
lint:
    scripts/lint

# Run the cases whose name contains a pattern, such as gnu/core
cases *pattern:
    cargo test --test cases -- "$@"

# Rewrite the snapshots from today's output
update-snapshots:
    UPDATE_SNAPSHOTS=1 cargo test --test cases -- snapshot/

# Run every case on the GPU, with the passes on and off
gpu-test *args:
    scripts/gpu-test "$@"

# Time accx beside hand-written CUDA
bench *args:
    scripts/bench "$@"
