// Applies the records of the filter's reply.
#include "host.h"

typedef struct {
    const char *name;
    uint64_t amount;
} count;

static count *counts;
static size_t count_count;

void sluice_host_reset_counters(void) { count_count = 0; }

uint64_t sluice_test_counter(const char *name) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count_count; i++) {
        sum += strcmp(counts[i].name, name) == 0 ? counts[i].amount : 0;
    }
    return sum;
}

static void add_count(sluice_bytes name, sluice_bytes amount) {
    counts = sluice_host_make_room(counts, count_count, sizeof *counts);
    count *added = &counts[count_count++];
    added->name = sluice_host_keep(name).data;
    memcpy(&added->amount, amount.data, sizeof added->amount);
}

void sluice_host_fail(sluice_bytes reason) {
    if (!sluice_host_call.failure) {
        sluice_host_call.failure = sluice_host_keep(reason).data;
    }
}

size_t sluice_host_index_of(const sluice_test_pair *list, sluice_bytes name) {
    size_t index = 0;
    while (index < SLUICE_TEST_LIST - 1 && list[index].name && !sluice_equal(sluice_str(list[index].name), name)) {
        index++;
    }
    return index;
}

static void check_room(size_t index) {
    if (index == SLUICE_TEST_LIST - 1) {
        sluice_abort(sluice_str("an event has more headers or channels than SLUICE_TEST_LIST allows"));
    }
}

static void set_header(sluice_test_event *event, sluice_bytes name, sluice_bytes value) {
    size_t index = sluice_host_index_of(event->headers, name);
    check_room(index);
    event->headers[index] = (sluice_test_pair){sluice_host_keep(name).data, sluice_host_keep(value).data};
}

static void remove_header(sluice_test_event *event, sluice_bytes name) {
    for (size_t i = sluice_host_index_of(event->headers, name); event->headers[i].name; i++) {
        event->headers[i] = event->headers[i + 1];
    }
}

static void route(sluice_test_event *event, sluice_bytes channel) {
    size_t index = 0;
    while (event->channels[index] && !sluice_equal(sluice_str(event->channels[index]), channel)) {
        index++;
    }
    check_room(index);
    event->channels[index] = sluice_host_keep(channel).data;
}

static void emit(host_call *call, sluice_bytes body) {
    call->emitted = sluice_host_make_room(call->emitted, call->emitted_count, sizeof *call->emitted);
    sluice_test_event *child = &call->emitted[call->emitted_count++];
    *child = call->event ? *call->event : (sluice_test_event){0};
    set_body_of(child, body);
}

static void apply(host_call *call, opcode op, sluice_bytes name, sluice_bytes value) {
    sluice_test_event *target = op & OP_AT_EMITTED ? &call->emitted[call->emitted_count - 1] : call->event;
    sluice_writer quoted = {0};
    switch (op & ~OP_AT_EMITTED) {
    case OP_DROP:
        call->dropped = true;
        break;
    case OP_FAIL:
        sluice_host_fail(value);
        break;
    case OP_SET_BODY:
        set_body_of(target, value);
        break;
    case OP_REMOVE_BODY:
        set_body_of(target, NONE);
        break;
    case OP_SET_HEADER:
        set_header(target, name, value);
        break;
    case OP_REMOVE_HEADER:
        remove_header(target, name);
        break;
    case OP_ROUTE:
        route(target, name);
        break;
    case OP_EMIT:
        emit(call, value);
        break;
    case OP_COUNT:
        add_count(name, value);
        break;
    case OP_SET_FIELD:
        sluice_host_edit_field(target, name, value);
        break;
    case OP_SET_FIELD_TEXT:
        sluice_write_json_string(&quoted, value);
        sluice_host_edit_field(target, name, quoted.bytes);
        break;
    case OP_REMOVE_FIELD:
        sluice_host_edit_field(target, name, NONE);
        break;
    }
}

void sluice_host_apply_reply(void) {
    host_call *call = &sluice_host_call;
    while (call->applied < sluice_control.reply_size) {
        const record_head *head = (const record_head *)(sluice_control.reply + call->applied);
        sluice_bytes name = sluice_view((const char *)(head + 1), head->name_size);
        sluice_bytes value = sluice_view(name.data + name.size, head->value_size);
        call->applied += sizeof *head + name.size + value.size;
        apply(call, head->op, name, value);
    }
}
