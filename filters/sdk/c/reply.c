// The records that answer one call from the host.
#include "internal.h"

control_block sluice_control;
static size_t capacity;
static uint32_t emitted_count;

static void grow(size_t needed) {
    capacity = needed + needed / 2 + 4096;
    char *bigger = sluice_allocate(capacity);
    copy(bigger, sluice_control.reply, sluice_control.reply_size);
    sluice_retire(sluice_control.reply); // the event's edits still point into it
    sluice_control.reply = bigger;
}

sluice_pair sluice_put(opcode op, sluice_bytes name, sluice_bytes value) {
    if (name.size > UINT16_MAX) {
        sluice_abort(sluice_str("a path, or the name of a header, channel or counter, is longer than 65535 bytes"));
    }
    size_t end = sluice_control.reply_size + sizeof(record_head) + name.size + value.size;
    if (end > capacity) {
        grow(end);
    }
    char *record = sluice_control.reply + sluice_control.reply_size;
    char *saved_name = record + sizeof(record_head);
    char *saved_value = saved_name + name.size;
    *(record_head *)record = (record_head){sluice_control.cursor, op, (uint16_t)name.size, value.size};
    copy(saved_name, name.data, name.size);
    copy(saved_value, value.data, value.size);
    sluice_control.reply_size = end;
    return (sluice_pair){{saved_name, name.size}, {saved_value, value.size}};
}

void sluice_count(sluice_bytes counter, uint64_t amount) {
    sluice_put(OP_COUNT, counter, sluice_view((const char *)&amount, sizeof amount));
}

static sluice_emitted emit(sluice_bytes body) {
    sluice_put(OP_EMIT, NONE, body);
    return (sluice_emitted){++emitted_count};
}

sluice_emitted sluice_emit(sluice_event *event, sluice_bytes body) {
    (void)event;
    return emit(body);
}

sluice_emitted sluice_tick_emit(sluice_tick *tick, sluice_bytes body) {
    (void)tick;
    return emit(body);
}

sluice_emitted sluice_timer_emit(sluice_timer *timer, sluice_bytes body) {
    (void)timer;
    return emit(body);
}

void sluice_edit_emitted(sluice_emitted emitted, opcode op, sluice_bytes name, sluice_bytes value) {
    if (emitted.turn != emitted_count) {
        sluice_abort(sluice_str("only the last emitted event can be edited"));
    }
    sluice_put(op | OP_AT_EMITTED, name, value);
}

void sluice_emitted_remove_body(sluice_emitted emitted) {
    sluice_edit_emitted(emitted, OP_REMOVE_BODY, NONE, NONE);
}

void sluice_emitted_set_header(sluice_emitted emitted, sluice_bytes name, sluice_bytes value) {
    sluice_edit_emitted(emitted, OP_SET_HEADER, name, value);
}

void sluice_emitted_remove_header(sluice_emitted emitted, sluice_bytes name) {
    sluice_edit_emitted(emitted, OP_REMOVE_HEADER, name, NONE);
}

void sluice_emitted_route(sluice_emitted emitted, sluice_bytes channel) {
    sluice_edit_emitted(emitted, OP_ROUTE, channel, NONE);
}
