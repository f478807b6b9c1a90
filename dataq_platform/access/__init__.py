"""Users, tokens and grants."""
