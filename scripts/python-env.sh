#!/usr/bin/env bash
# Makes .cache/python/NAME, a virtual environment with these requirements, unless it is up to date.
# Usage: bash scripts/python-env.sh NAME REQUIREMENTS_FILE   Needs Python 3.11 or later.
set -euo pipefail
home="$(cd "$(dirname "$0")/.." && pwd)/.cache/python"
mkdir -p "$home"
home=$(realpath "$home")
venv="$home/$1"
if cmp --silent "$2" "$venv/installed.txt"; then exit; fi

if [ ! -x "$home/.uv/bin/uv" ]; then python3 -m pip install --quiet --root-user-action ignore --target "$home/.uv" uv==0.13.15; fi
uv=("$home/.uv/bin/uv" --quiet --no-config --no-python-downloads)
"${uv[@]}" venv --clear --python "$(command -v python3)" "$venv"
"${uv[@]}" pip install --python "$venv/bin/python" --requirements "$2"
cp "$2" "$venv/installed.txt"
