"""What the faces call, one module per verb. Private."""
