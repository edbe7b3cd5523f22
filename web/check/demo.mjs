// Looks at what the demo page really shows.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";

/** Runs in the page, and gives its text once it has drawn `more` frames, or stopped. */
async function textAfter(more) {
  const frames = () => Number(document.body?.dataset.frames ?? 0);
  const goal = frames() + more;
  while (frames() < goal && !document.body?.dataset.error) {
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  return document.body.innerText;
}

/** Runs in the page, and sums up the part of a screenshot that is the canvas `id`. */
async function survey(screenshot, id) {
  const picture = await createImageBitmap(await (await fetch(`data:image/png;base64,${screenshot}`)).blob());
  const context = new OffscreenCanvas(picture.width, picture.height).getContext("2d");
  context.drawImage(picture, 0, 0);
  const { x, y, width, height } = document.getElementById(id).getBoundingClientRect();
  const { data } = context.getImageData(x, y, width, height);
  const found = { black: 0, blue: 0, red: 0, hash: 0 };
  for (let place = 0; place < data.length; place += 4) {
    const [red, green, blue] = data.subarray(place);
    const share = 4 / data.length;
    if (red + green + blue === 0) found.black += share;
    if (blue > red + 40) found.blue += share;
    if (red > blue + 60 && red > green + 40) found.red += share;
    found.hash = (Math.imul(found.hash, 31) + red) | 0;
  }
  return found;
}

export async function checkDemo(open, path) {
  const page = await open("index.html");
  const looks = [];
  for (const frames of [1, 2]) {
    const text = await page.run(textAfter, frames);
    assert.match(text, /Running on .+ \(WebGPU\)/);
    assert.equal(text.match(/\d ms a frame/g)?.length, 2, text);
    assert.doesNotMatch(text, /no WebGPU/);
    const screenshot = await page.screenshot();
    await writeFile(path, screenshot, "base64");
    const fountain = await page.run(survey, screenshot, "fountain");
    const spheres = await page.run(survey, screenshot, "spheres");
    assert(fountain.black > 0.5 && fountain.blue > 0.01, `no fountain: ${JSON.stringify(fountain)}`);
    assert(spheres.blue > 0.3 && spheres.red > 0.02, `no sky and red ball: ${JSON.stringify(spheres)}`);
    looks.push({ fountain, spheres });
  }
  await page.close();
  for (const id of ["fountain", "spheres"]) {
    assert.notEqual(looks[0][id].hash, looks[1][id].hash, `the canvas ${id} stands still`);
  }
  return "both canvases are drawn, and move";
}

export async function checkExplanation(open, path) {
  const page = await open("index.html");
  const text = await page.run(textAfter, 1);
  await writeFile(path, await page.screenshot(), "base64");
  await page.close();
  assert.match(text, /This browser offers no WebGPU/);
  assert.match(text, /no usable GPU/);
  return "it explains itself";
}
