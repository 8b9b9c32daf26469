---
# Packages that are tied to a release of TensorFlow more closely than their metadata says.
# roles/verify/files/check_companions.py has a check for each, and companion_runs.yml the versions that pass it.
packages:
  - tensorboard
  - tensorboard-plugin-profile
  - keras
  - tf-keras
  - tensorflow-hub
  - tensorflow-text
  - tensorflow-probability
  - tensorflow-io
  - tensorflow-addons
  - tensorflow-datasets
  - tensorflow-decision-forests
  - tensorflow-model-optimization
  - tf-models-official
  - tf2onnx
  - transformers

# TensorFlow chooses these itself, so they are held only where the user names them.
tensorflows_own: [tensorboard, keras, tf-keras]

# For every release, and in every run.
bounds:
  setuptools<82: TensorBoard, TensorFlow Hub and many others import pkg_resources, which setuptools 82 removed

# The first must not be newer than the second, which does not say so. TensorFlow imports JAX if it is there, and dies with it.
never_newer: {jaxlib: jax}

# These have compiled ops, which link against the official wheel.
with_ops: [tensorflow-text, tensorflow-io, tensorflow-addons, tensorflow-decision-forests, tf-models-official]

# These look for TensorFlow by the names of the official packages, and miss Intel's.
by_name: [transformers]

# What they import or run, and neither they nor every TensorFlow declare.
undeclared: [setuptools, tensorboard]

# What they break on. Where a companion fails, older versions of these are tried.
fragile:
  - protobuf
  - tensorflow-metadata
  - onnx
  - typeguard
  - werkzeug
  - ydf
  - tensorflow-hub
  - tensorflow-addons
  - tensorflow-datasets
  - tensorflow-model-optimization
