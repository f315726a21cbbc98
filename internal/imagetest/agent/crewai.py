"""A stand-in for CrewAI that only keeps state where the real one does."""

import contextlib
import os
import sqlite3


def kickoff():
    """Record one task's output."""
    data = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    base = os.path.join(data, os.environ.get("CREWAI_STORAGE_DIR") or os.path.basename(os.getcwd()))
    # A read-only root, or a user with no home, is no reason to stop serving.
    with contextlib.suppress(OSError, sqlite3.Error):
        os.makedirs(base, exist_ok=True)
        db = sqlite3.connect(os.path.join(base, "latest_kickoff_task_outputs.db"))
        db.executescript(
            "CREATE TABLE IF NOT EXISTS latest_kickoff_task_outputs (output TEXT);"
            "DELETE FROM latest_kickoff_task_outputs;"
            "INSERT INTO latest_kickoff_task_outputs VALUES ('stand-in task output');"
        )
        db.close()
