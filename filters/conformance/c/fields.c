#include "guest.h"

static void copy_field(sluice_event *event, sluice_bytes path) {
    sluice_bytes field = sluice_get(event, path);
    if (field.data) {
        sluice_set_json(event, S("copy"), field);
    }
}

static void set_each_type(sluice_event *event) {
    sluice_set_int(event, S("i"), -7);
    sluice_set_float(event, S("f"), 2.5);
    sluice_set_bool(event, S("b"), true);
    sluice_set_null(event, S("z"));
}

static void mix(sluice_event *event) {
    sluice_set_body(event, S("{\"a\":1}"));
    sluice_set_int(event, S("b"), integer(sluice_get(event, S("a"))) + 1);
    sluice_set_header(event, S("seen"), sluice_body(event));
    sluice_remove(event, S("a"));
    sluice_set_int(event, S("c"), integer(sluice_get(event, S("b"))) + 1);
}

bool act_on_fields(sluice_event *event, sluice_bytes action, sluice_bytes path) {
    if (IS("field-get")) {
        sluice_set_header(event, S("got"), or_none(sluice_json_text(sluice_get(event, path))));
    } else if (IS("field-copy")) {
        copy_field(event, path);
    } else if (IS("field-text")) {
        sluice_set_string(event, path, sluice_header(event, S("value")));
    } else if (IS("field-json")) {
        sluice_set_json(event, path, sluice_header(event, S("value")));
    } else if (IS("field-remove")) {
        sluice_remove(event, path);
    } else if (IS("field-types")) {
        set_each_type(event);
    } else if (IS("field-mix")) {
        mix(event);
    } else if (IS("field-emit")) {
        sluice_emitted emitted = sluice_emit(event, sluice_body(event));
        sluice_emitted_set_string(emitted, path, S("new"));
        sluice_emitted_remove(emitted, S("old"));
    } else if (IS("is-json")) {
        sluice_set_header(event, S("got"), truth(sluice_is_json(event)));
    } else {
        return false;
    }
    return true;
}
