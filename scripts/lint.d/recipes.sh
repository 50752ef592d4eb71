recipes=examples/shards

shellcheck "$recipes/slurm.sh"
"$TOOLS/editor/bin/actionlint" "$recipes/github.yml"
"$TOOLS/recipes/bin/check-jsonschema" --quiet --builtin-schema vendor.gitlab-ci "$recipes/gitlab.yml"
"$TOOLS/recipes/bin/kubernetes-validate" --strict "$recipes/kubernetes.yaml"
