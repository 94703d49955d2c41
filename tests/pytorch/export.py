"""Exports the programs in this directory with torch-mlir, with inputs and expected results.

Takes no arguments. Requires `torch` and `torch-mlir`.
"""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_mlir import fx

Results: TypeAlias = Tensor | tuple[Tensor, ...]


class Program(nn.Module):  # type: ignore[misc]
    """A module that calls `function` with `layers` followed by the inputs."""

    def __init__(self, function: Callable[..., Results], *layers: nn.Module) -> None:
        super().__init__()
        self.function = function
        self.layers = nn.ModuleList(layers)

    def forward(self, *inputs: Tensor) -> Results:
        return self.function(*self.layers, *inputs)


def compute_swiglu(
    norm: nn.Module, gate: nn.Module, up: nn.Module, down: nn.Module, x: Tensor
) -> Tensor:
    normed = norm(x)
    return x + down(F.silu(gate(normed)) * up(normed))


def compute_causal_attention(qkv: nn.Module, out: nn.Module, x: Tensor) -> Tensor:
    q, k, v = qkv(x).view(1, 6, 3, 2, 12).permute(2, 0, 3, 1, 4)
    heads = F.scaled_dot_product_attention(q, k, v, is_causal=True)
    return out(heads.transpose(1, 2).reshape(1, 6, 24))


def compute_rotary_scores(q: Tensor, keys: Tensor, angles: Tensor) -> Tensor:
    low, high = q.chunk(2, -1)
    rotated = q * angles.cos() + torch.cat([-high, low], -1) * angles.sin()
    return torch.einsum("hd,htd->ht", rotated, keys) / 4


def compute_squeeze_excite(squeeze: nn.Module, excite: nn.Module, x: Tensor) -> Tensor:
    return x * torch.sigmoid(excite(F.relu(squeeze(x.mean((2, 3))))))[..., None, None]


def compute_interaction(bottom: nn.Module, top: nn.Module, dense: Tensor, sparse: Tensor) -> Tensor:
    features = torch.cat([F.relu(bottom(dense))[:, None], sparse], 1)
    return torch.sigmoid(top((features @ features.mT).flatten(1)))


def apply_momentum_step(w: Tensor, velocity: Tensor, x: Tensor, y: Tensor) -> Results:
    error = x @ w - y
    velocity = 0.9 * velocity + x.T @ error / 16
    return w - 0.1 * velocity, velocity, error.square().mean()


def create_programs() -> dict[str, tuple[nn.Module, list[tuple[int, ...]]]]:
    linear, conv = nn.Linear, nn.Conv2d
    residual = nn.Sequential(
        conv(4, 4, 3, padding=1, bias=False), nn.BatchNorm2d(4), nn.ReLU(), conv(4, 4, 3, padding=1)
    )
    separable = nn.Sequential(conv(6, 6, 3, 2, 1, groups=6), nn.ReLU(), conv(6, 12, 1), nn.ReLU6())
    classifier = nn.Sequential(
        conv(1, 4, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), linear(64, 10), nn.LogSoftmax(1)
    )
    gated = [nn.RMSNorm(20, 1e-5), linear(20, 28), linear(20, 28), linear(28, 20)]
    return {
        "causal_attention": (
            Program(compute_causal_attention, linear(24, 72), linear(24, 24)),
            [(1, 6, 24)],
        ),
        "classifier": (classifier, [(2, 1, 12, 12)]),
        "gru_cell": (nn.GRUCell(12, 16), [(2, 12), (2, 16)]),
        "interaction": (
            Program(compute_interaction, linear(13, 16), linear(25, 1)),
            [(3, 13), (3, 4, 16)],
        ),
        "momentum_step": (Program(apply_momentum_step), [(20, 3), (20, 3), (16, 20), (16, 3)]),
        "residual_block": (Program(lambda f, x: F.relu(x + f(x)), residual), [(1, 4, 7, 7)]),
        "rotary_scores": (Program(compute_rotary_scores), [(2, 16), (2, 19, 16), (16,)]),
        "separable_conv": (separable, [(1, 6, 9, 9)]),
        "squeeze_excite": (
            Program(compute_squeeze_excite, linear(12, 3), linear(3, 12)),
            [(1, 12, 5, 5)],
        ),
        "swiglu_block": (Program(compute_swiglu, *gated), [(3, 20)]),
    }


def export_program(
    output_directory: Path, module: nn.Module, shapes: list[tuple[int, ...]]
) -> None:
    for layer in module.modules():
        if isinstance(layer, nn.BatchNorm2d):
            layer.running_mean.uniform_(-0.5, 0.5)
            layer.running_var.uniform_(0.5, 1.5)
    module = module.half().eval()
    inputs = [(torch.rand(shape) * 2 - 1).half() for shape in shapes]
    text = str(fx.export_and_import(module, *inputs, output_type="linalg-on-tensors"))
    results = copy.deepcopy(module).double()(*(x.double() for x in inputs))
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / "kernel.mlir").write_text(text)
    for index, x in enumerate(inputs):
        np.save(output_directory / f"arg{index}.npy", x.numpy())
    for index, y in enumerate(results if isinstance(results, tuple) else (results,)):
        np.save(output_directory / f"expected{index}.npy", y.detach().float().numpy())


if __name__ == "__main__":
    torch.manual_seed(0)
    for name, (module, shapes) in create_programs().items():
        export_program(Path(__file__).parent / name, module, shapes)
