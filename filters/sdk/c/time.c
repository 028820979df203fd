// Times as text. The readers of dates, times and zones return milliseconds.
#include "internal.h"

typedef struct {
    const char *next, *end;
    bool bad;
} reader;

static void require(reader *in, bool ok) { in->bad |= !ok; }

static bool skip(reader *in, const char *any_of) {
    for (; *any_of && in->next < in->end; any_of++) {
        if (*in->next == *any_of) {
            in->next++;
            return true;
        }
    }
    return false;
}

static bool at_digit(const reader *in) { return in->next < in->end && is_digit(*in->next); }

static int64_t number(reader *in, size_t digits) {
    int64_t value = 0;
    for (; digits > 0 && at_digit(in); digits--) {
        value = value * 10 + (*in->next++ - '0');
    }
    require(in, digits == 0);
    return value;
}

// Reads a number of so many digits, and then one of ends.
static int64_t field(reader *in, size_t digits, const char *ends) {
    int64_t value = number(in, digits);
    require(in, skip(in, ends));
    return value;
}

static int64_t fraction(reader *in) {
    int64_t millis = 0;
    if (skip(in, ".,")) {
        require(in, at_digit(in));
        for (int64_t weight = 100; at_digit(in); weight /= 10) {
            millis += (*in->next++ - '0') * weight;
        }
    }
    return millis;
}

static int64_t day_start(reader *in, int64_t year, int64_t month, int64_t day) {
    static const int days_before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    enum { DAYS_BEFORE_1970 = 719528 };
    if (month < 1 || month > 12) {
        in->bad = true;
        return 0;
    }
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    require(in, day >= 1 && day <= days_before[month] - days_before[month - 1] + (leap && month == 2));
    int64_t leap_days = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400 + (leap && month > 2);
    return (year * 365 + leap_days + days_before[month - 1] + day - 1 - DAYS_BEFORE_1970) * 86400000;
}

static int64_t iso_day(reader *in) {
    int64_t year = field(in, 4, "-");
    int64_t month = field(in, 2, "-");
    return day_start(in, year, month, field(in, 2, "Tt "));
}

static int64_t month_name(reader *in) {
    const char *name = "janfebmaraprmayjunjulaugsepoctnovdec";
    for (int month = 1; month <= 12 && in->end - in->next >= 3; month++, name += 3) {
        if ((in->next[0] | 0x20) == name[0] && (in->next[1] | 0x20) == name[1] && (in->next[2] | 0x20) == name[2]) {
            in->next += 3;
            return month;
        }
    }
    return 0;
}

static int64_t access_log_day(reader *in) {
    int64_t day = field(in, 2, "/");
    int64_t month = month_name(in);
    require(in, skip(in, "/"));
    return day_start(in, field(in, 4, ":"), month, day);
}

static int64_t zone(reader *in) {
    if (in->next == in->end || skip(in, "Zz")) {
        return 0;
    }
    skip(in, " ");
    bool west = skip(in, "-");
    require(in, west || skip(in, "+"));
    int64_t hours = number(in, 2);
    skip(in, ":");
    int64_t minutes = number(in, 2);
    require(in, hours < 24 && minutes < 60);
    return (hours * 60 + minutes) * (west ? -60000 : 60000);
}

static int64_t time_of_day(reader *in) {
    int64_t hour = field(in, 2, ":");
    int64_t minute = field(in, 2, ":");
    int64_t second = number(in, 2);
    require(in, hour < 24 && minute < 60 && second <= 60);
    int64_t local = ((hour * 60 + minute) * 60 + second) * 1000 + fraction(in);
    return local - zone(in);
}

static int64_t epoch(reader *in) {
    size_t digits = 0;
    while (in->next + digits < in->end && is_digit(in->next[digits])) {
        digits++;
    }
    if (digits < 1 || digits > 19) {
        in->bad = true;
        return 0;
    }
    size_t finer_digits = 3 * (digits >= 15) + 3 * (digits >= 18);
    int64_t whole = number(in, digits - finer_digits);
    in->next += finer_digits;
    int64_t thousandths = fraction(in);
    return digits <= 11 ? whole * 1000 + thousandths : whole;
}

bool sluice_parse_time(sluice_bytes text, int64_t *millis) {
    if (text.size == 0) {
        return false;
    }
    reader in = {text.data, text.data + text.size, false};
    bool iso = text.size > 4 && text.data[4] == '-';
    int64_t parsed = 0;
    if (iso || (text.size > 2 && text.data[2] == '/')) {
        parsed = iso ? iso_day(&in) : access_log_day(&in);
        parsed += time_of_day(&in);
    } else {
        parsed = epoch(&in);
    }
    if (in.bad || in.next != in.end) {
        return false;
    }
    *millis = parsed;
    return true;
}
