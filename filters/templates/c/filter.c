// Keeps each event, and drops those that contain DEBUG.
#include "sluice.h"

void sluice_on_event(sluice_event *event) {
    if (sluice_find(sluice_body(event), sluice_str("DEBUG")) >= 0) {
        sluice_drop(event);
    }
}
