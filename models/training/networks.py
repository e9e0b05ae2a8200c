"""The networks. Each takes [N, C, Z, Y, X] and gives logits of the same extent."""

import copy

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval


class Foldable(nn.Module):
    def folded(self) -> nn.Module:
        """The same layer for inference, with its normalisation merged into its convolution."""
        raise NotImplementedError


class Residual(Foldable):
    """The residual element of Umapathy et al.: a 3 x 3 and a 1 x 1 convolution, summed."""

    def __init__(self, before: int, after: int):
        super().__init__()
        self.wide = nn.Conv2d(before, after, 3, padding=1)
        self.skip = nn.Conv2d(before, after, 1)
        self.norm = nn.BatchNorm2d(after, eps=1e-3)

    def summed(self) -> tuple[Tensor, Tensor]:
        """Both convolutions as one, which gives the same result in half the passes."""
        assert self.wide.bias is not None and self.skip.bias is not None
        weight = self.wide.weight + functional.pad(self.skip.weight, (1, 1, 1, 1))
        return weight, self.wide.bias + self.skip.bias

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(functional.conv2d(x, *self.summed(), padding=1)).relu_()

    def folded(self) -> nn.Module:
        convolution = copy.deepcopy(self.wide)
        convolution.weight, convolution.bias = (nn.Parameter(t) for t in self.summed())
        return nn.Sequential(fuse_conv_bn_eval(convolution, self.norm), nn.ReLU(inplace=True))


class Doubling(nn.Module):
    """A transposed convolution with the alignment that Keras gives it."""

    def __init__(self, before: int, after: int):
        super().__init__()
        self.convolution = nn.ConvTranspose2d(before, after, 3, stride=2)

    def forward(self, x: Tensor) -> Tensor:
        """As a 2 x 2 convolution for each of the four output phases, which is many times faster."""
        bias = self.convolution.bias
        assert bias is not None
        taps = functional.pad(self.convolution.weight, (0, 1, 0, 1))
        taps = taps.unflatten(3, [2, 2]).unflatten(2, [2, 2]).flip(2, 4)
        weight = taps.permute(3, 5, 1, 0, 2, 4).flatten(0, 2)
        phases = functional.conv2d(x, weight, bias.repeat(4), padding=1)[:, :, :-1, :-1]
        phases = phases.permute(0, 2, 3, 1).unflatten(3, [2, -1]).transpose(2, 3)
        return phases.reshape(x.size(0), 2 * x.size(2), 2 * x.size(3), -1).permute(0, 3, 1, 2)


class MResUNet2D(nn.Module):
    """MRes-UNET2D. The published one has one input channel, and its narrowest layer has 4."""

    def __init__(self, channels: int, narrowest: int):
        super().__init__()

        def pair(before: int, middle: int, after: int) -> nn.Module:
            middle, after = max(middle, narrowest), max(after, narrowest)
            return nn.Sequential(Residual(before, middle), Residual(middle, after))

        self.down1, self.down2 = pair(channels, 8, 16), pair(16, 16, 32)
        self.down3, self.down4 = pair(32, 32, 64), pair(64, 64, 128)
        self.dropout = nn.Dropout(0.1)
        self.double3 = nn.Sequential(Doubling(128, 64), Residual(64, 64))
        self.up3, self.double2 = pair(64, 32, 32), Doubling(32, 32)
        self.up2, self.double1 = pair(32, 16, 16), Doubling(16, 16)
        self.up1, self.last = pair(16, 8, 4), nn.Conv2d(narrowest, 1, 1)

    def forward(self, x: Tensor) -> Tensor:
        first = self.down1(x.contiguous(memory_format=torch.channels_last))
        second = self.down2(functional.max_pool2d(first, 2))
        third = self.down3(functional.max_pool2d(second, 2))
        x = self.dropout(self.down4(functional.max_pool2d(third, 2)))
        x = self.up3(self.double3(x) + third)
        x = self.up2(self.double2(x) + second)
        return self.last(self.up1(self.double1(x) + first))


def slices(volumes: Tensor, axis: int, which: Tensor, context: list[int]) -> Tensor:
    """Slices across an axis, each with those at the `context` offsets from it as more channels."""
    stack = volumes.movedim(axis, 1).movedim(2, 4)
    near = [stack[:, (which + offset).clamp(0, stack.size(1) - 1)] for offset in context]
    return torch.cat(near, 4).flatten(0, 1).permute(0, 3, 1, 2)


class Slicewise(nn.Module):
    """Runs a 2D network on every slice across each of `axes`, and averages the logits."""

    def __init__(self, network: nn.Module, axes: list[int], context: list[int]):
        super().__init__()
        self.network, self.axes, self.context = network, axes, context

    def forward(self, volumes: Tensor) -> Tensor:
        total = torch.zeros_like(volumes[:, :1])
        for axis in self.axes:
            count = volumes.size(axis)
            # A few slices at a time stay in a processor's cache; a GPU wants them all.
            for start in range(0, count, count if volumes.is_cuda else 8):
                length = count if volumes.is_cuda else min(8, count - start)
                which = torch.arange(start, start + length, device=volumes.device)
                logits = self.network(slices(volumes, axis, which, self.context))
                logits = logits.unflatten(0, [volumes.size(0), length]).movedim(1, axis)
                total.narrow(axis, start, length).add_(logits)
        return total / len(self.axes)


class Block(Foldable):
    def __init__(self, before: int, after: int, stride: int = 1):
        super().__init__()
        self.convolution = nn.Conv3d(before, after, 3, stride, 1, bias=False)
        self.norm = nn.BatchNorm3d(after)

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(self.convolution(x)).relu_()

    def folded(self) -> nn.Module:
        return nn.Sequential(fuse_conv_bn_eval(self.convolution, self.norm), nn.ReLU(inplace=True))


class Level(nn.Module):
    """Adds to its input what a network at half the resolution makes of it."""

    def __init__(self, widths: tuple[int, ...]):
        super().__init__()
        outer, inner = widths[:2]
        self.down = nn.Sequential(Block(outer, inner, 2), Block(inner, inner))
        self.deeper = Level(widths[1:]) if len(widths) > 2 else Block(inner, inner)
        self.enlarge = nn.ConvTranspose3d(inner, outer, 2, 2)
        self.merge = Block(outer, outer)

    def forward(self, x: Tensor) -> Tensor:
        return self.merge(x + self.enlarge(self.deeper(self.down(x))))


class UNet3D(nn.Module):
    """Sides must be multiples of two for each width after the first."""

    def __init__(self, channels: int, widths: tuple[int, ...], outputs: int):
        super().__init__()
        last = nn.Conv3d(widths[0], outputs, 1)
        assert last.bias is not None
        nn.init.constant_(last.bias, -4)  # most voxels are background
        self.layers = nn.Sequential(Block(channels, widths[0]), Level(widths), last)

    def forward(self, x: Tensor) -> Tensor:
        return self.layers(x.contiguous(memory_format=torch.channels_last_3d))


def channels_last(network: nn.Module) -> nn.Module:
    layouts = {4: torch.channels_last, 5: torch.channels_last_3d}
    for parameter in network.parameters():
        if parameter.dim() in layouts:
            parameter.data = parameter.data.contiguous(memory_format=layouts[parameter.dim()])
    return network


def fold(network: nn.Module) -> nn.Module:
    """Folds each layer, in place."""
    for name, child in network.eval().named_children():
        setattr(network, name, child.folded() if isinstance(child, Foldable) else fold(child))
    return network
