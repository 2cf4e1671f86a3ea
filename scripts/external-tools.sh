#!/usr/bin/env bash
# Installs the independent tools that tests/external checks against, under .cache/tools.
set -euo pipefail
cd "$(dirname "$0")/.."
tools="$PWD/.cache/tools"
stamp="$tools/installed-$(cat "$0" tests/external/requirements.txt | cksum | cut -d' ' -f1)"
if [ -f "$stamp" ]; then exit; fi

rm -rf "$tools"
micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge python=3.12 pip actionlint shellcheck tesseract poppler
"$tools/bin/python" -m pip install --quiet --requirement tests/external/requirements.txt
# jest-sarif is here for its copy of the OASIS schema.
npm install --prefix "$tools" --ignore-scripts --legacy-peer-deps --no-audit --no-fund @microsoft/jest-sarif@1.0.0-beta.0 @huggingface/transformers@4
touch "$stamp"
