"""What the text of a column means: numbers, dates, codes or missing values."""
