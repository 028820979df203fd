// Validates JSON, and takes it apart. A skip function moves its text past one thing, or returns false.
#include "host.h"

enum { MAX_DEPTH = 1000 };

static bool skip_one_of(sluice_bytes *text, const char *set) {
    if (text->size == 0 || !text->data[0] || !strchr(set, text->data[0])) {
        return false;
    }
    *text = sluice_slice(*text, 1, text->size);
    return true;
}

// Returns false if it skips none.
static bool skip_all_of(sluice_bytes *text, const char *set) {
    size_t before = text->size;
    while (skip_one_of(text, set)) {
    }
    return text->size < before;
}

static void skip_space(sluice_bytes *text) { skip_all_of(text, " \t\r\n"); }

static bool skip_digits(sluice_bytes *text) { return skip_all_of(text, "0123456789"); }

static bool skip_word(sluice_bytes *text, const char *word) {
    if (!sluice_equal(sluice_slice(*text, 0, strlen(word)), sluice_str(word))) {
        return false;
    }
    *text = sluice_slice(*text, strlen(word), text->size);
    return true;
}

static bool skip_number(sluice_bytes *text) {
    skip_one_of(text, "-");
    if (!skip_one_of(text, "0") && !skip_digits(text)) {
        return false;
    }
    if (skip_one_of(text, ".") && !skip_digits(text)) {
        return false;
    }
    if (!skip_one_of(text, "eE")) {
        return true;
    }
    skip_one_of(text, "+-");
    return skip_digits(text);
}

// Starts after the backslash.
static bool skip_escape(sluice_bytes *text) {
    if (!skip_one_of(text, "u")) {
        return skip_one_of(text, "\"\\/bfnrt");
    }
    int digits = 0;
    while (digits < 4 && skip_one_of(text, "0123456789abcdefABCDEF")) {
        digits++;
    }
    return digits == 4;
}

static bool skip_string(sluice_bytes *text) {
    bool valid = skip_one_of(text, "\"");
    while (valid && !skip_one_of(text, "\"")) {
        if (skip_one_of(text, "\\")) {
            valid = skip_escape(text);
        } else {
            valid = text->size > 0 && (unsigned char)text->data[0] >= ' ';
            *text = sluice_slice(*text, 1, text->size);
        }
    }
    return valid;
}

static sluice_bytes between(sluice_bytes from, sluice_bytes to) { return sluice_view(from.data, from.size - to.size); }

static bool skip_value(sluice_bytes *text, int depth);

// Fills in all of a member but its name, which it leaves in quotes.
static bool skip_member(sluice_bytes *text, bool is_named, int depth, host_member *member) {
    sluice_bytes start = *text;
    skip_space(text);
    if (is_named) {
        sluice_bytes name = *text;
        bool has_name = skip_string(text);
        member->name = between(name, *text);
        skip_space(text);
        if (!has_name || !skip_one_of(text, ":")) {
            return false;
        }
        skip_space(text);
    }
    member->before = between(start, *text);
    start = *text;
    bool valid = skip_value(text, depth);
    member->value = between(start, *text);
    start = *text;
    skip_space(text);
    member->after = between(start, *text);
    return valid;
}

// Starts after the opening bracket.
static bool skip_members(sluice_bytes *text, const char *closer, int depth) {
    skip_space(text);
    if (skip_one_of(text, closer)) {
        return true;
    }
    host_member member;
    do {
        if (depth == MAX_DEPTH || !skip_member(text, *closer == '}', depth + 1, &member)) {
            return false;
        }
    } while (skip_one_of(text, ","));
    return skip_one_of(text, closer);
}

static bool skip_value(sluice_bytes *text, int depth) {
    if (skip_one_of(text, "{")) {
        return skip_members(text, "}", depth);
    }
    if (skip_one_of(text, "[")) {
        return skip_members(text, "]", depth);
    }
    if (text->size > 0 && text->data[0] == '"') {
        return skip_string(text);
    }
    return skip_word(text, "true") || skip_word(text, "false") || skip_word(text, "null") || skip_number(text);
}

sluice_bytes sluice_host_valid_json(sluice_bytes text) {
    host_member whole;
    return skip_member(&text, false, 0, &whole) && text.size == 0 ? whole.value : NONE;
}

bool sluice_host_next_member(sluice_bytes value, host_member *member) {
    int64_t index = -1;
    sluice_json_int(member->name, &index);
    size_t done = member->after.data ? member->after.data + member->after.size - value.data : 0;
    sluice_bytes rest = sluice_slice(value, done, value.size);
    if (!skip_one_of(&rest, "{[,") || !skip_member(&rest, value.data[0] == '{', 0, member)) {
        return false;
    }
    member->name = value.data[0] == '{' ? sluice_json_text(member->name) : sluice_decimal(index + 1);
    return true;
}
