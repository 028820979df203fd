;; The steps of json.wat. Or-ing a bracket with 0x20 makes it a brace.

;; Whether the last string skipped has an escape.
(global $escaped (mut i32) (i32.const 0))

;; Returns 0 if no whole value starts here.
(func $skip_value (param $start i32) (result i32)
  (local $at i32) (local $byte i32)
  (local.set $byte (i32.load8_u (local.tee $at (local.get $start))))
  (if (i32.eq (local.get $byte) (i32.const 0x22 (; quote ;))) (then (return (call $skip_string (local.get $at)))))
  (if (i32.eq (i32.or (local.get $byte) (i32.const 0x20)) (i32.const 0x7b (; { ;)))
    (then (return (call $skip_container (local.get $at)))))
  (block $done
    (loop $each
      (br_if $done (i32.le_u (local.get $byte) (i32.const 0x20)))
      (br_if $done (i32.eq (local.get $byte) (i32.const 0x2c (; , ;))))
      (br_if $done (i32.eq (i32.or (local.get $byte) (i32.const 0x20)) (i32.const 0x7d (; } ;))))
      (local.set $byte (i32.load8_u (local.tee $at (i32.add (local.get $at) (i32.const 1)))))
      (br $each)))
  (select (local.get $at) (i32.const 0) (i32.ne (local.get $at) (local.get $start))))

;; Returns 0 if it is never closed.
(func $skip_container (param $at i32) (result i32)
  (local $byte i32) (local $depth i32)
  (loop $each
    (local.set $byte (i32.load8_u (local.get $at)))
    (if (i32.eq (local.get $byte) (i32.const 0x22 (; quote ;)))
      (then
        (br_if $each (local.tee $at (call $skip_string (local.get $at))))
        (return (i32.const 0))))
    (local.set $byte (i32.or (local.get $byte) (i32.const 0x20)))
    (local.set $depth (i32.add (local.get $depth)
      (i32.sub (i32.eq (local.get $byte) (i32.const 0x7b (; { ;))) (i32.eq (local.get $byte) (i32.const 0x7d (; } ;))))))
    (local.set $at (i32.add (local.get $at) (i32.const 1)))
    (if (i32.eqz (local.get $depth)) (then (return (local.get $at))))
    (br_if $each (i32.lt_u (local.get $at) (global.get $end))))
  (i32.const 0))

;; Returns 0 if it is never closed.
(func $skip_string (param $at i32) (result i32)
  (local $byte i32) (local $block v128)
  (global.set $escaped (i32.const 0))
  (loop $each
    (if (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (global.get $end))
      (then
        ;; Leap to the first quote or backslash of 16 bytes, or else to the last of them.
        (if (i32.ge_u (i32.sub (global.get $end) (local.get $at)) (i32.const 16))
          (then
            (local.set $block (v128.load (local.get $at)))
            (local.set $at (i32.add (local.get $at) (i32.ctz (i32.or (i32.const 0x8000) (i8x16.bitmask (v128.or
              (i8x16.eq (local.get $block) (i8x16.splat (i32.const 0x22)))
              (i8x16.eq (local.get $block) (i8x16.splat (i32.const 0x5c)))))))))))
        (local.set $byte (i32.load8_u (local.get $at)))
        (if (i32.eq (local.get $byte) (i32.const 0x22 (; quote ;))) (then (return (i32.add (local.get $at) (i32.const 1)))))
        (br_if $each (i32.ne (local.get $byte) (i32.const 0x5c (; backslash ;))))
        (global.set $escaped (i32.const 1))
        (local.set $at (i32.add (local.get $at) (i32.const 1)))
        (br $each))))
  (i32.const 0))

;; Skips mark and the white space around it. Returns $end if something else is there.
(func $skip_mark (param $at i32) (param $mark i32) (result i32)
  (if (result i32) (i32.eq (i32.load8_u (local.tee $at (call $skip_space (local.get $at)))) (local.get $mark))
    (then (call $skip_space (i32.add (local.get $at) (i32.const 1))))
    (else (global.get $end))))

(func $skip_space (param $at i32) (result i32)
  (loop $each
    (if (i32.lt_u (i32.sub (i32.load8_u (local.get $at)) (i32.const 1)) (i32.const 0x20))
      (then (local.set $at (i32.add (local.get $at) (i32.const 1))) (br $each))))
  (local.get $at))
