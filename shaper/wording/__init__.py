"""The phrases, in English and Korean, and what fills them."""
