/** @typedef {{ body: string | null, headers: Map<string, string>, channels: Set<string> }} Draft */
/** @typedef {{ key: string, at: number, isClock: boolean }} Timer */

/** What Sluice would hold for one filter. */
export class Host {
  time = 0;
  watermark = 0;
  /** @type {Map<string, number>} */
  counters = new Map();
  /** @type {Map<string, { value: string, expires: number }>} */
  values = new Map();
  /** @type {Timer[]} */
  timers = [];
  timerKey = "";

  // The step in hand.
  /** @type {Draft | undefined} */
  event;
  /** @type {Draft[]} */
  emitted = [];
  dropped = false;
  /** @type {string | undefined} */
  failure;

  /** @param {Record<string, string>} files */
  constructor(files) {
    this.files = files;
  }

  /**
   * Starts a step, and returns the function that undoes its writes.
   * @param {Draft | undefined} event
   */
  begin(event) {
    Object.assign(this, { event, emitted: [], dropped: false, failure: undefined });
    const before = { values: new Map(this.values), timers: [...this.timers] };
    return () => Object.assign(this, before);
  }

  /** @param {boolean} emitted */
  draft(emitted) {
    const draft = emitted ? this.emitted.at(-1) : this.event;
    if (!draft) throw new Error("an event can be used only until the function that got it returns");
    return draft;
  }

  /** @param {string} key */
  live(key) {
    const entry = this.values.get(key);
    return entry && entry.expires > this.time ? entry : undefined;
  }

  /**
   * @param {string} key
   * @param {string} value
   * @param {number} ttl
   */
  put(key, value, ttl) {
    this.values.set(key, { value, expires: this.time + (ttl || Number.POSITIVE_INFINITY) });
  }

  /** @returns {[string, string][]} */
  entries() {
    return [...this.values.keys()].sort().flatMap((key) => {
      const entry = this.live(key);
      return entry ? [[key, entry.value]] : [];
    });
  }

  /**
   * @param {string} key
   * @param {boolean} isClock
   */
  cancel(key, isClock) {
    this.timers = this.timers.filter((timer) => timer.key !== key || timer.isClock !== isClock);
  }

  takeDueTimer() {
    const [first] = this.timers.toSorted((a, b) => a.at - b.at || Number(a.key > b.key) - Number(a.key < b.key));
    if (!first || first.at > this.watermark) return undefined;
    this.cancel(first.key, first.isClock);
    this.timerKey = first.key;
    this.time = first.at;
    return first;
  }
}

/** Holds the host of the filter that is running. */
export const now = { host: new Host({}) };
