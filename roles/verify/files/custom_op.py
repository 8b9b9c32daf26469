"""A custom op that uses Eigen, Abseil and protobuf. As a program, it loads the compiled op and checks its result."""

import sys
from typing import List

SOURCE = r"""
#include <vector>

#include "tensorflow/core/framework/common_shape_fns.h"
#include "tensorflow/core/framework/op_kernel.h"
#include "tensorflow/core/framework/tensor_shape.pb.h"

#if __has_include("absl/strings/string_view.h")
#include "absl/strings/string_view.h"
using Text = absl::string_view;
#else
using Text = tensorflow::StringPiece;
#endif

using namespace tensorflow;

// Multiplies by the length of the attribute `word`, and adds the number of elements.
class TfrigScale : public OpKernel {
 public:
  explicit TfrigScale(OpKernelConstruction* context) : OpKernel(context) {
    OP_REQUIRES_OK(context, context->GetAttr(Text("word"), &word_));
  }

  void Compute(OpKernelContext* context) override {
    const Tensor& input = context->input(0);
    Tensor* output = nullptr;
    OP_REQUIRES_OK(context, context->allocate_output(0, input.shape(), &output));
    TensorShapeProto shape;
    input.shape().AsProto(&shape);
    const std::vector<float> terms = {float(Text(word_).size()), float(shape.dim(0).size())};
    output->flat<float>() = input.flat<float>() * terms[0] + terms[1];
  }

 private:
  std::string word_;
};

REGISTER_OP("TfrigScale").Input("x: float").Output("y: float").Attr("word: string")
    .SetShapeFn([](shape_inference::InferenceContext* context) { return shape_inference::UnchangedShape(context); });
REGISTER_KERNEL_BUILDER(Name("TfrigScale").Device(DEVICE_CPU), TfrigScale);
"""


def flags() -> List[str]:
    """Return TensorFlow's own flags for compiling and linking an op."""
    import tensorflow as tf  # noqa: PLC0415

    return [*tf.sysconfig.get_compile_flags(), *tf.sysconfig.get_link_flags()]


def fault_of(library: str) -> str:
    """Load the compiled op and run it on the CPU. Return what is wrong with its result, or an empty text."""
    import tensorflow as tf  # noqa: PLC0415

    v1 = tf.compat.v1 if tf.__version__.startswith("2.") else tf
    with tf.Graph().as_default(), tf.device("/cpu:0"):
        result = tf.load_op_library(library).tfrig_scale([1.0, 10.0], word="four")
        with v1.Session(config=v1.ConfigProto(device_count={"GPU": 0})) as session:
            found = (result.shape.as_list(), session.run(result).tolist())
    return "" if found == ([2], [6.0, 42.0]) else f"the op gives {found[1]} of shape {found[0]}, and not [6, 42]"


if __name__ == "__main__":
    sys.exit(fault_of(sys.argv[1]) or None)
