"""Language models behind one method (`model.py`), the token budget and the built-in analyst."""
