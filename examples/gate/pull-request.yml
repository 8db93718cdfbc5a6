# Copy to .github/workflows/. Set the repository variables LLM_COUNCIL_REPOSITORY and LLM_COUNCIL_REF
# to where llm-council is hosted and the commit of it to run, and the secret OPENROUTER_API_KEY.
name: Council review

on: pull_request

permissions:
  contents: read
  pull-requests: write
  security-events: write

concurrency:
  group: council-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      # HEAD is the pull request merged into its base, and its first parent is that base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.LLM_COUNCIL_REPOSITORY }}
          ref: ${{ vars.LLM_COUNCIL_REF }}
          path: .llm-council
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22

      - name: Take the settings from the base
        run: git show HEAD^:llm_council.yaml > "$RUNNER_TEMP/base.yaml" || echo '{}' > "$RUNNER_TEMP/base.yaml"

      - id: gate
        uses: ./.llm-council
        with:
          config: ${{ runner.temp }}/base.yaml
          max-usd: "1"
        env:
          OPENROUTER_API_KEY: ${{ secrets.OPENROUTER_API_KEY }}

      - name: Post the review
        if: ${{ !cancelled() && steps.gate.outputs.markdown-file }}
        run: gh pr comment "$NUMBER" --body-file "$REVIEW"
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REVIEW: ${{ steps.gate.outputs.markdown-file }}

      - if: ${{ !cancelled() && steps.gate.outputs.sarif-file }}
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: ${{ steps.gate.outputs.sarif-file }}
