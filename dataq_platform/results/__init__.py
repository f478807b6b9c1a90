"""Statuses, results, their history and health. Private."""
