"""The cases `product`, `gated` and `paged` in Triton. Prints a JSON line for each case named, with the settings that won."""

import json
import sys

import torch
import triton
import triton.language as tl
from triton.tools.tensor_descriptor import TensorDescriptor

from pytorch import milliseconds, normal


@triton.jit
def corner(block, down, across, ROWS: tl.constexpr, COLUMNS: tl.constexpr):
    """Blocks go in bands of 16 rows, so that their factors stay in the cache."""
    first = block // (16 * across) * 16
    height, place = min(16, down - first), block % (16 * across)
    return (first + place % height) * ROWS, place // height * COLUMNS


@triton.jit
def plain_product(a, b, c, M, N, K, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    down, across = tl.cdiv(M, ROWS), tl.cdiv(N, COLUMNS)
    for block in tl.range(tl.program_id(0), down * across, tl.num_programs(0), flatten=True):
        top, left = corner(block, down, across, ROWS, COLUMNS)
        sums = tl.zeros((ROWS, COLUMNS), tl.float32)
        for step in range(0, K, DEPTH):
            sums = tl.dot(a.load([top, step]), b.load([step, left]), sums)
        c.store([top, left], sums.to(tl.float16))


def product(m=4096, k=4096, n=4096):
    """With TMA, and with workgroups that persist or don't."""
    a, b, c = (normal(*shape, dtype=torch.float16) for shape in [(m, k), (k, n), (m, n)])
    multiprocessors = torch.cuda.get_device_properties().multi_processor_count
    for rows, columns, warps, stages in [(128, 256, 8, 3), (128, 256, 8, 4), (128, 128, 4, 4)]:
        maps = [TensorDescriptor.from_tensor(*pair) for pair in zip([a, b, c], [[rows, 64], [64, columns], [rows, columns]])]
        for grid in [multiprocessors, triton.cdiv(m, rows) * triton.cdiv(n, columns)]:
            call = lambda: plain_product[grid,](*maps, m, n, k, rows, columns, 64, num_warps=warps, num_stages=stages)
            yield f"{rows} x {columns} x 64, {warps} warps, {stages} stages, {grid} workgroups", call, c[-8:], lambda: a[-8:].float() @ b.float()


@triton.jit
def gated_product(x, gate, up, y, M, N, K, ROWS: tl.constexpr, COLUMNS: tl.constexpr, DEPTH: tl.constexpr):
    down, across = tl.cdiv(M, ROWS), tl.cdiv(N, COLUMNS)
    for block in tl.range(tl.program_id(0), down * across, tl.num_programs(0), flatten=True):
        top, left = corner(block, down, across, ROWS, COLUMNS)
        gates, ups = tl.zeros((ROWS, COLUMNS), tl.float32), tl.zeros((ROWS, COLUMNS), tl.float32)
        for step in range(0, K, DEPTH):
            inputs = x.load([top, step])
            gates = tl.dot(inputs, gate.load([left, step]).T, gates)
            ups = tl.dot(inputs, up.load([left, step]).T, ups)
        y.store([top, left], (gates * tl.sigmoid(gates) * ups).to(tl.float16))


def gated(m=2048, k=4096, n=11008):
    """With TMA, and with workgroups that persist or don't."""
    x, gate, up, y = (normal(*shape, dtype=torch.float16) for shape in [(m, k), (n, k), (n, k), (m, n)])
    multiprocessors = torch.cuda.get_device_properties().multi_processor_count
    for rows, columns, warps, stages in [(128, 128, 8, 3), (128, 128, 8, 4), (128, 64, 4, 3)]:
        boxes = [[rows, 64], [columns, 64], [columns, 64], [rows, columns]]
        maps = [TensorDescriptor.from_tensor(*pair) for pair in zip([x, gate, up, y], boxes)]
        for grid in [multiprocessors, triton.cdiv(m, rows) * triton.cdiv(n, columns)]:
            call = lambda: gated_product[grid,](*maps, m, n, k, rows, columns, 64, num_warps=warps, num_stages=stages)
            expected = lambda: torch.nn.functional.silu(x[-8:].float() @ gate.float().T) * (x[-8:].float() @ up.float().T)
            yield f"{rows} x {columns} x 64, {warps} warps, {stages} stages, {grid} workgroups", call, y[-8:], expected


@triton.jit
def attend_to_pages(
    q, k, v, pages, out, scale, positions, HEADS: tl.constexpr, HEAD: tl.constexpr, QUERIES: tl.constexpr, KEYS: tl.constexpr
):
    batch, head = tl.program_id(2), tl.program_id(1)
    columns = head * HEAD + tl.arange(0, HEAD)[None, :]
    rows = (batch * positions + tl.program_id(0) * QUERIES + tl.arange(0, QUERIES))[:, None] * (HEADS * HEAD) + columns
    query = tl.load(q + rows)
    peak, total = tl.full((QUERIES,), -float("inf"), tl.float32), tl.zeros((QUERIES,), tl.float32)
    sums = tl.zeros((QUERIES, HEAD), tl.float32)
    for first in range(0, positions, KEYS):
        keys = first + tl.arange(0, KEYS)
        stored = (tl.load(pages + batch * (positions // 16) + keys // 16) * 16 + keys % 16)[:, None] * (HEADS * HEAD) + columns
        scores = tl.dot(query, tl.load(k + stored).T)
        most = tl.maximum(peak, tl.max(scores, 1) * scale)
        weights, shrink = tl.exp2(scores * scale - most[:, None]), tl.exp2(peak - most)
        total = total * shrink + tl.sum(weights, 1)
        sums = tl.dot(weights.to(tl.float16), tl.load(v + stored), sums * shrink[:, None])
        peak = most
    tl.store(out + rows, (sums / total[:, None]).to(tl.float16))


def paged(batch=4, heads=16, positions=4096, head=128):
    """Without masks, so the positions must be a multiple of 128."""
    q, k, v, out = (normal(batch, positions, heads, head, dtype=torch.float16) for _ in range(4))
    pages = torch.randperm(batch * positions // 16, device="cuda", dtype=torch.int32)
    last = lambda x: x.view(-1, 16, heads, head)[pages.view(batch, -1)[-1]].view(positions, heads, head)[:, -1].float()
    expected = lambda: torch.softmax(q[-1, -8:, -1].float() @ last(k).T * head**-0.5, -1) @ last(v)
    for queries, keys, warps, stages in [(128, 128, 8, 3), (128, 128, 8, 5), (128, 64, 8, 3), (128, 64, 8, 5), (64, 64, 4, 3), (64, 64, 4, 5)]:
        arguments = q, k, v, pages, out, 1.44269504 * head**-0.5, positions, heads, head, queries, keys
        call = lambda: attend_to_pages[positions // queries, heads, batch](*arguments, num_warps=warps, num_stages=stages)
        yield f"{queries} queries, {keys} keys, {warps} warps, {stages} stages", call, out[-1, -8:, -1], expected


def timed(variants):
    for settings, call, found, expected in variants:
        found.zero_()
        try:
            call()
        except triton.OutOfResources:
            continue
        wanted = expected()
        assert (found - wanted).norm() < 1e-3 * wanted.norm(), f"wrong with {settings}"
        yield milliseconds(call), settings


if __name__ == "__main__":
    for case in sys.argv[1:]:
        ms, settings = min(timed({"product": product, "gated": gated, "paged": paged}[case]()))
        print(json.dumps({"case": case, "ms": ms, "settings": settings}), flush=True)
