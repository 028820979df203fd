// The host's functions. AssemblyScript imports them from the module that has this file's name.
export declare function log(level: i32, start: usize, length: i32): void;
export declare function now(): i64;
export declare function random(start: usize, length: i32): void;
export declare function read_file(nameStart: usize, nameLength: i32, start: usize, length: i32): i64;
export declare function abort(start: usize, length: i32): void;

export declare function field(pathStart: usize, pathLength: i32, into: usize, room: usize): i32;
export declare function body(into: usize, room: usize): i32;
export declare function is_json(): i32;

export declare function state_next(): i32;
export declare function state_get(keyStart: usize, keyLength: i32, into: usize, room: usize): i32;
export declare function state_put(keyStart: usize, keyLength: i32, start: usize, length: i32, ttl: i64): void;
export declare function state_add(keyStart: usize, keyLength: i32, amount: i64, ttl: i64): i64;
export declare function state_delete(keyStart: usize, keyLength: i32): void;
export declare function state_scan(
  prefixStart: usize,
  prefixLength: i32,
  afterStart: usize,
  afterLength: i32,
  into: usize,
  room: usize,
): i32;
export declare function state_time(): i64;
export declare function state_watermark(): i64;
export declare function timer_set(keyStart: usize, keyLength: i32, at: i64, clock: bool): void;
export declare function timer_cancel(keyStart: usize, keyLength: i32, clock: bool): void;
export declare function timer_key(into: usize, room: usize): i32;
