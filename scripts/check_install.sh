#!/usr/bin/env bash
# Install the last commit as a wheel and from a git URL. Each must train, save and score from
# outside the checkout, offline, with nothing but the dependencies that setup.cfg declares.
set -euo pipefail

checkout=$(git rev-parse --show-toplevel)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

git clone --quiet "$checkout" "$scratch/source"
"${PYTHON:-python3}" -m build --wheel --outdir "$scratch/dist" "$scratch/source" >/dev/null
"${PYTHON:-python3}" -m venv "$scratch/venv"
rm -rf "$scratch/source"
cd "$scratch"

unset HATEZOO_DATA
export HATEZOO_OFFLINE=1 HF_HUB_OFFLINE=1 HATEZOO_CACHE="$scratch/cache" HF_HOME="$scratch/hub"

for source in dist/*.whl "git+file://$checkout"; do
  echo "Installing $source"
  venv/bin/pip install --quiet "$source"
  venv/bin/hatezoo predict "What a lovely morning" --format jsonl | grep '"prediction": "neither"'
  venv/bin/hatezoo train sample --model bicaps --set epochs=1 --out sample.hatezoo
  venv/bin/hatezoo predict "What a lovely morning" --model sample.hatezoo --format jsonl |
    grep '"prediction"'
  venv/bin/pip uninstall --quiet --yes hatezoo
  rm sample.hatezoo
done
