#!/bin/sh
# sbatch archive.sbatch ARCHIVE RESULTS
# To resume, submit it again with the whole array: N is the number of its tasks.
#SBATCH --job-name=orbitd
#SBATCH --array=0-15
#SBATCH --cpus-per-task=2
#SBATCH --mem=6G
#SBATCH --time=24:00:00
#SBATCH --requeue
exec "${ORBITD:-/opt/orbitd/bin/orbitd}" run "$1" --out "$2" \
    --shard "$SLURM_ARRAY_TASK_ID/$SLURM_ARRAY_TASK_COUNT"
