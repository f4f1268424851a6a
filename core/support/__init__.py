"""Arrays, messages, tasks and linear algebra: what knows nothing of GWR."""
