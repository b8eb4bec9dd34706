"""The Python workspace: one confined process a thread, and a snapshot of its variables on disk.

In iQuery's process, which trusts nothing that a worker says: `workspace`, `pool`, `process`, `folders`, `replies`
and `access`. In the worker: all of `inside`.
"""
