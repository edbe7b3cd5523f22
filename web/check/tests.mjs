// Calls the exports of the crate `tests`.

import assert from "node:assert/strict";

/** Runs in the page, and gives the tests' names. */
async function load() {
  const { default: init, initSync, ...tests } = await import("./tests.js");
  await init();
  globalThis.tests = tests;
  return Object.keys(tests);
}

/** Runs the tests that are wanted, in a page that `prepare` has run in. */
export async function runTests(open, isWanted, prepare = () => {}) {
  let page;
  async function start() {
    page = await open("tests.js");
    await page.run(prepare);
    return page.run(load);
  }
  const names = (await start()).filter(isWanted);
  assert(names.length > 0, "there are no tests");
  let failures = 0;
  for (const name of names) {
    try {
      await page.run((name) => globalThis.tests[name](), name);
    } catch (error) {
      const panic = await page.run(() => globalThis.panic);
      console.log(`${name} failed: ${panic ?? error.message}`);
      failures++;
      // A panic doesn't unwind, so it leaves the module unfit for more.
      await page.close();
      await start();
    }
  }
  await page.close();
  assert(failures === 0, `${failures} of ${names.length} failed`);
  return `${names.length} passed`;
}
