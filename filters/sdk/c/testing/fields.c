// Follows the rules of the host's editor, by cutting and joining text. A value whose data is NULL is missing.
#include "host.h"

// MAX_PADDING bounds the nulls that are added to an array so that it reaches an index.
enum { MAX_NAMES = 100, MAX_PADDING = 100000 };

typedef struct {
    sluice_bytes names[MAX_NAMES];
    size_t count;
} name_list;

static void fail_at(const char *problem, sluice_bytes path) {
    sluice_host_fail(sluice_format("cannot use the field %.*s: %s", (int)path.size, path.size ? path.data : "", problem));
}

// Moves rest past .name, in which a backslash escapes a dot.
static sluice_bytes take_plain_name(sluice_bytes *rest) {
    sluice_writer name = {0};
    size_t at = 1;
    for (; at < rest->size && rest->data[at] != '.' && rest->data[at] != '['; at++) {
        at += sluice_equal(sluice_slice(*rest, at, at + 2), sluice_str("\\."));
        sluice_write(&name, sluice_slice(*rest, at, at + 1));
    }
    *rest = sluice_slice(*rest, at, rest->size);
    return name.bytes;
}

// Moves rest past .name, ["name"], ['name'] or [name]. Returns no bytes if it starts with none of them.
static sluice_bytes take_name(sluice_bytes *rest) {
    if (rest->data[0] == '.') {
        return take_plain_name(rest);
    }
    bool is_quoted = rest->size > 1 && (rest->data[1] == '"' || rest->data[1] == '\'');
    char quoted_end[] = {is_quoted ? rest->data[1] : ' ', ']'};
    sluice_bytes end = is_quoted ? sluice_view(quoted_end, sizeof quoted_end) : sluice_str("]");
    size_t start = 1 + is_quoted;
    ptrdiff_t size = sluice_find(sluice_slice(*rest, start, rest->size), end);
    if (rest->data[0] != '[' || size < !is_quoted) {
        return NONE;
    }
    sluice_bytes name = sluice_slice(*rest, start, start + size);
    if (rest->data[1] == '"') {
        name = sluice_json_text(sluice_slice(*rest, 1, start + size + 1));
    }
    *rest = sluice_slice(*rest, start + size + end.size, rest->size);
    return name;
}

// Returns the last member with the name, or {0}.
static host_member find(sluice_bytes value, sluice_bytes name) {
    host_member found = {0};
    for (host_member member = {0}; sluice_host_next_member(value, &member);) {
        found = sluice_equal(member.name, name) ? member : found;
    }
    return found;
}

// Reads the names on a path, and returns the body's value. If it cannot, it fails the event.
static sluice_bytes locate(const sluice_test_event *event, sluice_bytes path, name_list *list) {
    sluice_bytes root = sluice_host_valid_json(body_of(event));
    bool is_bracketed = path.size > 0 && path.data[0] == '[';
    sluice_writer steps = {0};
    sluice_write(&steps, sluice_str(is_bracketed ? "" : "."));
    sluice_write(&steps, path);
    for (sluice_bytes rest = steps.bytes; rest.size > 0;) {
        bool is_first = rest.size == steps.bytes.size;
        sluice_bytes name = take_name(&rest);
        if (!name.data || list->count == MAX_NAMES) {
            fail_at("write the path like user.id, tags[0] or [\"log.level\"]", path);
            return NONE;
        }
        bool may_be_body = is_first && !is_bracketed && rest.size > 0 && sluice_equal(name, sluice_str("body"));
        if (!may_be_body || find(root, name).value.data) {
            list->names[list->count++] = name;
        }
    }
    if (!root.data) {
        fail_at("the body is not valid JSON", path);
    }
    return root;
}

// Reads a name as an index, or returns -1. The name -1 is the place after the last element.
static int64_t index_in(sluice_bytes name, int64_t length) {
    int64_t index = 0;
    if (!sluice_json_int(name, &index) || index < -1) {
        return -1;
    }
    return index == -1 ? length : index;
}

// Writes a comma, unless this is the first member since start.
static void separate(sluice_writer *out, size_t start) { sluice_write(out, sluice_str(out->bytes.size > start ? "," : "")); }

// Writes what precedes the value of a new member. Returns false if there can be none.
static bool write_label(sluice_writer *out, char opener, sluice_bytes name, int64_t length) {
    if (opener == '{') {
        sluice_write_json_string(out, name);
        sluice_write(out, sluice_str(":"));
        return true;
    }
    int64_t padding = index_in(name, length) - length;
    if (opener != '[' || padding < 0 || padding > MAX_PADDING) {
        return false;
    }
    for (; padding > 0; padding--) {
        sluice_write(out, sluice_str("null,"));
    }
    return true;
}

// Writes what becomes of old when the field at names within it is edited. Returns false if there is no place for that.
static bool edit(sluice_writer *out, sluice_bytes old, const sluice_bytes *names, size_t count, sluice_bytes value) {
    if (count > 0 && value.data && (!old.data || sluice_json_is_null(old))) {
        old = sluice_str(index_in(names[0], 0) < 0 ? "{}" : "[]");
    }
    host_member target = count > 0 ? find(old, names[0]) : (host_member){0};
    if (count == 0 || (!target.value.data && !value.data)) {
        sluice_write(out, count == 0 ? value : old);
        return true;
    }
    bool removes_target = count == 1 && !value.data;
    bool ok = true;
    int64_t length = 0;
    sluice_write(out, sluice_slice(old, 0, 1));
    size_t start = out->bytes.size;
    for (host_member member = {0}; sluice_host_next_member(old, &member); length++) {
        bool is_target = member.value.data == target.value.data;
        if (is_target ? removes_target : sluice_equal(member.name, names[0])) { // earlier members of the same name go
            continue;
        }
        separate(out, start);
        sluice_write(out, member.before);
        if (is_target) {
            ok = edit(out, member.value, names + 1, count - 1, value);
        } else {
            sluice_write(out, member.value);
        }
        sluice_write(out, member.after);
    }
    if (!target.value.data) {
        separate(out, start);
        ok = write_label(out, old.data[0], names[0], length) && edit(out, NONE, names + 1, count - 1, value);
    }
    sluice_write(out, sluice_slice(old, old.size - 1, old.size));
    return ok;
}

void sluice_host_edit_field(sluice_test_event *event, sluice_bytes path, sluice_bytes value) {
    name_list list = {0};
    sluice_bytes root = locate(event, path, &list);
    if (!root.data) {
        return;
    }
    sluice_bytes trimmed = sluice_host_valid_json(value);
    if (value.data && !trimmed.data) {
        fail_at("the value is not valid JSON", path);
        return;
    }
    sluice_bytes body = body_of(event);
    size_t start = root.data - body.data;
    sluice_writer out = {0};
    sluice_write(&out, sluice_slice(body, 0, start));
    if (!edit(&out, root, list.names, list.count, trimmed)) {
        fail_at("the body has no place for it", path);
        return;
    }
    sluice_write(&out, sluice_slice(body, start + root.size, body.size));
    set_body_of(event, out.bytes);
}

int32_t sluice_import_field(const char *path, size_t path_size, char *into, size_t room) {
    sluice_host_apply_reply();
    name_list list = {0};
    sluice_bytes value = locate(sluice_host_call.event, sluice_view(path, path_size), &list);
    for (size_t i = 0; i < list.count; i++) {
        value = find(value, list.names[i]).value;
    }
    return sluice_host_give(sluice_host_call.failure ? NONE : value, into, room);
}

int32_t sluice_import_body(char *into, size_t room) {
    sluice_host_apply_reply();
    return sluice_host_give(body_of(sluice_host_call.event), into, room);
}

int32_t sluice_import_is_json(void) {
    sluice_host_apply_reply();
    return sluice_host_valid_json(body_of(sluice_host_call.event)).data != NULL;
}
