#!/bin/sh
# Submit from a folder that all nodes see, with the MPI's module and rmacheck's environment loaded.
# The argument is srun's --mpi option: pmix for Open MPI, pmi2 for MPICH and Intel MPI.
#SBATCH --job-name=rmacheck
#SBATCH --nodes=1-2
#SBATCH --ntasks=4
#SBATCH --time=10
#SBATCH --output=rmacheck-%j.log

# The time limit leaves room for the report, and --resume carries on if the job is requeued.
exec rmacheck run --profile site --expect known -n "$SLURM_NTASKS" --mpiexec "srun --mpi=${1:-pmix}" \
    --time-limit 9m --resume --out "rmacheck-$SLURM_JOB_ID"
