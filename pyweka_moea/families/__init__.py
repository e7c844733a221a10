"""What is predicted: classes, a number, a count, or the time to an event."""
