"""Pure: from what was seen of a TensorFlow to the causes of its faults."""
