# Written by `drfold schema`.
$schema: https://json-schema.org/draft/2020-12/schema
$defs:
  FoldSettings:
    additionalProperties: false
    properties:
      e2e_weight:
        default: 1.0
        title: E2E Weight
        type: number
      geometry_weight:
        default: 1.0
        title: Geometry Weight
        type: number
      dihedral_weight:
        default: 0.5
        title: Dihedral Weight
        type: number
      physics_weight:
        default: 1.0
        title: Physics Weight
        type: number
      outside_weight:
        default: 1.0
        title: Outside Weight
        type: number
      templates:
        default: 4
        title: Templates
        type: integer
      steps:
        default: 300
        title: Steps
        type: integer
    title: FoldSettings
    type: object
additionalProperties: false
description: Settings of the drfold workflow. Paths are relative to the working directory.
properties:
  targets:
    description: A FASTA file or a sheet.
    format: path
    title: Targets
    type: string
  output:
    description: The result folder.
    format: path
    title: Output
    type: string
  models:
    default: 5
    description: Models to make for each target.
    maximum: 100
    minimum: 1
    title: Models
    type: integer
  seed:
    default: 0
    description: Mixed with each sequence to seed its random choices.
    minimum: 0
    title: Seed
    type: integer
  max_length:
    default: 2000
    description: A target with more nucleotides fails at once.
    minimum: 1
    title: Max Length
    type: integer
  library:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: A template library; null for none. By default, that of `drfold library fetch`.
    title: Library
  max_template_date:
    anyOf:
    - format: date
      type: string
    - type: 'null'
    default: null
    description: Use only templates released on or before this day, YYYY-MM-DD.
    title: Max Template Date
  database:
    anyOf:
    - format: path
      type: string
    - type: 'null'
    default: null
    description: A FASTA file in which to search for homologues of each target that has no `msa`.
    title: Database
  weights:
    default: latest
    description: The set of shipped networks. Those of 2020 have learnt nothing released after that year.
    enum:
    - latest
    - '2020'
    - 2020
    title: Weights
  e2e_weights:
    description: 'The end-to-end ensemble: a weights file for each member. It overrules `weights`.'
    items:
      format: path
      type: string
    minItems: 1
    title: E2E Weights
    type: array
  geometry_weights:
    description: 'The geometry ensemble: a weights file for each member. It overrules `weights`.'
    items:
      format: path
      type: string
    minItems: 1
    title: Geometry Weights
    type: array
  contacts_weights:
    description: The contact ensemble, likewise; [] for no maps. `drfold contacts` takes all that ship.
    items:
      format: path
      type: string
    title: Contacts Weights
    type: array
  withhold:
    anyOf:
    - enum:
      - secondary
      - sequence
      type: string
    - type: 'null'
    default: null
    description: 'For ablations: an input that the networks do not get.'
    title: Withhold
  fold:
    $ref: '#/$defs/FoldSettings'
    description: The folding stage's own settings.
  minimise_steps:
    anyOf:
    - minimum: 0
      type: integer
    - type: 'null'
    default: null
    description: The most minimiser steps for a model. By default the minimiser chooses.
    title: Minimise Steps
  metrics:
    default:
    - tm
    - rmsd
    - lddt
    - inf_all
    - clashscore
    description: The scores of `drfold score` that the summary lists where a native is given.
    items:
      type: string
    title: Metrics
    type: array
  work_folder:
    default: false
    description: Publish seq.fasta, e2e_*.npy and geo.npy in DRfold's format beside each target's models.
    title: Work Folder
    type: boolean
  keep_stages:
    default: false
    description: Publish what each stage made under stages/, as a run that stops early does.
    title: Keep Stages
    type: boolean
  threads:
    default: 1
    description: Threads of a search, network or minimisation job. Another value gives other coordinates.
    minimum: 1
    title: Threads
    type: integer
  float32:
    default: false
    description: Run the networks in float32, also where bfloat16 is twice as fast.
    title: Float32
    type: boolean
  device:
    default: auto
    description: Where the networks run. auto takes a GPU if it can run them, and else the CPU.
    enum:
    - auto
    - cpu
    - cuda
    title: Device
    type: string
  split_members:
    default: false
    description: Run each ensemble member as its own job.
    title: Split Members
    type: boolean
  keep_geometry:
    default: true
    description: Keep the geometry predictions, which are most of the store, once a target is folded.
    title: Keep Geometry
    type: boolean
  shard_seconds:
    default: 400
    description: The estimated CPU seconds of one shard of targets, over all its stages.
    exclusiveMinimum: 0
    title: Shard Seconds
    type: number
  max_shards:
    default: 80
    description: Shards grow past `shard_seconds` rather than exceed this number.
    minimum: 1
    title: Max Shards
    type: integer
  target_timeout:
    anyOf:
    - exclusiveMinimum: 0
      type: number
    - type: 'null'
    default: null
    description: Seconds after which a stage gives up on a target. By default it follows from the length.
    title: Target Timeout
  resource_factor:
    default: 1
    description: Multiplies the memory and time that jobs ask for, and the default `target_timeout`.
    exclusiveMinimum: 0
    title: Resource Factor
    type: number
  gpu_partition:
    anyOf:
    - type: string
    - type: 'null'
    default: null
    description: The SLURM partition in which network jobs run, each on one GPU.
    title: Gpu Partition
title: Settings
type: object
