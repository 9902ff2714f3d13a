"""One lock for the package's short updates of shared state."""

import os
import threading

LOCK = threading.Lock()

# A child has only the thread that forked. Were another inside an update, the child would wait for it for ever.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)
