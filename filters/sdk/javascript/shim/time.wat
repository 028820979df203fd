;; Times as text. The readers of dates, times and zones return milliseconds.
;; The text comes from $utf8, so it ends in NUL, which no reader passes.

(global $next (mut i32) (i32.const 0))
(global $bad_time (mut i32) (i32.const 0))

(func $parse_time (type $native) (param i32 i64 i32) (param $args i32) (result i64)
  (local $text i32) (local $end i32) (local $first i64) (local $digits i32) (local $millis i64)
  (global.set $next (local.tee $text (call $utf8 (i64.load (local.get $args)))))
  (local.set $end (i32.add (local.get $text) (call $size)))
  (global.set $bad_time (i32.const 0))
  ;; Every form starts with a number: a year, a day or an epoch.
  (local.set $first (call $number (i32.const 19)))
  (local.set $digits (i32.sub (global.get $next) (local.get $text)))
  (local.set $millis
    (if (result i64) (call $skip (i32.const 0x2d (; - ;)))
      (then
        (call $expect (i32.eq (local.get $digits) (i32.const 4)))
        (i64.add (call $iso_day (i32.wrap_i64 (local.get $first))) (call $time_of_day)))
      (else (if (result i64) (call $skip (i32.const 0x2f (; / ;)))
        (then
          (call $expect (i32.eq (local.get $digits) (i32.const 2)))
          (i64.add (call $access_log_day (i32.wrap_i64 (local.get $first))) (call $time_of_day)))
        (else (call $epoch (local.get $first) (local.get $digits)))))))
  (call $release (local.get $text))
  (if (result i64) (i32.or (global.get $bad_time) (i32.ne (global.get $next) (local.get $end)))
    (then (global.get $undefined))
    (else (call $JS_NewNumber (global.get $context) (f64.convert_i64_s (local.get $millis))))))

(func $epoch (param $number i64) (param $digits i32) (result i64)
  (local $thousandths i64)
  (call $expect (local.get $digits))
  (local.set $thousandths (i64.extend_i32_u (call $fraction)))
  (if (i32.le_u (local.get $digits) (i32.const 11))
    (then (return (i64.add (i64.mul (local.get $number) (i64.const 1000)) (local.get $thousandths)))))
  (if (i32.le_u (local.get $digits) (i32.const 14)) (then (return (local.get $number))))
  (i64.div_u (local.get $number) (select (i64.const 1000) (i64.const 1_000_000) (i32.le_u (local.get $digits) (i32.const 17)))))

(func $iso_day (param $year i32) (result i64)
  (call $day_start (local.get $year) (call $field (i32.const 0x2d (; - ;))) (call $two_digits))
  (call $expect (call $skip_any (i32.const 0x54 (; T ;)) (i32.const 0x74 (; t ;)) (i32.const 0x20))))

(func $access_log_day (param $day i32) (result i64)
  (local $month i32)
  (local.set $month (call $month))
  (call $expect (call $skip (i32.const 0x2f (; / ;))))
  (call $day_start
    (i32.add (i32.mul (call $two_digits) (i32.const 100)) (call $field (i32.const 0x3a (; : ;))))
    (local.get $month) (local.get $day)))

;; Returns from 1 to 12, or more for what is no month's name. Each vector has one letter of every name.
(func $month (result i32)
  (i32.add (i32.const 1) (i32.ctz (i8x16.bitmask (v128.and (v128.and
    (call $letter (v128.const i8x16 (; jfmamjjasond ;) 106 102 109 97 109 106 106 97 115 111 110 100 0 0 0 0))
    (call $letter (v128.const i8x16 (; aeapauuuecoe ;) 97 101 97 112 97 117 117 117 101 99 111 101 0 0 0 0)))
    (call $letter (v128.const i8x16 (; nbrrynlgptvc ;) 110 98 114 114 121 110 108 103 112 116 118 99 0 0 0 0)))))))

;; Reads a letter in either case, and marks the choices that it is.
(func $letter (param $choices v128) (result v128)
  (local $byte i32)
  (local.set $byte (i32.load8_u (global.get $next)))
  (global.set $next (i32.add (global.get $next) (i32.ne (local.get $byte) (i32.const 0))))
  (i8x16.eq (local.get $choices) (i8x16.splat (i32.or (local.get $byte) (i32.const 0x20)))))

(func $day_start (param $year i32) (param $month i32) (param $day i32) (result i64)
  (local $days i32)
  (call $expect (i32.lt_u (i32.sub (local.get $month) (i32.const 1)) (i32.const 12)))
  (call $expect (local.get $day))
  (local.set $days (i32.add (call $days_before (local.get $year) (local.get $month)) (local.get $day)))
  (call $expect (i32.le_s (local.get $days) (call $days_before (local.get $year) (i32.add (local.get $month) (i32.const 1)))))
  (i64.mul (i64.extend_i32_s (i32.sub (local.get $days) (i32.const 1))) (i64.const 86_400_000)))

;; Returns the days from 1970 to a month from 1 to 13. It counts from March of the year -400, so that a leap day ends
;; its year and nothing is negative. From March on, every five months have 153 days.
(func $days_before (param $year i32) (param $month i32) (result i32)
  (local $early i32)
  (local.set $early (i32.lt_u (local.get $month) (i32.const 3)))
  (local.set $year (i32.sub (i32.add (local.get $year) (i32.const 400)) (local.get $early)))
  (local.set $month (i32.add (local.get $month) (select (i32.const 9) (i32.const -3) (local.get $early))))
  (i32.mul (local.get $year) (i32.const 365))
  (i32.add (i32.shr_u (local.get $year) (i32.const 2)))
  (i32.sub (i32.div_u (local.get $year) (i32.const 100)))
  (i32.add (i32.div_u (local.get $year) (i32.const 400)))
  (i32.add (i32.div_u (i32.add (i32.mul (local.get $month) (i32.const 153)) (i32.const 2)) (i32.const 5)))
  (i32.sub (i32.const 865_565)))

(func $time_of_day (result i64)
  (i32.mul (call $below (call $field (i32.const 0x3a (; : ;))) (i32.const 24)) (i32.const 3_600_000))
  (i32.add (i32.mul (call $below (call $field (i32.const 0x3a (; : ;))) (i32.const 60)) (i32.const 60_000)))
  (i32.add (i32.mul (call $below (call $two_digits) (i32.const 61)) (i32.const 1000)))
  (i32.add (call $fraction))
  (i32.sub (call $zone))
  (i64.extend_i32_s))

(func $zone (result i32)
  (local $west i32) (local $hours i32)
  (if (i32.eqz (i32.load8_u (global.get $next))) (then (return (i32.const 0))))
  (if (call $skip_any (i32.const 0x5a (; Z ;)) (i32.const 0x7a (; z ;)) (i32.const -1)) (then (return (i32.const 0))))
  (drop (call $skip (i32.const 0x20)))
  (if (i32.eqz (local.tee $west (call $skip (i32.const 0x2d (; - ;)))))
    (then (call $expect (call $skip (i32.const 0x2b (; + ;))))))
  (local.set $hours (call $below (call $two_digits) (i32.const 24)))
  (drop (call $skip (i32.const 0x3a (; : ;))))
  (i32.mul
    (i32.add (i32.mul (local.get $hours) (i32.const 60)) (call $below (call $two_digits) (i32.const 60)))
    (select (i32.const -60_000) (i32.const 60_000) (local.get $west))))

;; Returns the thousandths in a fraction, or 0 if none follows.
(func $fraction (result i32)
  (local $start i32)
  (if (i32.eqz (call $skip_any (i32.const 0x2e (; . ;)) (i32.const 0x2c (; , ;)) (i32.const -1))) (then (return (i32.const 0))))
  (local.set $start (global.get $next))
  (i64.mul (call $number (i32.const 1)) (i64.const 100))
  (i64.add (i64.mul (call $number (i32.const 1)) (i64.const 10)))
  (i64.add (call $number (i32.const 1)))
  (i32.wrap_i64)
  (drop (call $number (i32.const -1)))
  (call $expect (i32.ne (global.get $next) (local.get $start))))

;; Reads two digits, and then a mark.
(func $field (param $mark i32) (result i32)
  (call $two_digits)
  (call $expect (call $skip (local.get $mark))))

(func $two_digits (result i32)
  (local $start i32)
  (local.set $start (global.get $next))
  (i32.wrap_i64 (call $number (i32.const 2)))
  (call $expect (i32.eq (i32.sub (global.get $next) (local.get $start)) (i32.const 2))))

;; Reads up to so many digits.
(func $number (param $most i32) (result i64)
  (local $number i64) (local $digit i64)
  (loop $each
    (if (i64.lt_u (local.tee $digit (i64.sub (i64.load8_u (global.get $next)) (i64.const 0x30 (; 0 ;)))) (i64.const 10))
      (then
        (local.set $number (i64.add (i64.mul (local.get $number) (i64.const 10)) (local.get $digit)))
        (global.set $next (i32.add (global.get $next) (i32.const 1)))
        (br_if $each (local.tee $most (i32.sub (local.get $most) (i32.const 1)))))))
  (local.get $number))

(func $skip (param $mark i32) (result i32)
  (local $found i32)
  (local.set $found (i32.eq (i32.load8_u (global.get $next)) (local.get $mark)))
  (global.set $next (i32.add (global.get $next) (local.get $found)))
  (local.get $found))

;; Skips one of three marks. -1 stands for none.
(func $skip_any (param $a i32) (param $b i32) (param $c i32) (result i32)
  (if (call $skip (local.get $a)) (then (return (i32.const 1))))
  (if (call $skip (local.get $b)) (then (return (i32.const 1))))
  (call $skip (local.get $c)))

(func $below (param $number i32) (param $limit i32) (result i32)
  (call $expect (i32.lt_u (local.get $number) (local.get $limit)))
  (local.get $number))

(func $expect (param $truth i32)
  (global.set $bad_time (i32.or (global.get $bad_time) (i32.eqz (local.get $truth)))))
