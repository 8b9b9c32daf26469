"""Reading a TensorFlow wheel, and keeping those that were built."""
