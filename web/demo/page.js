import init, { Demo } from "./demo.js";

/** The path tracer takes more paths until a frame takes about this long. */
const BUDGET_MS = 12;
const MOST_SAMPLES = 256;

const element = (id) => document.getElementById(id);

async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

async function animate(demo) {
  const { width, height } = element("spheres");
  const context = element("spheres").getContext("2d");
  let samples = 1;
  for (let frame = 1; ; frame++) {
    const seconds = (await new Promise(requestAnimationFrame)) / 1000;
    const spraying = await timed(() => demo.spray());
    const tracing = await timed(async () => {
      const pixels = new Uint8ClampedArray((await demo.trace(width, height, samples, seconds)).buffer);
      context.putImageData(new ImageData(pixels, width, height), 0, 0);
    });
    const paths = samples === 1 ? "1 path" : `${samples} paths`;
    element("fountain-time").value = `${spraying.toFixed(1)} ms a frame`;
    element("spheres-time").value = `${tracing.toFixed(1)} ms a frame, at ${paths} a pixel`;
    samples = Math.min(Math.max(samples + (tracing < BUDGET_MS ? 1 : -1), 1), MOST_SAMPLES);
    document.body.dataset.frames = frame;
  }
}

async function start() {
  const adapter = await navigator.gpu?.requestAdapter({ powerPreference: "high-performance" });
  element("missing").hidden = Boolean(adapter);
  await init();
  const demo = await Demo.open(element("fountain"));
  // wgpu doesn't pass these on.
  const model = `${adapter.info.vendor} ${adapter.info.architecture}`.trim();
  element("status").textContent = `Running on ${demo.device()}${model && `: ${model}`}.`;
  document.querySelector("main").hidden = false;
  await animate(demo);
}

start().catch((error) => {
  element("status").textContent = `Stopped: ${error.message}`;
  document.body.dataset.error = error.message;
});
