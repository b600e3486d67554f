"""The application: sources, the queue, the pipeline, the store and the command line."""
