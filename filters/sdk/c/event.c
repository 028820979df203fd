// An event starts as a copy of the host's entry for it. Each edit goes to the reply, and then to that copy.
#include "abi.h"

// The host's pointer to empty bytes is meaningless, and may be NULL.
static sluice_bytes present(sluice_bytes bytes) { return bytes.size ? bytes : sluice_str(""); }

sluice_bytes sluice_body(const sluice_event *event) {
    if (event->body.size == STALE_BODY) {
        reading in = sluice_begin_read();
        while (sluice_read_again(&in, sluice_import_body(in.into, in.room))) {
        }
        // To the filter, an event that has fetched its body is the same event.
        ((sluice_event *)event)->body = in.value.data ? in.value : sluice_view(NULL, MISSING_BODY);
    }
    return event->body.size == MISSING_BODY ? NONE : present(event->body);
}

void sluice_set_body(sluice_event *event, sluice_bytes body) {
    event->body = sluice_put(OP_SET_BODY, NONE, body).value;
}

void sluice_remove_body(sluice_event *event) {
    sluice_put(OP_REMOVE_BODY, NONE, NONE);
    event->body.size = MISSING_BODY;
}

// Returns header_count if there is no such header.
static size_t index_of(const sluice_event *event, sluice_bytes name) {
    size_t index = 0;
    while (index < event->header_count && !sluice_equal(event->headers[index].name, name)) {
        index++;
    }
    return index;
}

sluice_bytes sluice_header(const sluice_event *event, sluice_bytes name) {
    size_t index = index_of(event, name);
    return index < event->header_count ? present(event->headers[index].value) : NONE;
}

static sluice_pair *copy_headers(const sluice_event *event, size_t capacity) {
    sluice_pair *headers = sluice_scratch(capacity * sizeof *headers);
    for (size_t i = 0; i < event->header_count; i++) {
        headers[i] = (sluice_pair){present(event->headers[i].name), present(event->headers[i].value)};
    }
    return headers;
}

sluice_pair *sluice_headers(const sluice_event *event, size_t *count) {
    *count = event->header_count;
    return copy_headers(event, *count);
}

// Returns the event's own table, with room for one more.
static sluice_pair *editable_headers(sluice_event *event) {
    if (event->header_count >= event->header_capacity) {
        event->header_capacity = 2 * event->header_count + 4;
        event->headers = copy_headers(event, event->header_capacity);
    }
    return event->headers;
}

void sluice_set_header(sluice_event *event, sluice_bytes name, sluice_bytes value) {
    size_t index = index_of(event, name);
    editable_headers(event)[index] = sluice_put(OP_SET_HEADER, name, value);
    if (index == event->header_count) {
        event->header_count++;
    }
}

void sluice_remove_header(sluice_event *event, sluice_bytes name) {
    size_t index = index_of(event, name);
    if (index < event->header_count) {
        sluice_put(OP_REMOVE_HEADER, name, NONE);
        sluice_pair *headers = editable_headers(event);
        headers[index] = headers[--event->header_count];
    }
}

void sluice_route(sluice_event *event, sluice_bytes channel) {
    (void)event;
    sluice_put(OP_ROUTE, channel, NONE);
}

void sluice_drop(sluice_event *event) {
    (void)event;
    sluice_put(OP_DROP, NONE, NONE);
}

void sluice_fail(sluice_event *event, sluice_bytes reason) {
    (void)event;
    sluice_put(OP_FAIL, NONE, reason);
}
