;; Starting the engine, and calling it. Whatever fails here traps, and the host then discards the instance.

(global $false i64 (i64.const 0x100000000))
(global $undefined i64 (i64.const 0x300000000))
(global $exception i64 (i64.const 0x600000000))

(global $context (mut i32) (i32.const 0))
;; Eight bytes for an argument or a result that the engine takes by address.
(global $slot (mut i32) (i32.const 0))

;; The script's hooks: see attach in src/native.ts.
(global $describe (mut i64) (i64.const 0))
(global $unquote (mut i64) (i64.const 0))
(global $setup (mut i64) (i64.const 0))
(global $process (mut i64) (i64.const 0))
(global $tick (mut i64) (i64.const 0))

;; In the order of src/native.ts.
(type $native (func (param i32 i64 i32 i32) (result i64)))
(global $native_count i32 (i32.const 19))
(elem $natives func
  $attach $configure $body $header $pairs $put $to_text $to_bytes $log $random $read_file
  $json_field $json_around $json_items $has_long_number $contains $body_field $json_text $parse_time)

;; The build supplies the segment $source: "filter.js", NUL, the source of a function that takes the natives, NUL.
(func $start_script
  (local $script i32)
  (if (call $qjs_init) (then unreachable))
  (global.set $context (call $qjs_get_context_ptr))
  (global.set $slot (call $allocated (call $malloc (i32.const 8))))
  ;; The engine's stack is 1 MiB. Stopping short of that makes endless recursion an exception, with a stack.
  (call $qjs_set_max_stack_size (i32.const 900_000))
  (local.set $script (call $allocated (call $malloc (global.get $script_size))))
  (memory.init $source (local.get $script) (i32.const 0) (global.get $script_size))
  (drop (call $invoke
    (call $checked (call $JS_Eval (global.get $context)
      (i32.add (local.get $script) (i32.const 10)) (i32.sub (global.get $script_size) (i32.const 11))
      (local.get $script) (i32.const 0)))
    (call $make_natives (i32.add (local.get $script) (i32.const 9)))))
  (call $free (local.get $script)))

(func $make_natives (param $name i32) (result i64)
  (local $first i32) (local $i i32) (local $list i64)
  (local.set $first (table.grow $functions (ref.null func) (global.get $native_count)))
  (table.init $functions $natives (local.get $first) (i32.const 0) (global.get $native_count))
  (local.set $list (call $new_array))
  (loop $each
    ;; The engine pads a call to the 5 arguments declared here, so a native need not count them.
    (call $set_item (local.get $list) (local.get $i)
      (call $JS_NewCFunction2 (global.get $context) (i32.add (local.get $first) (local.get $i))
        (local.get $name) (i32.const 5) (i32.const 0) (i32.const 0)))
    (br_if $each (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (global.get $native_count))))
  (local.get $list))

(func $attach (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (global.set $describe (call $JS_DupValue (global.get $context) (i64.load (local.get $args))))
  (global.set $unquote (call $JS_DupValue (global.get $context) (i64.load offset=8 (local.get $args))))
  (global.set $setup (call $JS_DupValue (global.get $context) (i64.load offset=16 (local.get $args))))
  (global.set $process (call $JS_DupValue (global.get $context) (i64.load offset=24 (local.get $args))))
  (global.set $tick (call $JS_DupValue (global.get $context) (i64.load offset=32 (local.get $args))))
  (global.get $undefined))

(func $invoke (param $function i64) (param $argument i64) (result i64)
  (call $checked (call $try_invoke (local.get $function) (local.get $argument))))

(func $try_invoke (param $function i64) (param $argument i64) (result i64)
  (i64.store (global.get $slot) (local.get $argument))
  (call $JS_Call (global.get $context) (local.get $function) (global.get $undefined) (i32.const 1) (global.get $slot)))

;; Returns value, unless it marks an exception: that aborts, with its message and stack.
(func $checked (param $value i64) (result i64)
  (if (i64.eq (local.get $value) (global.get $exception))
    (then
      (call $host_abort
        (call $utf8 (call $try_invoke (global.get $describe) (call $JS_GetException (global.get $context))))
        (call $size))
      unreachable))
  (local.get $value))

(func $allocated (param $ptr i32) (result i32)
  (if (i32.eqz (local.get $ptr)) (then unreachable))
  (local.get $ptr))

;; Returns a string's UTF-8, in which a lone surrogate takes three bytes. Read $size at once, and $release it later.
(func $utf8 (param $string i64) (result i32)
  (call $allocated (call $JS_ToCStringLen2 (global.get $context) (global.get $slot) (local.get $string) (i32.const 0))))

;; Returns where a Uint8Array's bytes are. Read $size at once.
(func $array_bytes (param $array i64) (result i32)
  (call $allocated (call $JS_GetUint8Array (global.get $context) (global.get $slot) (local.get $array))))

(func $size (result i32) (i32.load (global.get $slot)))

(func $release (param $utf8 i32) (call $JS_FreeCString (global.get $context) (local.get $utf8)))

(func $integer (param $number i64) (result i32)
  (drop (call $JS_ToInt32 (global.get $context) (global.get $slot) (local.get $number)))
  (i32.load (global.get $slot)))

(func $boolean (param $truth i32) (result i64) (i64.or (global.get $false) (i64.extend_i32_u (local.get $truth))))

;; The reverse of $utf8.
(func $new_string (param $start i32) (param $end i32) (result i64)
  (call $JS_NewStringLen (global.get $context) (local.get $start) (i32.sub (local.get $end) (local.get $start))))

(func $new_array (result i64) (call $checked (call $JS_NewArray (global.get $context))))

(func $set_item (param $array i64) (param $index i32) (param $item i64)
  (if (i32.lt_s
      (call $JS_SetPropertyUint32 (global.get $context) (local.get $array) (local.get $index) (call $checked (local.get $item)))
      (i32.const 0))
    (then (drop (call $checked (global.get $exception))))))

(func $same (param $a i32) (param $a_size i32) (param $b i32) (param $b_size i32) (result i32)
  (if (result i32) (i32.eq (local.get $a_size) (local.get $b_size))
    (then (i32.eqz (call $memcmp (local.get $a) (local.get $b) (local.get $a_size))))
    (else (i32.const 0))))

;; The engine's imports. Local time is UTC, and the rest serve features that are never turned on.
(func (export "host_get_timezone_offset") (param i32 i32) (result i32) (i32.const 0))
(func (export "host_interrupt") (result i32) unreachable)
(func (export "host_promise_rejection") (param i32 i32 i32) unreachable)
(func (export "host_module_normalize") (param i32 i32) (result i32) unreachable)
(func (export "host_module_load") (param i32 i32) (result i32) unreachable)
(func (export "host_call") (param i32 i32 i32 i32 i32) (result i32) unreachable)
