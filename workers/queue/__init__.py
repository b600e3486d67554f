"""The job queue: states, leases, retries, the runner, and Celery or embedded workers. It imports no feature."""
