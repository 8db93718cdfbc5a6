#!/usr/bin/env bash
# Installs the package outside the checkout, from `npm pack` (globally) and from a git URL (into a
# project), and sees each copy answer against a scripted provider, without the embedded runtime.
# With --local, it then follows the command that each copy prints, and runs the trial council.
set -euo pipefail

checkout="$(cd "$(dirname "$0")/.." && pwd)"
scratch="$(cd "$(mktemp -d)" && pwd -P)"
provider=""
trap '[[ -z "$provider" ]] || kill "$provider"; rm -rf "$scratch"' EXIT
fail() { echo "check-install: $1" >&2; exit 1; }
export npm_config_audit=false npm_config_fund=false npm_config_loglevel=error npm_config_prefer_offline=true

# A copy of the working tree as its own repository, so that packing builds nothing in the checkout.
mkdir "$scratch"/{source,project,home,work}
cd "$checkout"
git ls-files -z --cached --others --exclude-standard | while IFS= read -r -d '' file; do
  if [[ -f "$file" ]]; then printf '%s\0' "$file"; fi
done | tar --null -T - -cf - | tar -xf - -C "$scratch/source"
cd "$scratch/source"
git init -q
git add -A
git -c user.name=check -c user.email=check@example.invalid -c commit.gpgsign=false commit -q --no-verify -m "Working tree"

ln -s "$checkout/node_modules" node_modules
npm pack --pack-destination "$scratch" >/dev/null
npm install --global --prefix "$scratch/global" "$scratch"/llm-council-ts-*.tgz
cd "$scratch/project"
echo '{"private": true}' >package.json
npm install "git+file://$scratch/source"

cd "$checkout"
exec 3< <(exec node --import tsx --input-type=module -e '
  import { startProvider } from "./test/support/provider.ts";
  console.log(process.pid, (await startProvider()).origin);
')
read -r provider origin <&3

cd "$scratch/work"
cat >llm_council.yaml <<YAML
council: { models: [lab/owl, lab/hare, lab/tern], chairman: lab/camel }
gateways: { providers: { lab: { base_url: "$origin/v1" } } }
YAML
alone() { env -i "PATH=$PATH" "HOME=$scratch/home" "HF_ENDPOINT=$origin" "$@" </dev/null; }

for copy in "$scratch/global/bin/llm-council" "$scratch/project/node_modules/.bin/llm-council"; do
  answer="$(alone "$copy" ask --strict "Why is the sky blue?")"
  [[ "$answer" == "The synthesis marked LEMAC." ]] || fail "$copy answered: $answer"

  refusal="$(alone "$copy" ask --local --tier quick "Why is the sky blue?" 2>&1)" && fail "$copy has the embedded runtime"
  command="$(grep -o 'npm install .*node-llama-cpp@.*' <<<"$refusal")" || fail "$copy named no command: $refusal"
  echo "$copy answers, and for --local asks for: $command"
  if [[ "${1:-}" == --local ]]; then
    bash -c "$command"
    bash "$checkout/scripts/check-trial.sh" "$copy"
  fi
done

cd "$scratch/project"
alone node --input-type=module -e 'import { createCouncil } from "llm-council-ts"; await createCouncil().close();'
echo "Both installed copies answer."
