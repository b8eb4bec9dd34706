"""The user's data: engines, the SQL guard, file readers, the catalog and the dictionary."""
