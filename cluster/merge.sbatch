#!/bin/bash
# Joins the shards that shard.sbatch has written, or says which are missing.

#SBATCH --job-name=qfarm-merge
#SBATCH --time=1:00:00

set -e
# Put qfarm on the PATH here, with `module load` for instance.

output=$1 count=$2
exec qfarm merge -o "$output" "$output.slurm"/shard*of"$count".h5
