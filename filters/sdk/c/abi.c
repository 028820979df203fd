// The module's exports, and the set-up that the first of them runs.
#include <stdlib.h>

#include "abi.h"

struct sluice_setup {
    const sluice_pair *params;
    size_t param_count;
    bool refused;
};

// These are NULL unless the filter defines them.
#pragma weak sluice_on_setup
#pragma weak sluice_on_tick
#pragma weak sluice_on_timer

// The host reads the control block and the reply after a trap, so the compiler must not delay or skip their stores.
static inline void publish(void) { __asm__ volatile("" ::: "memory"); }

control_block *sluice_export_abi(void) { return &sluice_control; }

void *sluice_export_buffer(size_t size) {
    static void *buffer;
    static size_t capacity;
    if (size > capacity || !buffer) {
        free(buffer);
        capacity = size + size / 4;
        buffer = sluice_allocate(capacity);
    }
    return buffer;
}

void sluice_export_init(const sluice_pair *params, size_t count) {
    sluice_setup setup = {params, count, false};
    if (sluice_on_setup) {
        sluice_on_setup(&setup);
    }
    sluice_end_turn();
}

static inline void handle_event(const input_event *input) {
    sluice_event event = {input->body, input->headers, input->header_count, 0};
    sluice_on_event(&event);
    sluice_end_turn();
}

static void handle_timer(bool is_clock) {
    reading in = sluice_begin_read();
    while (sluice_read_again(&in, sluice_import_timer_key(in.into, in.room))) {
    }
    sluice_timer timer = {in.value, sluice_import_state_time(), is_clock};
    sluice_on_timer(&timer);
    sluice_end_turn();
}

// Handles the events and timers that the host hands out.
static void run_steps(const input_event *events) {
    for (int32_t step = sluice_import_state_next(); step != STEP_DONE; step = sluice_import_state_next()) {
        if (step >= 0) {
            handle_event(&events[step]);
        } else {
            handle_timer(step == STEP_CLOCK_TIMER);
        }
    }
}

void sluice_export_process(const input_event *events, size_t count) {
    if (sluice_control.flags & FLAG_STATE) {
        run_steps(events);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        publish();
        sluice_control.cursor = i;
        publish();
        handle_event(&events[i]);
    }
}

void sluice_export_tick(bool last) {
    sluice_on_tick(NULL, last); // the handle only keeps sluice_tick_emit from being called elsewhere
    sluice_end_turn();
}

static const sluice_bytes *find_param(const sluice_setup *setup, const char *name) {
    for (size_t i = 0; i < setup->param_count; i++) {
        if (sluice_equal(setup->params[i].name, sluice_str(name))) {
            return &setup->params[i].value;
        }
    }
    return NULL;
}

// The copies of params are linked, so that a leak checker in a native test does not report them.
typedef struct kept_param {
    struct kept_param *next;
    char text[];
} kept_param;

static kept_param *kept_params;

const char *sluice_param(const sluice_setup *setup, const char *name, const char *fallback) {
    const sluice_bytes *value = find_param(setup, name);
    if (!value) {
        return fallback;
    }
    kept_param *kept = sluice_allocate(sizeof *kept + value->size + 1);
    copy(kept->text, value->data, value->size);
    kept->text[value->size] = '\0';
    kept->next = kept_params;
    kept_params = kept;
    return kept->text;
}

int64_t sluice_int_param(sluice_setup *setup, const char *name, int64_t fallback) {
    const sluice_bytes *value = find_param(setup, name);
    int64_t number = fallback;
    if (value && !sluice_json_int(*value, &number)) {
        sluice_refuse(setup, sluice_format("param %s: not a whole number that fits in 64 bits", name));
    }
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
    sluice_control.flags |= FLAG_SINGLE_INSTANCE;
}

void sluice_keep_state(sluice_setup *setup) {
    (void)setup;
    sluice_control.flags |= FLAG_STATE;
}

void sluice_use_timers(sluice_setup *setup) {
    if (!sluice_on_timer) {
        sluice_refuse(setup, sluice_str("the filter calls sluice_use_timers but does not define sluice_on_timer"));
    }
    sluice_control.flags |= FLAG_STATE | FLAG_TIMERS;
}

void sluice_tick_every(sluice_setup *setup, uint32_t millis) {
    if (!sluice_on_tick) {
        sluice_refuse(setup, sluice_str("the filter calls sluice_tick_every but does not define sluice_on_tick"));
    }
    sluice_control.tick_millis = millis ? millis : 1;
}
