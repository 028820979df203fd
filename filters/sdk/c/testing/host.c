// Calls the filter once for each event or timer, and collects what comes of it.
#include <stdio.h>
#include <stdlib.h>

#include "host.h"

host_call sluice_host_call;
static sluice_test_config started_with;
static int32_t next_step; // for state_next

static void begin_call(sluice_test_event *event, int32_t step) {
    sluice_host_call = (host_call){.event = event};
    sluice_control.reply_size = 0;
    next_step = step;
    sluice_host_save_state();
}

static void add_event(sluice_test_result *result, const sluice_test_event *event) {
    result->events = sluice_host_make_room(result->events, result->event_count, sizeof *event);
    result->events[result->event_count++] = *event;
}

static void end_call(sluice_test_result *result) {
    sluice_host_apply_reply();
    host_call call = sluice_host_call;
    sluice_host_call.event = NULL;
    if (call.failure) {
        sluice_host_restore_state();
        result->failures = sluice_host_make_room(result->failures, result->failure_count, sizeof call.failure);
        result->failures[result->failure_count++] = call.failure;
        return;
    }
    if (call.event && !call.dropped) {
        add_event(result, call.event);
    }
    for (size_t i = 0; i < call.emitted_count; i++) {
        add_event(result, &call.emitted[i]);
    }
}

// Points a list at copies of its strings, and fills the ABI's table. Returns the number of pairs.
static size_t keep_list(sluice_test_pair *list, sluice_pair *table) {
    size_t count = 0;
    for (; count < SLUICE_TEST_LIST - 1 && list[count].name; count++) {
        table[count].name = sluice_host_keep(sluice_str(list[count].name));
        table[count].value = sluice_host_keep(sluice_str(list[count].value));
        list[count] = (sluice_test_pair){table[count].name.data, table[count].value.data};
    }
    if (list[count].name) {
        sluice_abort(sluice_str("a list of headers, params or files must end in NULL"));
    }
    return count;
}

const char *sluice_test_start(sluice_test_config config) {
    sluice_host_free_all();
    sluice_host_reset_state();
    sluice_host_reset_counters();
    sluice_control.flags = 0;
    sluice_pair table[SLUICE_TEST_LIST];
    started_with = config;
    keep_list(started_with.files, table);
    size_t param_count = keep_list(started_with.params, table);

    sluice_test_result result = {0};
    begin_call(NULL, STEP_DONE);
    sluice_export_init(table, param_count);
    end_call(&result);
    return result.failure_count ? result.failures[0] : NULL;
}

sluice_test_result sluice_test_advance_to(int64_t millis) {
    sluice_test_result result = {0};
    sluice_host_advance(millis);
    for (int32_t step = sluice_host_begin_timer(); step != STEP_DONE; step = sluice_host_begin_timer()) {
        begin_call(NULL, step);
        sluice_export_process(NULL, 0);
        end_call(&result);
    }
    return result;
}

sluice_test_result sluice_test_send(sluice_test_event event) {
    int64_t time = sluice_host_advance(0);
    sluice_json_int(sluice_str(sluice_test_header(&event, "timestamp")), &time);
    sluice_test_result result = sluice_test_advance_to(time);
    sluice_host_begin_event(time);

    sluice_pair headers[SLUICE_TEST_LIST];
    set_body_of(&event, event.body_size ? body_of(&event) : sluice_str(event.body));
    input_event input = {body_of(&event), headers, keep_list(event.headers, headers)};
    if (!event.body) {
        input.body.size = MISSING_BODY;
    }
    begin_call(&event, 0);
    sluice_export_process(&input, 1);
    end_call(&result);
    return result;
}

sluice_test_result sluice_test_tick(bool last) {
    sluice_test_result result = {0};
    begin_call(NULL, STEP_DONE);
    sluice_export_tick(last);
    end_call(&result);
    return result;
}

const char *sluice_test_header(const sluice_test_event *event, const char *name) {
    return event->headers[sluice_host_index_of(event->headers, sluice_str(name))].value;
}

int32_t sluice_import_state_next(void) {
    int32_t step = next_step;
    next_step = STEP_DONE;
    return step;
}

int64_t sluice_import_read_file(const char *name, size_t name_size, char *into, size_t room) {
    size_t index = sluice_host_index_of(started_with.files, sluice_view(name, name_size));
    return sluice_host_give(sluice_str(started_with.files[index].value), into, room);
}

int64_t sluice_import_now(void) { return sluice_host_advance(0) * 1000000; }

void sluice_import_random(void *buffer, size_t size) {
    for (size_t i = 0; i < size; i++) {
        ((unsigned char *)buffer)[i] = (unsigned char)rand();
    }
}

void sluice_import_log(sluice_level level, const char *line, size_t size) {
    (void)level;
    fprintf(stderr, "%.*s\n", (int)size, size ? line : "");
}

void sluice_import_abort(const char *message, size_t size) {
    sluice_import_log(SLUICE_ERROR, message, size);
    abort();
}
