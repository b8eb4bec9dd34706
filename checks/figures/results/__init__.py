"""The results as the check reads them: cells, their labels, and arithmetic over them."""
