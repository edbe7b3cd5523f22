// Has Chromium compile the files that TENSOR_CORE_DUMP_WGSL has saved.

import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import { join } from "node:path";

/** naga accepts this. */
const DIVERGENT_BARRIER = `
  @compute @workgroup_size(2)
  fn main(@builtin(local_invocation_index) me: u32) { if me == 0 { workgroupBarrier(); } }`;

/** Runs in the page, and gives the errors in `code`. */
async function compile(code) {
  globalThis.device ??= await (await navigator.gpu.requestAdapter()).requestDevice();
  globalThis.device.pushErrorScope("validation");
  globalThis.device.createShaderModule({ code });
  return (await globalThis.device.popErrorScope())?.message ?? "";
}

export async function checkShaders(open, folder) {
  const files = await readdir(folder);
  assert(files.length > 0, `${folder} has no shaders`);
  const page = await open("page.js");
  let refused = 0;
  for (const file of files) {
    const errors = await page.run(compile, await readFile(join(folder, file), "utf8"));
    if (errors) {
      console.log(`${file}: ${errors}`);
      refused++;
    }
  }
  // Last, since a device that has been lost on the way accepts anything.
  assert.match(await page.run(compile, DIVERGENT_BARRIER), /uniform control flow/);
  await page.close();
  assert(refused === 0, `${refused} of ${files.length} were refused`);
  return `${files.length} compile`;
}
