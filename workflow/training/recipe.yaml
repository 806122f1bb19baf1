# How to train 3D networks like the shipped ones. docs/training.md says how to run it.

output: retrained
# The set `2020` learns only from entries released before this day. Later ones validate it.
cutoff: "2021-01-01"
mutants: 2

# Options of `drfold train` for every phase.
options:
  preset: compact
  crop: 240
  learning_rate: 0.001
  weight_decay: 0.02
  frames_rate: 0
  chimera_rate: 0
  pairing_rate: 0.1

# A phase starts from the one that `after` names. With `recent`, it also learns the later entries.
phases:
  # For the shipped files, the two networks of drfold 0.1.0 stood in for these two phases.
  start:
    options: {steps: 41500, learning_rate: 0.0016}
  second:
    options: {steps: 41500, seed: 1, learning_rate: 0.0016}
  varied:
    after: start
    options: {steps: 3000, seed: 5, learning_rate: 0.0012, decay: 0, chimera_rate: 0.3, pairing_rate: 0.22}
  first:
    after: varied
    options: {steps: 3400, seed: 6, decay: 0.85}
  first_latest:
    after: first
    recent: true
    options: {steps: 1000, seed: 7, learning_rate: 0.0005, decay: 0.8}

sets:
  "2020": [first, second]
  latest: [first_latest, second]
