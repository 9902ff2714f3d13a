"""What a credential is, and the one redactor that a call carries."""
