// Runs the tests and the demo in headless Chromium, and has it compile a folder of shaders.
//
//     node web/check/main.mjs SITE [SHADERS]
//
// SITE is what `bundle --tests` builds. It gets a screenshot of the demo, `demo.png`.

import { SWIFTSHADER, withChromium } from "./chromium.mjs";
import { checkDemo, checkExplanation } from "./demo.mjs";
import { checkShaders } from "./shaders.mjs";
import { runTests } from "./tests.mjs";

const [site, shaders] = process.argv.slice(2);
if (!site) throw new Error("usage: node web/check/main.mjs SITE [SHADERS]");

async function step(name, work) {
  const start = performance.now();
  const outcome = await work().catch((error) => {
    process.exitCode = 1;
    return `FAILED: ${error.message}`;
  });
  console.log(`${name} (${((performance.now() - start) / 1000).toFixed(0)} s): ${outcome}`);
}

const needsNoGpu = (test) => test.startsWith("without_webgpu");

await withChromium(site, SWIFTSHADER, async (open) => {
  await step("tests", () => runTests(open, (test) => !needsNoGpu(test)));
  await step("demo", () => checkDemo(open, `${site}/demo.png`));
  if (shaders) await step("shaders", () => checkShaders(open, shaders));
});
await withChromium(site, ["--disable-gpu"], async (open) => {
  await step("tests without an adapter", () => runTests(open, needsNoGpu));
  await step("tests without the API", () =>
    runTests(open, needsNoGpu, () => delete Navigator.prototype.gpu),
  );
  await step("demo without WebGPU", () => checkExplanation(open, `${site}/no-webgpu.png`));
});
