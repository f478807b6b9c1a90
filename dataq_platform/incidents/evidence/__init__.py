"""The parts of the evidence card, one module each. All are deterministic."""
