"""The kinds of model: global, GWR, multiscale and learned."""
