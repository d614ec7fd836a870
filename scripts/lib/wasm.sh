# shellcheck shell=bash
# The WebAssembly toolchain. Source steps.sh first. Nothing here changes the caller's PATH, so
# native code is always built by the machine's own Rust.

WASM=wasm32-unknown-unknown
TRUNK_VERSION=0.21.14
CONDA_RUST_VERSION=1.96.0
BINDGEN_VERSION=$(sed -n '/^name = "wasm-bindgen"$/{n;s/version = "\(.*\)"/\1/p;}' "$ROOT/Cargo.lock")
# A folder of its own, because Cargo locks a whole folder and the two builds run side by side.
WASM_TARGET=${HOPSCOTCH_WASM_TARGET_DIR:-$TARGET/web}

# with_wasm_tools COMMAND...: runs it in the repository, with the wasm toolchain first on PATH.
with_wasm_tools() (
  cd "$ROOT" || exit
  PATH=$TOOLS/wasm-bindgen-$BINDGEN_VERSION/bin:$TOOLS/rust/bin:$TOOLS/trunk/bin:$PATH
  export CARGO_TARGET_DIR=$WASM_TARGET
  # Either would replace the simd128 flag of .cargo/config.toml, and with it the fast kernels.
  unset RUSTFLAGS CARGO_ENCODED_RUSTFLAGS
  "$@"
)

# wasm_cargo SUBCOMMAND ARGUMENT...: for example `wasm_cargo clippy -p hopscotch-web -- -D warnings`.
wasm_cargo() {
  local subcommand=$1
  shift
  with_wasm_tools cargo "$subcommand" --target "$WASM" --profile wasm "$@"
}

has_wasm_target() {
  local libraries
  libraries=$(with_wasm_tools rustc --print target-libdir --target "$WASM" 2>/dev/null) && [ -d "$libraries" ]
}

check_wasm_prerequisites() {
  has_wasm_target || have rustup || have micromamba ||
    lacking "Rust's $WASM target, which rustup (https://rustup.rs) or micromamba can fetch"
  with_wasm_tools have trunk || have micromamba || have curl ||
    lacking "Trunk (\`cargo install trunk --locked\`), or curl or micromamba to fetch it"
}

# conda_install FOLDER PACKAGE...: leaves nothing behind if it fails.
conda_install() {
  local folder=$1
  shift
  have micromamba || return 1
  rm -rf "$folder"
  micromamba create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >&2 ||
    { rm -rf "$folder" && return 1; }
}

install_wasm_target() {
  has_wasm_target && return
  step "Installing Rust's $WASM target"
  have rustup && rustup target add "$WASM" && has_wasm_target && return
  step "rustup cannot supply it, so fetching a Rust that has it from conda-forge, into $TOOLS/rust"
  conda_install "$TOOLS/rust" "rust=$CONDA_RUST_VERSION" "rust-std-$WASM=$CONDA_RUST_VERSION" ||
    die "could not install the $WASM target: make \`rustup target add $WASM\` work, or install micromamba"
}

download_trunk() {
  local platform
  case $(uname -sm) in
    "Linux x86_64") platform=x86_64-unknown-linux-musl ;;
    "Linux aarch64") platform=aarch64-unknown-linux-musl ;;
    "Darwin arm64") platform=aarch64-apple-darwin ;;
    "Darwin x86_64") platform=x86_64-apple-darwin ;;
    *) return 1 ;;
  esac
  rm -rf "$TOOLS/trunk"
  mkdir -p "$TOOLS/trunk/new"
  curl --fail --silent --show-error --location --connect-timeout 15 \
    "https://github.com/trunk-rs/trunk/releases/download/v$TRUNK_VERSION/trunk-$platform.tar.gz" |
    tar -xzf - -C "$TOOLS/trunk/new" &&
    "$TOOLS/trunk/new/trunk" --version >&2 && mv "$TOOLS/trunk/new" "$TOOLS/trunk/bin"
}

install_trunk() {
  with_wasm_tools have trunk && return
  step "Installing Trunk $TRUNK_VERSION into $TOOLS/trunk"
  conda_install "$TOOLS/trunk" "trunk=$TRUNK_VERSION" || download_trunk ||
    die "could not fetch Trunk: run \`cargo install trunk --locked\`, then this again"
}

# Makes `wasm_cargo` work.
install_wasm_toolchain() {
  mkdir -p "$TOOLS"
  install_wasm_target
  install_trunk
}

# The tool must be exactly the version of the library that the page links.
install_wasm_bindgen() {
  local folder=$TOOLS/wasm-bindgen-$BINDGEN_VERSION
  [ "$(with_wasm_tools wasm-bindgen --version 2>/dev/null | cut -d' ' -f2)" = "$BINDGEN_VERSION" ] && return
  step "Building wasm-bindgen $BINDGEN_VERSION into $folder"
  mkdir -p "$folder/source/src" "$folder/bin"
  cp "$ROOT/scripts/lib/wasm-bindgen.rs" "$folder/source/src/main.rs"
  cat >"$folder/source/Cargo.toml" <<MANIFEST
[workspace]
[package]
name = "wasm-bindgen"
version = "$BINDGEN_VERSION"
edition = "2024"
[dependencies]
anyhow = "1"
wasm-bindgen-cli-support = "=$BINDGEN_VERSION"
# Optimising it would take minutes, to save seconds on each run.
[profile.release]
opt-level = 0
MANIFEST
  cargo build --quiet --release --manifest-path "$folder/source/Cargo.toml" --target-dir "$folder/source/target" &&
    mv "$folder/source/target/release/wasm-bindgen" "$folder/bin/" && rm -rf "$folder/source"
}
