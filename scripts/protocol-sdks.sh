#!/usr/bin/env bash
# Installs the SDKs that tests/external/protocols.test.ts takes its bytes from, under .cache/node/protocols.
set -euo pipefail
cd "$(dirname "$0")/.."
prefix="$PWD/.cache/node/protocols"
stamp="$prefix/installed-$(cksum <scripts/protocol-sdks.sh | cut -d' ' -f1)"
if [ -f "$stamp" ]; then exit; fi

npm install --prefix "$prefix" --ignore-scripts --legacy-peer-deps --no-audit --no-fund --loglevel error \
  ai4@npm:ai@4.3.19 @ag-ui/core@1.0.5 @ag-ui/encoder@1.0.5 \
  @a2a-js/sdk@1.3.0 a2a03@npm:@a2a-js/sdk@0.3.14 express@5 zod@3
touch "$stamp"
