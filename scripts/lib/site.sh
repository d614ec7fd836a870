# shellcheck shell=bash
# Building the site folder: the page, its models and its index. Source steps.sh and wasm.sh first.

SITE=$ROOT/dist
HOPSCOTCH=$TARGET/release/hopscotch
BACKGROUND=""

# The trainer takes longer to compile than all the rest, so it is left out unless WITH_TRAINER is set
# or the last build had it.
build_cli() {
  local features=--no-default-features
  if [ -n "${WITH_TRAINER-}" ] || "$HOPSCOTCH" train quickstart --print >/dev/null 2>&1; then
    features=--features=train
  fi
  step "Building the hopscotch command"
  (cd "$ROOT" && cargo build --release --locked --package hopscotch "$features")
}

# Needs `install_wasm_toolchain`.
compile_page() {
  wasm_cargo build --locked --package hopscotch-web "$@" &&
    wasm_cargo build --locked --package hopscotch-reader "$@"
}

page_is_current() {
  local inputs=("$WASM_TARGET/$WASM/wasm/"*.wasm "$ROOT/"{public,crates/checkpoints/shipped,web/index.html,Trunk.toml})
  [ -f "$SITE/index.html" ] && [ -z "$(find "${inputs[@]}" -newer "$SITE/index.html")" ]
}

# Needs `install_wasm_bindgen`. It keeps the site's models and index.
bundle_page() {
  local bundle=$WASM_TARGET/page reader
  step "Bundling the page with Trunk"
  mkdir -p "$bundle" "$SITE"
  # Trunk refuses NO_COLOR=1, the usual value.
  with_wasm_tools env -u NO_COLOR trunk build --offline --skip-version-check --quiet --dist "$bundle" || return
  for reader in "$ROOT"/web/reader/src/bin/*.rs; do
    with_wasm_tools wasm-bindgen --target=no-modules --no-typescript --out-dir="$bundle" \
      "$WASM_TARGET/$WASM/wasm/$(basename "$reader" .rs).wasm" || return
  done
  find "$SITE" -mindepth 1 -maxdepth 1 ! -name models ! -name sample.index -exec rm -rf {} +
  # index.html goes last, because its date says that the rest is there.
  find "$bundle" -mindepth 1 -maxdepth 1 ! -name index.html -exec cp -R {} "$SITE" \;
  cp "$bundle/index.html" "$SITE"
}

# add_model PRESET: downloads it, quantises it, and puts it where the page looks first.
add_model() {
  local quant=q4_0
  case $1 in smollm2-135m | smollm2-360m | e5-small | ms-marco-minilm) quant=q8_0 ;; esac
  [ -s "$SITE/models/$1.$quant.gguf" ] && return
  step "Downloading $1 and quantising it to $quant"
  mkdir -p "$SITE/models"
  "$HOPSCOTCH" export --model "$1" --out "$SITE/models/$1.$quant.gguf" >/dev/null
}

index_sample() {
  local corpus=$ROOT/crates/runtime/sample/corpus.jsonl index=$SITE/sample.index
  [ "$index" -nt "$corpus" ] && [ "$index" -nt "$HOPSCOTCH" ] && return
  step "Indexing the sample corpus"
  # One thread, because threads that wait for each other crawl beside a compiler.
  "$HOPSCOTCH" index "$corpus" --device cpu --threads 1 --out "$index" >/dev/null
}

# in_background COMMAND...: sets JOB. The job has its own process group, so it can be stopped whole.
in_background() {
  set -m
  "$@" </dev/null &
  JOB=$!
  set +m
  BACKGROUND="$BACKGROUND $JOB"
}

stop_background() {
  local job
  for job in $BACKGROUND; do kill -- "-$job" 2>/dev/null || true; done
  BACKGROUND=""
}

# The page's half of `build_site`. The tool and the page compile side by side.
build_page() {
  local tool
  install_wasm_bindgen &
  tool=$!
  step "Building the page and its worker for WebAssembly"
  compile_page --quiet && wait "$tool" && { page_is_current || bundle_page; }
}

# build_site [PRESET...]: everything in dist/, with the small model, the encoders and any others named.
# It sets the EXIT trap while it runs.
build_site() {
  local model
  install_wasm_toolchain
  step "Fetching crates"
  (cd "$ROOT" && cargo fetch --locked --quiet)
  # Neither build can fill every core all the time, and downloading fills none.
  trap stop_background EXIT
  in_background build_page
  build_cli
  for model in smollm2-135m e5-small ms-marco-minilm "$@"; do add_model "$model"; done
  index_sample
  kill -0 "$JOB" 2>/dev/null && step "Waiting for the WebAssembly build"
  wait "$JOB" || die "the page did not build; the cause is above"
  "$HOPSCOTCH" checksums "$SITE" >/dev/null
  BACKGROUND=""
  trap - EXIT
}
