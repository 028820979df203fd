// Memory that lasts for one call of the user's code. It is outside the garbage collector, so an event makes no garbage.

let arena: usize = 0;
let arenaUsed: usize = 0;
let arenaSize: usize = 0;
/** A linked list of blocks to free. Each entry holds the next entry, and then its block. */
let retired: usize = 0;

/** Returns memory, aligned to 8, that lasts until endTurn. */
export function scratch(size: usize): usize {
  const aligned = (size + 7) & ~7;
  if (aligned >= arenaSize - arenaUsed) grow(aligned);
  arenaUsed += aligned;
  return arena + arenaUsed - aligned;
}

/** Returns the start of the free scratch memory, which is lent to an import that reads. */
export function room(): usize {
  return arena + arenaUsed;
}

/** Leaves a margin, so that scratch can hand out the room at the same address. */
export function roomSize(): usize {
  return max<isize>(arenaSize - arenaUsed - 8, 0) as usize;
}

/** Takes what such an import returns. If its value did not fit, this makes room, and the import must read again. */
export function mustReadAgain(size: i32): bool {
  if (size <= 0 || (size as usize) <= roomSize()) return false;
  grow(size);
  return true;
}

function grow(needed: usize): void {
  retire(arena);
  arenaSize += needed + 4096 + arenaSize / 2;
  arena = heap.alloc(arenaSize);
  arenaUsed = 0;
}

/** Frees a block from heap.alloc at the next endTurn. */
export function retire(block: usize): void {
  const entry = heap.alloc(8);
  store<usize>(entry, retired);
  store<usize>(entry, block, 4);
  retired = entry;
}

/** Follows each event, timer and tick. */
export function endTurn(): void {
  arenaUsed = 0;
  while (retired) {
    const entry = retired;
    retired = load<usize>(entry);
    heap.free(load<usize>(entry, 4));
    heap.free(entry);
  }
}

/** Follows set-up, and makes all scratch memory so far last as long as the instance. */
export function keepScratch(): void {
  arena = arenaUsed = arenaSize = retired = 0;
}

/** Copies between blocks that do not overlap. Wasm's memory.copy is a call out of the guest, too slow for short ones. */
export function copy(to: usize, from: usize, size: usize): void {
  let at: usize = 0;
  for (; at + 16 <= size; at += 16) v128.store(to + at, v128.load(from + at));
  for (; at + 4 <= size; at += 4) store<u32>(to + at, load<u32>(from + at));
  for (; at < size; at++) store<u8>(to + at, load<u8>(from + at));
}
