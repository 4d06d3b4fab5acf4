#!/usr/bin/env bash
# Build the small install from the last commit, and use it outside the checkout, offline. It must
# predict, explain, adapt, calibrate and serve, say how to get what it lacks, and stay under 500 MB.
set -euo pipefail

scratch=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null || true; rm -rf "$scratch"' EXIT

git clone --quiet "$(git rev-parse --show-toplevel)" "$scratch/source"
cd "$scratch"
# Only what the Dockerfile copies, so that its list is checked too.
mkdir image
(cd source && cp -r Makefile $(awk '/^COPY/ {for (i = 2; i < NF; i++) print $i}' Dockerfile) ../image)
make --silent --directory image install-small SMALL="$scratch/venv"
health_check=$(sed -n 's/^HEALTHCHECK.*"-c", "\(.*\)"]$/\1/p' source/Dockerfile)
# A model is calibrated and tested on posts that it has not seen.
awk 'NR == 1 || NR % 2' source/hatezoo/data/sample.csv >posts.csv
awk 'NR == 1 || NR % 2 == 0' source/hatezoo/data/sample.csv >others.csv
cp source/tests/fixtures/version-1.hatezoo bicaps.hatezoo
rm -rf source image

unset HATEZOO_DATA PYTHONPATH PYTHONDONTWRITEBYTECODE
export HATEZOO_OFFLINE=1 HATEZOO_CACHE="$scratch/cache" PATH="$scratch/venv/bin:$PATH"

# Usage: expect PATTERN COMMAND..., where the command succeeds and prints the pattern.
expect() {
  "${@:2}" >output
  grep --quiet -- "$1" output || { echo "No '$1' from: ${*:2}" && cat output && exit 1; }
}

# Usage: refused PATTERN ARGUMENT..., where hatezoo exits with status 2 and that advice.
refused() {
  local status=0
  hatezoo "${@:2}" 2>errors || status=$?
  expect "^error: .*$1" cat errors
  [ "$status" = 2 ]
}

# Usage: post ROUTE JSON
post() {
  python -c 'import requests, sys; print(requests.post(*sys.argv[1:], timeout=60).text)' \
    "$address$1" "$2"
}

expect '"prediction": "neither"' hatezoo predict "What a lovely morning" --format jsonl
expect '"prediction"' hatezoo predict "What a lovely morning" --format jsonl --model bicaps.hatezoo
expect idiot hatezoo explain "Oh do be quiet, you idiot"
hatezoo predict --input posts.csv --output scored.xlsx

hatezoo train posts.csv --from default --out adapted.hatezoo
hatezoo calibrate others.csv --model adapted.hatezoo --min-recall 0.9 --out ours.hatezoo
hatezoo evaluate others.csv --model ours.hatezoo
expect idiot hatezoo explain "Oh do be quiet, you idiot" --model ours.hatezoo

touch server.log
hatezoo serve --model ours.hatezoo --port 0 2>server.log &
for _ in $(seq 120); do
  address=$(grep -o 'http://127.0.0.1:[0-9]*' server.log) && break
  sleep 0.5
done
expect "Serving on" cat server.log
python -c "${health_check/8000/${address##*:}}; print('Healthy')"
expect '"prediction"' post /v1/predict '{"text": "What a lovely morning"}'
expect summaryScore post /v1alpha1/comments:analyze \
  '{"comment": {"text": "What a lovely morning"}, "requestedAttributes": {"TOXICITY": {}}}'

refused "with TensorFlow.*pip install" train posts.csv --model bicaps --out new.hatezoo
refused "with TensorFlow.*pip install" predict "What a lovely morning" --runtime keras
refused "pip install pyarrow" predict --input posts.csv --output scored.parquet
expect "with TensorFlow.*pip install" python -c '
import hatezoo
try:
    hatezoo.HateClassifier("bicaps").fit(["a kind word", "a vile word"] * 20, [0, 1] * 20)
except hatezoo.HatezooError as error:
    print(error)'

# Measured last, to count the bytecode that using it has written.
megabytes=$(($(du -sk venv | cut -f1) * 1024 / 1000000))
echo "The small install takes $megabytes MB."
[ "$megabytes" -lt 500 ]
