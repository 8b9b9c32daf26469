---
# Distributions that install the same package. Each can stand in for those that it lists, since it has all that their
# users import. Of two that can stand in for each other, the one that the user has named is kept, and else the one
# that comes first here.
# `tensorflow` stands for the environment's own TensorFlow, by whichever name.
tensorflow: [tf-nightly, tf-nightly-cpu, tf-nightly-gpu, tensorflow-aarch64]
tensorboard: [tb-nightly, tensorflow-tensorboard]
tb-nightly: [tensorboard, tensorflow-tensorboard]
keras: [keras-nightly]
keras-nightly: [keras]
tf-keras: [tf-keras-nightly]
tf-keras-nightly: [tf-keras]
tensorflow-estimator: [tf-estimator-nightly, tensorflow-gpu-estimator, tensorflow-cpu-estimator]
tf-estimator-nightly: [tensorflow-estimator]
tensorflow-datasets: [tfds-nightly]
tfds-nightly: [tensorflow-datasets]
tensorflow-probability: [tfp-nightly]
tfp-nightly: [tensorflow-probability]
# The headless builds come first, since they import on a server that has no libGL.
opencv-contrib-python-headless: [opencv-contrib-python, opencv-python-headless, opencv-python]
opencv-contrib-python: [opencv-contrib-python-headless, opencv-python-headless, opencv-python]
opencv-python-headless: [opencv-python]
opencv-python: [opencv-python-headless]
onnxruntime-gpu: [onnxruntime]
xgboost: [xgboost-cpu]
faiss-gpu: [faiss-cpu]
pillow: [pillow-simd]
pillow-simd: [pillow]
psycopg2-binary: [psycopg2]
psycopg2: [psycopg2-binary]
pycryptodome: [pycrypto]
