// A filter with state in its memory. The param "job" says what it does, and "declare" whether it admits to state.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sluice.h"

static const char *job;
static bool seen[1000];
static int events;

static bool is(const char *name) { return strcmp(job, name) == 0; }

static bool starts_with(sluice_bytes body, const char *word) { return sluice_find(body, sluice_str(word)) == 0; }

static int number_in(sluice_bytes body) {
    int number = 0;
    for (size_t i = 0; i < body.size; i++) {
        if (body.data[i] >= '0' && body.data[i] <= '9') {
            number = (10 * number + body.data[i] - '0') % 1000;
        }
    }
    return number;
}

void sluice_on_setup(sluice_setup *setup) {
    job = sluice_param(setup, "job", "");
    if (sluice_int_param(setup, "declare", 1)) {
        sluice_single_instance(setup);
    }
    if (is("window") || is("bad window")) {
        sluice_tick_every(setup, 3600 * 1000);
    }
}

// stamp sets headers that differ from run to run.
static void stamp(sluice_event *event) {
    char text[32];
    snprintf(text, sizeof text, "%lld", (long long)sluice_now() / 1000000);
    sluice_set_header(event, sluice_str("time"), sluice_str(text));
    unsigned char coin;
    sluice_random(&coin, 1);
    sluice_set_header(event, sluice_str("coin"), sluice_str(coin & 1 ? "heads" : "tails"));
}

void sluice_on_event(sluice_event *event) {
    sluice_bytes body = sluice_body(event);
    if (starts_with(body, "panic") || is("broken")) {
        sluice_abort(body);
    }
    if (starts_with(body, "slow")) {
        for (int64_t end = sluice_now() + 50 * 1000000; sluice_now() < end;) {
        }
    }
    events++;
    stamp(event);
    bool *known = &seen[number_in(body)];
    if (is("dedupe")) {
        if (*known) {
            sluice_drop(event);
        }
        *known = true;
    } else if (is("join")) {
        sluice_set_header(event, sluice_str("matched"), sluice_str(*known ? "yes" : "no"));
        *known = starts_with(body, "request");
    } else if (is("window") || is("bad window")) {
        sluice_drop(event);
    }
}

// A window has a row for each of its events.
void sluice_on_tick(sluice_tick *tick, bool last) {
    if (last && is("bad window")) {
        sluice_abort(sluice_str("bad tick"));
    }
    for (int i = 0; i < events; i++) {
        char row[64];
        snprintf(row, sizeof row, "{\"key\":\"%020d\",\"count\":1}", i);
        sluice_tick_emit(tick, sluice_str(row));
    }
    events = 0;
}
