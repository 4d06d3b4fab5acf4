"""The networks that BiCapsHate is compared with. They read the words that it reads."""
