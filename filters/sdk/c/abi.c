// The module's exports, and the set-up that the first of them runs.
#include <stdlib.h>

#include "internal.h"

#define EXPORT(name) __attribute__((export_name(name)))

_Static_assert(sizeof(sluice_pair) == 16, "the host's tables are read in place, which takes a wasm32 target");

typedef struct {
    sluice_bytes body;
    sluice_pair *headers;
    size_t header_count;
} input_event;

struct sluice_setup {
    const sluice_pair *params;
    size_t param_count;
    bool refused;
};

// These are NULL unless the filter defines them.
#pragma weak sluice_on_setup
#pragma weak sluice_on_tick

// The host reads the control block and the reply after a trap, so the compiler must not delay or skip their stores.
static inline void publish(void) { __asm__ volatile("" ::: "memory"); }

EXPORT("sluice_abi_v1") control_block *sluice_export_abi(void) { return &sluice_control; }

EXPORT("sluice_buffer") void *sluice_export_buffer(size_t size) {
    static void *buffer;
    static size_t capacity;
    if (size > capacity || !buffer) {
        free(buffer);
        capacity = size + size / 4;
        buffer = sluice_allocate(capacity);
    }
    return buffer;
}

EXPORT("sluice_init") void sluice_export_init(const sluice_pair *params, size_t count) {
    sluice_setup setup = {params, count, false};
    if (sluice_on_setup) {
        sluice_on_setup(&setup);
    }
    sluice_end_turn();
}

EXPORT("sluice_process") void sluice_export_process(const input_event *events, size_t count) {
    for (size_t i = 0; i < count; i++) {
        publish();
        sluice_control.cursor = i;
        publish();
        sluice_event event = {events[i].body, events[i].headers, events[i].header_count, 0};
        sluice_on_event(&event);
        sluice_end_turn();
    }
}

EXPORT("sluice_tick") void sluice_export_tick(bool last) {
    sluice_on_tick(NULL, last); // the handle only keeps sluice_tick_emit from being called elsewhere
    sluice_end_turn();
}

const char *sluice_param(const sluice_setup *setup, const char *name, const char *fallback) {
    for (size_t i = 0; i < setup->param_count; i++) {
        if (sluice_equal(setup->params[i].name, sluice_str(name))) {
            sluice_bytes value = setup->params[i].value;
            char *kept = sluice_allocate(value.size + 1);
            copy(kept, value.data, value.size);
            kept[value.size] = '\0';
            return kept;
        }
    }
    return fallback;
}

int64_t sluice_int_param(sluice_setup *setup, const char *name, int64_t fallback) {
    char *text = (char *)sluice_param(setup, name, NULL);
    int64_t number = fallback;
    if (text && !sluice_json_int(sluice_str(text), &number)) {
        sluice_refuse(setup, sluice_format("param %s: not a whole number that fits in 64 bits", name));
    }
    free(text);
    return number;
}

void sluice_refuse(sluice_setup *setup, sluice_bytes reason) {
    if (!setup->refused) {
        setup->refused = true;
        sluice_put(OP_FAIL, NONE, reason);
    }
}

void sluice_single_instance(sluice_setup *setup) {
    (void)setup;
    sluice_control.flags |= 1;
}

void sluice_tick_every(sluice_setup *setup, uint32_t millis) {
    if (!sluice_on_tick) {
        sluice_refuse(setup, sluice_str("the filter calls sluice_tick_every but does not define sluice_on_tick"));
    }
    sluice_control.tick_millis = millis ? millis : 1;
}
