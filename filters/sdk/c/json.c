// Finds values in JSON without parsing the rest. The skip functions take an offset and return a later one, or LOST.
#include <math.h>
#include <stdlib.h>

#include "internal.h"

// Past the end of any text, with room to add to it.
#define LOST (SIZE_MAX / 2)

static size_t skip_space(sluice_bytes json, size_t at) {
    while (at < json.size && (unsigned char)json.data[at] <= ' ') {
        at++;
    }
    return at;
}

// Skips mark and the white space around it.
static size_t skip_mark(sluice_bytes json, size_t at, char mark) {
    at = skip_space(json, at);
    return at < json.size && json.data[at] == mark ? skip_space(json, at + 1) : LOST;
}

static size_t skip_string(sluice_bytes json, size_t at, bool *escaped) {
    for (at++; at < json.size; at++) {
        for (; at + LANES < json.size; at += LANES) {
            v128_t block = wasm_v128_load(json.data + at);
            uint32_t hits = wasm_i8x16_bitmask(wasm_v128_or(lanes_equal(block, '"'), lanes_equal(block, '\\')));
            if (hits) {
                at += __builtin_ctz(hits);
                break;
            }
        }
        if (json.data[at] == '"') {
            return at + 1;
        }
        if (json.data[at] == '\\') {
            *escaped = true;
            at++;
        }
    }
    return LOST;
}

static bool ends_scalar(char c) { return (unsigned char)c <= ' ' || c == ',' || c == '}' || c == ']'; }

static size_t skip_value(sluice_bytes json, size_t at) {
    if (at >= json.size || ends_scalar(json.data[at])) {
        return LOST;
    }
    if (json.data[at] != '"' && json.data[at] != '{' && json.data[at] != '[') {
        while (at < json.size && !ends_scalar(json.data[at])) {
            at++;
        }
        return at;
    }
    size_t depth = 0;
    do {
        char c = json.data[at];
        bool escaped = false;
        at = c == '"' ? skip_string(json, at, &escaped) : at + 1;
        depth += (c == '{' || c == '[') - (c == '}' || c == ']');
    } while (depth > 0 && at < json.size);
    return depth == 0 ? at : LOST;
}

static size_t skip_to_member(sluice_bytes json, size_t at, sluice_bytes key) {
    for (at = skip_mark(json, at, '{'); at < json.size && json.data[at] == '"';) {
        bool escaped = false;
        size_t end = skip_string(json, at, &escaped);
        sluice_bytes name = escaped ? sluice_json_text(sluice_slice(json, at, end)) : sluice_slice(json, at + 1, end - 1);
        at = skip_mark(json, end, ':');
        if (sluice_equal(name, key)) {
            return at;
        }
        at = skip_mark(json, skip_value(json, at), ',');
    }
    return LOST;
}

static size_t skip_to_item(sluice_bytes json, size_t at, sluice_bytes step) {
    int64_t index = 0;
    if (!sluice_json_int(step, &index) || step.data[0] == '-') {
        return LOST;
    }
    for (at = skip_mark(json, at, '['); index > 0 && at < json.size; index--) {
        at = skip_mark(json, skip_value(json, at), ',');
    }
    return at;
}

static sluice_bytes value_at(sluice_bytes json, size_t at) {
    size_t end = skip_value(json, at);
    return end == LOST ? NONE : sluice_slice(json, at, end);
}

sluice_bytes sluice_json_get(sluice_bytes json, sluice_bytes path) {
    size_t at = skip_space(json, 0);
    for (sluice_bytes step; path.size > 0 && at < json.size && sluice_split(&path, '.', &step);) {
        at = json.data[at] == '[' ? skip_to_item(json, at, step) : skip_to_member(json, at, step);
    }
    return value_at(json, at);
}

bool sluice_json_next(sluice_bytes array, sluice_bytes *item) {
    size_t at = item->data ? skip_mark(array, item->data + item->size - array.data, ',') : skip_mark(array, 0, '[');
    *item = value_at(array, at);
    return item->data != NULL;
}

// Returns the index of a number's first digit, or LOST if the value is no number.
static size_t first_digit(sluice_bytes value) {
    size_t at = value.size > 0 && value.data[0] == '-';
    return at < value.size && is_digit(value.data[at]) ? at : LOST;
}

bool sluice_json_int(sluice_bytes value, int64_t *number) {
    size_t start = first_digit(value);
    if (start == LOST) {
        return false;
    }
    uint64_t limit = (uint64_t)INT64_MAX + start;
    uint64_t magnitude = 0;
    for (size_t at = start; at < value.size; at++) {
        if (!is_digit(value.data[at]) || magnitude > INT64_MAX / 10) {
            return false;
        }
        magnitude = magnitude * 10 + (value.data[at] - '0');
    }
    if (magnitude > limit) {
        return false;
    }
    *number = (int64_t)(start ? -magnitude : magnitude);
    return true;
}

bool sluice_json_float(sluice_bytes value, double *number) {
    if (first_digit(value) == LOST) {
        return false;
    }
    char *text = sluice_scratch(value.size + 1);
    copy(text, value.data, value.size);
    text[value.size] = '\0';
    char *end = NULL;
    double parsed = strtod(text, &end);
    if (end != text + value.size || isinf(parsed)) {
        return false;
    }
    *number = parsed;
    return true;
}

bool sluice_json_bool(sluice_bytes value, bool *truth) {
    bool is_true = sluice_equal(value, sluice_str("true"));
    if (!is_true && !sluice_equal(value, sluice_str("false"))) {
        return false;
    }
    *truth = is_true;
    return true;
}

bool sluice_json_is_null(sluice_bytes value) { return sluice_equal(value, sluice_str("null")); }
