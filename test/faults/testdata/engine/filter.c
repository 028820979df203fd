// A filter that routes the events that start with "secret" to the channel "private", and traps on those that start
// with its param "trap".
#include "sluice.h"

static const char *trap;

static bool starts_with(sluice_bytes body, const char *word) { return sluice_find(body, sluice_str(word)) == 0; }

void sluice_on_setup(sluice_setup *setup) { trap = sluice_param(setup, "trap", "never"); }

void sluice_on_event(sluice_event *event) {
    sluice_bytes body = sluice_body(event);
    if (starts_with(body, trap)) {
        sluice_abort(sluice_str("told to"));
    } else if (starts_with(body, "secret")) {
        sluice_route(event, sluice_str("private"));
    }
}
