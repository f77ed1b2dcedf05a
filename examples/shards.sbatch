#!/bin/sh
# One run in several parts. Submit as site.sbatch says, and then join the parts:
#   sbatch --wait --array=1-8 examples/shards.sbatch pmix --profile full
#   rmacheck merge part-* --out full
# The first argument is srun's --mpi option. The others go to `rmacheck run`.
#SBATCH --job-name=rmacheck
#SBATCH --ntasks=4
#SBATCH --output=rmacheck-%A-%a.log

interface=$1
shift
exec rmacheck run "$@" --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT" -n "$SLURM_NTASKS" \
    --mpiexec "srun --mpi=$interface" --resume --out "part-$SLURM_ARRAY_TASK_ID"
