---
# `python -m tools.wheel_links` writes this file. The wheels of these packages link none of the libraries of native.yml,
# so a lock does not fetch them to find out.
self_contained: [
  aiohttp, cffi, charset-normalizer, contourpy, cryptography, cython, debugpy, dm-tree, fonttools, grpcio, h5py, jaxlib,
  kiwisolver, libclang, llvmlite, lxml, markupsafe, matplotlib, ml-dtypes, msgpack, numba, numpy, optree, pandas,
  pillow, protobuf, psutil, pyarrow, pydantic-core, pywavelets, pyyaml, pyzmq, regex, rpds-py, ruff, safetensors,
  scikit-image, scikit-learn, scipy, sqlalchemy, tensorboard-data-server, tensorflow-addons, tensorflow-io,
  tensorflow-io-gcs-filesystem, tensorflow-text, tokenizers, torch, tornado, triton, wrapt
]
