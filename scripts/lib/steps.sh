# shellcheck shell=bash
# What every script needs: where things are, announcements, and prerequisites. Works in bash 3.2.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
TOOLS=${HOPSCOTCH_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/hopscotch/tools}
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
# Later steps change folder, so these must not be relative.
case $TOOLS in /*) ;; *) TOOLS=$PWD/$TOOLS ;; esac
case $TARGET in /*) ;; *) TARGET=$PWD/$TARGET ;; esac
MISSING=""

# step TEXT: announces what happens next, with the time since the script began.
step() { printf '\n==> [%d:%02d] %s\n' $((SECONDS / 60)) $((SECONDS % 60)) "$*" >&2; }

die() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# lacking TEXT: notes a missing prerequisite, so that `stop_if_lacking` can name them all at once.
lacking() { MISSING="$MISSING"$'\n'"  - $*"; }

stop_if_lacking() { [ -z "$MISSING" ] || die "install these first:$MISSING"; }

# Notes what a native build lacks.
check_native_prerequisites() {
  local wanted found
  wanted=$(sed -n 's/^rust-version = "1\.\([0-9]*\).*/\1/p' "$ROOT/Cargo.toml")
  if have cargo && found=$(rustc --version 2>/dev/null); then
    [ "$(echo "$found" | cut -d. -f2)" -ge "$wanted" ] ||
      lacking "Rust 1.$wanted or newer (this is $found): run \`rustup update stable\`"
  else
    lacking "Rust 1.$wanted or newer: see https://rustup.rs"
  fi
  have cc || lacking "a C compiler: \`sudo apt install build-essential\`, or on macOS \`xcode-select --install\`"
}
