"""The end of the second stage: the grammar's phrases become one typed query."""
