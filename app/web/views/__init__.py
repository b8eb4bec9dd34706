"""What the page shows in place of a conversation: the welcome, the data, the model and the metrics."""
