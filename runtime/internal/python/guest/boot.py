"""The program that the interpreter is started with. It connects to the host.

Unlike all that it imports, it is compiled at every start, so it is kept short.
"""

import sys
from _frozen_importlib_external import SourceFileLoader
from marshal import dumps, loads
from posix import O_RDWR, open, read, write

ENOTSUP = 58
MAX_REASON_BYTES = 8192

host = open("/dev/sluice", O_RDWR)


def call(*request: object) -> object:
    """Send a request, and return its answer. device.go describes the exchange."""
    try:
        size = write(host, dumps(request, 2))  # type: ignore[arg-type]
    except OSError as error:
        reason = read(host, MAX_REASON_BYTES).decode("utf-8", "replace")
        raise (TypeError if error.errno == ENOTSUP else ValueError)(reason) from None
    except ValueError:  # marshal takes only the basic types themselves
        return call(*map(__import__("_sluice_errors").plain, request))
    return loads(read(host, size)) if size else None


def get_code(loader: SourceFileLoader, _name: str) -> object:
    """Take a module's bytecode from the host's cache, or put it there."""
    cached = call("bytecode", loader.path)
    if isinstance(cached, bytes):
        return loads(cached)
    code = loader.source_to_code(loader.get_data(loader.path), loader.path)
    call("compiled", loader.path, dumps(code))
    return code


SourceFileLoader.get_code = get_code  # type: ignore[assignment, method-assign]
sys.path[:] = call("search_path")  # type: ignore[call-overload]
__import__("_sluice_main").main(call)
