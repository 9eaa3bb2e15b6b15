# What applies unless an experiment or the command line says otherwise.
defaults:
  - dataset: diabetes
  - model: [linear]
  - _self_
