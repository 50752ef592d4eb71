# Mutates in parallel jobs, then merges. Add it to .gitlab-ci.yml. The image holds the project's tools and glasstest.
default:
  image: registry.example.com/project-tools

mutate:
  parallel: 4
  script:
    - glasstest mutate --shard auto --store ".glasstest/shards/$CI_NODE_INDEX"
  artifacts:
    when: always
    paths: [.glasstest/shards]

merge:
  needs: [mutate]
  # It runs however the shards end, and names any that is missing or unfinished.
  when: always
  script:
    - glasstest merge .glasstest/shards/*
    - glasstest report --format html --output mutation-report
  artifacts:
    paths: [mutation-report]
