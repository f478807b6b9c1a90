"""The audit log, application logs, metrics and traces."""
