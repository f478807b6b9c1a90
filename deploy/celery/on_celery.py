"""Add this file to `pipelines`, and every run's steps go to Celery workers."""

from pathlib import Path

import dagster as dg
import yaml
from dagster_celery import celery_executor

# The workers are started with the same file, so the two cannot disagree.
settings = yaml.safe_load(Path(__file__).with_name("celery.yaml").read_text())["execution"]["config"]

defs = dg.Definitions(executor=celery_executor.configured(settings))
