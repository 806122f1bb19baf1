# Changes to recipe.yaml for a machine with a GPU and 16 cores. They have not been run on one.

options:
  preset: deep
  crop: 448
  batch_pairs: 330000
  weight_decay: 0.08
  chimera_rate: 0.3
  pairing_rate: 0.22
  compile: true
  workers: 14

phases:
  start:
    options: {steps: 5000, learning_rate: 0.0025, decay: 0}
  second:
    options: {steps: 20000, learning_rate: 0.0025}
  varied:
    options: {steps: 5000, learning_rate: 0.0025}
  first:
    options: {steps: 20000, learning_rate: 0.0025}
