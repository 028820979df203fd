// Fields by path. The host's editor does the work: a read is an import, and an edit is a record.
#include <stdlib.h>

#include "abi.h"

sluice_bytes sluice_get(const sluice_event *event, sluice_bytes path) {
    (void)event;
    reading in = sluice_begin_read();
    while (sluice_read_again(&in, sluice_import_field(path.data, path.size, in.into, in.room))) {
    }
    return in.value;
}

bool sluice_is_json(const sluice_event *event) {
    (void)event;
    return sluice_import_is_json();
}

static sluice_bytes bool_text(bool truth) { return sluice_str(truth ? "true" : "false"); }

// Prefers 15 digits, which keep 0.1 as it is written. 17 always read back as the same number.
static sluice_bytes float_text(double number) {
    sluice_bytes text = sluice_format("%.15g", number);
    return strtod(text.data, NULL) == number ? text : sluice_format("%.17g", number);
}

static void edit(sluice_event *event, opcode op, sluice_bytes path, sluice_bytes value) {
    sluice_put(op, path, value);
    event->body.size = STALE_BODY;
}

void sluice_set_string(sluice_event *event, sluice_bytes path, sluice_bytes text) {
    edit(event, OP_SET_FIELD_TEXT, path, text);
}

void sluice_set_int(sluice_event *event, sluice_bytes path, int64_t number) {
    sluice_set_json(event, path, sluice_decimal(number));
}

void sluice_set_float(sluice_event *event, sluice_bytes path, double number) {
    sluice_set_json(event, path, float_text(number));
}

void sluice_set_bool(sluice_event *event, sluice_bytes path, bool truth) { sluice_set_json(event, path, bool_text(truth)); }

void sluice_set_null(sluice_event *event, sluice_bytes path) { sluice_set_json(event, path, sluice_str("null")); }

void sluice_set_json(sluice_event *event, sluice_bytes path, sluice_bytes json) { edit(event, OP_SET_FIELD, path, json); }

void sluice_remove(sluice_event *event, sluice_bytes path) { edit(event, OP_REMOVE_FIELD, path, NONE); }

void sluice_emitted_set_string(sluice_emitted emitted, sluice_bytes path, sluice_bytes text) {
    sluice_edit_emitted(emitted, OP_SET_FIELD_TEXT, path, text);
}

void sluice_emitted_set_int(sluice_emitted emitted, sluice_bytes path, int64_t number) {
    sluice_emitted_set_json(emitted, path, sluice_decimal(number));
}

void sluice_emitted_set_float(sluice_emitted emitted, sluice_bytes path, double number) {
    sluice_emitted_set_json(emitted, path, float_text(number));
}

void sluice_emitted_set_bool(sluice_emitted emitted, sluice_bytes path, bool truth) {
    sluice_emitted_set_json(emitted, path, bool_text(truth));
}

void sluice_emitted_set_null(sluice_emitted emitted, sluice_bytes path) {
    sluice_emitted_set_json(emitted, path, sluice_str("null"));
}

void sluice_emitted_set_json(sluice_emitted emitted, sluice_bytes path, sluice_bytes json) {
    sluice_edit_emitted(emitted, OP_SET_FIELD, path, json);
}

void sluice_emitted_remove(sluice_emitted emitted, sluice_bytes path) {
    sluice_edit_emitted(emitted, OP_REMOVE_FIELD, path, NONE);
}
