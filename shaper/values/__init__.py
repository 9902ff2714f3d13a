"""Single values: making them plain, reading numbers and dates, and writing them safely."""
