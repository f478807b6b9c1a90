"""Lifecycle, store, evidence and causes. Private."""
