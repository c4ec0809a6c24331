"""Exports the test models as Hugging Face lays out its ONNX exports.

Beside a real architecture goes reference.json: what transformers itself finds in each picture.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image

OUTPUTS = ["logits", "pred_boxes"]


class Heads(torch.nn.Module):
    """A model with only the two outputs that detection needs."""

    def __init__(self, model: torch.nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        result = self.model(*inputs)
        return result.logits, result.pred_boxes


class Squares(torch.nn.Module):
    """Takes all that is red for one person and all that is blue for one car, in a millisecond."""

    def forward(self, pixels: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        masks = (pixels[0, [0, 2]] - pixels[0, 1] > 0.4).float()
        centres, sizes = [], []
        for covered in (masks.amax(1), masks.amax(2)):
            side = covered.shape[1]
            sizes.append(covered.sum(1) / side)
            centres.append((covered * (torch.arange(side).float() + 0.5)).sum(1) / covered.sum(1).clamp(min=1) / side)
        logits = torch.eye(2) * masks.amax((1, 2)) * 12 - 9
        return logits[None], torch.stack(centres + sizes, 1)[None].float()


def export(folder: Path, model: torch.nn.Module, inputs: dict[str, torch.Tensor], outputs: list[str], **options: Any) -> None:
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    torch.onnx.export(model.eval(), tuple(inputs.values()), folder / "onnx/model.onnx", dynamo=False, opset_version=17,
                      input_names=list(inputs), output_names=outputs, **options)


def describe(folder: Path, model: Any, processor: Any, threshold: float) -> None:
    model.config.save_pretrained(folder)
    processor.save_pretrained(folder)
    reference = {}
    for path in sorted(folder.parent.glob("people-*.png")):
        picture = Image.open(path).convert("RGB")
        result = model(**processor(images=picture, return_tensors="pt"))
        [found] = processor.post_process_object_detection(result, threshold=threshold, target_sizes=[picture.size[::-1]])
        reference[path.name] = [
            {"label": model.config.id2label[int(label)], "score": float(score), "box": box.tolist()}
            for label, score, box in zip(found["labels"], found["scores"], found["boxes"])
        ]
    (folder / "reference.json").write_text(json.dumps({"threshold": threshold, "pictures": reference}))


def detr(folder: Path) -> None:
    name = "facebook/detr-resnet-50"
    model = transformers.DetrForObjectDetection.from_pretrained(name, attn_implementation="eager").eval()
    describe(folder, model, transformers.DetrImageProcessorPil.from_pretrained(name), 0.5)
    # Published exports take a mask of 64 by 64, whatever the picture's size.
    inputs = {"pixel_values": torch.rand(1, 3, 96, 128), "pixel_mask": torch.ones(1, 64, 64, dtype=torch.int64)}
    export(folder, Heads(model), inputs, OUTPUTS, dynamic_axes={"pixel_values": {2: "height", 3: "width"}})


def rtdetr(folder: Path) -> None:
    """The architecture of rtdetr_r18vd, with random weights."""
    torch.manual_seed(1)
    backbone = transformers.RTDetrResNetConfig(
        depths=[2, 2, 2, 2], hidden_sizes=[64, 128, 256, 512], layer_type="basic", out_indices=[2, 3, 4])
    model = transformers.RTDetrForObjectDetection(transformers.RTDetrConfig(
        backbone_config=backbone, encoder_in_channels=[128, 256, 512], hidden_expansion=0.5, decoder_layers=3,
        num_labels=80, attn_implementation="eager")).eval()
    # As initialised for training, the picture fades away in the layers, and rounding picks the queries.
    for name, weight in model.state_dict().items():
        if weight.dim() > 1:
            torch.nn.init.kaiming_normal_(weight, nonlinearity="relu" if weight.dim() == 4 else "linear")
        elif name.endswith(("weight", "running_var")):
            weight.fill_(1)
    describe(folder, model, transformers.RTDetrImageProcessorPil(), 0.01)
    export(folder, Heads(model), {"pixel_values": torch.rand(1, 3, 640, 640)}, OUTPUTS)


def toy(folder: Path, outputs: list[str]) -> None:
    export(folder, Squares(), {"pixel_values": torch.rand(1, 3, 180, 320)}, outputs)
    (folder / "config.json").write_text(json.dumps({"model_type": "rt_detr", "id2label": {0: "person", 1: "car"}}))
    transformers.RTDetrImageProcessorPil(size={"height": 180, "width": 320}).save_pretrained(folder)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    torch.set_grad_enabled(False)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    toy(root / "squares", OUTPUTS)
    toy(root / "misnamed", ["scores", "boxes"])
    toy(root / "swapped", OUTPUTS[::-1])
    detr(root / "detr")
    rtdetr(root / "rtdetr")
