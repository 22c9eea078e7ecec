"""The network code that every package shares.

All HTTP goes through `http_client.HttpClient`, fails with `network_error.NetworkError`, and is retried, where the
caller wants it, by `retries.retry`. `redirects.RedirectChain` is for the callers that follow redirects.
"""
