"""Makes up a model's input, the same in every version of NumPy, and returns its predictions as plain data."""

import importlib
from typing import Any, Callable, Dict, List, Sequence

from runner import described

BATCH = 2
#: The sizes that are tried in turn for the dimensions that a model leaves open. Deep image models need a large one.
SIZES = (32, 224, 256, 1)
#: Of each output, about this many values are compared.
MOST_VALUES = 100_000
WORDS = ("the model", "a good day", "0", "not this one")


class Predictor:
    """A loaded model. Each of its `inputs` has a shape and a dtype, and `predict` takes an array for each."""

    def __init__(self, inputs: Sequence[Any], predict: Callable[[List[Any]], Any]) -> None:
        self.inputs = inputs
        self.predict = predict


def predictions(predictor: Predictor, size: int) -> Dict[str, Any]:
    """Return the `outputs` and the `size` that has led to them, or else the first `error`. A size of 0 is any."""
    errors = []
    for each in [size] if size else SIZES:
        try:
            arrays = [made_up(tensor, each, seed) for seed, tensor in enumerate(predictor.inputs)]
            outputs = as_data(predictor.predict(arrays))
            again = as_data(predictor.predict(arrays))
            return {"size": each, "outputs": outputs, "is_random": not all(map(is_close, outputs, again))}
        except Exception as error:
            errors.append(described(error))
    return {"size": 0, "error": errors[0]}


def is_close(first: Dict[str, Any], second: Dict[str, Any]) -> bool:
    """Return whether two outputs differ at most in their last digits, as threads can make them."""
    if first["shape"] != second["shape"] or any(isinstance(value, str) for value in first["values"][:1]):
        return first == second
    numpy = importlib.import_module("numpy")
    return bool(numpy.allclose(first["values"], second["values"], rtol=1e-5, atol=1e-7, equal_nan=True))


def made_up(tensor: Any, size: int, seed: int) -> Any:
    """Return seeded values for an input. Numbers stay below 2, so that they also serve as the ids of an embedding."""
    numpy = importlib.import_module("numpy")
    dimensions = tensor.shape.as_list() if hasattr(tensor.shape, "as_list") else list(tensor.shape)
    shape = [known or (size if index else BATCH) for index, known in enumerate(dimensions)]
    dtype = getattr(tensor.dtype, "name", tensor.dtype)
    values = numpy.asarray(numpy.random.RandomState(seed).random_sample(shape))
    if dtype == "string":
        return numpy.array(WORDS, dtype=object)[(values * len(WORDS)).astype(int)]
    if dtype == "bool":
        return values < 0.5
    return (values * (256 if dtype == "uint8" else 2)).astype(dtype)


def as_data(result: Any) -> List[Dict[str, Any]]:
    """Return the shape and the values of each array in a model's result, in an order that no version changes."""
    if isinstance(result, dict):
        result = [result[key] for key in sorted(result)]
    if isinstance(result, (list, tuple)):
        return [output for part in result for output in as_data(part)]
    array = importlib.import_module("numpy").asarray(result)
    values = array.ravel()[:: max(1, array.size // MOST_VALUES)]
    if values.dtype.kind in "OSU":
        listed = [value.decode("latin-1") if isinstance(value, bytes) else str(value) for value in values]
    else:
        listed = (abs(values) if values.dtype.kind == "c" else values).astype(float).tolist()
    return [{"shape": list(array.shape), "values": listed}]
