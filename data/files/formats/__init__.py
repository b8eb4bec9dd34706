"""One module a file format. Each reads cells as text, and leaves their meaning to `layout` and `types`."""
