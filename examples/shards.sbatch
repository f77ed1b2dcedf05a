#!/bin/sh
# One run in several parts. Submit as site.sbatch says, and then join the parts:
#   sbatch --wait --array=1-8 examples/shards.sbatch pmix --profile full
#   rmacheck merge part-* --out full
# The first argument is srun's --mpi option. The others go to `rmacheck run`.
# To finish or redo some parts, submit again from the same folder, with --array=3 or --array=3,5.
#SBATCH --job-name=rmacheck
#SBATCH --ntasks=4
#SBATCH --output=rmacheck-%A-%a.log

# An array that redoes some parts does not tell how many there are, but each stored part does.
parts=$(cat part-*/run.json 2> /dev/null | sed -n 's/^ *"of": *\([0-9]*\).*/\1/p' | head -n 1)
if [ -z "$parts" ] && [ "$SLURM_ARRAY_TASK_MAX" != "${SLURM_ARRAY_TASK_COUNT:-none}" ]; then
    echo "No part is stored here yet, so submit all of them, as in --array=1-8." >&2
    exit 2
fi

interface=$1
shift
exec rmacheck run "$@" --shard "$SLURM_ARRAY_TASK_ID/${parts:-$SLURM_ARRAY_TASK_COUNT}" -n "$SLURM_NTASKS" \
    --mpiexec "srun --mpi=$interface" --resume --out "part-$SLURM_ARRAY_TASK_ID"
