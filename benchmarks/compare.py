"""Runs the benchmarks beside PyTorch, and writes the tables and the chart of docs/performance.md."""

import argparse
import json
import math
import os
import re
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
STANDARD = {
    "launch": "add of 1,024 f32",
    "add": "2^26 f32",
    "softmax": "rows of 16384 x 4096 f32",
    "layer_norm": "the same, with gain and bias",
    "sum_rows": "the same",
    "roll": "the same, by 3 and 5",
    "matmul_f32": "4096 cubed",
    "matmul_ragged": "f32, 4095 x 4097 x 4093",
    "matmul_f16": "4096 cubed, f32 sums",
    "matmul_bf16": "the same",
    "attention_f16": "4 x 16 heads, 4096 positions, head 64",
    "attention_128": "the same, head 128",
    "attention_causal": "the same, causal",
    "conv2d": "f32, 32 x 128 x 56 x 56, 128 filters of 3 x 3",
    "conv2d_f16": "the same, channels last",
    "minilm_1": "the f32 encoder, 1 x 16 tokens",
    "minilm_32": "the f32 encoder, 32 x 128 tokens",
    "minilm_f16": "the same, in f16",
}
DECODING = {
    "decode_135m": "one token of a Llama of 135M weights",
    "decode_1b": "the same, of 1B",
    "decode_1b_q4": "the same in 4 bits, beside PyTorch's f16",
}
LIBRARY = {
    "sort": "2^24 f32, with indices",
    "cumsum": "2^26 f32",
    "conv2d_data": "the gradient of `conv2d` by its input",
    "conv2d_filter": "and by its filter",
}
BURN = [case for case in STANDARD if case not in ["matmul_bf16", "attention_128", "attention_causal", "conv2d_f16", "minilm_f16"]]
# A user's block kernel, what it is, and the library's case that it stands beside. The others stand beside Triton.
USERS = {
    "product": ("4096 cubed", "matmul_f16"),
    "attend": ("4 x 16 heads, 4096 positions, head 64", "attention_f16"),
    "gated": ("`silu(x w1) * (x w2)`, 2048 x 4096 x 11008", None),
    "paged": ("attention over shuffled pages of 16, head 128", None),
}
# Products of f16 as batch x M x K x N. A `t` is an operand that is stored transposed.
MODELS = {
    "nt:1x1x4096x4096": "Llama 7B, one token",
    "nt:1x16x4096x11008": "Llama 7B, 16 tokens, up",
    "nt:1x32x11008x4096": "Llama 7B, 32 tokens, down",
    "nt:1x64x4096x4096": "Llama 7B, 64 tokens",
    "nt:1x2048x4096x11008": "Llama 7B, a prompt, up",
    "nt:1x8x2048x128256": "Llama 1B, logits",
    "nn:1x1000x768x2304": "GPT-2, queries, keys and values",
    "nt:1x1000x768x50257": "GPT-2, logits",
    "nt:1x128x768x3072": "BERT, one sentence, up",
    "nt:1x512x3072x768": "BERT, one page, down",
    "nt:96x512x64x512": "BERT, scores",
    "nn:96x512x512x64": "BERT, weighted values",
    "nn:1x8192x1024x1024": "BERT large, an input's gradient",
    "tn:1x768x8192x3072": "BERT, a weight's gradient",
    "tt:1x1024x4096x2048": "BERT large, down, transposed",
    "nt:1x4096x384x1536": "MiniLM, up",
    "nt:1x6304x3072x768": "ViT, 32 pictures, down",
    "nt:384x197x64x197": "ViT, scores",
    "nn:384x197x197x64": "ViT, weighted values",
    "nt:1x1500x1280x5120": "Whisper, up",
}
SIDES, ROWS, WIDTHS = [64, 128, 256, 512, 1024, 2048, 4096, 8192], [1, 2, 4, 8, 16], [8, 100, 1000, 10_000, 100_000, 1_000_000]
# Each sweep has its columns' title and values, and for each case the sizes that a value stands for.
SWEEPS = [
    ("Side", SIDES, {case: lambda n: (n, n, n) for case in ["matmul_f32", "matmul_f16"]}),
    ("Rows, by 4096 x 4096", ROWS, {case: lambda m: (m, 4096, 4096) for case in ["matmul_f32", "linear_f32", "linear_f16"]}),
    ("Row length, of 2^25 elements", WIDTHS, {case: lambda n: (2**25 // n, n) for case in ["softmax", "layer_norm", "sum_rows", "roll"]}),
    ("Head size, 4 x 16 x 2048", [32, 64, 128], {case: lambda n: (4, 16, 2048, n) for case in ["attention_f16", "attention_f32"]}),
]
# Sizes for some work, and for ten times as much.
GROWTH = {
    "softmax": [(4096, 4096), (40960, 4096)],
    "matmul_f32": [(1024, 4096, 4096), (10240, 4096, 4096)],
    "matmul_f16": [(1024, 4096, 4096), (10240, 4096, 4096)],
    "attention_f16": [(4, 16, 1024, 64), (4, 16, 3238, 64)],
    "conv2d": [(8, 128, 56, 128), (80, 128, 56, 128)],
    "sort": [(1 << 21,), (10 << 21,)],
    "cumsum": [(1 << 23,), (10 << 23,)],
    "conv2d_data": [(8, 128, 56, 128), (80, 128, 56, 128)],
    "conv2d_filter": [(8, 128, 56, 128), (80, 128, 56, 128)],
    "minilm_32": [(16, 128), (160, 128)],
}
CPU = ["add:4194304", "softmax:1024x4096", "matmul_f32:512x512x512", "conv2d:1x64x56x64", "minilm_1"]


def named(case, sizes):
    return f"{case}:{'x'.join(map(str, sizes))}"


def run(command, cases, check=True, **variables):
    environment = {**os.environ, **variables}
    output = subprocess.run([*map(str, command), *cases], stdout=subprocess.PIPE, text=True, check=check, env=environment).stdout
    return {line["case"]: line for line in map(json.loads, output.splitlines())}


def run_burn(programs):
    """The better time of each build. Fusion drops results that nobody reads, so give a build without it first."""
    best = {}
    for place, program in enumerate(programs):
        cases = [case for case in BURN if place == 0 or case.startswith("minilm")]
        # Autotune takes long and is cached on disk, so it is warmed side by side before any timing.
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda case: run([program], [case], check=False), cases))
        for case in cases:
            for line in run([program], [case], check=False).values():
                best[case] = min(line, best.get(case, line), key=lambda line: line["ms"])
    return best


def table(header, rows):
    return "\n".join("| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows])


def chart(ratios):
    """Bars on a logarithmic axis, from the line where PyTorch stands."""
    place = lambda ratio: 440 + 62 * math.log2(max(ratio, 1 / 32))
    height = 30 * len(ratios) + 70
    parts = [f'<rect width="720" height="{height}" fill="white"/>']
    for ratio in [1 / 16, 1 / 4, 1, 4]:
        parts.append(f'<path d="M{place(ratio)} 30V{height - 30}" stroke="{"#333" if ratio == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{place(ratio)}" y="{height - 14}" text-anchor="middle">{ratio:g}</text>')
    for row, (case, ratio) in enumerate(ratios.items()):
        left, right = sorted([place(1), place(ratio)])
        parts.append(f'<text x="10" y="{52 + 30 * row}">{case}</text>')
        parts.append(f'<rect x="{left:.0f}" y="{40 + 30 * row}" width="{max(right - left, 1):.0f}" height="16" fill="#1f6feb"/>')
        parts.append(f'<text x="{right + 4:.0f}" y="{52 + 30 * row}" font-size="11">{ratio:.2f}</text>')
    parts.append('<text x="10" y="18">Our speed on CUDA over PyTorch\'s. To the right is faster.</text>')
    body = "\n".join(parts)
    return f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 {height}" font-family="sans-serif" font-size="13">\n{body}\n</svg>\n'


def fill(page, section, text):
    pattern = re.compile(f"(<!-- {section} -->\n).*?(<!-- end -->)", re.DOTALL)
    page.write_text(pattern.sub(lambda match: f"{match[1]}{text}\n{match[2]}", page.read_text()))
    print(text, end="\n\n", flush=True)


def ours(options, cases, device="cuda"):
    return run([options.ours.resolve(), "--json"], cases, TENSOR_CORE_DEVICE=device, CUDA_CACHE_DISABLE="1")


def pytorch(cases):
    return run([sys.executable, HERE / "pytorch.py"], cases)


def standard(options):
    cuda, vulkan = ours(options, STANDARD), ours(options, STANDARD, "gpu")
    torch = pytorch(STANDARD)
    ratios = {case: torch[case]["ms"] / cuda[case]["ms"] for case in STANDARD}
    (options.docs / "performance.svg").write_text(chart(ratios))
    if options.burn:
        burn = run_burn([program.resolve() for program in options.burn])
        rows = [[f"`{case}`", f"{burn[case]['ms']:.3g}", f"{cuda[case]['ms']:.3g}"] for case in STANDARD if case in burn]
        print(table(["Case", "Burn, ms", "Ours, ms"], rows))
    rows = [
        [f"`{case}`", STANDARD[case], f"{torch[case]['ms']:.4g}", f"{cuda[case]['ms']:.4g}", f"**{ratio:.2f}**"]
        + [f"{torch[case]['ms'] / vulkan[case]['ms']:.2f}", f"{cuda[case]['error']:.0e}", f"{cuda[case]['first_ms'] / 1e3:.2f}"]
        for case, ratio in ratios.items()
    ]
    return table(["Case", "Work", "PyTorch, ms", "CUDA, ms", "CUDA", "Vulkan", "Our error", "First result, s"], rows)


def beside(cases, times, torch):
    rows = [[f"`{case}`", work, f"{torch[case]['ms']:.4g}", f"{times[case]['ms']:.4g}", f"**{torch[case]['ms'] / times[case]['ms']:.2f}**"] for case, work in cases.items()]
    return table(["Case", "Work", "PyTorch, ms", "Ours, ms", "Ratio"], rows)


def decoding(options):
    torch = pytorch(["decode_135m", "decode_1b"])
    return beside(DECODING, ours(options, DECODING), {**torch, "decode_1b_q4": torch["decode_1b"]})


def library(options):
    return beside(LIBRARY, ours(options, LIBRARY), pytorch(LIBRARY))


def host(options):
    cost = ours(options, ["host_cost"], "gpu")["host_cost"]
    costs = [("Raw wgpu", "wgpu_us", cost["wgpu_allocations"]), ("Ours, in a stream", "us", cost["allocations"]), ("Ours, the first 2,048 after a wait", "after_wait_us", "")]
    rows = [[name, f"{cost[key]:.2f}", f"{cost[key] / cost['wgpu_us']:.2f}", allocations] for name, key, allocations in costs]
    return table(["A warm launch", "Host time, µs", "Over raw wgpu", "Allocations"], rows)


def users(options):
    times = ours(options, [*USERS, *(library for _, library in USERS.values() if library)])
    triton = run([sys.executable, HERE / "triton_peers.py"], [case for case, (_, library) in USERS.items() if not library])
    rows = []
    for case, (work, library) in USERS.items():
        name, peer = (f"`{library}`", times[library]) if library else (f"Triton: {triton[case]['settings']}", triton[case])
        rows.append([f"`{case}`", work, f"{times[case]['ms']:.3g}", name, f"{peer['ms']:.3g}", f"**{peer['ms'] / times[case]['ms']:.2f}**"])
    return table(["Case", "Work", "Time, ms", "Beside", "Its time, ms", "Ratio"], rows)


def headline(options):
    own, torch = ours(options, ["product"])["product"], pytorch(["matmul_f16"])["matmul_f16"]
    triton = run([sys.executable, HERE / "triton_peers.py"], ["product"])["product"]
    peers = [("The README's kernel", own), ("PyTorch", torch), (f"Triton: {triton['settings']}", triton)]
    return table(["f16, 4096 cubed", "Time, ms", "Ratio"], [[name, f"{line['ms']:.3f}", f"{torch['ms'] / line['ms']:.2f}"] for name, line in peers])


def cpu(options):
    """PyTorch is at its best when its memory is not given back to the system between calls."""
    keeps_memory = {"MALLOC_TRIM_THRESHOLD_": str(1 << 31), "MALLOC_MMAP_MAX_": "0"}
    one_core = ["taskset", "--cpu-list", min(os.sched_getaffinity(0)), options.ours.resolve(), "--json"]
    sides = [
        lambda: run([sys.executable, HERE / "pytorch.py", "--cpu"], CPU, **keeps_memory),
        lambda: ours(options, CPU, "native"),
        lambda: run(one_core, CPU, TENSOR_CORE_DEVICE="native"),
    ]
    # A virtual machine's cores come and go, so the sides take turns, and each counts at its best.
    rounds = [[side() for side in sides] for _ in range(4)]
    times = {case: [min(lines[case]["ms"] for lines in turns) for turns in zip(*rounds)] for case in CPU}
    rows = [[f"`{case}`", f"{peer:.3g}", f"{own:.3g}", f"**{peer / own:.2f}**", f"{alone / own:.2f}"] for case, (peer, own, alone) in times.items()]
    return table(["Case", "PyTorch, ms", "Ours, ms", "Ratio", "Our gain over one core"], rows)


def models(options):
    names = [f"batched_{case}" for case in MODELS]
    times, torch = ours(options, names), pytorch(names)
    ratios = [torch[name]["ms"] / times[name]["ms"] for name in names]
    rows = [
        [MODELS[case], f"`{case}`", f"{1e3 * torch[name]['ms']:.1f}", f"{1e3 * times[name]['ms']:.1f}", f"{ratio:.2f}"]
        for case, name, ratio in zip(MODELS, names, ratios)
    ]
    rows.append(["Geometric mean", "", "", "", f"**{statistics.geometric_mean(ratios):.2f}**"])
    return table(["Product", "Layout and sizes", "PyTorch, µs", "Ours, µs", "Ratio"], rows)


def sweeps(options):
    names = [named(case, sizes(value)) for _, values, cases in SWEEPS for case, sizes in cases.items() for value in values]
    times, torch = ours(options, names), pytorch(names)
    cell = lambda name: f"{torch[name]['ms'] / times[name]['ms']:.2f} ({times[name]['ms']:.3g})"
    return "\n\n".join(
        table([title, *values], [[f"`{case}`", *(cell(named(case, sizes(value))) for value in values)] for case, sizes in cases.items()])
        for title, values, cases in SWEEPS
    )


def growth(options):
    times, rows = ours(options, [named(case, sizes) for case, pair in GROWTH.items() for sizes in pair]), []
    for case, pair in GROWTH.items():
        small, large = (times[named(case, sizes)] for sizes in pair)
        change = lambda key: f"{small[key]:.3g} to {large[key]:.4g} ({large[key] / small[key]:.1f} times)"
        rows.append([f"`{case}`", " to ".join("x".join(map(str, sizes)) for sizes in pair), change("ms"), change("mib")])
    return table(["Case", "Sizes", "Time, ms", "Device memory, MiB"], rows)


def main():
    sections = {section.__name__: section for section in [standard, decoding, library, host, headline, users, models, sweeps, growth, cpu]}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ours", type=Path, default=HERE / "../target/release/benchmarks")
    parser.add_argument("--burn", type=Path, nargs="*", default=[], help="builds of benchmarks/burn, to measure it too")
    parser.add_argument("--docs", type=Path, default=HERE / "../docs")
    parser.add_argument("--only", nargs="+", choices=sections, default=sections, help="the tables to measure")
    options = parser.parse_args()
    for program in [options.ours, *options.burn]:
        if not program.exists():
            sys.exit(f"{program} is missing; docs/performance.md says how to build it")
    for name in options.only:
        fill(options.docs / "performance.md", name, sections[name](options))


if __name__ == "__main__":
    main()
