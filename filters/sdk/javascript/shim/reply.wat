;; The reply, and the host's imports. The room after the reply's whole records doubles as scratch space.

(global $capacity (mut i32) (i32.const 0))

(func $tail (result i32) (i32.add (i32.load offset=4 (global.get $control)) (i32.load offset=8 (global.get $control))))

;; Makes room for size bytes at the tail, which may move, and returns it.
(func $reserve (param $size i32) (result i32)
  (local $needed i64)
  (local.set $needed (i64.add (i64.load32_u offset=8 (global.get $control)) (i64.extend_i32_u (local.get $size))))
  (if (i64.ge_u (local.get $needed) (i64.extend_i32_u (global.get $capacity)))
    (then
      (if (i64.gt_u (local.get $needed) (i64.const 0x7fffffff)) (then unreachable))
      (global.set $capacity (i32.wrap_i64
        (i64.add (i64.add (local.get $needed) (i64.shr_u (local.get $needed) (i64.const 1))) (i64.const 4096))))
      (i32.store offset=4 (global.get $control)
        (call $allocated (call $realloc (i32.load offset=4 (global.get $control)) (global.get $capacity))))))
  (call $tail))

;; Writes a string or a Uint8Array at offset bytes past the tail, and returns its size.
(func $draft (param $offset i32) (param $data i64) (result i32)
  (local $is_array i32) (local $from i32) (local $size i32) (local $to i32)
  (local.set $is_array (i64.eq (i64.shr_s (local.get $data) (i64.const 32)) (i64.const -1)))
  (local.set $from
    (if (result i32) (local.get $is_array)
      (then (call $array_bytes (local.get $data)))
      (else (call $utf8 (local.get $data)))))
  (local.set $size (call $size))
  (local.set $to (i32.add (call $reserve (i32.add (local.get $offset) (local.get $size))) (local.get $offset)))
  (if (local.get $is_array)
    (then (memory.copy (local.get $to) (local.get $from) (local.get $size)))
    (else
      (local.set $size (call $encode (local.get $to) (local.get $from) (local.get $size)))
      (call $release (local.get $from))))
  (local.get $size))

(func $put (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $name_size i32) (local $value_at i32) (local $value_size i32) (local $record i32)
  (local.set $name_size (call $draft (i32.const 12) (i64.load offset=8 (local.get $args))))
  (if (i32.gt_u (local.get $name_size) (i32.const 0xffff)) (then (return (global.get $false))))
  (local.set $value_at (i32.add (i32.const 12) (local.get $name_size)))
  (local.set $value_size (call $draft (local.get $value_at) (i64.load offset=16 (local.get $args))))
  (local.set $record (call $tail))
  (i32.store (local.get $record) (i32.load (global.get $control)))
  (i32.store16 offset=4 (local.get $record) (i32.load (local.get $args)))
  (i32.store16 offset=6 (local.get $record) (local.get $name_size))
  (i32.store offset=8 (local.get $record) (local.get $value_size))
  (i32.store offset=8 (global.get $control)
    (i32.add (i32.load offset=8 (global.get $control)) (i32.add (local.get $value_at) (local.get $value_size))))
  (call $boolean (i32.const 1)))

(func $log (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $size i32)
  (local.set $size (call $draft (i32.const 0) (i64.load offset=8 (local.get $args))))
  (call $host_log (i32.load (local.get $args)) (call $tail) (local.get $size))
  (global.get $undefined))

(func $random (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (call $host_random (call $array_bytes (i64.load (local.get $args))) (call $size))
  (global.get $undefined))

(func $read_file (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $name_size i32) (local $size i64)
  (local.set $name_size (call $draft (i32.const 0) (i64.load (local.get $args))))
  (local.set $size (call $host_read_file (call $tail) (local.get $name_size)
    (call $array_bytes (i64.load offset=8 (local.get $args))) (call $size)))
  (if (i64.gt_s (local.get $size) (i64.const 0x7fffffff)) (then unreachable))
  (i64.and (local.get $size) (i64.const 0xffffffff)))
