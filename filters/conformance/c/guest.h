// What the guest's files share.
#include "sluice.h"

#define S sluice_str
// Compares the variable action with a name.
#define IS(name) sluice_equal(action, S(name))

// These return false if the action is not one of theirs.
bool act_on_fields(sluice_event *event, sluice_bytes action, sluice_bytes path);
bool act_on_state(sluice_event *event, sluice_bytes action, sluice_bytes key);

static inline sluice_bytes truth(bool value) { return S(value ? "true" : "false"); }

static inline sluice_bytes or_none(sluice_bytes value) { return value.data ? value : S("none"); }

static inline int64_t integer(sluice_bytes text) {
    int64_t number = 0;
    sluice_json_int(text, &number);
    return number;
}
