# Copy this to .github/workflows/. It expects the layout of examples/c at the repository's root.
name: Overflow checks

on: [push, pull_request]

permissions:
  contents: read

jobs:
  verify:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      # Overproof is not on PyPI. Set the repository variable OVERPROOF_SOURCE to a path in the
      # checkout, such as ./tools/overproof, or to git+https://HOST/overproof.git@COMMIT.
      - run: pip install "${OVERPROOF_SOURCE:?set this repository variable}"
        env:
          OVERPROOF_SOURCE: ${{ vars.OVERPROOF_SOURCE }}
      - run: make build/checked.ll
      - run: >-
          verify check --shard ${{ matrix.shard }}/2 --format github
          --report junit=reports/junit.xml --report html=reports/index.html
          --save-tests reports/tests
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: verify-${{ matrix.shard }}
          path: reports
