name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Node and engine that Muster supports, and current ones.
        include:
          - { node: 20, pulumi: 3.125.0 }
          - { node: 24, pulumi: 3.279.0 }
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # The upgrade test builds each release from history.
          fetch-depth: 0
      - uses: actions/setup-node@v6
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - uses: pulumi/actions@v7
        with:
          pulumi-version: ${{ matrix.pulumi }}
      - run: npm test
      # Set-up installs Ray and the other test tools with micromamba.
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: npm run setup
      - name: Check that the sandbox finds this job's engine, also as root
        env:
          WANTED: ${{ matrix.pulumi }}
        run: |
          found=$(sudo --preserve-env env "PATH=$PATH" node dist/cli/main.js sandbox --dir "$RUNNER_TEMP/version" -- pulumi version)
          test "${found#v}" = "$WANTED"
      - name: Run the long suites as root, who alone may make the namespaces of the test nodes
        env:
          # It needs Debian, and has a job of its own.
          MOCHA_OPTIONS: --ignore test/judges/systemd.test.ts
        run: sudo --preserve-env env "PATH=$PATH" npm run test:long
      - name: Preview the example in the sandbox, with the policy pack
        env:
          PULUMI_ENABLE_STREAMING_JSON_PREVIEW: "true"
        run: |
          node dist/cli/main.js sandbox -- pulumi preview --json --policy-pack policy |
            node dist/cli/main.js summary --fail-on policy >> "$GITHUB_STEP_SUMMARY"

  systemd:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    container:
      image: buildpack-deps:bookworm-scm
      # The test nodes need namespaces, mounts and loop devices.
      options: --privileged --volume /dev:/dev
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 20
          cache: npm
      - uses: pulumi/actions@v7
        with:
          pulumi-version: 3.125.0
      - run: apt-get update && apt-get install --yes bzip2
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: npm run setup
      - run: npx mocha --timeout 600000 test/judges/systemd.test.ts
