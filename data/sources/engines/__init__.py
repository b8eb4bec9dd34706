"""All that differs between database engines: one module each, behind the protocol in `protocol.py`."""
