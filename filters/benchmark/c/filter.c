// The benchmark guest in C. The README above this folder specifies it.
#include "sluice.h"

#define S sluice_str

static bool with_state;

void sluice_on_setup(sluice_setup *setup) {
    const char *with = sluice_param(setup, "with", "");
    with_state = strcmp(with, "state") == 0;
    if (with_state) {
        sluice_keep_state(setup);
    } else if (strcmp(with, "paths") != 0) {
        sluice_refuse(setup, S("param with: must be paths or state, as C has no usual JSON library"));
    }
}

static void edit(sluice_event *event) {
    int64_t status = 0;
    sluice_json_int(sluice_get(event, S("status")), &status);
    if (status >= 400 && !sluice_equal(sluice_json_text(sluice_get(event, S("url.path"))), S("/healthz"))) {
        sluice_set_string(event, S("level"), S("error"));
        sluice_set_bool(event, S("user.flagged"), true);
        sluice_remove(event, S("cookie"));
    }
}

void sluice_on_event(sluice_event *event) {
    if (with_state) {
        sluice_state_get(sluice_body(event));
        sluice_state_put(sluice_body(event), S("1"), 0);
    } else {
        edit(event);
    }
}
