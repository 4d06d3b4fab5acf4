"""How much the service takes on. Whatever is over a limit is refused before it is scored."""

BODY_BYTES = 1024 * 1024
BODY_SECONDS = 30
POST_BYTES = 20 * 1024
"""Of UTF-8. It is Perspective's limit, so no comment that it took is refused here."""

BATCH_POSTS = 1000
EXPLAINED_POSTS = 32
REQUESTS = 512
"""Requests for scores that are being read, waiting or being answered."""

EXPLANATION_REQUESTS = 16
