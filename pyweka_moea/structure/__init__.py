"""What rules are made of: conditions and slopes, and how they are spelt."""
