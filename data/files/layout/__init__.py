"""Where the tables are among the cells: their headers, their rows of data, and what stands around them."""
