// Masks ASCII email addresses, and card numbers that pass the Luhn check.
//
//   [interceptors.mask]
//   type = "wasm"
//   module = "filter.wasm"
#include <ctype.h>

#include "sluice.h"

static bool in_address(unsigned char c) { return isalnum(c) || (c && strchr("._%+-", c)); }

// These return the end of a match that starts at from, or from itself.

static size_t email_end(sluice_bytes text, size_t from) {
    size_t at = from;
    while (at < text.size && in_address(text.data[at])) {
        at++;
    }
    if (at == from || at == text.size || text.data[at] != '@') {
        return from;
    }
    size_t end = from;
    bool dotted = false;
    for (at++; at < text.size && in_address(text.data[at]); at++) {
        dotted |= text.data[at] == '.';
        end = dotted && isalnum((unsigned char)text.data[at]) ? at + 1 : end;
    }
    return end;
}

static bool digit_at(sluice_bytes text, size_t at) { return at < text.size && isdigit((unsigned char)text.data[at]); }

// A card has 13 to 19 digits, perhaps grouped by spaces or hyphens.
static size_t card_end(sluice_bytes text, size_t from) {
    size_t end = from;
    int sum = 0;
    int shifted_sum = 0; // what these digits add up to once another follows
    for (size_t at = from, count = 1; count <= 19 && digit_at(text, at); count++) {
        int digit = text.data[at++] - '0';
        int next_sum = shifted_sum + digit;
        shifted_sum = sum + digit * 2 % 10 + digit / 5;
        sum = next_sum;
        end = count >= 13 && sum % 10 == 0 && !digit_at(text, at) ? at : end;
        at += at < text.size && (text.data[at] == ' ' || text.data[at] == '-');
    }
    return end;
}

void sluice_on_event(sluice_event *event) {
    sluice_bytes body = sluice_body(event);
    sluice_writer out = {0};
    size_t copied = 0;
    for (size_t at = 0; at < body.size; at++) {
        bool fresh = at == copied;
        size_t email = fresh || !in_address(body.data[at - 1]) ? email_end(body, at) : at;
        size_t end = email == at && (fresh || !digit_at(body, at - 1)) ? card_end(body, at) : email;
        if (end > at) {
            sluice_write(&out, sluice_slice(body, copied, at));
            sluice_write(&out, sluice_str(email > at ? "[email]" : "[card]"));
            copied = end;
            at = end - 1;
        }
    }
    if (copied > 0) {
        sluice_write(&out, sluice_slice(body, copied, body.size));
        sluice_set_body(event, out.bytes);
    }
}
