"""Routing, the outbox and channels. Private."""
