"""One module for each `api` in `spec.endpoint.APIS`, named after it. Each exports its client class as `CLIENT`."""
