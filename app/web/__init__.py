"""The local page: a thin Streamlit view over `IQueryAgent`."""
