"""`python -m hatezoo`."""

from hatezoo.cli import main

if __name__ == "__main__":
    main()
