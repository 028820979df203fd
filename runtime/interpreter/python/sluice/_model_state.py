"""A model of host-kept state. Each method with a key first is a request's."""


class State:
    """Values, their times of expiry, and timers."""

    def __init__(self) -> None:
        self.values: dict[str, str] = {}
        self.expiry: dict[str, int] = {}
        self.timers: dict[tuple[str, bool], int] = {}
        self.time = 0
        self.watermark = 0
        self.begin(0, False)

    def expire(self, until: int) -> None:
        """Forget the values that have expired by then."""
        for key in [key for key, at in self.expiry.items() if at <= until]:
            self.state_delete(key)

    def begin(self, time: int, is_timer: bool) -> None:
        """Start a step that can be undone. A timer sees what expires at its own time."""
        self.time = time
        self.expire(time - 1 if is_timer else self.watermark)
        self.saved = dict(self.values), dict(self.expiry), dict(self.timers)

    def undo(self) -> None:
        """Void the step's writes."""
        self.values, self.expiry, self.timers = self.saved

    def take_timer(self) -> tuple[str, int, bool] | None:
        """Remove and return the first timer that is due."""
        timers = [(at, is_clock, key) for (key, is_clock), at in self.timers.items()]
        if not timers or min(timers)[0] > self.watermark:
            return None
        at, is_clock, key = min(timers)
        del self.timers[key, is_clock]
        return key, at, is_clock

    def state_get(self, key: str) -> str | None:
        """Return a value."""
        return self.values.get(key)

    def state_put(self, key: str, value: str, ttl: int) -> None:
        """Store a value."""
        _check_sizes(key, value)
        self.state_delete(key)
        self.values[key] = value
        if ttl:
            self.expiry[key] = self.time + ttl

    def state_add(self, key: str, n: int, ttl: int) -> int:
        """Add to a value."""
        _check_int(n)
        if key not in self.values:
            self.state_put(key, "0", ttl)
        total = int(self.values[key]) + n
        if not -(2**63) <= total < 2**63:
            raise ValueError("the sum is not an integer of 64 bits")
        self.values[key] = str(total)
        return total

    def state_delete(self, key: str) -> None:
        """Delete a value."""
        self.values.pop(key, None)
        self.expiry.pop(key, None)

    def state_scan(self, prefix: str, after: str | None) -> tuple[str, str] | None:
        """Return the first entry with a prefix, after a key."""
        for key in sorted(self.values):
            if key.startswith(prefix) and (after is None or key > after):
                return key, self.values[key]
        return None

    def set_timer(self, key: str, at: int, is_clock: bool) -> None:
        """Set or move a timer."""
        _check_int(at)
        _check_sizes(key, "")
        self.timers[key, is_clock] = at

    def cancel_timer(self, key: str, is_clock: bool) -> None:
        """Cancel a timer."""
        self.timers.pop((key, is_clock), None)


def _check_sizes(key: str, value: str) -> None:
    if len(key) > 4 << 10 or len(value) > 16 << 20:
        raise ValueError("a key of the state may have 4 KiB, and a value 16 MiB")


def _check_int(value: object) -> None:
    if not isinstance(value, int) or isinstance(value, bool):
        raise TypeError(f"expected an int, not a {type(value).__name__}")
