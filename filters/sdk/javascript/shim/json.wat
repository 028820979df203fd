;; Finding JSON values without parsing them. What is skipped is not validated.
;; A NUL follows the text, as $utf8 leaves one. Each step returns a later address, or $end, or 0 where it says so.

(global $end (mut i32) (i32.const 0))

(func $open_json (param $text i64) (result i32)
  (local $start i32)
  (local.set $start (call $utf8 (local.get $text)))
  (global.set $end (i32.add (local.get $start) (call $size)))
  (local.get $start))

(func $json_field (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32)
  (call $value_at (local.tee $text (call $open_json (i64.load (local.get $args)))) (i64.load offset=8 (local.get $args)))
  (call $release (local.get $text)))

;; Searches the body in place, with a NUL standing in for the byte after it meanwhile.
(func $body_field (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32) (local $end i32) (local $covered i32)
  (if (i32.eqz (global.get $event)) (then (return (global.get $false))))
  ;; A missing body's length is -1, and an empty one's address may be anything.
  (if (i32.le_s (i32.load offset=4 (global.get $event)) (i32.const 0)) (then (return (global.get $false))))
  (local.set $text (i32.load (global.get $event)))
  (local.set $end (i32.add (local.get $text) (i32.load offset=4 (global.get $event))))
  (if (i32.ne (call $skip_valid (local.get $text) (local.get $end)) (local.get $end)) (then (return (global.get $false))))
  (global.set $end (local.get $end))
  (local.set $covered (i32.load8_u (local.get $end)))
  (i32.store8 (local.get $end) (i32.const 0))
  (call $value_at (local.get $text) (i64.load (local.get $args)))
  (i32.store8 (local.get $end) (local.get $covered)))

(func $value_at (param $text i32) (param $path i64) (result i64)
  (local $at i32) (local $after i32)
  (local.set $at (call $follow (local.get $text) (local.get $path)))
  (if (result i64) (local.tee $after (call $skip_value (local.get $at)))
    (then (call $new_string (local.get $at) (local.get $after)))
    (else (global.get $undefined))))

(func $json_text (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32) (local $after i32)
  (local.set $text (call $open_json (i64.load (local.get $args))))
  (if (result i64) (i32.ne (i32.load8_u (local.get $text)) (i32.const 0x22 (; quote ;)))
    (then (call $JS_DupValue (global.get $context) (i64.load (local.get $args))))
    (else
      (local.set $after (call $skip_string (local.get $text)))
      (if (result i64) (i32.or (global.get $escaped) (i32.eqz (local.get $after)))
        (then (call $try_invoke (global.get $unquote) (i64.load (local.get $args))))
        (else (call $new_string (i32.add (local.get $text) (i32.const 1)) (i32.sub (local.get $after) (i32.const 1)))))))
  (call $release (local.get $text)))

(func $json_around (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32) (local $at i32) (local $after i32) (local $result i64)
  (local.set $text (call $open_json (i64.load (local.get $args))))
  (local.set $at (call $follow (local.get $text) (i64.load offset=8 (local.get $args))))
  (local.set $result (global.get $undefined))
  (if (local.tee $after (call $skip_value (local.get $at)))
    (then
      (local.set $result (call $new_array))
      (call $set_item (local.get $result) (i32.const 0) (call $new_string (local.get $text) (local.get $at)))
      (call $set_item (local.get $result) (i32.const 1) (call $new_string (local.get $after) (global.get $end)))))
  (call $release (local.get $text))
  (local.get $result))

(func $json_items (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32) (local $at i32) (local $after i32) (local $list i64) (local $i i32)
  (local.set $list (call $new_array))
  (local.set $text (call $open_json (i64.load (local.get $args))))
  (local.set $at (call $skip_mark (local.get $text) (i32.const 0x5b (; [ ;))))
  (loop $each
    (if (local.tee $after (call $skip_value (local.get $at)))
      (then
        (call $set_item (local.get $list) (local.get $i) (call $new_string (local.get $at) (local.get $after)))
        (local.set $i (i32.add (local.get $i) (i32.const 1)))
        (local.set $at (call $skip_mark (local.get $after) (i32.const 0x2c (; , ;))))
        (br $each))))
  (call $release (local.get $text))
  (local.get $list))

;; Whether 16 digits in a row stand outside any string: a double holds every shorter integer.
(func $has_long_number (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32) (local $at i32) (local $byte i32) (local $digits i32)
  (local.set $at (local.tee $text (call $open_json (i64.load (local.get $args)))))
  (block $done
    (loop $each
      (br_if $done (i32.eqz (local.tee $byte (i32.load8_u (local.get $at)))))
      (local.set $digits (select (i32.add (local.get $digits) (i32.const 1)) (i32.const 0)
        (i32.lt_u (i32.sub (local.get $byte) (i32.const 0x30 (; 0 ;))) (i32.const 10))))
      (if (i32.eq (local.get $byte) (i32.const 0x22 (; quote ;)))
        (then (br_if $done (i32.eqz (local.tee $at (call $skip_string (local.get $at))))))
        (else (local.set $at (i32.add (local.get $at) (i32.const 1)))))
      (br_if $each (i32.lt_u (local.get $digits) (i32.const 16)))))
  (call $release (local.get $text))
  (call $boolean (i32.eq (local.get $digits) (i32.const 16))))

;; Returns the start of the value at a dotted path.
(func $follow (param $at i32) (param $path_string i64) (result i32)
  (local $path i32) (local $step i32) (local $path_end i32) (local $dot i32) (local $size i32)
  (local.set $step (local.tee $path (call $utf8 (local.get $path_string))))
  (local.set $path_end (i32.add (local.get $path) (call $size)))
  (local.set $at (call $skip_space (local.get $at)))
  (loop $each
    (if (i32.lt_u (local.get $step) (local.get $path_end))
      (then
        (local.set $dot (call $memchr (local.get $step) (i32.const 0x2e (; . ;)) (i32.sub (local.get $path_end) (local.get $step))))
        (local.set $size (i32.sub (select (local.get $dot) (local.get $path_end) (local.get $dot)) (local.get $step)))
        (local.set $at
          (if (result i32) (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x5b (; [ ;)))
            (then (call $item (local.get $at) (local.get $step) (local.get $size)))
            (else (call $member (local.get $at) (local.get $step) (local.get $size)))))
        (local.set $step (i32.add (local.get $step) (i32.add (local.get $size) (i32.const 1))))
        (br $each))))
  (call $release (local.get $path))
  (local.get $at))

(func $member (param $at i32) (param $key i32) (param $size i32) (result i32)
  (local $after i32) (local $value i32)
  (local.set $at (call $skip_mark (local.get $at) (i32.const 0x7b (; { ;))))
  (block $absent
    (loop $each
      (br_if $absent (i32.ne (i32.load8_u (local.get $at)) (i32.const 0x22 (; quote ;))))
      (br_if $absent (i32.eqz (local.tee $after (call $skip_string (local.get $at)))))
      (local.set $value (call $skip_mark (local.get $after) (i32.const 0x3a (; : ;))))
      (if (call $is_key (local.get $at) (local.get $after) (local.get $key) (local.get $size))
        (then (return (local.get $value))))
      (br_if $absent (i32.eqz (local.tee $after (call $skip_value (local.get $value)))))
      (local.set $at (call $skip_mark (local.get $after) (i32.const 0x2c (; , ;))))
      (br $each)))
  (global.get $end))

;; Compares key with the string that $skip_string has just passed.
(func $is_key (param $start i32) (param $after i32) (param $key i32) (param $size i32) (result i32)
  (local $quoted i64) (local $name i64) (local $utf8 i32) (local $same i32)
  (if (i32.eqz (global.get $escaped))
    (then (return (call $same
      (i32.add (local.get $start) (i32.const 1)) (i32.sub (i32.sub (local.get $after) (local.get $start)) (i32.const 2))
      (local.get $key) (local.get $size)))))
  (local.set $quoted (call $checked (call $new_string (local.get $start) (local.get $after))))
  (local.set $name (call $invoke (global.get $unquote) (local.get $quoted)))
  (local.set $utf8 (call $utf8 (local.get $name)))
  (local.set $same (call $same (local.get $utf8) (call $size) (local.get $key) (local.get $size)))
  (call $release (local.get $utf8))
  (call $JS_FreeValue (global.get $context) (local.get $name))
  (call $JS_FreeValue (global.get $context) (local.get $quoted))
  (local.get $same))

(func $item (param $at i32) (param $digits i32) (param $size i32) (result i32)
  (local $index i32) (local $digit i32)
  (block $absent
    (br_if $absent (i32.gt_u (i32.sub (local.get $size) (i32.const 1)) (i32.const 8)))
    (loop $each
      (local.set $digit (i32.sub (i32.load8_u (local.get $digits)) (i32.const 0x30 (; 0 ;))))
      (br_if $absent (i32.gt_u (local.get $digit) (i32.const 9)))
      (local.set $index (i32.add (i32.mul (local.get $index) (i32.const 10)) (local.get $digit)))
      (local.set $digits (i32.add (local.get $digits) (i32.const 1)))
      (br_if $each (local.tee $size (i32.sub (local.get $size) (i32.const 1)))))
    (local.set $at (call $skip_mark (local.get $at) (i32.const 0x5b (; [ ;))))
    (loop $each
      (if (i32.eqz (local.get $index)) (then (return (local.get $at))))
      (br_if $absent (i32.eqz (local.tee $at (call $skip_value (local.get $at)))))
      (local.set $at (call $skip_mark (local.get $at) (i32.const 0x2c (; , ;))))
      (local.set $index (i32.sub (local.get $index) (i32.const 1)))
      (br $each)))
  (global.get $end))
