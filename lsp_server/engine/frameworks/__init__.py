"""What rows cannot say about frameworks. Every answer is plain data, and nothing here knows taint."""
