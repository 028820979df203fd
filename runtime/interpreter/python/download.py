"""Run pip only until it has downloaded one archive, and keep that.

`pip download` goes on to run a source package's build code, only to learn its metadata.
So this stops pip when it first reads the archive, which is before it unpacks anything.

Usage: download.py ARCHIVE PIP_ARGUMENT...
"""

import os
import runpy
import shutil
import sys

archive = sys.argv.pop(1)
copying = False


def keep_archive(event: str, args: "tuple[object, ...]") -> None:
    """Copy the archive into the current folder and exit, if pip is about to read it."""
    global copying
    if event != "open" or copying:
        return
    path = str(args[0])
    if os.path.basename(path) == archive and args[1] == "r":
        copying = True
        shutil.copyfile(path, archive)
        os._exit(0)


sys.addaudithook(keep_archive)
runpy.run_module("pip", run_name="__main__", alter_sys=True)
