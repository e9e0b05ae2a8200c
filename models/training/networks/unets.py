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


def _pooled(x: Tensor) -> Tensor:
    """As max_pool2d, which is three times slower because it also notes where each maximum was."""
    rows = torch.maximum(x[:, :, ::2], x[:, :, 1::2])
    return torch.maximum(rows[:, :, :, ::2], rows[:, :, :, 1::2])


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
        second = self.down2(_pooled(first))
        third = self.down3(_pooled(second))
        x = self.dropout(self.down4(_pooled(third)))
        x = self.up3(self.double3(x) + third)
        x = self.up2(self.double2(x) + second)
        return self.last(self.up1(self.double1(x) + first))


def slices(volumes: Tensor, axis: int, which: Tensor, context: list[int]) -> Tensor:
    """Slices across an axis, each with those at the `context` offsets from it as more channels."""
    return _with_context(volumes.movedim(axis, 1), which, context)


def _with_context(stack: Tensor, which: Tensor, context: list[int]) -> Tensor:
    near = which[:, None] + torch.tensor(context, device=which.device)
    planes = stack.index_select(1, near.clamp(0, stack.size(1) - 1).flatten())
    return planes.reshape(stack.size(0) * len(which), -1, stack.size(3), stack.size(4))


def _interleaved(planes: Tensor) -> Tensor:
    """With a plane after each, on a cubic through its four neighbours."""
    ends = torch.cat([planes[:, :1], planes, planes[:, -1:], planes[:, -1:]], 1).float()
    between = (9 * (ends[:, 1:-2] + ends[:, 2:-1]) - ends[:, :-3] - ends[:, 3:]) / 16
    return torch.stack([planes, between.type_as(planes)], 2).flatten(1, 2)


class Slicewise(nn.Module):
    """Runs a 2D network on the slices across each of `axes`, and averages the logits. If `halved`,
    it takes every other slice and interpolates the rest. Of those that it takes, it looks at every
    `stride`th first, and skips those between two that show nothing."""

    def __init__(
        self,
        network: nn.Module,
        axes: list[int],
        context: list[int],
        stride: int = 1,
        halved: bool = False,
    ):
        super().__init__()
        self.network, self.axes, self.context = network, axes, context
        self.stride, self.halved = stride, halved
        self.nothing_below = -4.0  # a probability of 2%

    def forward(self, volumes: Tensor) -> Tensor:
        total = torch.zeros_like(volumes[:, :1])
        for axis in self.axes:
            logits = self._across(volumes.movedim(axis, 1).contiguous())
            total.add_((_interleaved(logits) if self.halved else logits).movedim(1, axis))
        return total / len(self.axes)

    def _across(self, stack: Tensor) -> Tensor:
        step = 2 if self.halved else 1
        every = torch.arange(stack.size(1) // step, device=stack.device)
        looked = self._run(stack, step * every[:: self.stride])
        shows = looked.amax([0, 2, 3, 4]) >= self.nothing_below
        before = every.div(self.stride, rounding_mode="floor")
        after = (before + 1).clamp(max=len(shows) - 1)
        rest = every[(shows[before] | shows[after]) & (every % self.stride != 0)]
        logits = looked.index_select(1, before)
        if len(rest) > 0:
            logits.index_copy_(1, rest, self._run(stack, step * rest))
        return logits

    def _run(self, stack: Tensor, which: Tensor) -> Tensor:
        # A few slices at a time stay in a processor's cache; a GPU wants them all.
        parts = which.split(len(which) if stack.is_cuda else 8)
        logits = [self.network(_with_context(stack, part, self.context)) for part in parts]
        return torch.cat([part.unflatten(0, [stack.size(0), -1]) for part in logits], 1)


class Block(Foldable):
    def __init__(self, before: int, after: int, stride: int = 1, side: int = 3):
        super().__init__()
        self.convolution = nn.Conv3d(before, after, side, stride, 1, bias=False)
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


class StridedUNet3D(nn.Module):
    """Works at half the input's resolution, which holds smooth surfaces at a fraction of the cost.
    Its last layer places them between its own voxels."""

    def __init__(self, channels: int, widths: tuple[int, ...], outputs: int):
        super().__init__()
        width = widths[0]
        last = nn.ConvTranspose3d(width, outputs, 4, 2, 1)
        assert last.bias is not None
        nn.init.constant_(last.bias, -5)
        first = Block(channels, width, 2, 4), Block(width, width)
        self.layers = nn.Sequential(*first, Level(widths), Block(width, width), last)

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
