"""Copies each bug that shaper logs to a file. On PYTHONPATH, this runs at the start of every child process too."""

import logging
import os

OPENING = "A bug in shaper"
FILE_VARIABLE = "LOGGED_BUGS_FILE"


def copy_bug(record):
    if str(record.msg).startswith(OPENING) and (path := os.environ.get(FILE_VARIABLE)):
        with open(path, "a", encoding="utf-8", errors="replace") as file:
            file.write(record.getMessage())
    return True


# A filter, since a handler would keep the record from reaching stderr as it does for a user.
logging.getLogger("shaper").addFilter(copy_bug)
