# Sourced by the other scripts: where things are, and how to run jobs side by side.
set -euo pipefail
export LC_ALL=C

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export PATH=$PATH:$root/.tools/nvidia/cu13/bin
jobs=$(nproc)

die() {
  echo "${0##*/}: $*" >&2
  exit 2
}

has() { command -v "$1" > /dev/null; }

# Prints the comment at the top of the running script.
usage() { sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"; }

# Sets `accx` to $ACCX, or to a fresh build.
find_accx() {
  if [ -z "${ACCX:-}" ]; then
    cargo build --quiet --manifest-path "$root/Cargo.toml" || die "set ACCX to a built accx"
    ACCX=${CARGO_TARGET_DIR:-$root/target}/debug/accx
  fi
  accx=$(realpath "$(command -v "$ACCX")") || die "ACCX does not name a program"
}

# Sets `work` to the directory given, or to one that is removed at exit.
make_work_directory() {
  if [ -n "$1" ]; then
    mkdir -p "$1" && work=$(realpath "$1")
  else
    work=$(mktemp -d) && trap 'rm -rf "$work"' EXIT
  fi
}

# Starts a command in the background, once fewer than $jobs are running.
spawn() {
  while (($(jobs -rp | wc -l) >= jobs)); do wait -n || true; done
  "$@" &
}
