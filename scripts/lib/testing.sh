# shellcheck shell=bash
# What the tests need beyond the build: a browser, a GPU adapter and linters. Source steps.sh first.

LAVAPIPE=$TOOLS/lavapipe
LINTERS=$TOOLS/linters
# The page's tests and eslint.config.mjs read this.
export HOPSCOTCH_NODE_TOOLS=$TOOLS/node

# need_packages WHAT DEBIAN_PACKAGE...: installs them when run as root on Debian, else notes the lack.
need_packages() {
  if [ "$(id -u)" = 0 ] && have apt-get; then
    step "Installing $1"
    { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq -y "${@:2}"; } >/dev/null
  else
    lacking "$1 (on Debian: \`sudo apt install ${*:2}\`)"
  fi
}

has_own_gpu() {
  [ "$(uname)" != Linux ] || [ -n "${VK_ICD_FILENAMES-}" ] || [ -e /dev/nvidia0 ] ||
    compgen -G '/dev/dri/renderD*' >/dev/null
}

has_debian_package() { dpkg -s "$@" >/dev/null 2>&1; }

check_test_prerequisites() {
  have chromedriver || need_packages "Chromium and its driver" chromium chromium-driver
  have npm || need_packages "npm, to fetch axe-core and ESLint" npm
  have c++ || need_packages "a C++ compiler, for libFuzzer" g++
  have shellcheck || need_packages "ShellCheck" shellcheck
  python3 -c 'import ensurepip' 2>/dev/null || need_packages "Python 3 with venv" python3-venv
  cargo clippy --version >/dev/null 2>&1 || lacking "Clippy: run \`rustup component add clippy\`"
  cargo fmt --version >/dev/null 2>&1 || lacking "rustfmt: run \`rustup component add rustfmt\`"
  if ! has_own_gpu && have dpkg; then
    has_debian_package libvulkan1 || need_packages "the Vulkan loader" libvulkan1
    have micromamba || has_debian_package mesa-vulkan-drivers ||
      need_packages "a software Vulkan driver" mesa-vulkan-drivers
  fi
}

MPI_PACKAGES=(openmpi-bin libopenmpi-dev libclang-dev)

# Sets MPI to the Cargo feature if it can be built, and else to nothing.
# shellcheck disable=SC2034 # The caller reads it.
find_mpi() {
  MPI=hopscotch/mpi
  has_debian_package "${MPI_PACKAGES[@]}" && return
  if [ "$(id -u)" = 0 ] && have apt-get; then
    need_packages "Open MPI" --no-install-recommends "${MPI_PACKAGES[@]}"
  else
    MPI=""
  fi
}

# On a machine with no GPU, conda-forge's lavapipe is up to 20 times faster than Debian 12's.
install_gpu_adapter() {
  if has_own_gpu || ! have micromamba || [ -d "$LAVAPIPE" ]; then return; fi
  step "Installing lavapipe, a software GPU, into $LAVAPIPE"
  conda_install "$LAVAPIPE" mesa-lavapipe || die "could not install lavapipe"
}

# with_gpu COMMAND...: runs it where wgpu finds an adapter.
with_gpu() {
  if has_own_gpu || [ ! -d "$LAVAPIPE" ]; then
    "$@"
  else
    # With no such folder, drivers that start together race to make one, and the loser crashes.
    local runtime=${XDG_RUNTIME_DIR:-$LAVAPIPE/runtime}
    mkdir -p "$runtime"
    # The driver fails to load against an older system libxcb.
    XDG_RUNTIME_DIR=$runtime VK_ICD_FILENAMES=$LAVAPIPE/share/vulkan/icd.d/lvp_icd.$(uname -m).json LD_LIBRARY_PATH=$LAVAPIPE/lib "$@"
  fi
}

install_linters() {
  [ -x "$LINTERS/bin/mypy" ] && return
  step "Installing ruff and mypy into $LINTERS"
  python3 -m venv "$LINTERS"
  "$LINTERS/bin/pip" install --quiet --disable-pip-version-check 'ruff==0.14.*' 'mypy==1.18.*' 'numpy<2.4'
}

install_node_tools() {
  [ -x "$HOPSCOTCH_NODE_TOOLS/node_modules/.bin/eslint" ] && return
  step "Installing axe-core and ESLint into $HOPSCOTCH_NODE_TOOLS"
  mkdir -p "$HOPSCOTCH_NODE_TOOLS"
  npm install --silent --ignore-scripts --prefix "$HOPSCOTCH_NODE_TOOLS" axe-core@4.11 eslint@9 @eslint/js@9 globals@16
}

install_firefox() {
  have firefox || have firefox-esr || need_packages "Firefox" firefox-esr
  have geckodriver || [ -d "$TOOLS/geckodriver" ] || conda_install "$TOOLS/geckodriver" geckodriver
  stop_if_lacking
  PATH=$PATH:$TOOLS/geckodriver/bin
}
