// Follows the rules of the host's editor, by cutting and joining text. A missing value is undefined.
import { decode, encode, Failure, quote } from "./bytes.mjs";

/** Bounds the nulls that are added to an array so that it reaches an index. */
const MAX_PADDING = 100_000;

/** Is .name, ["name"], ['name'] or [name]. */
const PATH_STEP = /\.((?:\\\.|[^.[])+)|\[("(?:\\.|[^"\\])*")\]|\['([^']*)'\]|\[([^[\]"']+)\]/gy;
const STRING_OR_MARK = /"(?:\\.|[^"\\])*"|[[\]{},]/g;
const MEMBER = /^(\s*(?:("(?:\\.|[^"\\])*")\s*:\s*)?)(.*?)(\s*)$/s;

const unquote = (text) => encode(JSON.parse(decode(text)));

export function isJson(text) {
  try {
    JSON.parse(text ?? "");
    return true;
  } catch {
    return false;
  }
}

export function getField(body, path) {
  return namesIn(body, path).reduce(child, body.trim());
}

/** Returns the body with a field set to JSON text, or removed if the value is missing. */
export function editField(body, path, value) {
  const names = namesIn(body, path);
  if (value !== undefined && !isJson(value)) throw new Failure(`the value for the field ${path} is not valid JSON`);
  return body.replace(body.trim(), (root) => edit(root, names, value?.trim(), path));
}

/** Checks the body, and returns the names on a path into it. */
function namesIn(body, path) {
  const text = path.startsWith("[") ? path : `.${path}`;
  const steps = [...text.matchAll(PATH_STEP)];
  if (steps.map(([step]) => step).join("") !== text) {
    throw new Failure(`cannot read the path "${path}"; write it like user.id, tags[0] or ["log.level"]`);
  }
  if (!isJson(body)) throw new Failure(`cannot use the field ${path}: the body is not valid JSON`);
  const names = steps.map(([, plain, double, single, bare]) =>
    double ? unquote(double) : (plain?.replaceAll("\\.", ".") ?? single ?? bare),
  );
  const skipsBody = /^body[.[]/.test(path) && child(body.trim(), "body") === undefined;
  return skipsBody ? names.slice(1) : names;
}

/** Returns what becomes of a value, which may be missing, when the field at names within it is edited. */
function edit(old, [name, ...rest], value, path) {
  if (name === undefined) return value;
  if (value === undefined && child(old, name) === undefined) return old;
  const empty = indexIn([], name) === undefined ? "{}" : "[]";
  const container = old === undefined || old === "null" ? empty : old;
  const members = split(container);
  const target = members.findLast((member) => member.name === name) ?? extend(members, container[0], name, path);
  target.value = edit(target.value, rest, value, path);
  // Earlier members of the same name go.
  const kept = members.filter((member) => member.value !== undefined && (member === target || member.name !== name));
  return container[0] + kept.map(({ before, value, after }) => before + value + after).join(",") + container.at(-1);
}

/** Returns the members of an object or the elements of an array. An element's name is its index. */
function split(value = "") {
  const members = [];
  let depth = 0;
  let start = 1;
  for (const { 0: token, index } of value.matchAll(STRING_OR_MARK)) {
    if (depth === 1 && ",]}".includes(token)) {
      const [, before, name, text, after] = value.slice(start, index).match(MEMBER);
      if (text) members.push({ name: name ? unquote(name) : `${members.length}`, before, value: text, after });
      start = index + 1;
    }
    if ("[{".includes(token)) depth++;
    if ("]}".includes(token)) depth--;
  }
  return members;
}

function child(value, name) {
  return split(value).findLast((member) => member.name === name)?.value;
}

/** Reads a name as an index. The name -1 is the place after the last element. */
function indexIn(elements, name) {
  if (name === "-1") return elements.length;
  return /^\d+$/.test(name) ? Number(name) : undefined;
}

/** Adds a member, as yet with no value, to those of a value that starts with opener, and returns it. */
function extend(members, opener, name, path) {
  const padding = opener === "{" ? 0 : indexIn(members, name) - members.length;
  if (!"[{".includes(opener) || !(padding >= 0 && padding <= MAX_PADDING)) {
    throw new Failure(`the body has no place for the field ${path}`);
  }
  for (let i = 0; i < padding; i++) members.push({ before: "", value: "null", after: "" });
  members.push({ name, before: opener === "{" ? `${quote(name)}:` : "", after: "" });
  return members.at(-1);
}
