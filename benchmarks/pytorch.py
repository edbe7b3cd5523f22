"""The benchmark cases in PyTorch: on CUDA with TF32 off, or with `--cpu` on the CPU. Prints a JSON line for each case named.

Single ops run eagerly. The encoder takes the better of that and a CUDA graph. The decoder is compiled, in a graph.
"""

import json
import math
import statistics
import sys
import time

import torch
import torch.nn.functional as functional

DEVICE = "cpu" if "--cpu" in sys.argv else "cuda"
synchronize = getattr(torch, DEVICE).synchronize
torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.allow_tf32 = False
torch.set_grad_enabled(False)


def normal(*shape, dtype=torch.float32):
    return torch.randn(*shape, device=DEVICE, dtype=dtype)


def bound(function, *arguments, **options):
    return lambda: function(*arguments, **options)


def add(length):
    return bound(torch.add, normal(length), normal(length))


def matmul(dtype):
    return lambda m, k, n: bound(torch.matmul, normal(m, k, dtype=dtype), normal(k, n, dtype=dtype))


def linear(dtype):
    return lambda m, k, n: bound(functional.linear, normal(m, k, dtype=dtype), normal(n, k, dtype=dtype))


def batched(turns_a, turns_b):
    def operand(batch, rows, columns, turns):
        stored = normal(batch, *((columns, rows) if turns else (rows, columns)), dtype=torch.float16).squeeze(0)
        return stored.mT if turns else stored

    return lambda batch, m, k, n: bound(torch.matmul, operand(batch, m, k, turns_a), operand(batch, k, n, turns_b))


def attention(dtype, **options):
    return lambda *shape: bound(functional.scaled_dot_product_attention, *(normal(*shape, dtype=dtype) for _ in "qkv"), **options)


def conv2d(dtype, layout):
    def make(batch, channels, side, filters):
        shapes = [(batch, channels, side, side), (filters, channels, 3, 3)]
        return bound(functional.conv2d, *(normal(*shape, dtype=dtype).to(memory_format=layout) for shape in shapes), padding=1)

    return make


def gradient(function, by_input):
    def make(batch, channels, side, filters):
        x, weight, slope = normal(batch, channels, side, side), normal(filters, channels, 3, 3), normal(batch, filters, side, side)
        return bound(function, *((x.shape, weight) if by_input else (x, weight.shape)), slope, padding=1)

    return make


def minilm(dtype):
    def make(batch, tokens):
        from transformers import BertConfig, BertModel

        config = BertConfig(hidden_size=384, num_hidden_layers=6, num_attention_heads=12, intermediate_size=1536)
        model = BertModel(config, add_pooling_layer=False).to(DEVICE, dtype).eval()
        ids = torch.randint(config.vocab_size, (batch, tokens), device=DEVICE)
        eager = bound(model, input_ids=ids)
        return eager if DEVICE == "cpu" else min([eager, graphed(eager)], key=milliseconds)

    return make


def decode(layers, width, heads, groups, inner, vocabulary, room, position):
    """One greedy token of a Llama in f16, with merged projections, compiled, in a CUDA graph and read back."""

    def matrix(rows, columns):
        return normal(rows, columns, dtype=torch.float16) * columns**-0.5

    def gain():
        return normal(width, dtype=torch.float16)

    def cache():
        return normal(1, groups, room, 64, dtype=torch.float16)

    def norm(x, gain):
        return functional.rms_norm(x, (width,), gain, 1e-5)

    words, last_gain = matrix(vocabulary, width), gain()
    stack = [
        (gain(), matrix((heads + 2 * groups) * 64, width), matrix(width, heads * 64), gain(), matrix(2 * inner, width), matrix(width, inner), cache(), cache())
        for _ in range(layers)
    ]
    angles = torch.arange(room, device="cuda")[:, None] * 1e4 ** (-torch.arange(32, device="cuda") / 32)
    cosines, sines, places = angles.cos().half(), angles.sin().half(), torch.arange(room, device="cuda")

    def turned(x, at):
        a, b = x.chunk(2, -1)
        return torch.cat([a * cosines[at] - b * sines[at], b * cosines[at] + a * sines[at]], -1)

    def layer(x, at, first_gain, qkv, output, second_gain, gate_up, down, keys, values):
        q, k, v = functional.linear(norm(x, first_gain), qkv).view(1, -1, 1, 64).split([heads, groups, groups], 1)
        keys[:, :, at], values[:, :, at] = turned(k, at), v
        q = turned(q, at).view(1, groups, -1, 64)
        context = functional.scaled_dot_product_attention(q, keys, values, (places <= at).view(1, 1, 1, -1))
        x = x + functional.linear(context.reshape(1, -1), output)
        gate, up = functional.linear(norm(x, second_gain), gate_up).chunk(2, -1)
        return x + functional.linear(functional.silu(gate) * up, down)

    token, at = torch.tensor([17], device="cuda"), torch.tensor([position], device="cuda")
    chosen = torch.zeros_like(token)

    def compiled(**options):
        torch.compiler.reset()
        # One layer is compiled for all, which takes seconds in place of minutes.
        block = torch.compile(layer, fullgraph=True, dynamic=False, options=options)
        head = torch.compile(lambda x: functional.linear(norm(x, last_gain), words).argmax(-1), dynamic=False, options=options)

        def step():
            x = words[token]
            for weights in stack:
                x = block(x, at, *weights)
            chosen.copy_(head(x))

        replay = graphed(step)
        return lambda: (replay(), chosen.item())

    # With the search, a product of one row becomes a reduction of Triton's, fused with its neighbours.
    return min([compiled(), compiled(coordinate_descent_tuning=True)], key=milliseconds)


def graphed(call):
    """A replay of `call`, which must have run before it is captured."""
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):
            call()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        call()
    # The graph doesn't keep the model's weights alive.
    return lambda _alive=call: graph.replay()


ROWS, CUBE = (16384, 4096), (4096, 4096, 4096)
CASES = {
    "launch": (add, (1024,)),
    "add": (add, (1 << 26,)),
    "softmax": (lambda *shape: bound(torch.softmax, normal(*shape), -1), ROWS),
    "layer_norm": (lambda m, n: bound(functional.layer_norm, normal(m, n), (n,), normal(n), normal(n)), ROWS),
    "sum_rows": (lambda *shape: bound(torch.sum, normal(*shape), -1), ROWS),
    "roll": (lambda *shape: bound(torch.roll, normal(*shape), (3, 5), (0, 1)), ROWS),
    "matmul_f32": (matmul(torch.float32), CUBE),
    "matmul_ragged": (matmul(torch.float32), (4095, 4097, 4093)),
    "matmul_f16": (matmul(torch.float16), CUBE),
    "attention_f16": (attention(torch.float16), (4, 16, 4096, 64)),
    "matmul_bf16": (matmul(torch.bfloat16), CUBE),
    "attention_128": (attention(torch.float16), (4, 16, 4096, 128)),
    "attention_causal": (attention(torch.float16, is_causal=True), (4, 16, 4096, 128)),
    "conv2d": (conv2d(torch.float32, torch.contiguous_format), (32, 128, 56, 128)),
    "conv2d_f16": (conv2d(torch.float16, torch.channels_last), (32, 128, 56, 128)),
    "minilm_1": (minilm(torch.float32), (1, 16)),
    "minilm_32": (minilm(torch.float32), (32, 128)),
    "minilm_f16": (minilm(torch.float16), (32, 128)),
    "decode_135m": (decode, (30, 576, 9, 3, 1536, 49152, 256, 192)),
    "decode_1b": (decode, (16, 2048, 32, 8, 8192, 128256, 256, 192)),
    "sort": (lambda length: bound(torch.sort, normal(length), stable=True), (1 << 24,)),
    "cumsum": (lambda length: bound(torch.cumsum, normal(length), 0), (1 << 26,)),
    "conv2d_data": (gradient(torch.nn.grad.conv2d_input, True), (32, 128, 56, 128)),
    "conv2d_filter": (gradient(torch.nn.grad.conv2d_weight, False), (32, 128, 56, 128)),
    **{f"batched_{a}{b}": (batched(a == "t", b == "t"), (1, *CUBE)) for a in "nt" for b in "nt"},
    "linear_f32": (linear(torch.float32), (16, 4096, 4096)),
    "linear_f16": (linear(torch.float16), (16, 4096, 4096)),
    "attention_f32": (attention(torch.float32), (4, 16, 1024, 64)),
}


def batch_seconds(call, calls):
    synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        call()
    synchronize()
    return (time.perf_counter() - start) / calls


def milliseconds(call):
    """The median of 7 batches of about 30 ms, as in the Rust program."""
    calls = 1
    for _ in range(4):
        calls = min(math.ceil(0.03 / batch_seconds(call, calls)), 20_000)
    return 1e3 * statistics.median(batch_seconds(call, calls) for _ in range(7))


if __name__ == "__main__":
    for case in (argument for argument in sys.argv[1:] if argument != "--cpu"):
        name, _, sizes = case.partition(":")
        make, standard = CASES[name]
        call = make(*(map(int, sizes.split("x")) if sizes else standard))
        print(json.dumps({"case": case, "ms": milliseconds(call)}), flush=True)
