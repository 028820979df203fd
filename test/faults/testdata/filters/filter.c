// A filter that does what the start of each body says.
#include "sluice.h"

static bool starts_with(sluice_bytes body, const char *word) { return sluice_find(body, sluice_str(word)) == 0; }

void sluice_on_event(sluice_event *event) {
    sluice_bytes body = sluice_body(event);
    if (starts_with(body, "panic")) {
        sluice_abort(body);
    } else if (starts_with(body, "count")) {
        sluice_count(sluice_str("counted"), 1);
        sluice_count(body, 1);
    } else if (starts_with(body, "split")) {
        // Each child is 105 bytes: the parent's body, dots, and its own number.
        char child[105];
        memset(child, '.', sizeof child);
        memcpy(child, body.data, body.size < 100 ? body.size : 100);
        for (int i = 0; i < 1000; i++) {
            child[102] = '0' + i / 100;
            child[103] = '0' + i / 10 % 10;
            child[104] = '0' + i % 10;
            sluice_emit(event, sluice_view(child, sizeof child));
        }
        sluice_drop(event);
    }
}
