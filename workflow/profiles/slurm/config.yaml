executor: slurm
# The most jobs in the queue at once.
jobs: 100
scheduler: greedy
keep-going: true
# All but the source cache, which would need a writable home folder.
shared-fs-usage:
  - input-output
  - persistence
  - software-deployment
  - software-deployment-cache
  - sources
  - storage-local-copies
latency-wait: 60
# Works on clusters with and without accounting.
slurm-status-command: squeue
slurm-requeue: true
slurm-init-seconds-before-status-checks: 10
# To name an account or a partition, copy this folder and add:
# default-resources:
#   slurm_account: my_account
#   slurm_partition: my_partition
