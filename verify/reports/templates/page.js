"use strict";
// All text from the report goes into the page as text nodes, never as markup.

const panel = document.getElementById("panel");
const chunkSize = Number(document.body.dataset.chunkSize);
// The shades differ in lightness, so that the picture also reads in grey.
const REGIONS = {
  X: { label: "wrong", colour: [150, 20, 16] },
  ".": { label: "right, with a value", colour: [255, 255, 255] },
  s: { label: "right, with a signal", colour: [190, 208, 234] },
  "-": { label: "nothing promised", colour: [150, 150, 150] },
};
let chosen = null;

function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function entry(number) {
  const chunk = document.getElementById(`chunk${Math.floor(number / chunkSize)}`);
  if (!chunk) return undefined;
  const bytes = Uint8Array.from(atob(chunk.textContent), (c) => c.charCodeAt(0));
  const text = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return (await new Response(text).json())[number % chunkSize];
}

function picture({ pixels, axes: [down, across] }) {
  const canvas = element("canvas", { width: 256, height: 256, role: "img" });
  const context = canvas.getContext("2d");
  const image = context.createImageData(256, 256);
  const counts = {};
  [...pixels].forEach((pixel, index) => {
    image.data.set([...REGIONS[pixel].colour, 255], 4 * index);
    counts[pixel] = (counts[pixel] ?? 0) + 1;
  });
  context.putImageData(image, 0, 0);
  // A ring finds the counterexample even where it is the only wrong pixel.
  for (const [radius, colour] of [[7, "#000"], [5.5, "#fff"]]) {
    context.beginPath();
    context.arc(across.value - across.min + 0.5, down.value - down.min + 0.5, radius, 0, 7);
    Object.assign(context, { strokeStyle: colour, lineWidth: 1.5 }).stroke();
  }
  const legend = Object.entries(REGIONS).filter(([pixel]) => counts[pixel]).map(([pixel, region]) => {
    const swatch = element("span", { className: "swatch" });
    swatch.style.background = `rgb(${region.colour})`;
    return element("p", {}, swatch, `${region.label}: ${counts[pixel].toLocaleString("en")}`);
  });
  canvas.ariaLabel = legend.map((line) => line.textContent).join("; ");
  const pointer = element("p", { className: "quiet" }, "The ring marks the counterexample.");
  canvas.onmousemove = ({ offsetX, offsetY }) => {
    const at = (offset) => Math.max(0, Math.min(255, Math.floor((256 * offset) / canvas.clientWidth)));
    const [row, column] = [at(offsetY), at(offsetX)];
    const { label } = REGIONS[pixels[256 * row + column]];
    pointer.textContent = `${down.name} = ${down.min + row}, ${across.name} = ${across.min + column}: ${label}`;
  };
  const axis = (way, { name, min }) => element("p", {}, `${way} ${name}, from ${min} to ${min + 255}`);
  const caption = element("figcaption", {}, axis("↓", down), axis("→", across), ...legend, pointer);
  return element("figure", {}, canvas, caption);
}

function close() {
  location.hash = "none";
  chosen?.focus({ preventScroll: true });
}

async function show() {
  const hash = location.hash;
  const found = /^#r\d+$/.test(hash) && (await entry(Number(hash.slice(2))));
  if (hash !== location.hash) return;
  chosen?.classList.remove("chosen");
  panel.hidden = !found;
  document.body.classList.toggle("split", Boolean(found));
  if (!found) return;
  chosen = document.querySelector(`.subject a[href="${hash}"]`);
  chosen?.classList.add("chosen");
  const facts = Object.entries(found.facts).flatMap(([label, text]) => [
    element("dt", {}, label),
    element("dd", {}, text),
  ]);
  const listings = Object.entries(found.listings).map(([title, text], index) =>
    element("details", { open: index === 0 }, element("summary", {}, title), element("pre", {}, text)),
  );
  panel.replaceChildren(
    element("button", { onclick: close }, "Close"),
    element("h2", { className: found.status }, found.title),
    element("dl", {}, ...facts),
    element("pre", {}, found.report),
    ...(found.picture ? [picture(found.picture)] : []),
    ...listings,
  );
  panel.scrollTop = 0;
  panel.focus({ preventScroll: true });
}

function filter() {
  const text = document.getElementById("filter").value.toLowerCase();
  const onlyProblems = document.getElementById("problems").checked;
  for (const subject of document.querySelectorAll(".subject")) {
    const matches = subject.querySelector("b").textContent.toLowerCase().includes(text);
    subject.hidden = !matches || (onlyProblems && subject.dataset.word === "ok");
  }
}

addEventListener("hashchange", show);
addEventListener("input", filter);
addEventListener("keydown", ({ key }) => key === "Escape" && !panel.hidden && close());
show();
