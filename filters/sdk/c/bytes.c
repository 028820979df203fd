// Searching and building bytes. Scans take 16 bytes at a time, and never read past the end.
#include <stdarg.h>
#include <stdio.h>

#include "internal.h"

bool sluice_equal(sluice_bytes a, sluice_bytes b) {
    if (a.size != b.size) {
        return false;
    }
    size_t at = 0;
    while (at + LANES <= a.size &&
           !wasm_v128_any_true(wasm_v128_xor(wasm_v128_load(a.data + at), wasm_v128_load(b.data + at)))) {
        at += LANES;
    }
    while (at < a.size && a.data[at] == b.data[at]) {
        at++;
    }
    return at == a.size;
}

sluice_bytes sluice_slice(sluice_bytes text, size_t from, size_t to) {
    to = to < text.size ? to : text.size;
    from = from < to ? from : to;
    return text.data ? sluice_view(text.data + from, to - from) : NONE;
}

ptrdiff_t sluice_find(sluice_bytes text, sluice_bytes needle) {
    if (needle.size == 0) {
        return 0;
    }
    // Only places where the first and last bytes both match are compared in full.
    size_t last = needle.size - 1;
    size_t at = 0;
    for (; at + last + LANES <= text.size; at += LANES) {
        v128_t firsts = lanes_equal(wasm_v128_load(text.data + at), needle.data[0]);
        v128_t lasts = lanes_equal(wasm_v128_load(text.data + at + last), needle.data[last]);
        for (uint32_t hits = wasm_i8x16_bitmask(wasm_v128_and(firsts, lasts)); hits; hits &= hits - 1) {
            size_t start = at + __builtin_ctz(hits);
            if (sluice_equal(sluice_view(text.data + start, needle.size), needle)) {
                return (ptrdiff_t)start;
            }
        }
    }
    for (; at + last < text.size; at++) {
        if (text.data[at] == needle.data[0] && sluice_equal(sluice_view(text.data + at, needle.size), needle)) {
            return (ptrdiff_t)at;
        }
    }
    return -1;
}

ptrdiff_t sluice_find_any(sluice_bytes text, sluice_bytes set) {
    size_t at = 0;
    for (; at + LANES <= text.size; at += LANES) {
        v128_t block = wasm_v128_load(text.data + at);
        v128_t hits = wasm_i8x16_splat(0);
        for (size_t i = 0; i < set.size; i++) {
            hits = wasm_v128_or(hits, lanes_equal(block, set.data[i]));
        }
        if (wasm_v128_any_true(hits)) {
            return (ptrdiff_t)at + __builtin_ctz(wasm_i8x16_bitmask(hits));
        }
    }
    for (; at < text.size; at++) {
        for (size_t i = 0; i < set.size; i++) {
            if (text.data[at] == set.data[i]) {
                return (ptrdiff_t)at;
            }
        }
    }
    return -1;
}

bool sluice_split(sluice_bytes *rest, char separator, sluice_bytes *part) {
    if (!rest->data) {
        return false;
    }
    ptrdiff_t at = sluice_find_any(*rest, sluice_view(&separator, 1));
    *part = at < 0 ? *rest : sluice_slice(*rest, 0, at);
    *rest = at < 0 ? NONE : sluice_slice(*rest, at + 1, rest->size);
    return true;
}

void sluice_write(sluice_writer *out, sluice_bytes bytes) {
    size_t size = out->bytes.size + bytes.size;
    if (size >= out->capacity) {
        out->capacity = size + size / 2 + 256;
        char *bigger = sluice_scratch(out->capacity);
        copy(bigger, out->bytes.data, out->bytes.size);
        out->bytes.data = bigger;
    }
    copy((char *)out->bytes.data + out->bytes.size, bytes.data, bytes.size);
    out->bytes.size = size;
}

sluice_bytes sluice_decimal(int64_t number) {
    enum { LONGEST = 20 };
    char *end = (char *)sluice_scratch(LONGEST) + LONGEST;
    char *start = end;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--start = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0) {
        *--start = '-';
    }
    return sluice_view(start, end - start);
}

sluice_bytes sluice_format(const char *format, ...) {
    va_list args;
    va_start(args, format);
    int size = vsnprintf(NULL, 0, format, args);
    va_end(args);
    if (size < 0) {
        sluice_abort(sluice_str("sluice_format cannot format its arguments"));
    }
    char *text = sluice_scratch((size_t)size + 1);
    va_start(args, format);
    size = vsnprintf(text, (size_t)size + 1, format, args);
    va_end(args);
    return sluice_view(text, size);
}
