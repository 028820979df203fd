;; The ABI's exports, and the natives that read its input.

(global $control (mut i32) (i32.const 0))
(global $input (mut i32) (i32.const 0))
;; The event in hand, and its headers. During set-up, the pairs are the params.
(global $event (mut i32) (i32.const 0))
(global $first_pair (mut i32) (i32.const 0))
(global $pair_count (mut i32) (i32.const 0))

(func (export "sluice_abi_v1") (result i32)
  (if (i32.eqz (global.get $control))
    (then
      (global.set $control (call $allocated (call $malloc (i32.const 20))))
      (memory.fill (global.get $control) (i32.const 0) (i32.const 20))))
  (global.get $control))

(func (export "sluice_buffer") (param $size i32) (result i32)
  (call $free (global.get $input))
  ;; The byte to spare is for $body_field.
  (global.set $input (call $allocated (call $malloc (i32.add (local.get $size) (i32.const 1)))))
  (global.get $input))

(func (export "sluice_init") (param $params i32) (param $count i32)
  (global.set $first_pair (local.get $params))
  (global.set $pair_count (local.get $count))
  (call $start_script)
  (drop (call $invoke (global.get $setup) (global.get $undefined))))

(func (export "sluice_process") (param $events i32) (param $count i32)
  (local $i i32)
  (loop $each
    (if (i32.lt_u (local.get $i) (local.get $count))
      (then
        (i32.store (global.get $control) (local.get $i))
        (global.set $event (i32.add (local.get $events) (i32.shl (local.get $i) (i32.const 4))))
        (global.set $first_pair (i32.load offset=8 (global.get $event)))
        (global.set $pair_count (i32.load offset=12 (global.get $event)))
        (drop (call $invoke (global.get $process) (global.get $undefined)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $each))))
  (global.set $event (i32.const 0))
  (global.set $pair_count (i32.const 0)))

(func (export "sluice_tick") (param $last i32)
  (drop (call $invoke (global.get $tick) (call $boolean (local.get $last)))))

(func $configure (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (i32.store offset=12 (global.get $control) (call $integer (i64.load (local.get $args))))
  (i32.store offset=16 (global.get $control) (call $integer (i64.load offset=8 (local.get $args))))
  (global.get $undefined))

(func $body (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (if (i32.or (i32.eqz (global.get $event)) (i32.eq (i32.load offset=4 (global.get $event)) (i32.const -1)))
    (then (return (global.get $undefined))))
  (if (i64.eq (i64.load (local.get $args)) (global.get $false))
    (then (return (call $span_text (global.get $event)))))
  (call $JS_NewUint8ArrayCopy (global.get $context) (i32.load (global.get $event)) (i32.load offset=4 (global.get $event))))

(func $contains (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $size i32) (local $at i32) (local $last i32)
  (local.set $size (call $draft (i32.const 0) (i64.load (local.get $args))))
  (if (i32.eqz (local.get $size)) (then (return (call $boolean (i32.const 1)))))
  (block $absent
    (br_if $absent (i32.eqz (global.get $event)))
    ;; A missing body's length is -1.
    (br_if $absent (i32.lt_s (i32.load offset=4 (global.get $event)) (local.get $size)))
    (local.set $at (i32.load (global.get $event)))
    (local.set $last (i32.sub (i32.add (local.get $at) (i32.load offset=4 (global.get $event))) (local.get $size)))
    (loop $each
      (br_if $absent (i32.eqz (local.tee $at (call $memchr (local.get $at) (i32.load8_u (call $tail))
        (i32.add (i32.sub (local.get $last) (local.get $at)) (i32.const 1))))))
      (if (i32.eqz (call $memcmp (local.get $at) (call $tail) (local.get $size)))
        (then (return (call $boolean (i32.const 1)))))
      (local.set $at (i32.add (local.get $at) (i32.const 1)))
      (br $each)))
  (global.get $false))

(func $header (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $size i32) (local $pair i32) (local $end i32)
  (local.set $size (call $draft (i32.const 0) (i64.load (local.get $args))))
  (local.set $pair (global.get $first_pair))
  (local.set $end (i32.add (local.get $pair) (i32.shl (global.get $pair_count) (i32.const 4))))
  (loop $each
    (if (i32.lt_u (local.get $pair) (local.get $end))
      (then
        (if (call $same (i32.load (local.get $pair)) (i32.load offset=4 (local.get $pair)) (call $tail) (local.get $size))
          (then (return (call $span_text (i32.add (local.get $pair) (i32.const 8))))))
        (local.set $pair (i32.add (local.get $pair) (i32.const 16)))
        (br $each))))
  (global.get $undefined))

(func $pairs (type $native) (param i32 i64 i32 i32) (result i64)
  (local $list i64) (local $i i32)
  (local.set $list (call $new_array))
  (loop $each
    (if (i32.lt_u (local.get $i) (i32.shl (global.get $pair_count) (i32.const 1)))
      (then
        (call $set_item (local.get $list) (local.get $i)
          (call $span_text (i32.add (global.get $first_pair) (i32.shl (local.get $i) (i32.const 3)))))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (br $each))))
  (local.get $list))

;; A span is a pointer followed by a length.
(func $span_text (param $span i32) (result i64)
  (call $decode (i32.load (local.get $span)) (i32.load offset=4 (local.get $span))))
