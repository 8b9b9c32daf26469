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

# TensorFlow chooses these itself, so the table bounds them only where the user names them.
tensorflows_own: [tensorboard, keras, tf-keras]

# These bounds apply to every release, and in every run of tools/companions.py.
bounds:
  setuptools<82: TensorBoard, TensorFlow Hub and many others import pkg_resources, which setuptools 82 removed

# jaxlib must not be newer than jax, whose metadata does not say so. TensorFlow imports JAX if it is installed, and so
# fails when JAX does.
never_newer: {jaxlib: jax}

# These have compiled ops, which link against the official wheel.
with_ops: [tensorflow-text, tensorflow-io, tensorflow-addons, tensorflow-decision-forests, tf-models-official]

# These look for TensorFlow by the names of the official packages, and miss Intel's.
by_name: [transformers]

# Packages that some companions import or run without declaring them, and that not every TensorFlow brings.
undeclared: [setuptools, tensorboard]

# The dependencies whose new versions break companions. Where a companion fails, older versions of these are tried.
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
