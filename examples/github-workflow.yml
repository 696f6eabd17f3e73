# Copy this to .github/workflows/ in your Pulumi project, and list your stacks in each matrix.
# Muster's docs/pull-requests.md has the environments and variables that it needs.
name: Cluster

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"

permissions: {}

defaults:
  run:
    shell: bash

env:
  # Pinned, so that an update runs on the engine that previewed it.
  PULUMI_VERSION: 3.279.0
  POLICY_PACK: node_modules/pulumi-muster/dist/policy

jobs:
  preview:
    # A preview runs the branch's code, so a fork gets no job at all.
    if: github.event_name == 'pull_request' && github.event.pull_request.head.repo.full_name == github.repository
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    runs-on: ubuntu-latest
    timeout-minutes: 20
    # Give this environment an identity that can only read.
    environment: ${{ matrix.stack }}-preview
    concurrency:
      group: preview-${{ github.event.pull_request.number }}-${{ matrix.stack }}
      cancel-in-progress: true
    permissions:
      contents: read
      id-token: write
    env:
      STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      # Pulumi and Muster ask GitHub for fresh tokens themselves, so a long run outlasts the first one.
      ARM_USE_OIDC: "true"
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Install Pulumi
        uses: pulumi/actions@v7
        with:
          pulumi-version: ${{ env.PULUMI_VERSION }}
      - if: vars.AZURE_CLIENT_ID != ''
        uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - if: vars.GCP_WORKLOAD_IDENTITY_PROVIDER != ''
        uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.GCP_SERVICE_ACCOUNT }}

      - name: Preview
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
          # Without this, Pulumi leaves policy findings out of the JSON.
          PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true"
          # A runner has no cached prices, and Google's catalog takes a while to read.
          MUSTER_PRICES_WAIT: "90"
        run: |
          policy=(--policy-pack "$POLICY_PACK")
          if [ -f policy-config.json ]; then policy+=(--policy-pack-config policy-config.json); fi
          pulumi preview --stack "$STACK" --json "${policy[@]}" > "$RUNNER_TEMP/preview.json"

      - name: Summarise
        if: ${{ !cancelled() }}
        env:
          STACKS: ${{ strategy.job-total }}
          MAY_REPLACE: ${{ contains(github.event.pull_request.labels.*.name, 'replace-nodes') }}
        run: |
          summary="$RUNNER_TEMP/$STACK.md"
          flags=(--max-bytes "$((60000 / STACKS))")
          if [ "$MAY_REPLACE" != true ]; then flags+=(--fail-on replace); fi
          status=0
          npx --no-install muster summary "$RUNNER_TEMP/preview.json" "${flags[@]}" > "$summary" || status=$?
          if [ ! -s "$summary" ]; then echo "## $STACK: the preview did not run" > "$summary"; fi
          cat "$summary" >> "$GITHUB_STEP_SUMMARY"
          exit "$status"

      # Only the summary leaves the job: the preview itself holds all of the stack's inputs.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: summary-${{ matrix.stack }}
          path: ${{ runner.temp }}/${{ matrix.stack }}.md
          retention-days: 1
          overwrite: true

  # The only job that may write to the pull request. It runs none of the branch's programs, and has no cloud login.
  comment:
    needs: preview
    if: ${{ !cancelled() && contains(fromJSON('["success", "failure"]'), needs.preview.result) }}
    runs-on: ubuntu-latest
    timeout-minutes: 5
    concurrency:
      group: comment-${{ github.event.pull_request.number }}
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: summary-*
          merge-multiple: true
          path: summaries
      - name: Comment
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.number }}
          COMMIT: ${{ github.event.pull_request.head.sha }}
        run: |
          mark='<!-- muster-summary -->'
          {
            echo "$mark"
            for summary in summaries/*.md; do cat "$summary"; echo; done
            echo "Previewed at $COMMIT."
          } > comment.md
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours=".[] | select(.user.login == \"github-actions[bot]\" and (.body | startswith(\"$mark\"))) | .id"
          id=$(gh api --paginate "$issues/$PULL_REQUEST/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$issues/comments/$id" --field body=@comment.md
          else
            gh api --silent --method POST "$issues/$PULL_REQUEST/comments" --field body=@comment.md
          fi

  up:
    if: github.event_name == 'push'
    strategy:
      fail-fast: false
      matrix:
        stack: [dev, prod]
    # For a Ray cluster, this runner must be able to reach the head over SSH.
    runs-on: ${{ vars.DEPLOY_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 90
    environment: ${{ matrix.stack }}
    # One update of a stack at a time, and none is cut off half-way.
    concurrency:
      group: up-${{ matrix.stack }}
      cancel-in-progress: false
    permissions:
      contents: read
      id-token: write
    env:
      STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      ARM_USE_OIDC: "true"
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Install Pulumi
        uses: pulumi/actions@v7
        with:
          pulumi-version: ${{ env.PULUMI_VERSION }}
      - if: vars.AZURE_CLIENT_ID != ''
        uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - if: vars.GCP_WORKLOAD_IDENTITY_PROVIDER != ''
        uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.GCP_SERVICE_ACCOUNT }}

      - name: Update
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: |
          policy=(--policy-pack "$POLICY_PACK")
          if [ -f policy-config.json ]; then policy+=(--policy-pack-config policy-config.json); fi
          # Pulumi's default is four operations a core, and they only wait for the cloud.
          pulumi up --stack "$STACK" --yes --parallel 32 "${policy[@]}"

  # Stops a Ray cluster that has been idle for an hour. `muster start` brings it back.
  stop:
    if: github.event_name == 'schedule'
    strategy:
      fail-fast: false
      matrix:
        stack: [dev]
    # This runner must be able to reach the head over SSH, or it cannot tell and stops nothing.
    runs-on: ${{ vars.DEPLOY_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 45
    environment: ${{ matrix.stack }}
    # Not the group of `up`, in which it would push out an update that waits.
    concurrency:
      group: stop-${{ matrix.stack }}
      cancel-in-progress: false
    permissions:
      contents: read
      id-token: write
    env:
      STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
      ARM_USE_OIDC: "true"
      ARM_CLIENT_ID: ${{ vars.AZURE_CLIENT_ID }}
      ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
      ARM_SUBSCRIPTION_ID: ${{ vars.AZURE_SUBSCRIPTION_ID }}
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - name: Install Pulumi
        uses: pulumi/actions@v7
        with:
          pulumi-version: ${{ env.PULUMI_VERSION }}
      - if: vars.AZURE_CLIENT_ID != ''
        uses: azure/login@v3
        with:
          client-id: ${{ vars.AZURE_CLIENT_ID }}
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - if: vars.GCP_WORKLOAD_IDENTITY_PROVIDER != ''
        uses: google-github-actions/auth@v3
        with:
          workload_identity_provider: ${{ vars.GCP_WORKLOAD_IDENTITY_PROVIDER }}
          service_account: ${{ vars.GCP_SERVICE_ACCOUNT }}

      - name: Stop if idle
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          PULUMI_CONFIG_PASSPHRASE: ${{ secrets.PULUMI_CONFIG_PASSPHRASE }}
        run: npx --no-install muster stop --stack "$STACK" --if-idle 60 --yes
