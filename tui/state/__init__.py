"""Where the user is, as plain objects that need no Textual."""
