// A person's work on the page of `play`: the answers, the time spent and what can be undone.

const blankGrid = (rows, columns) => Array.from({ length: rows }, () => Array(columns).fill(0));
const resized = (grid, rows, columns) => blankGrid(rows, columns).map((row, y) => row.map((_, x) => grid[y]?.[x] ?? 0));

function overlaid(under, over) {
  const [rows, columns] = sizeOf(over).map((length, axis) => Math.max(length, sizeOf(under)[axis]));
  return resized(under, rows, columns).map((row, y) => row.map((color, x) => over[y]?.[x] ?? color));
}

// With `fills`, the colour spreads from the first cell over all that touch it and had its colour.
function painted(grid, cells, color, fills) {
  const result = structuredClone(grid), left = [...cells], old = grid[cells[0].y][cells[0].x];
  while (left.length) {
    const { x, y } = left.pop();
    if (result[y]?.[x] === undefined || result[y][x] === color || (fills && result[y][x] !== old)) continue;
    result[y][x] = color;
    if (fills) left.push({ x: x + 1, y }, { x: x - 1, y }, { x, y: y + 1 }, { x, y: y - 1 });
  }
  return result;
}

class Work {
  // What the browser keeps, each by the problem's place. `sizes` holds the size of a grid that is not yet painted, and
  // `uncut` a grid as it was before it shrank. Release 0.1.0 kept neither.
  static empty = () => ({ place: 0, answers: {}, seconds: {}, sizes: {}, uncut: {} });

  isKept = true;
  #saved = Work.empty();
  #histories = new Map();
  #since = performance.now();

  constructor(key) {
    this.storageKey = `causalarc-play/1:${key}`;
    try {
      this.adopt(localStorage.getItem(this.storageKey));
    } catch {
      this.isKept = false;
    }
  }

  adopt(text) {
    this.#saved = { ...Work.empty(), ...JSON.parse(text) };
    this.#since = performance.now();
  }

  get place() { return this.#saved.place; }
  get answers() { return this.#saved.answers; }
  get seconds() { return this.#saved.seconds; }
  get answer() { return this.answers[this.place]; }

  get history() {
    if (!this.#histories.has(this.place)) this.#histories.set(this.place, { undone: [], done: [] });
    return this.#histories.get(this.place);
  }

  get #draft() {
    return { answers: this.answer, sizes: this.#saved.sizes[this.place], uncut: this.#saved.uncut[this.place] };
  }

  set #draft(draft) {
    for (const [part, value] of Object.entries(draft)) {
      if (value === undefined) delete this.#saved[part][this.place];
      else this.#saved[part][this.place] = value;
    }
    this.save();
  }

  // The first size is the input's: the answer's own would be a hint.
  grid(input) {
    return this.answer ?? blankGrid(...(this.#draft.sizes ?? sizeOf(input)));
  }

  #change(parts, continues = false) {
    const before = this.#draft, after = { ...before, ...parts };
    if (same(before, after)) return false;
    if (!continues) this.history.done.push(before);
    this.history.undone.length = 0;
    this.#draft = after;
    return true;
  }

  // Says whether anything changed. A change that `continues` the last is undone with it.
  edit(answer, continues) {
    return this.#change({ answers: answer === "" ? undefined : answer }, continues);
  }

  replace(grid) {
    this.#change({ answers: grid, uncut: undefined });
  }

  // A size alone is no answer, and cells that are cut off come back when there is room.
  resize(rows, columns) {
    if (!this.answer) return this.#change({ sizes: [rows, columns] });
    const uncut = overlaid(this.#draft.uncut ?? this.answer, this.answer);
    return this.#change({ answers: resized(uncut, rows, columns), uncut });
  }

  #travel(from, to) {
    if (!from.length) return;
    to.push(this.#draft);
    this.#draft = from.pop();
  }

  undo() { this.#travel(this.history.done, this.history.undone); }
  redo() { this.#travel(this.history.undone, this.history.done); }

  go(place) {
    this.save();
    this.#saved.place = place;
    this.save();
  }

  forget() {
    this.adopt(null);
    this.#histories.clear();
    this.save();
  }

  save(wasOnScreen = !document.hidden) {
    const now = performance.now();
    if (wasOnScreen) this.seconds[this.place] = (this.seconds[this.place] ?? 0) + (now - this.#since) / 1000;
    this.#since = now;
    try {
      localStorage.setItem(this.storageKey, JSON.stringify(this.#saved));
    } catch {
      this.isKept = false;
    }
  }
}
