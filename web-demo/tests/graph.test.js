import assert from "node:assert/strict";
import { test } from "node:test";
import { readExamples } from "../examples/read.js";
import { link, open } from "./playground.js";

const greetings = Object.fromEntries(readExamples()[0].files);
const STACK = "stack: { state: local { path: '.gabion/state' }, encryption: key-file {} }";
const card = (address) => `.node[data-address="${address}"]`;

/** Opens a factory whose node number N has the arguments `more(N)`. */
async function withNodes(t, count, more = () => "", options = {}) {
  const node = (_, at) => `n${at}: std.random-id { byte-length: 1 ${more(at)} }`;
  const nodes = Array.from({ length: count }, node).join("\n");
  const factory = `factory: { imports: { std: 'gabion:std' }\nresources: {\n${nodes}\n} }`;
  const site = await open(t, link("factory", { "factory.ub": factory, "dev.ub": STACK }), options);
  await site.run("Plan");
  await site.sees(card(`resource.n${count - 1}`), "1 to create");
  await site.page.locator("#graph").scrollIntoViewIfNeeded();
  return site;
}

/** The height of the smallest name on the screen, and how many cards are wholly in sight or overlap. */
function survey({ page }) {
  return page.evaluate(() => {
    const boxes = (selector) =>
      [...document.querySelectorAll(selector)].map((it) => it.getBoundingClientRect());
    const [[frame], cards] = [boxes(".graph > svg"), boxes(".node rect")];
    const isInSight = ({ left, right, top, bottom }) =>
      left >= frame.left && right <= frame.right && top >= frame.top && bottom <= frame.bottom;
    const meet = (a, b) =>
      a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
    return {
      label: Math.min(...boxes(".node .name").map(({ height }) => height)),
      inSight: cards.filter(isInSight).length,
      overlapping: cards.filter((one) => cards.some((other) => meet(one, other))).length,
    };
  });
}

const place = ({ page }) => page.locator(`${card("resource.n0")} rect`).boundingBox();

const style = ({ page }, selector, property) =>
  page.locator(selector).evaluate((it, name) => getComputedStyle(it)[name], property);

test("ten independent nodes are all in sight, with labels that can be read", async (t) => {
  const { label, ...rest } = await survey(await withNodes(t, 10));
  assert.ok(label >= 12, `${label} px`);
  assert.deepEqual(rest, { inSight: 10, overlapping: 0 });
});

test("a graph that is too large starts readable, and Fit shows it whole", async (t) => {
  const shapes = {
    chain: (at) => (at > 0 ? `, prefix: resource.n${at - 1}.hex` : ""),
    fan: (at) => (at > 0 ? ", prefix: resource.n0.hex" : ""),
  };
  for (const [shape, more] of Object.entries(shapes)) {
    const site = await withNodes(t, 60, more);
    const first = await survey(site);
    assert.ok(first.label >= 12 && first.inSight > 0 && first.inSight < 60, shape);
    await site.press("Fit");
    const { inSight, overlapping } = await survey(site);
    assert.deepEqual([inSight, overlapping], [60, 0], shape);
  }
});

test("the mouse, the buttons and the keyboard pan and zoom, and an apply keeps the view", async (t) => {
  const site = await withNodes(t, 3);
  const { mouse, keyboard } = site.page;
  const start = await place(site);
  await mouse.move(start.x + 10, start.y + 10);
  await mouse.down();
  await mouse.move(start.x + 40, start.y + 30);
  await mouse.up();
  const dragged = await place(site);
  assert.deepEqual([dragged.x - start.x, dragged.y - start.y].map(Math.round), [30, 20]);

  await mouse.wheel(0, -200);
  await site.page.waitForFunction(
    (width) => document.querySelector(".node rect").getBoundingClientRect().width > width + 10,
    start.width,
  );
  await site.press("Fit");
  const fitted = await place(site);
  await site.press("Zoom out");
  assert.ok((await place(site)).width < fitted.width);

  await site.page.locator(".graph > svg").press("0");
  assert.deepEqual(await place(site), fitted);
  await keyboard.press("ArrowDown");
  assert.ok((await place(site)).y < fitted.y);
  await keyboard.press("+");
  const chosen = await place(site);
  assert.ok(chosen.width > fitted.width);
  await site.run("Apply");
  assert.equal(Math.round((await place(site)).width), Math.round(chosen.width));
  await site.audit();
});

test("a finger pans, and two zoom", async (t) => {
  const phone = { viewport: { width: 390, height: 800 }, hasTouch: true };
  const site = await withNodes(t, 3, undefined, phone);
  const device = await site.page.context().newCDPSession(site.page);
  const start = await place(site);
  const gesture = async (from, to) => {
    for (const [type, offsets] of [
      ["touchStart", from],
      ["touchMove", to],
      ["touchEnd", []],
    ]) {
      const touchPoints = offsets.map((it, id) => ({ id, x: start.x + it, y: start.y + 20 }));
      await device.send("Input.dispatchTouchEvent", { type, touchPoints });
    }
  };
  await gesture([40, 80], [10, 110]);
  const pinched = await place(site);
  assert.ok(pinched.width > 2 * start.width);
  await site.press("Fit");
  const fitted = await place(site);
  await gesture([10], [60]);
  assert.equal(Math.round((await place(site)).x - fitted.x), 50);
});

test("what was destroyed does not look as if it was created", async (t) => {
  const site = await open(t);
  const looks = () =>
    Promise.all([
      style(site, `${card("resource.page")} rect`, "fill"),
      style(site, `${card("resource.page")} .name`, "textDecorationLine"),
      site.page.locator(`${card("resource.page")} .caption`).textContent(),
      site.page.locator(".node.done").count(),
    ]);
  await site.run("Plan");
  await site.run("Apply");
  const [fill, ...created] = await looks();
  assert.deepEqual(created, ["none", "✓ 3 created", await site.page.locator(".node").count()]);
  await site.run("Plan destroy");
  await site.run("Apply");
  const [otherFill, ...destroyed] = await looks();
  assert.deepEqual(destroyed, ["line-through", "3 destroyed", 0]);
  assert.notEqual(otherFill, fill);
  await site.audit();
});

test("a failure is red, in the graph and above it, and what it held back is not", async (t) => {
  const site = await open(t);
  await site.write("dev.ub", greetings["dev.ub"].replace(/grants:.*/, ""));
  const unknownPaths = "$$'out/{{ resource.site.hex }}";
  await site.write("factory.ub", greetings["factory.ub"].replace(/\$?'out\//g, unknownPaths));
  const isRed = async (selector, property) => {
    const [red, green] = (await style(site, selector, property)).match(/[\d.]+/g).map(Number);
    return red > 1.5 * green;
  };
  await site.run("Plan");
  assert.equal(await isRed("#status", "color"), false);
  assert.equal(await site.run("Apply"), "The apply failed");
  await site.sees(card("resource.page"), "3 of 3 failed");
  await site.sees(card("resource.index"), "not started");
  for (const colorScheme of ["light", "dark"]) {
    await site.page.emulateMedia({ colorScheme });
    const cards = ["page", "site", "index"].map((it) =>
      isRed(`${card(`resource.${it}`)} rect`, "fill"),
    );
    const reds = await Promise.all([isRed("#status", "color"), ...cards]);
    assert.deepEqual(reds, [true, true, false, false], colorScheme);
  }
});
