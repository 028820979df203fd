// URL and URLSearchParams. The host parses and edits URLs.

import { native } from "./native.js";

/** @param {unknown} value */
const textOf = (value) => `${value}`.toWellFormed();

/** @param {string} text */
function formDecode(text) {
  /** @param {string} escapes */
  const decode = (escapes) => native.decode("utf-8", Uint8Array.fromHex(escapes.replaceAll("%", "")), false) ?? "";
  return text.replaceAll("+", " ").replace(/(?:%[\da-f]{2})+/gi, decode);
}

/** @param {string} text */
function formEncode(text) {
  /** @param {string} mark */
  const encode = (mark) => (mark === "%20" ? "+" : `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return encodeURIComponent(text).replace(/%20|[!'()~]/g, encode);
}

/** @param {string} query */
function parseQuery(query) {
  const pairs = query.replace(/^\?/, "").split("&").filter(Boolean);
  return pairs.map((pair) => {
    const equals = pair.includes("=") ? pair.indexOf("=") : pair.length;
    return [formDecode(pair.slice(0, equals)), formDecode(pair.slice(equals + 1))];
  });
}

/** @type {(params: URLSearchParams, query: string, onChange: (query: string) => void) => void} */
let tie;

class URLSearchParams {
  /** @type {string[][]} */
  #pairs;
  /** @type {((query: string) => void) | undefined} */
  #onChange;

  static {
    tie = (params, query, onChange) => {
      params.#pairs = parseQuery(query);
      params.#onChange = onChange;
    };
  }

  /** @param {string | Iterable<Iterable<unknown>> | Record<string, unknown> | null} init */
  constructor(init = "") {
    if (typeof init !== "object" || init === null) {
      this.#pairs = parseQuery(textOf(init ?? ""));
      return;
    }
    const pairs = Symbol.iterator in init ? init : Object.entries(init);
    this.#pairs = Array.from(pairs, (pair) => Array.from(pair, textOf));
    if (this.#pairs.some((pair) => pair.length !== 2)) throw new TypeError("each pair must be a name and a value");
  }

  /** @param {string[][]} pairs */
  #replace(pairs) {
    this.#pairs = pairs;
    this.#onChange?.(this.toString());
  }

  /**
   * @param {unknown} name
   * @param {unknown} [value]
   * @returns {(pair: string[]) => boolean}
   */
  static #matching(name, value) {
    const wanted = textOf(name);
    return (pair) => pair[0] === wanted && (value === undefined || pair[1] === textOf(value));
  }

  get size() {
    return this.#pairs.length;
  }

  /** @type {(name: string) => string | null} */
  get(name) {
    return this.#pairs.find(URLSearchParams.#matching(name))?.[1] ?? null;
  }

  /** @type {(name: string) => string[]} */
  getAll(name) {
    return this.#pairs.filter(URLSearchParams.#matching(name)).map((pair) => pair[1]);
  }

  /** @type {(name: string, value?: string) => boolean} */
  has(name, value) {
    return this.#pairs.some(URLSearchParams.#matching(name, value));
  }

  /** @type {(name: string, value: string) => void} */
  append(name, value) {
    this.#pairs.push([textOf(name), textOf(value)]);
    this.#replace(this.#pairs);
  }

  /** @type {(name: string, value?: string) => void} */
  delete(name, value) {
    const matches = URLSearchParams.#matching(name, value);
    this.#replace(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @type {(name: string, value: string) => void} */
  set(name, value) {
    const matches = URLSearchParams.#matching(name);
    const first = this.#pairs.findIndex(matches);
    const others = this.#pairs.filter((pair) => !matches(pair));
    this.#replace(others.toSpliced(first < 0 ? others.length : first, 0, [textOf(name), textOf(value)]));
  }

  sort() {
    this.#replace(this.#pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b)));
  }

  *entries() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }

  *keys() {
    for (const [name] of this) yield name;
  }

  *values() {
    for (const [, value] of this) yield value;
  }

  /** @type {(visit: (value: string, name: string, params: URLSearchParams) => void, self?: unknown) => void} */
  forEach(visit, self) {
    for (const [name, value] of this) visit.call(self, value, name, this);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  toString() {
    return this.#pairs.map((pair) => pair.map(formEncode).join("=")).join("&");
  }

  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
}

/** The parts of a URL, in the order in which the host gives them. */
const partNames = "href protocol username password host hostname port pathname search hash".split(" ");
const [href, protocol, , , host, , , pathname, search] = partNames.keys();

/** @type {(url: unknown, base?: unknown) => string[] | undefined} */
const partsOf = (url, base) => native.parseURL(textOf(url), base === undefined ? undefined : textOf(base));

/** @type {(url: unknown, base?: unknown) => string[]} */
function mustParse(url, base) {
  const parts = partsOf(url, base);
  if (!parts) throw Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input: textOf(url) });
  return parts;
}

class URL {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #params;

  static {
    for (const [index, name] of partNames.entries()) {
      Object.defineProperty(URL.prototype, name, {
        enumerable: true,
        /** @this {URL} */
        get() {
          return this.#parts[index];
        },
        /** @this {URL} */
        set(value) {
          this.#parts = index === href ? mustParse(value) : native.editURL(this.#parts[href], name, textOf(value));
          if (this.#params) this.#tie(this.#params);
        },
      });
    }
  }

  /**
   * @param {unknown} url
   * @param {unknown} [base]
   */
  constructor(url, base) {
    this.#parts = mustParse(url, base);
  }

  /** @type {(url: unknown, base?: unknown) => boolean} */
  static canParse(url, base) {
    return partsOf(url, base) !== undefined;
  }

  /** @type {(url: unknown, base?: unknown) => URL | null} */
  static parse(url, base) {
    return URL.canParse(url, base) ? new URL(url, base) : null;
  }

  /** @returns {string} */
  get origin() {
    const parts = this.#parts;
    if (parts[protocol] === "blob:" && /^https?:/i.test(parts[pathname]))
      return URL.parse(parts[pathname])?.origin ?? "null";
    return /^(https?|wss?|ftp):$/.test(parts[protocol]) ? `${parts[protocol]}//${parts[host]}` : "null";
  }

  get searchParams() {
    this.#params ??= this.#tie(new URLSearchParams());
    return this.#params;
  }

  /** @param {URLSearchParams} params */
  #tie(params) {
    tie(params, this.#parts[search], (query) => {
      this.#parts = native.editURL(this.#parts[href], "search", query);
    });
    return params;
  }

  toString() {
    return this.#parts[href];
  }

  toJSON() {
    return this.#parts[href];
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }
}

Object.assign(globalThis, { URL, URLSearchParams });
