# How the shipped 3D networks were trained. docs/training.md says how to run it.

output: retrained
# The set `2020` learns only from entries released before this day. Later ones validate it.
cutoff: "2021-01-01"

# Options of `drfold train` for every phase.
options:
  preset: deep
  crop: 448
  batch_pairs: 330000
  learning_rate: 0.0025
  weight_decay: 0.08
  frames_rate: 0
  compile: true
  workers: 14

# A phase starts from the one that `after` names. With `recent`, it also learns the later entries.
phases:
  first:
    options: {steps: 20000, seed: 1}
  second:
    options: {steps: 20000, seed: 2}
  first_latest:
    after: first
    recent: true
    options: {steps: 2000, seed: 3}
  second_latest:
    after: second
    recent: true
    options: {steps: 2000, seed: 4}

sets:
  "2020": [first, second]
  latest: [first_latest, second_latest]
