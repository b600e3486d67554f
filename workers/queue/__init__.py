"""Getting jobs done: Celery workers and their dispatcher, or the same tasks embedded."""
