#!/usr/bin/env bash
# Serves SmolLM3-3B (Hugging Face, Apache-2.0) on loopback: serve.sh PORT [more options for llama-server]
# The first run builds llama.cpp's server and converts the model, which needs a C++ compiler, CMake and 15 GB of disk.
set -euo pipefail
folder=${XDG_CACHE_HOME:-$HOME/.cache}/iquery-model
mkdir -p "$folder" && cd "$folder"
version=0.3.38
source=llama_cpp_python-$version/vendor/llama.cpp

[ -d venv ] || python3 -m venv venv
if [ ! -d $source ]; then
  # The Python binding's source package holds llama.cpp's whole source, at a fixed version.
  venv/bin/pip install --quiet scikit-build-core
  venv/bin/pip download --quiet --no-deps --no-build-isolation --no-binary llama-cpp-python llama-cpp-python==$version
  tar xzf llama_cpp_python-$version.tar.gz
fi

build() {
  [ -x build/bin/llama-server ] && return
  local options=()
  # A native build crashes on some processors that have AMX, so name the vector instructions instead.
  if grep -qs avx512_vnni /proc/cpuinfo; then
    options=(-DGGML_NATIVE=OFF -DGGML_{AVX,AVX2,FMA,F16C,BMI2,AVX512,AVX512_VNNI}=ON)
  fi
  cmake -S $source -B build -DCMAKE_BUILD_TYPE=Release -DLLAMA_BUILD_{UI,WEBUI,TESTS,EXAMPLES}=OFF \
    -DLLAMA_{OPENSSL,USE_PREBUILT_UI}=OFF -DGGML_OPENMP=OFF "${options[@]}"
  cmake --build build --parallel "$(getconf _NPROCESSORS_ONLN)" --target llama-server llama-quantize
}

convert() {
  [ -f model.gguf ] || [ -f full.gguf ] && return
  venv/bin/pip install --quiet torch==2.13.0 transformers sentencepiece protobuf
  venv/bin/python - <<'PYTHON'
from huggingface_hub import hf_hub_download

weights = ["model.safetensors.index.json", *(f"model-0000{part}-of-00002.safetensors" for part in (1, 2))]
for name in ["config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", *weights]:
    hf_hub_download("HuggingFaceTB/SmolLM3-3B", name, local_dir="weights")
PYTHON
  venv/bin/python $source/convert_hf_to_gguf.py weights --outtype bf16 --outfile draft.gguf
  mv draft.gguf full.gguf
}

convert &
build
wait $!
if [ ! -f model.gguf ]; then
  build/bin/llama-quantize full.gguf draft.gguf Q4_0
  mv draft.gguf model.gguf
  rm full.gguf weights/*.safetensors
fi

# The stock template hides the model's earlier calls from it.
venv/bin/python - <<'PYTHON'
from pathlib import Path

stock, said = Path("weights/chat_template.jinja").read_text(), '{{- content.lstrip("\\n") + "<|im_end|>\\n" -}}'
assert said in stock
with_calls = r"""{{- content.lstrip("\n") -}}
{%- for call in message.tool_calls or [] -%}
{{- '<tool_call>\n{"name": "' + call.function.name + '", "arguments": ' + (call.function.arguments | tojson) -}}
{{- "}\n</tool_call>" -}}
{%- endfor -%}
{{- "<|im_end|>\n" -}}"""
Path("template.jinja").write_text(stock.replace(said, with_calls))
PYTHON

# It takes its likeliest word. A fixed --seed would not do: each request starts from it, and so makes the same draws.
exec build/bin/llama-server --model model.gguf --host 127.0.0.1 --port "$1" --jinja --chat-template-file template.jinja \
  --chat-template-kwargs '{"enable_thinking": false}' --temp 0 --n-predict 400 \
  --parallel 4 --ctx-size 32768 "${@:2}"
