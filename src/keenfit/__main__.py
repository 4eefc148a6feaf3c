"""`python -m keenfit`."""

from keenfit.cli import main

if __name__ == "__main__":
    main()
