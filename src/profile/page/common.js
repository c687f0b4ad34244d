"use strict";
/* exported byId, element, numberText, timeText, showTip */
// Names come from the profiled program. They reach the page only as text nodes and canvas text.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const threeDigits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 });
const wholeNumber = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const numberText = (value) => (Math.abs(value) < 100 ? threeDigits : wholeNumber).format(value);

/** With `precision`, in nanoseconds, it has the digits that tell times so far apart. */
function timeText(nanoseconds, precision) {
  const units = [[1e9, "s"], [1e6, "ms"], [1e3, "µs"]];
  const [size, unit] = units.find(([least]) => nanoseconds >= least) || [1, "ns"];
  if (!precision) return `${numberText(nanoseconds / size)} ${unit}`;
  const digits = Math.max(Math.ceil(Math.log10(size / precision) - 1e-9), 0);
  return `${(nanoseconds / size).toFixed(digits)} ${unit}`;
}

/** Beside the pointer. With no text, it goes. */
function showTip(event, text) {
  const tip = byId("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  const place = (at, size, room) => `${at + size + 24 < room ? at + 12 : at - size - 12}px`;
  tip.style.left = place(event.clientX, tip.offsetWidth, window.innerWidth);
  tip.style.top = place(event.clientY, tip.offsetHeight, window.innerHeight);
}
