"""What rules are made of: conditions, slopes and the schema of the table that they speak of."""
