"use strict";
// The picture: a strip of zones, the solve-rate curve, then a row for each run. Only the part in view is drawn.
const PASSED = "#17447e", FAILED = "#fbe6cb", UNKNOWN = "#8b919c", INK = "#1c2330", PAPER = "#fff", STRIP = "#e6e9ef";
const STRIP_HEIGHT = 24, CURVE_HEIGHT = 72, TOP = STRIP_HEIGHT + CURVE_HEIGHT + 8, CLOSE_WIDTH = 14;

class Picture {
  constructor(view, canvas, runs, zones, rates) {
    Object.assign(this, { view, canvas, runs, zones, rates, size: rates.length });
    this.rowHeight = runs.length <= 10 ? 40 : 24;
    this.height = TOP + runs.length * this.rowHeight;
    this.pen = canvas.getContext("2d");
  }

  layOut(close) {
    this.width = this.view.clientWidth;
    this.step = Math.max(this.width / this.size, close ? CLOSE_WIDTH : 0);
    this.ratio = window.devicePixelRatio || 1;
    this.canvas.parentNode.style.width = `${Math.round(this.step * this.size)}px`;
    this.canvas.style.width = `${this.width}px`;
    this.canvas.style.height = `${this.height}px`;
    this.canvas.width = this.device(this.width);
    this.canvas.height = this.device(this.height);
  }

  device(length) {
    return Math.round(length * this.ratio);
  }

  left(item) {
    return this.device(item * this.step - this.view.scrollLeft);
  }

  cellAt(x, y) {
    const within = (value, end) => Math.max(0, Math.min(end - 1, Math.floor(value)));
    return { item: within((x + this.view.scrollLeft) / this.step, this.size), row: within((y - TOP) / this.rowHeight, this.runs.length) };
  }

  reveal(item) {
    const start = item * this.step;
    if (start < this.view.scrollLeft || start + this.step > this.view.scrollLeft + this.width + 1) {
      this.view.scrollLeft = start - this.width / 2;
    }
  }

  // Items that share a pixel are drawn as their mean.
  columns() {
    const columns = [], gap = this.step >= 6 ? this.device(1) : 0;
    for (let first = Math.floor(this.view.scrollLeft / this.step); first < this.size && this.left(first) < this.canvas.width; ) {
      const x = this.left(first);
      let end = first + 1;
      while (end < this.size && this.left(end) === x) end++;
      columns.push({ first, end, x, width: this.left(end) - x - gap });
      first = end;
    }
    return columns;
  }

  draw(order, stripes, cursor) {
    const columns = this.columns();
    this.box(PAPER, 0, 0, this.canvas.width, this.canvas.height);
    this.drawCurve(columns);
    order.forEach((run, row) => {
      const top = this.device(TOP + row * this.rowHeight), height = this.device(this.rowHeight - 4);
      for (const column of columns) this.box(FAILED, column.x, top, column.width, height);
      if (stripes) this.drawStripes(run, columns, top, height);
      else this.drawBars(run, columns, top, height);
    });
    this.drawZones();
    if (cursor) this.drawCursor(cursor);
  }

  box(colour, x, y, width, height) {
    if (this.colour !== colour || colour === PAPER) this.pen.fillStyle = this.colour = colour;
    this.pen.fillRect(x, y, width, height);
  }

  drawBars(run, columns, top, height) {
    for (const column of columns) {
      const [passed, unknown] = [run.passes, run.missing].map(counts => Math.round(height * mean(counts, column) / run.attempts));
      if (passed) this.box(PASSED, column.x, top + height - passed, column.width, passed);
      if (unknown) this.box(UNKNOWN, column.x, top, column.width, unknown);
    }
  }

  drawStripes(run, columns, top, height) {
    for (let attempt = 0; attempt < run.attempts; attempt++) {
      const [y, end] = [attempt, attempt + 1].map(edge => Math.round(height * edge / run.attempts));
      for (const [mark, colour] of end > y ? [["?", UNKNOWN], ["1", PASSED]] : []) {
        for (const column of columns) {
          let found = 0;
          for (let item = column.first; item < column.end; item++) found += run.marks[item * run.attempts + attempt] === mark;
          if (!found) continue;
          this.pen.globalAlpha = found / (column.end - column.first);
          this.box(colour, column.x, top + y, column.width, end - y);
        }
      }
    }
    this.pen.globalAlpha = 1;
  }

  drawCurve(columns) {
    const pen = this.pen, bottom = this.device(STRIP_HEIGHT + CURVE_HEIGHT), height = this.device(CURVE_HEIGHT - 8);
    const line = new Path2D();
    for (const column of columns) {
      const y = bottom - height * mean(this.rates, column), right = this.left(column.end);
      this.box(STRIP, column.x, y, right - column.x, bottom - y);
      line.lineTo(column.x, y);
      line.lineTo(right, y);
    }
    for (const share of [0, 0.5, 1]) this.box("#c9ced8", 0, Math.round(bottom - share * height), this.canvas.width, 1);
    pen.strokeStyle = INK;
    pen.lineWidth = 1.5 * this.ratio;
    pen.stroke(line);
  }

  drawZones() {
    const pen = this.pen, height = this.device(STRIP_HEIGHT - 2);
    pen.font = `600 ${12 * this.ratio}px ${getComputedStyle(this.view).fontFamily}`;
    pen.textAlign = "center";
    pen.textBaseline = "middle";
    this.zones.forEach((zone, number) => {
      if (!zone.items) return;
      const start = this.left(zone.start), x = Math.max(0, start), end = Math.min(this.canvas.width, this.left(zone.start + zone.items));
      if (end <= x) return;
      this.box(STRIP, x, 0, end - x, height);
      if (zone.start) this.box(PAPER, start - this.device(1), 0, this.device(2), this.canvas.height);
      const fitting = [`${number + 1} ${zone.title}`, `${number + 1}`].find(text => pen.measureText(text).width < end - x - this.device(3));
      pen.fillStyle = this.colour = INK;
      if (fitting) pen.fillText(fitting, (x + end) / 2, height / 2 + this.ratio);
    });
  }

  drawCursor({ item, row }) {
    const x = this.left(item), width = Math.max(this.left(item + 1) - x, 1), pad = 2 * this.ratio;
    for (const [colour, thickness] of [[PAPER, 5], [INK, 2]]) {
      this.pen.strokeStyle = colour;
      this.pen.lineWidth = thickness * this.ratio;
      this.pen.strokeRect(x - pad, this.device(TOP + row * this.rowHeight) - pad, width + 2 * pad, this.device(this.rowHeight));
    }
  }
}

function mean(values, { first, end }) {
  let sum = 0;
  for (let item = first; item < end; item++) sum += values[item];
  return sum / (end - first);
}
