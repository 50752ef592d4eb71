#!/bin/sh
# Mutates as a Slurm job array, then merges. Run it in a project that every node can see:
#   slurm.sh [OPTIONS OF MUTATE] [-- COMMAND]
# If a task is killed, run it again: finished shards end at once, and the others resume.
set -eu
shards=${SHARDS:-4}
# Stores and logs go where glasstest doesn't take them for changes to the project.
results=.glasstest/shards
mkdir -p "$results"

array=$(
  sbatch --parsable --job-name=mutate --array="1-$shards" --cpus-per-task="${CPUS:-4}" --requeue \
    --output="$results/%a.log" /dev/stdin "$results" "$@" << 'TASK'
#!/bin/sh
store=$1/$SLURM_ARRAY_TASK_ID
shift
# Mutants run in copies of the project, which belong on the node's own disk.
XDG_CACHE_HOME=$(mktemp -d)
export XDG_CACHE_HOME
trap 'rm -rf "$XDG_CACHE_HOME"' EXIT
glasstest mutate --shard auto --store "$store" --jobs "$SLURM_CPUS_PER_TASK" "$@"
TASK
)

# It runs however the tasks end, and names any shard that is missing or unfinished.
status=0
sbatch --quiet --wait --job-name=merge --dependency="afterany:${array%%;*}" --output="$results/merge.log" \
  --wrap="glasstest merge $(seq -s ' ' -f "$results/%g" "$shards")" || status=$?
cat "$results/merge.log"
exit "$status"
