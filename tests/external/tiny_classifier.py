"""Writes an ONNX text classifier that fires on one word, in the layout of a Hugging Face repository."""

import json
import sys
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper, save

folder, labels = Path(sys.argv[1]), sys.argv[2:]
vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "marmalade"]
table = np.array([[3, 0]] * 4 + [[0, 9]], dtype=np.float32)
nodes = [
    helper.make_node("Gather", ["table", "input_ids"], ["rows"]),
    helper.make_node("ReduceMax", ["rows"], ["logits"], axes=[1], keepdims=0),
]
graph = helper.make_graph(
    nodes,
    "tiny",
    [helper.make_tensor_value_info("input_ids", TensorProto.INT64, ["batch", "tokens"])],
    [helper.make_tensor_value_info("logits", TensorProto.FLOAT, ["batch", 2])],
    [numpy_helper.from_array(table, "table")],
)
(folder / "onnx").mkdir(parents=True)
save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8), folder / "onnx/model.onnx")

model = {"type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##"}
files = {
    "config.json": {"model_type": "bert", "id2label": dict(enumerate(labels))},
    "tokenizer_config.json": {"tokenizer_class": "BertTokenizer", "model_max_length": 512, "pad_token": "[PAD]"},
    "tokenizer.json": {
        "added_tokens": [],
        "normalizer": None,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": None,
        "decoder": None,
        "model": {**model, "vocab": {word: index for index, word in enumerate(vocabulary)}},
    },
}
for name, content in files.items():
    (folder / name).write_text(json.dumps(content))
