// The host's functions. AssemblyScript imports them from the module that has this file's name.
export declare function log(level: i32, start: usize, length: i32): void;
export declare function now(): i64;
export declare function random(start: usize, length: i32): void;
export declare function read_file(nameStart: usize, nameLength: i32, start: usize, length: i32): i64;
export declare function abort(start: usize, length: i32): void;
