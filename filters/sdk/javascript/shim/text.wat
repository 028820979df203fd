;; Bytes to strings and back, without loss. A byte that is not part of valid UTF-8 is the lone surrogate
;; U+DC00 plus its value, which no valid text holds.

(func $to_text (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (call $decode (call $array_bytes (i64.load (local.get $args))) (call $size)))

(func $to_bytes (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $size i32)
  (local.set $size (call $draft (i32.const 0) (i64.load (local.get $args))))
  (call $JS_NewUint8ArrayCopy (global.get $context) (call $tail) (local.get $size)))

(func $decode (param $at i32) (param $size i32) (result i64)
  (local $end i32) (local $bad i32) (local $copy i32) (local $to i32) (local $string i64)
  (local.set $end (i32.add (local.get $at) (local.get $size)))
  (local.set $bad (call $skip_valid (local.get $at) (local.get $end)))
  (if (i32.eq (local.get $bad) (local.get $end)) (then (return (call $new_string (local.get $at) (local.get $end)))))
  (if (i32.gt_u (local.get $size) (i32.const 0x40000000)) (then unreachable))
  (local.set $to (local.tee $copy (call $allocated (call $malloc (i32.mul (local.get $size) (i32.const 3))))))
  (loop $each
    (local.set $to (call $copy (local.get $to) (local.get $at) (local.get $bad)))
    (if (i32.lt_u (local.get $bad) (local.get $end))
      (then
        (i32.store8 (local.get $to) (i32.const 0xed))
        (i32.store8 offset=1 (local.get $to) (i32.or (i32.const 0xb0) (i32.shr_u (i32.load8_u (local.get $bad)) (i32.const 6))))
        (i32.store8 offset=2 (local.get $to) (i32.and (i32.const 0xbf) (i32.load8_u (local.get $bad))))
        (local.set $to (i32.add (local.get $to) (i32.const 3)))
        (local.set $at (i32.add (local.get $bad) (i32.const 1)))
        (local.set $bad (call $skip_valid (local.get $at) (local.get $end)))
        (br $each))))
  (local.set $string (call $new_string (local.get $copy) (local.get $to)))
  (call $free (local.get $copy))
  (local.get $string))

;; Copies the result of $utf8 and returns the copy's size, which is no greater. Other lone surrogates become U+FFFD.
(func $encode (param $start i32) (param $at i32) (param $size i32) (result i32)
  (local $end i32) (local $to i32) (local $bad i32)
  (local.set $end (i32.add (local.get $at) (local.get $size)))
  (local.set $to (local.get $start))
  (loop $each
    (local.set $bad (call $skip_valid (local.get $at) (local.get $end)))
    (local.set $to (call $copy (local.get $to) (local.get $at) (local.get $bad)))
    (if (i32.lt_u (local.get $bad) (local.get $end))
      (then
        (if (i32.eq (i32.and (i32.load8_u offset=1 (local.get $bad)) (i32.const 0xfe)) (i32.const 0xb2))
          (then
            (i32.store8 (local.get $to) (i32.or
              (i32.shl (i32.load8_u offset=1 (local.get $bad)) (i32.const 6)) (i32.load8_u offset=2 (local.get $bad))))
            (local.set $to (i32.add (local.get $to) (i32.const 1))))
          (else
            (i32.store16 (local.get $to) (i32.const 0xbfef))
            (i32.store8 offset=2 (local.get $to) (i32.const 0xbd))
            (local.set $to (i32.add (local.get $to) (i32.const 3)))))
        (local.set $at (i32.add (local.get $bad) (i32.const 3)))
        (br $each))))
  (i32.sub (local.get $to) (local.get $start)))

;; Returns the end of the copy.
(func $copy (param $to i32) (param $start i32) (param $end i32) (result i32)
  (memory.copy (local.get $to) (local.get $start) (i32.sub (local.get $end) (local.get $start)))
  (i32.add (local.get $to) (i32.sub (local.get $end) (local.get $start))))

;; Returns the address of the first byte that is not part of valid UTF-8, or end.
(func $skip_valid (param $at i32) (param $end i32) (result i32)
  (local $step i32)
  (loop $each
    (if (i32.ge_u (i32.sub (local.get $end) (local.get $at)) (i32.const 16))
      (then
        (if (i32.eqz (i8x16.bitmask (v128.load (local.get $at))))
          (then (local.set $at (i32.add (local.get $at) (i32.const 16))) (br $each)))))
    (if (i32.eq (local.get $at) (local.get $end)) (then (return (local.get $end))))
    (local.set $step
      (if (result i32) (i32.lt_u (i32.load8_u (local.get $at)) (i32.const 0x80))
        (then (i32.const 1))
        (else (call $sequence_size (local.get $at) (local.get $end)))))
    (local.set $at (i32.add (local.get $at) (local.get $step)))
    (br_if $each (local.get $step)))
  (local.get $at))

;; Returns the size of the multi-byte character at an address, or 0 if it is not valid.
(func $sequence_size (param $at i32) (param $end i32) (result i32)
  (local $size i32) (local $i i32) (local $byte i32) (local $code i32)
  (local.set $byte (i32.load8_u (local.get $at)))
  (if (i32.gt_u (i32.sub (local.get $byte) (i32.const 0xc2)) (i32.const 0x32)) (then (return (i32.const 0))))
  (local.set $size (i32.clz (i32.shl (i32.xor (local.get $byte) (i32.const 0xff)) (i32.const 24))))
  (if (i32.gt_u (local.get $size) (i32.sub (local.get $end) (local.get $at))) (then (return (i32.const 0))))
  (local.set $code (i32.and (local.get $byte) (i32.shr_u (i32.const 0x7f) (local.get $size))))
  (local.set $i (i32.const 1))
  (loop $each
    (local.set $byte (i32.xor (i32.load8_u (i32.add (local.get $at) (local.get $i))) (i32.const 0x80)))
    (if (i32.gt_u (local.get $byte) (i32.const 0x3f)) (then (return (i32.const 0))))
    (local.set $code (i32.or (i32.shl (local.get $code) (i32.const 6)) (local.get $byte)))
    (br_if $each (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (local.get $size))))
  (select (i32.const 0) (local.get $size)
    (i32.or
      ;; Longer than it need be: three bytes hold 12 bits or more, and four hold 17 or more.
      (i32.eqz (i32.shr_u (local.get $code) (i32.sub (i32.mul (local.get $size) (i32.const 5)) (i32.const 4))))
      (i32.or
        (i32.gt_u (local.get $code) (i32.const 0x10ffff))
        (i32.lt_u (i32.sub (local.get $code) (i32.const 0xd800)) (i32.const 0x800))))))
