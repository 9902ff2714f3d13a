"""Single values: plain data, numbers, dates, money, rich text, escapes, and the words of a name."""
