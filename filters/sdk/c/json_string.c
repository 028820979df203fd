// Escaping and unescaping JSON strings.
#include "internal.h"

enum { REPLACEMENT = 0xFFFD, UNIT_SIZE = 6 }; // a unit is one \uXXXX

static void write_code_point(sluice_writer *out, uint32_t point) {
    static const unsigned char leads[] = {0, 0xC0, 0xE0, 0xF0};
    size_t tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    char bytes[4];
    for (size_t i = tail; i > 0; i--, point >>= 6) {
        bytes[i] = (char)(0x80 | (point & 0x3F));
    }
    bytes[0] = (char)(leads[tail] | point);
    sluice_write(out, sluice_view(bytes, tail + 1));
}

// Returns the size of the character beyond ASCII that text starts with, or 0 if that is not valid UTF-8.
static size_t character_size(const unsigned char *text, size_t size) {
    unsigned char lead = text[0];
    size_t needed = 2 + (lead >= 0xE0) + (lead >= 0xF0);
    if (lead < 0xC2 || lead > 0xF4 || size < needed) {
        return 0;
    }
    uint32_t point = lead & (0x7F >> needed);
    for (size_t i = 1; i < needed; i++) {
        if ((text[i] & 0xC0) != 0x80) {
            return 0;
        }
        point = point << 6 | (text[i] & 0x3F);
    }
    bool overlong = (needed == 3 && point < 0x800) || (needed == 4 && point < 0x10000);
    return overlong || (point >= 0xD800 && point < 0xE000) || point > 0x10FFFF ? 0 : needed;
}

// Returns the index of the first byte from at on that cannot be copied as it is.
static size_t skip_plain(sluice_bytes text, size_t at) {
    while (at < text.size) {
        for (; at + LANES < text.size; at += LANES) {
            v128_t block = wasm_v128_load(text.data + at);
            v128_t unprintable = wasm_i8x16_lt(block, wasm_i8x16_splat(' ')); // signed, so bytes beyond ASCII too
            v128_t marks = wasm_v128_or(lanes_equal(block, '"'), lanes_equal(block, '\\'));
            uint32_t hits = wasm_i8x16_bitmask(wasm_v128_or(unprintable, marks));
            if (hits) {
                at += __builtin_ctz(hits);
                break;
            }
        }
        const unsigned char *next = (const unsigned char *)text.data + at;
        size_t size = *next < 0x80 ? *next >= ' ' && *next != '"' && *next != '\\' : character_size(next, text.size - at);
        if (size == 0) {
            break;
        }
        at += size;
    }
    return at;
}

static void write_escape(sluice_writer *out, unsigned char byte) {
    ptrdiff_t known = sluice_find_any(sluice_str("\"\\\n\r\t"), sluice_view((const char *)&byte, 1));
    if (known >= 0) {
        char escape[] = {'\\', "\"\\nrt"[known]};
        sluice_write(out, sluice_view(escape, sizeof escape));
    } else if (byte < ' ') {
        char escape[] = {'\\', 'u', '0', '0', "01"[byte / 16], "0123456789abcdef"[byte % 16]};
        sluice_write(out, sluice_view(escape, sizeof escape));
    } else {
        write_code_point(out, REPLACEMENT);
    }
}

void sluice_write_json_string(sluice_writer *out, sluice_bytes text) {
    sluice_write(out, sluice_str("\""));
    for (size_t at = 0; at < text.size;) {
        size_t end = skip_plain(text, at);
        sluice_write(out, sluice_slice(text, at, end));
        if (end < text.size) {
            write_escape(out, text.data[end]);
        }
        at = end + 1;
    }
    sluice_write(out, sluice_str("\""));
}

// Returns the value of the \uXXXX at an index, or -1.
static int32_t code_unit(sluice_bytes text, size_t at) {
    if (at + UNIT_SIZE > text.size || text.data[at] != '\\' || text.data[at + 1] != 'u') {
        return -1;
    }
    int32_t unit = 0;
    for (size_t i = at + 2; i < at + UNIT_SIZE; i++) {
        int letter = text.data[i] | 0x20;
        if (!is_digit(text.data[i]) && (letter < 'a' || letter > 'f')) {
            return -1;
        }
        unit = unit * 16 + (is_digit(text.data[i]) ? letter - '0' : letter - 'a' + 10);
    }
    return unit;
}

// Writes what the escape at the start of text stands for, and returns its size. A bad one stands for U+FFFD.
static size_t unescape(sluice_writer *out, sluice_bytes text) {
    int32_t first = code_unit(text, 0);
    if (first < 0) {
        ptrdiff_t known = sluice_find_any(sluice_str("\"\\/bfnrt"), sluice_slice(text, 1, 2));
        write_code_point(out, known < 0 ? REPLACEMENT : "\"\\/\b\f\n\r\t"[known]);
        return 2;
    }
    int32_t second = code_unit(text, UNIT_SIZE);
    if (first >= 0xD800 && first < 0xDC00 && second >= 0xDC00 && second < 0xE000) {
        write_code_point(out, 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00));
        return UNIT_SIZE + UNIT_SIZE;
    }
    write_code_point(out, first >= 0xD800 && first < 0xE000 ? REPLACEMENT : first);
    return UNIT_SIZE;
}

sluice_bytes sluice_json_text(sluice_bytes value) {
    if (value.size < 2 || value.data[0] != '"') {
        return value;
    }
    sluice_bytes rest = sluice_slice(value, 1, value.size - 1);
    sluice_writer out = {0};
    for (ptrdiff_t at = 0; (at = sluice_find_any(rest, sluice_str("\\"))) >= 0;) {
        sluice_write(&out, sluice_slice(rest, 0, at));
        rest = sluice_slice(rest, at, rest.size);
        rest = sluice_slice(rest, unescape(&out, rest), rest.size);
    }
    if (!out.bytes.data) {
        return rest;
    }
    sluice_write(&out, rest);
    return out.bytes;
}
