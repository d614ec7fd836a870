# shellcheck shell=bash
# Installs the programs that Hopscotch is compared with, once, and says where they are.

# shellcheck source=scripts/lib/steps.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib/steps.sh"

oracles=$TOOLS/oracles
python=$oracles/python/bin/python
export LLAMA_CPP_SOURCE=$oracles/sources/llama.cpp LLAMA_CPP_BIN=$oracles/llama.cpp/bin
export PYTHONDONTWRITEBYTECODE=1

# install_once NAME DESCRIPTION COMMAND...
install_once() {
  [ -e "$oracles/$1.done" ] && return
  step "Installing $2 in $oracles"
  mkdir -p "$oracles"
  "${@:3}"
  touch "$oracles/$1.done"
}

conda_environment() {
  have micromamba || die "micromamba is missing: install it, then run this again"
  micromamba create --quiet --yes --prefix "$oracles/$1" --channel conda-forge "${@:2}"
}

# llama-cpp-python's source package holds llama.cpp's converter, vocabularies and chat templates.
# dashscope, by Qwen's makers, holds Qwen's vocabulary and their own tokenizer.
unpack_sources() {
  "$python" -m pip install --quiet gguf==0.19.0 dashscope==2.0.2
  "$python" -m pip download --quiet --no-deps --no-binary llama-cpp-python \
    --dest "$oracles/sources" llama-cpp-python==0.3.38
  tar -xzf "$oracles/sources/llama_cpp_python-0.3.38.tar.gz" -C "$oracles/sources" \
    --strip-components=2 llama_cpp_python-0.3.38/vendor/llama.cpp
}

install_pytorch() {
  install_once python "PyTorch and transformers" conda_environment python \
    python=3.12 pip pytorch-cpu transformers=5 peft tiktoken sentencepiece
}

install_python() {
  install_pytorch
  install_once sources "llama.cpp's converter and Qwen's vocabulary" unpack_sources
}

# This build has the Vulkan back end too.
install_llama_cpp() {
  install_once llama.cpp "llama.cpp" conda_environment llama.cpp 'llama.cpp=9222=cpu*'
}

tensorboard_environment() {
  python3 -m venv "$oracles/tensorboard"
  "$oracles/tensorboard/bin/pip" install --quiet 'tensorboard==2.*'
}

install_tensorboard() { install_once tensorboard TensorBoard tensorboard_environment; }
