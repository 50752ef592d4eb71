# Mutates in a matrix of jobs, then merges. Save it under .github/workflows.
# The image holds the project's tools and glasstest; or install them in steps of your own.
name: Mutation
on: [pull_request, workflow_dispatch]
permissions:
  contents: read
jobs:
  mutate:
    runs-on: ubuntu-latest
    container: registry.example.com/project-tools
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: glasstest mutate --shard ${{ matrix.shard }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: .glasstest/results.sqlite
          include-hidden-files: true
          overwrite: true
  merge:
    needs: mutate
    # It runs however the shards end, and names any that is missing or unfinished.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    container: registry.example.com/project-tools
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: .glasstest/shards
      - run: glasstest merge .glasstest/shards/*
      - run: glasstest report --format markdown >> "$GITHUB_STEP_SUMMARY"
