execution:
  config:
    broker: {env: REDIS_URL}
    backend: {env: REDIS_URL}
    config_source:
      # Otherwise Celery takes what steps print, and their compute logs stay empty.
      worker_redirect_stdouts: false
