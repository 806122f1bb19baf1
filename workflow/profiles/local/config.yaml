cores: 1
# The default solver costs more than it saves on jobs of one core each.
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
