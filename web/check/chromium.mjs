// Opens pages in headless Chromium, and talks to them through the DevTools protocol.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";

const FLAGS = [
  "--headless",
  "--remote-debugging-pipe",
  "--no-first-run",
  "--disable-quic",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  ...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];

/** WebGPU in software, with canvases that reach the screen. */
export const SWIFTSHADER = [
  "--enable-unsafe-webgpu",
  "--use-webgpu-adapter=swiftshader",
  "--enable-features=Vulkan",
  "--use-vulkan=swiftshader",
  "--use-angle=swiftshader",
];

const TYPES = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };

/** A hang fails the check. */
const PATIENCE_MS = 180_000;

async function serve(folder) {
  const server = createServer(async (request, response) => {
    const path = new URL(request.url, "http://localhost").pathname;
    const body = await readFile(join(folder, path)).catch(() => null);
    response.writeHead(body ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" });
    response.end(body ?? "There is no such file.");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

/** Gives a function that makes one call of the protocol. */
function connect(browser) {
  const calls = new Map();
  let count = 0;
  let unread = "";
  browser.stdio[4].setEncoding("utf8").on("data", (text) => {
    const messages = (unread + text).split("\0");
    unread = messages.pop();
    for (const message of messages.map((json) => JSON.parse(json))) calls.get(message.id)?.(message);
  });
  return (method, params, sessionId) =>
    new Promise((resolve, reject) => {
      const id = ++count;
      const timer = setTimeout(() => reject(new Error(`no answer to ${method}`)), PATIENCE_MS);
      calls.set(id, ({ result, error }) => {
        clearTimeout(timer);
        calls.delete(id);
        error ? reject(new Error(error.message)) : resolve(result);
      });
      browser.stdio[3].write(JSON.stringify({ id, method, params, sessionId }) + "\0");
    });
}

async function openPage(call, url) {
  const { targetId } = await call("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
  await call("Page.navigate", { url }, sessionId);
  return {
    /** Runs `work` in the page. Its arguments and its result travel as JSON. */
    async run(work, ...values) {
      const expression = `(${work})(...${JSON.stringify(values)})`;
      const options = { expression, awaitPromise: true, returnByValue: true };
      const { result, exceptionDetails } = await call("Runtime.evaluate", options, sessionId);
      if (exceptionDetails) throw new Error(result.description ?? result.value);
      return result.value;
    },
    /** A PNG, in base 64. */
    screenshot: async () => (await call("Page.captureScreenshot", {}, sessionId)).data,
    close: () => call("Target.closeTarget", { targetId }),
  };
}

/** Serves `folder`, and gives `work` a function that opens one of its files. */
export async function withChromium(folder, flags, work) {
  const server = await serve(folder);
  const profile = await mkdtemp(join(tmpdir(), "tensor-core-chromium-"));
  const browser = spawn(
    process.env.CHROMIUM ?? "chromium",
    [...FLAGS, ...flags, "--window-size=1200,800", `--user-data-dir=${profile}`],
    { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] },
  );
  const exit = once(browser, "exit");
  const call = connect(browser);
  try {
    return await work((file) => openPage(call, `http://localhost:${server.address().port}/${file}`));
  } finally {
    browser.kill();
    await exit;
    server.close();
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
}
