#!/usr/bin/env bash
# Runs the README's first command with no key and no settings, on the real trial models, and checks
# that all three stages ran and that --schema is obeyed. The first time, it downloads 1 GB into the model cache. Build first,
# or name an installed copy of the command.
set -euo pipefail

cli="${1:-$(cd "$(dirname "$0")/.." && pwd)/dist/cli/main.js}"
scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Only what the download needs is inherited.
passed=("PATH=$PATH" "HOME=$scratch" "XDG_CACHE_HOME=${XDG_CACHE_HOME:-$HOME/.cache}")
for name in HF_ENDPOINT NODE_EXTRA_CA_CERTS HTTPS_PROXY https_proxy NO_PROXY no_proxy LLM_COUNCIL_TIMEOUT_MULTIPLIER; do
  if [[ -n "${!name:-}" ]]; then passed+=("$name=${!name}"); fi
done
council() { env -i "${passed[@]}" node "$cli" "$@" </dev/null; }

council ask --local --tier quick "Why is the sky blue?"
council show last --json | node --input-type=module -e '
  import assert from "node:assert/strict";
  import { json } from "node:stream/consumers";
  const { status, members, reviews, answer, answer_source, flags, usage } = await json(process.stdin);
  assert.deepEqual(members.map((member) => member.status), ["ok", "ok", "ok"]);
  assert.ok(reviews.filter((review) => review.ranking.length === 3).length >= 2, "too few ballots");
  // The models sample, and now and then a tiny chairman rambles to its output cap.
  assert.ok(status === "complete" || flags.includes("truncated"), `the run was ${status}`);
  assert.deepEqual([answer_source, usage.total.cost_usd], ["synthesis", 0]);
  assert.ok(flags.includes("trial_models"));
  // Weights that were repacked wrongly load without complaint, and write nonsense.
  assert.match([answer, ...members.map((member) => member.answer)].join(" "), /scatter|atmosphere/i);
'

schema='{"type": "object", "required": ["animal", "legs", "flies"], "properties": {
  "animal": {"type": "string", "minLength": 1, "maxLength": 20},
  "legs": {"type": "integer", "minimum": 0, "maximum": 8},
  "flies": {"type": "boolean"}}}'
council ask --local --tier quick --no-review --schema "$schema" "Describe a spider." | node --input-type=module -e '
  import assert from "node:assert/strict";
  import { json } from "node:stream/consumers";
  const { animal, legs, flies } = await json(process.stdin);
  assert.match(animal, /^.{1,20}$/su);
  assert.ok(Number.isInteger(legs) && legs >= 0 && legs <= 8 && typeof flies === "boolean");
'
echo "The trial council answered through all three stages, and then in a schema."
